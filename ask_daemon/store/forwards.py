"""Which asks have been pushed to the owner's phone."""

from collections.abc import Iterable

from ask_daemon.model.ask import Summary
from ask_daemon.model.routing import Routing
from ask_daemon.store.asks import summary_of
from ask_daemon.store.database import Database


class ForwardTable:
    def __init__(self, database: Database) -> None:
        self.database = database

    def candidates(self, now: float) -> list[Summary]:
        """Open asks that need the owner and have not been pushed, oldest first."""
        rows = self.database.rows(
            """SELECT * FROM asks WHERE status = 'open' AND (deadline IS NULL OR deadline > ?)
               AND NOT EXISTS (SELECT 1 FROM forwards WHERE ask_seq = seq) ORDER BY seq""",
            now,
        )
        mine = (row for row in rows if not row["errand"] or Routing.model_validate_json(row["errand"]).needs_owner)
        return [summary_of(row) for row in mine]

    def mark(self, asks: Iterable[Summary], topic: str) -> None:
        """`topic` is that of their push in the outbox."""
        with self.database.transaction() as connection:
            connection.executemany("INSERT INTO forwards VALUES (?, ?)", [(ask.seq, topic) for ask in asks])

    def topic(self, ask_id: str) -> str | None:
        row = self.database.row("SELECT topic FROM asks JOIN forwards ON ask_seq = seq WHERE id = ?", ask_id)
        return row["topic"] if row else None

    def any_open(self, topic: str) -> bool:
        sql = "SELECT 1 FROM asks CROSS JOIN forwards ON ask_seq = seq WHERE status = 'open' AND topic = ? LIMIT 1"
        return bool(self.database.row(sql, topic))
