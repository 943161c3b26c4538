"""The outbox, as rows."""

import json
import sqlite3
from collections.abc import Collection

from ask_daemon.model.messages import Delivery, DeliveryStatus, Medium, Message
from ask_daemon.store.database import Database

_UNFINISHED = "status IN ('held', 'queued')"
# Given up on, or failing for longer than a hiccup. One that was never attempted is one that the owner refused.
_IN_TROUBLE = """error IS NOT NULL AND dismissed = 0
    AND (status = 'failed' AND attempts > 0 OR status = 'queued' AND attempts >= 3)"""


def _delivery_of(row: sqlite3.Row) -> Delivery:
    names = ("medium", "destination", "label", "topic", "response_id")
    message = Message(**{name: row[name] for name in names}, payload=json.loads(row["payload"]), trusted=row["trusted"])
    return Delivery(row["id"], message, row["status"], row["attempts"], row["error"], row["created_at"], row["due_at"])


class OutboxTable:
    def __init__(self, database: Database) -> None:
        self.database = database

    def _select(self, condition: str, *parameters: object) -> list[Delivery]:
        return [_delivery_of(row) for row in self.database.rows(f"SELECT * FROM outbox WHERE {condition}", *parameters)]

    def get(self, message_id: str) -> Delivery | None:
        return next(iter(self._select("id = ?", message_id)), None)

    def recent(self, limit: int, status: DeliveryStatus | None = None) -> list[Delivery]:
        return self._select("status = coalesce(?, status) ORDER BY seq DESC LIMIT ?", status, limit)

    def unfinished(self, column: str, value: str) -> list[Delivery]:
        return self._select(f"{_UNFINISHED} AND {column} = ? ORDER BY seq", value)

    def unsent(self, column: str, value: str) -> list[Delivery]:
        """The unfinished ones, and the failed ones that could be sent again."""
        return self._select(f"destination != '' AND {column} = ? ORDER BY seq", value)

    def held_addresses(self) -> list[str]:
        return [row[0] for row in self.database.rows("SELECT DISTINCT destination FROM outbox WHERE status = 'held'")]

    def unfinished_count(self) -> int:
        return int(self.database.rows(f"SELECT count(*) FROM outbox WHERE {_UNFINISHED}")[0][0])

    def in_trouble(self, limit: int) -> list[Delivery]:
        """What the owner should hear of, newest first."""
        return self._select(f"{_IN_TROUBLE} ORDER BY +seq DESC LIMIT ?", limit)

    def trouble_count(self) -> int:
        return int(self.database.rows(f"SELECT count(*) FROM outbox WHERE {_IN_TROUBLE}")[0][0])

    def dismiss_trouble(self) -> None:
        self.database.write(f"UPDATE outbox SET dismissed = 1 WHERE {_IN_TROUBLE}")

    def postpone(self, destination: str, moment: float) -> None:
        sql = "UPDATE outbox SET due_at = max(due_at, ?) WHERE status = 'queued' AND destination = ?"
        self.database.write(sql, moment, destination)

    def hasten_mail(self, moment: float) -> None:
        """End the pause of each mail that has been tried."""
        sql = "UPDATE outbox SET due_at = min(due_at, ?) WHERE status = 'queued' AND medium = 'email' AND attempts > 0"
        self.database.write(sql, moment)

    def next_queued(self, medium: Medium, busy_destinations: Collection[str], now: float) -> Delivery | None:
        """Mail about an ask goes first, so that a busy form cannot take all of the hour's allowance from it."""
        condition = "status = 'queued' AND medium = ? AND destination NOT IN (SELECT value FROM json_each(?))"
        first, given = "ORDER BY due_at, seq LIMIT 1", (medium, json.dumps(list(busy_destinations)))
        urgent = f"{condition} AND topic LIKE 'ask:%' AND due_at <= ? {first}"
        found = (medium == "email" and self._select(urgent, *given, now)) or self._select(
            f"{condition} {first}", *given
        )
        return next(iter(found), None)

    def is_allowed(self, address: str) -> bool:
        """Whether the owner has allowed it, while the settings do not say so."""
        return bool(self.database.row("SELECT 1 FROM mail_consents WHERE address = ? AND allowed = 1", address))

    def mail_times(self, since: float, limit: int) -> list[float]:
        """When the latest mails went out, newest first."""
        rows = self.database.rows("SELECT at FROM mail_log WHERE at > ? ORDER BY at DESC LIMIT ?", since, limit)
        return [row["at"] for row in rows]

    def log_mail(self, now: float, keep_since: float) -> None:
        with self.database.transaction() as connection:
            connection.execute("DELETE FROM mail_log WHERE at <= ?", (keep_since,))
            connection.execute("INSERT INTO mail_log VALUES (?)", (now,))

    def insert(self, delivery: Delivery) -> None:
        message = delivery.message
        self.database.write(
            """INSERT INTO outbox
                   (id, medium, destination, label, topic, response_id, payload, trusted, status, created_at, due_at)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            *(delivery.id, message.medium, message.destination, message.label, message.topic, message.response_id),
            *(json.dumps(message.payload), message.trusted, delivery.status, delivery.created_at, delivery.due_at),
        )

    def update(self, delivery: Delivery) -> None:
        with self.database.transaction() as connection:
            connection.execute(
                "UPDATE outbox SET status = ?, attempts = ?, error = ?, due_at = ? WHERE id = ?",
                (delivery.status, delivery.attempts, delivery.error, delivery.due_at, delivery.id),
            )
            if delivery.status not in ("held", "queued"):
                connection.execute("UPDATE outbox SET dismissed = 0 WHERE id = ?", (delivery.id,))

    def erase(self, delivery_id: str) -> None:
        self.database.write("UPDATE outbox SET payload = '{}', destination = '' WHERE id = ?", delivery_id)

    def forget_response(self, topic: str, response_id: str) -> None:
        self.database.write("DELETE FROM outbox WHERE topic = ? AND response_id = ?", topic, response_id)

    def forget(self, topic: str) -> None:
        self.database.write("DELETE FROM outbox WHERE topic = ?", topic)

    def forget_ended(self, topic: str) -> None:
        self.database.write(f"DELETE FROM outbox WHERE topic = ? AND NOT {_UNFINISHED}", topic)

    def forget_ended_before(self, moment: float) -> None:
        self.database.write(f"DELETE FROM outbox WHERE NOT {_UNFINISHED} AND created_at < ?", moment, durable=False)
