"""Pairings, askd's messages in each chat, and the updates already handled, as rows."""

from ask_daemon.model.chat import Pairing, Post
from ask_daemon.store.database import Database


class ChatTable:
    def __init__(self, database: Database, service: str) -> None:
        self.database, self._service = database, service

    def pairing(self) -> Pairing:
        return Pairing.model_validate_json(self.database.note(f"pairing:{self._service}") or "{}")

    def set_pairing(self, pairing: Pairing) -> None:
        with self.database.transaction():
            self.database.set_note(f"pairing:{self._service}", pairing.model_dump_json())

    def _select(self, condition: str, *parameters: object) -> list[Post]:
        sql = f"SELECT body FROM chat_posts WHERE service = ? AND {condition} ORDER BY seq"
        return [Post.model_validate_json(row[0]) for row in self.database.rows(sql, self._service, *parameters)]

    def get(self, post_id: str) -> Post | None:
        return next(iter(self._select("id = ?", post_id)), None)

    def by_message(self, message_id: str) -> Post | None:
        condition = "id = (SELECT post_id FROM chat_message_ids WHERE service = ? AND message_id = ?)"
        return next(iter(self._select(condition, self._service, message_id)), None)

    def of_ask(self, ask_id: str) -> list[Post]:
        return self._select("ask_id = ?", ask_id)

    def insert(self, post: Post, now: float, *, urgent: bool) -> None:
        self.database.write(
            "INSERT INTO chat_posts (id, service, ask_id, body, urgent, created_at) VALUES (?, ?, ?, ?, ?, ?)",
            *(post.id, self._service, post.ask_id, post.model_dump_json(), urgent, now),
        )

    def update(self, post: Post) -> None:
        sql = "UPDATE chat_posts SET body = ?, told_agent_id = ?, urgent = urgent OR ? WHERE id = ?"
        told = post.agent_id if post.told else None
        self.database.write(sql, post.model_dump_json(), told, post.message_id is not None, post.id, durable=False)

    def add_message_id(self, post_id: str, message_id: str) -> None:
        sql = "INSERT OR REPLACE INTO chat_message_ids SELECT service, ?, id FROM chat_posts WHERE id = ?"
        self.database.write(sql, message_id, post_id, durable=False)

    def delete(self, post_id: str) -> None:
        self.database.write("DELETE FROM chat_posts WHERE id = ?", post_id, durable=False)

    def delete_all(self) -> None:
        self.database.write("DELETE FROM chat_posts WHERE service = ?", self._service)

    def mark(self, column: str, value: str) -> int:
        sql = f"UPDATE chat_posts SET stale = 1 WHERE service = ? AND {column} = ?"
        return self.database.write(sql, self._service, value, durable=False)

    def mark_open(self) -> None:
        self.database.write(
            """UPDATE chat_posts SET stale = 1
               WHERE service = ? AND ask_id IN (SELECT id FROM asks WHERE status = 'open')""",
            self._service,
            durable=False,
        )

    def unmark(self, post_id: str) -> None:
        self.database.write("UPDATE chat_posts SET stale = 0 WHERE id = ?", post_id, durable=False)

    def stale_ids(self) -> list[str]:
        sql = "SELECT id FROM chat_posts WHERE service = ? AND stale = 1 ORDER BY urgent DESC, seq"
        return [row["id"] for row in self.database.rows(sql, self._service)]

    def has_update(self, update_id: str) -> bool:
        sql = "SELECT 1 FROM chat_updates WHERE service = ? AND id = ?"
        return bool(self.database.row(sql, self._service, update_id))

    def add_update(self, update_id: str, now: float) -> None:
        self.database.write("INSERT OR IGNORE INTO chat_updates VALUES (?, ?, ?)", self._service, update_id, now)

    def forget_before(self, moment: float) -> None:
        with self.database.transaction(durable=False) as connection:
            connection.execute("DELETE FROM chat_updates WHERE handled_at < ?", (moment,))
            connection.execute("DELETE FROM chat_posts WHERE ask_id IS NULL AND created_at < ?", (moment,))
