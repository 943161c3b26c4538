"""Agents, and the person's messages to them, as rows."""

import sqlite3

from ask_daemon.model.agents import AgentMessage, AgentRecord
from ask_daemon.store.database import Database

_MESSAGES = "SELECT id, agent_id, text, created_at, status, error, into_held_turn FROM agent_messages"


class AgentTable:
    def __init__(self, database: Database) -> None:
        self.database = database

    def _select(self, condition: str, *parameters: object) -> list[AgentRecord]:
        rows = self.database.rows(f"SELECT body FROM agents WHERE {condition}", *parameters)
        return [AgentRecord.model_validate_json(row["body"]) for row in rows]

    def live(self) -> list[AgentRecord]:
        return self._select("ended_at IS NULL")

    def ended(self, limit: int) -> list[AgentRecord]:
        """The latest first."""
        return self._select("ended_at IS NOT NULL ORDER BY ended_at DESC LIMIT ?", limit)

    def get(self, agent_id: str) -> AgentRecord | None:
        return next(iter(self._select("id = ?", agent_id)), None)

    def by_key(self, key: str) -> AgentRecord | None:
        return next(iter(self._select("key = ?", key)), None)

    def save(self, record: AgentRecord, key: str) -> None:
        self.database.write(
            """INSERT INTO agents (id, key, ended_at, body) VALUES (?1, ?2, ?3, ?4)
               ON CONFLICT (id) DO UPDATE SET key = ?2, ended_at = ?3, body = ?4""",
            *(record.id, key, record.since if record.has_ended else None, record.model_dump_json()),
            durable=False,
        )

    def retitle_asks(self, record: AgentRecord) -> None:
        sql = "UPDATE asks SET agent_title = ? WHERE agent_id = ?"
        self.database.write(sql, record.title, record.id, durable=False)

    def open_asks(self) -> list[sqlite3.Row]:
        """The `id`, `agent_id` and `created_at` of each, oldest first."""
        sql = "SELECT id, agent_id, created_at FROM asks WHERE status = 'open' AND +agent_id IS NOT NULL ORDER BY seq"
        return self.database.rows(sql)

    def delete_if_ended_without_asks(self, agent_id: str) -> None:
        """With the person's messages to it, and the chat's copies of its own."""
        sql = """DELETE FROM agents WHERE id = ?1 AND ended_at IS NOT NULL
                 AND NOT EXISTS (SELECT 1 FROM asks WHERE agent_id = ?1)"""
        if self.database.write(sql, agent_id):
            self.database.write("DELETE FROM chat_posts WHERE ask_id IS NULL AND instr(body, ?)", f'"{agent_id}"')

    def delete_ended_before(self, time: float) -> None:
        self.database.write("DELETE FROM agents WHERE ended_at < ?", time, durable=False)


class AgentMessageTable:
    def __init__(self, database: Database) -> None:
        self.database = database

    def _select(self, condition: str, *parameters: object) -> list[AgentMessage]:
        return [AgentMessage(*row) for row in self.database.rows(f"{_MESSAGES} WHERE {condition}", *parameters)]

    def of(self, agent_id: str, limit: int) -> list[AgentMessage]:
        """The latest, oldest first."""
        return self._select("agent_id = ? ORDER BY rowid DESC LIMIT ?", agent_id, limit)[::-1]

    def get(self, agent_id: str, message_id: str) -> AgentMessage | None:
        return next(iter(self._select("agent_id = ? AND id = ?", agent_id, message_id)), None)

    def by_key(self, agent_id: str, key: str) -> AgentMessage | None:
        return next(iter(self._select("agent_id = ? AND key = ?", agent_id, key)), None)

    def add(self, message: AgentMessage, key: str | None) -> None:
        self.database.write(
            "INSERT INTO agent_messages (id, agent_id, text, created_at, status, key) VALUES (?, ?, ?, ?, ?, ?)",
            *(message.id, message.agent_id, message.text, message.created_at, message.status, key),
        )

    def withdraw(self, message: AgentMessage) -> None:
        sql = "UPDATE agent_messages SET status = 'withdrawn' WHERE agent_id = ? AND id = ?"
        self.database.write(sql, message.agent_id, message.id)

    def take(self, agent_id: str, listener: str, holds_turn: bool) -> bool:
        """Whether any was queued."""
        sql = """UPDATE agent_messages SET status = 'taken', listener = ?, into_held_turn = ?
                 WHERE agent_id = ? AND status = 'queued'"""
        return bool(self.database.write(sql, listener, holds_turn, agent_id))

    def taken_by(self, agent_id: str, listener: str) -> list[AgentMessage]:
        return self._select("agent_id = ? AND status = 'taken' AND listener = ? ORDER BY rowid", agent_id, listener)

    def finish(self, agent_id: str, listener: str, error: str | None) -> bool:
        """Whether the listener had any."""
        sql = "UPDATE agent_messages SET status = ?, error = ? WHERE agent_id = ? AND status = 'taken' AND listener = ?"
        return bool(self.database.write(sql, "failed" if error else "delivered", error, agent_id, listener))

    def fail_queued(self, agent_id: str) -> None:
        sql = "UPDATE agent_messages SET status = 'failed' WHERE agent_id = ? AND status = 'queued'"
        self.database.write(sql, agent_id, durable=False)
