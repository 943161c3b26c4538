"""Asks, with their forms, responses and drafts, as rows."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import TypeAdapter

from ask_daemon.model.answers import Response
from ask_daemon.model.ask import Agent, Ask, Summary, Tenure, tenure_of
from ask_daemon.model.extras import ThreadMessage
from ask_daemon.model.form import Form, Question
from ask_daemon.model.lifecycle import Status
from ask_daemon.model.routing import Routing
from ask_daemon.store.database import Database

_WHOLE = """
    SELECT asks.*, forms.body AS form, responses.body AS response FROM asks
    JOIN forms ON forms.seq = asks.form_seq LEFT JOIN responses ON responses.ask_seq = asks.seq
"""
_LEAN = _WHOLE.replace("forms.body", "json_remove(forms.body, '$.blocks', '$.pictures')")  # they can be megabytes
_SUMMARY_COLUMNS = ("id", "title", "question_count", "created_at", "deadline", "settled_at", "delivered_at")
_ASK_COLUMNS = (
    "dialect",
    "surface",
    "typing_grace",
    "timeout_seconds",
    "call_key",
    "shim",
    "shim_pid",
    "fingerprint",
    "credential",
)
_FLAG_COLUMNS = {
    "auto_open": "auto_open",
    "id_shared": "held",
    "leased": "leased",
    "takes_extras": "takes_extras",
    "can_reply": "converses",
}
_AGENT_COLUMNS = {name: name for name in ("project", "path", "branch", "verified", "host", "token_name")} | {
    name: f"agent_{name}" for name in ("name", "id", "title")
}
_THREAD = TypeAdapter(tuple[ThreadMessage, ...])


def _summary_fields(row: sqlite3.Row) -> dict[str, Any]:
    agent = Agent(**{name: row[column] for name, column in _AGENT_COLUMNS.items()})
    return {name: row[name] for name in ("seq", *_SUMMARY_COLUMNS)} | {"agent": agent, "status": Status(row["status"])}


def summary_of(row: sqlite3.Row) -> Summary:
    return Summary(**_summary_fields(row))


def _ask_of(row: sqlite3.Row) -> Ask:
    plain: dict[str, Any] = {name: row[name] for name in _ASK_COLUMNS}
    plain |= {name: bool(row[column]) for name, column in _FLAG_COLUMNS.items()}
    return Ask(
        **_summary_fields(row),
        **plain,
        form=Form.model_validate_json(row["form"]),
        response=Response.model_validate_json(row["response"]) if row["response"] else None,
        thread=_THREAD.validate_json(row["thread"]) if row["thread"] else (),
        routing=Routing.model_validate_json(row["errand"]) if row["errand"] else None,
    )


class AskTable:
    def __init__(self, database: Database) -> None:
        self.database = database

    def _select(self, condition: str, *parameters: object) -> list[Ask]:
        return [_ask_of(row) for row in self.database.rows(f"{_WHOLE} WHERE {condition}", *parameters)]

    def get(self, ask_id: str) -> Ask | None:
        return next(iter(self._select("asks.id = ?", ask_id)), None)

    def questions(self, ask: Summary) -> tuple[Question, ...]:
        row = self.database.row(f"{_LEAN} WHERE asks.seq = ?", ask.seq)
        return Form.model_validate_json(row["form"]).questions if row else ()

    def by_call(self, call_key: str) -> Ask | None:
        return next(iter(self._select("call_key = ?", call_key)), None)

    def by_idempotency_key(self, key: str) -> Ask | None:
        return next(iter(self._select("idempotency_key = ? ORDER BY asks.seq DESC LIMIT 1", key)), None)

    def unclaimed_ids(self, rejoin_key: str, settled_since: float) -> list[str]:
        """Identical asks whose agent has had neither id nor result, oldest first."""
        rows = self.database.rows(
            """SELECT id FROM asks WHERE rejoin_key = ? AND delivered_at IS NULL AND held = 0
               AND (status = 'open' OR status IN ('answered', 'declined') AND settled_at > ?) ORDER BY seq""",
            rejoin_key,
            settled_since,
        )
        return [row["id"] for row in rows]

    def page(self, status: Status | None, before: int | None, limit: int) -> list[Ask]:
        """Newest first, and without their blocks and pictures."""
        condition, parameters = ("status = ? AND ", [status]) if status else ("", [])
        sql = f"{_LEAN} WHERE {condition}asks.seq < ? ORDER BY asks.seq DESC LIMIT ?"
        return [_ask_of(row) for row in self.database.rows(sql, *parameters, before or 2**62, limit)]

    def open_summaries(self, limit: int = -1) -> list[Summary]:
        """Oldest first."""
        rows = self.database.rows("SELECT * FROM asks WHERE status = 'open' ORDER BY seq LIMIT ?", limit)
        return [summary_of(row) for row in rows]

    def summaries(self, ask_ids: Sequence[str]) -> dict[str, Summary]:
        sql = "SELECT asks.* FROM json_each(?) AS wanted CROSS JOIN asks ON asks.id = wanted.value"
        return {row["id"]: summary_of(row) for row in self.database.rows(sql, json.dumps(ask_ids))}

    def open_tenures(self) -> dict[str, Tenure]:
        rows = self.database.rows("SELECT id, leased, held, errand IS NOT NULL FROM asks WHERE status = 'open'")
        return {row[0]: tenure_of(leased=row[1], id_shared=row[2], has_routing=row[3]) for row in rows}

    def open_askers(self) -> dict[str, tuple[str | None, int | None]]:
        """The shim that put each open ask, and its pid."""
        rows = self.database.rows("SELECT id, shim, shim_pid FROM asks WHERE status = 'open'")
        return {row["id"]: (row["shim"], row["shim_pid"]) for row in rows}

    def open_ids_of(self, credential: str) -> list[str]:
        rows = self.database.rows("SELECT id FROM asks WHERE status = 'open' AND credential = ?", credential)
        return [row["id"] for row in rows]

    def overdue_ids(self, now: float) -> list[str]:
        sql = "SELECT id FROM asks INDEXED BY asks_by_deadline WHERE status = 'open' AND deadline <= ?"
        return [row["id"] for row in self.database.rows(sql, now)]

    def next_deadline(self) -> float | None:
        row = self.database.row(
            """SELECT deadline FROM asks INDEXED BY asks_by_deadline
               WHERE status = 'open' AND deadline IS NOT NULL ORDER BY deadline LIMIT 1"""
        )
        return row["deadline"] if row else None

    def arguments(self, ask_id: str) -> dict[str, Any]:
        """The arguments as the agent sent them."""
        row = self.database.row("SELECT arguments FROM forms JOIN asks ON forms.seq = form_seq WHERE id = ?", ask_id)
        return dict(json.loads(row["arguments"])) if row else {}

    def insert(self, ask: Ask, arguments: Mapping[str, Any], keys: Mapping[str, str | None]) -> int:
        """Store a new ask under the keys that later calls may find it by; its `seq`."""
        columns = {name: getattr(ask, name) for name in (*_SUMMARY_COLUMNS, *_ASK_COLUMNS, "status")}
        columns |= {column: getattr(ask, name) for name, column in _FLAG_COLUMNS.items()}
        columns |= {column: getattr(ask.agent, name) for name, column in _AGENT_COLUMNS.items()} | dict(keys)
        columns["errand"] = ask.routing and ask.routing.model_dump_json()
        with self.database.transaction() as connection:
            columns["form_seq"] = connection.execute(
                "INSERT INTO forms (body, arguments) VALUES (?, ?)",
                (ask.form.model_dump_json(), json.dumps(arguments, ensure_ascii=False)),
            ).lastrowid
            sql = f"INSERT INTO asks ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
            return connection.execute(sql, tuple(columns.values())).lastrowid or 0

    def settle(self, ask: Ask, status: Status, response: Response, now: float, key: str | None = None) -> None:
        with self.database.transaction() as connection:
            sql = "UPDATE asks SET status = ?, settled_at = ?, submission_key = ?, by_rule = ? WHERE seq = ?"
            connection.execute(sql, (status, now, key, bool(response.rules), ask.seq))
            # The unique ask_seq makes a second settlement impossible whatever the code above this does.
            connection.execute(
                "INSERT INTO responses (form_seq, ask_seq, body) SELECT form_seq, seq, ? FROM asks WHERE seq = ?",
                (response.model_dump_json(exclude_defaults=True), ask.seq),
            )

    def correct_response(self, ask: Ask, response: Response) -> None:
        sql = "UPDATE responses SET body = ? WHERE ask_seq = ?"
        self.database.write(sql, response.model_dump_json(exclude_defaults=True), ask.seq)

    def submission_key(self, ask: Ask) -> str | None:
        """Of the request that settled it."""
        row = self.database.row("SELECT submission_key FROM asks WHERE seq = ?", ask.seq)
        return row[0] if row else None

    def hand_over(self, ask: Ask, call_key: str | None, shim: str | None, shim_pid: int | None) -> None:
        sql = "UPDATE asks SET call_key = ?, shim = ?, shim_pid = ? WHERE seq = ?"
        self.database.write(sql, call_key, shim, shim_pid, ask.seq, durable=False)

    def mark_id_shared(self, ask_id: str) -> None:
        self.database.write("UPDATE asks SET held = 1 WHERE id = ? AND held = 0", ask_id, durable=False)

    def mark_delivered(self, ask_id: str, now: float) -> bool:
        sql = "UPDATE asks SET delivered_at = ? WHERE id = ? AND delivered_at IS NULL AND status != 'open'"
        return bool(self.database.write(sql, now, ask_id, durable=False))

    def move_deadline(self, ask: Ask, deadline: float) -> None:
        self.database.write("UPDATE asks SET deadline = ? WHERE seq = ?", deadline, ask.seq, durable=False)

    def set_timeout(self, ask: Ask) -> None:
        sql = "UPDATE asks SET timeout_seconds = ?, deadline = ?, typing_grace = ? WHERE seq = ?"
        self.database.write(sql, ask.timeout_seconds, ask.deadline, ask.typing_grace, ask.seq)

    def last_to_speak(self, ask_id: str) -> str | None:
        """The author of the latest message in its thread."""
        row = self.database.row("SELECT json_extract(thread, '$[#-1].author') FROM asks WHERE id = ?", ask_id)
        return row[0] if row else None

    def ids_beginning(self, prefix: str) -> list[str]:
        """Two at most, which is enough to tell whether it names one."""
        sql = "SELECT id FROM asks WHERE id BETWEEN ? AND ? LIMIT 2"
        return [row["id"] for row in self.database.rows(sql, prefix, prefix + "g")]

    def save_thread(self, ask: Ask) -> None:
        self.database.write("UPDATE asks SET thread = ? WHERE seq = ?", _THREAD.dump_json(ask.thread).decode(), ask.seq)

    def told(self, ask: Ask) -> int:
        """How many messages of its thread the agent has been given."""
        row = self.database.row("SELECT told FROM asks WHERE seq = ?", ask.seq)
        return row[0] if row else 0

    def mark_told(self, ask: Ask) -> None:
        self.database.write("UPDATE asks SET told = ? WHERE seq = ?", len(ask.thread), ask.seq, durable=False)

    def routing(self, ask_id: str) -> Routing | None:
        row = self.database.row("SELECT errand FROM asks WHERE id = ?", ask_id)
        return Routing.model_validate_json(row["errand"]) if row and row["errand"] else None

    def save_routing(self, ask: Ask, routing: Routing, next_turn: float | None) -> None:
        sql = "UPDATE asks SET errand = ?, next_turn = ? WHERE seq = ?"
        self.database.write(sql, routing.model_dump_json(), next_turn, ask.seq)

    def next_turn(self, ask: Ask) -> float | None:
        """When its next recipient is to be asked."""
        row = self.database.row("SELECT next_turn FROM asks WHERE seq = ?", ask.seq)
        return row["next_turn"] if row else None

    def first_turn(self) -> tuple[str, float] | None:
        row = self.database.row("SELECT id, next_turn FROM asks WHERE next_turn IS NOT NULL ORDER BY next_turn LIMIT 1")
        return (row["id"], row["next_turn"]) if row else None

    def draft(self, ask: Summary) -> Any:
        """What the person has typed so far, in the page's own shape; None if nothing."""
        row = self.database.row("SELECT body FROM drafts WHERE ask_seq = ?", ask.seq)
        return json.loads(row["body"]) if row else None

    def save_draft(self, ask: Summary, draft: object, now: float) -> None:
        sql = "INSERT OR REPLACE INTO drafts VALUES (?, ?, ?)"
        self.database.write(sql, ask.seq, json.dumps(draft, ensure_ascii=False), now, durable=False)
