"""Which message showed which ask on which surface, as rows."""

from collections.abc import Iterable

from ask_daemon.model.ask import Summary
from ask_daemon.model.messages import ShownMessage
from ask_daemon.model.routing import Routing
from ask_daemon.store.asks import summary_of
from ask_daemon.store.database import Database


class ShownTable:
    def __init__(self, database: Database) -> None:
        self.database = database

    def not_shown_on(self, surface: str, now: float) -> list[Summary]:
        """Open asks that need the owner, oldest first."""
        rows = self.database.rows(
            """SELECT * FROM asks WHERE status = 'open' AND (deadline IS NULL OR deadline > ?)
               AND NOT EXISTS (SELECT 1 FROM shown WHERE ask_seq = seq AND shown.surface = ?) ORDER BY seq""",
            *(now, surface),
        )
        mine = (row for row in rows if not row["errand"] or Routing.model_validate_json(row["errand"]).needs_owner)
        return [summary_of(row) for row in mine]

    def add(self, asks: Iterable[Summary], surface: str, delivery_id: str) -> None:
        with self.database.transaction() as connection:
            sql = "INSERT INTO shown (ask_seq, surface, delivery_id) VALUES (?, ?, ?)"
            connection.executemany(sql, [(ask.seq, surface, delivery_id) for ask in asks])

    def set_message_id(self, delivery_id: str, message_id: str) -> None:
        self.database.write("UPDATE shown SET message_id = ? WHERE delivery_id = ?", message_id, delivery_id)

    def of(self, ask_id: str, surface: str) -> list[ShownMessage]:
        rows = self.database.rows(
            """SELECT delivery_id, message_id FROM asks JOIN shown ON ask_seq = seq
               WHERE id = ? AND shown.surface = ? ORDER BY shown.rowid""",
            *(ask_id, surface),
        )
        return [ShownMessage(*row) for row in rows]

    def next_open_with(self, ask_id: str, surface: str) -> str | None:
        row = self.database.row(
            """SELECT other.id FROM asks AS this
               JOIN shown AS mine ON mine.ask_seq = this.seq AND mine.surface = ? AND mine.delivery_id != ''
               JOIN shown AS theirs ON theirs.delivery_id = mine.delivery_id
               JOIN asks AS other ON other.seq = theirs.ask_seq
               WHERE this.id = ? AND other.status = 'open' ORDER BY other.seq LIMIT 1""",
            *(surface, ask_id),
        )
        return row["id"] if row else None

    def any_open(self, delivery_id: str) -> bool:
        sql = "SELECT 1 FROM shown CROSS JOIN asks ON ask_seq = seq WHERE status = 'open' AND delivery_id = ? LIMIT 1"
        return bool(self.database.row(sql, delivery_id))
