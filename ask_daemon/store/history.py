"""Settled asks: their search index, and finding and deleting them."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ask_daemon.model.answers import Response
from ask_daemon.model.ask import Summary
from ask_daemon.model.lifecycle import Status
from ask_daemon.store import search
from ask_daemon.store.asks import summary_of
from ask_daemon.store.database import Database

Decision = Literal["approved", "rejected"]

# A quote inside a JSON string is escaped, so nothing that a person types can look like these.
_HAS_APPROVED = """EXISTS (SELECT 1 FROM responses WHERE ask_seq = asks.seq AND instr(body, '"approved":' || ?))"""
_NOT_BY_RULE = "status != 'open' AND by_rule = 0"  # as the partial indexes spell it
# As `Form.hands_back`. Forms can be large, so only a declined ask's is read.
_HANDED_BACK = """CASE WHEN status = 'declined' THEN (
    SELECT json_extract(forms.body, '$.fromHook') OR json_type(forms.body, '$.action') = 'object'
    FROM forms WHERE forms.seq = asks.form_seq) END AS handed_back"""


@dataclass(frozen=True)
class Query:
    """Which settled asks are meant. An empty query means all of them."""

    text: str = ""
    project: str | None = None
    agent: str | None = None
    status: Status | None = None
    settled_before: float | None = None
    decision: Decision | None = None  # one rejection makes an ask rejected
    hide_allowed: bool = False  # leave out the calls that rules allowed
    only_allowed: bool = False
    agent_names: tuple[str, ...] = ()  # those that `agent` is stored under, if not just its own


@dataclass(frozen=True)
class Record:
    """A line of the history."""

    summary: Summary
    response: Response
    handed_back: bool  # declined, which left it to the client's own dialog


def _record_of(row: sqlite3.Row) -> Record:
    return Record(summary_of(row), Response.model_validate_json(row["response"]), bool(row["handed_back"]))


def _selection(query: Query) -> tuple[str, str, list[object]]:
    """The FROM and WHERE clauses, the column that orders them cheaply, and the parameters."""
    terms = search.conditions(query.text)
    filters = {
        "project = ?": query.project,
        "agent_name = ?": None if query.agent_names else query.agent,
        "+agent_name IN (SELECT value FROM json_each(?))": json.dumps(query.agent_names) if query.agent_names else None,
        "status = ?": query.status,
        "by_rule = ?": query.only_allowed or None,
        "settled_at < ?": query.settled_before,
        _HAS_APPROVED: {"approved": "true", "rejected": "false", None: None}[query.decision],
        f"NOT {_HAS_APPROVED}": "false" if query.decision == "approved" else None,
    }
    given = terms + [(condition, value) for condition, value in filters.items() if value is not None]
    source = "search CROSS JOIN asks ON asks.seq = search.rowid" if terms else "asks"
    where = " AND ".join(
        [_NOT_BY_RULE if query.hide_allowed else "status != 'open'", *(condition for condition, _ in given)]
    )
    return f"FROM {source} WHERE {where}", "search.rowid" if terms else "asks.seq", [value for _, value in given]


class HistoryTable:
    def __init__(self, database: Database) -> None:
        self.database = database

    def find(self, query: Query, before: int | None, limit: int) -> list[Record]:
        """Newest first."""
        clauses, order, parameters = _selection(query)
        rows = self.database.rows(
            f"""SELECT asks.*, {_HANDED_BACK}, (SELECT body FROM responses WHERE ask_seq = asks.seq) AS response
                {clauses} AND {order} < ? ORDER BY {order} DESC LIMIT ?""",
            *parameters,
            before or 2**62,
            limit,
        )
        return [_record_of(row) for row in rows]

    def matches(self, query: Query) -> list[int]:
        """The `seq` of each, newest first."""
        clauses, order, parameters = _selection(query)
        return [row[0] for row in self.database.rows(f"SELECT asks.seq {clauses} ORDER BY {order} DESC", *parameters)]

    def summaries(self, seqs: Sequence[int]) -> list[Summary]:
        """Of those that have not been deleted."""
        sql = "SELECT asks.* FROM json_each(?) AS wanted CROSS JOIN asks ON asks.seq = wanted.value"
        return [summary_of(row) for row in self.database.rows(sql, json.dumps(seqs))]

    def latest(self, limit: int) -> list[Record]:
        """The last to be settled, however long ago they were asked, without the calls that rules allowed."""
        rows = self.database.rows(
            f"""SELECT asks.*, {_HANDED_BACK}, body AS response FROM asks INDEXED BY asks_settled_by_time
                CROSS JOIN responses ON asks.seq = ask_seq
                WHERE {_NOT_BY_RULE} ORDER BY settled_at DESC, responses.seq DESC LIMIT ?""",
            limit,
        )
        return [_record_of(row) for row in rows]

    def count(self, query: Query) -> int:
        clauses, _, parameters = _selection(query)
        return int(self.database.rows(f"SELECT count(*) {clauses}", *parameters)[0][0])

    def has(self, ask_id: str) -> bool:
        return self.database.row("SELECT 1 FROM asks WHERE id = ?", ask_id) is not None

    def projects(self) -> list[str]:
        return self._distinct("project")

    def agents(self) -> list[str]:
        return self._distinct("agent_name")

    def unfiled_ids(self, limit: int) -> list[str]:
        sql = "SELECT id FROM asks INDEXED BY asks_to_file WHERE filed = 0 AND status != 'open' ORDER BY seq LIMIT ?"
        return [row["id"] for row in self.database.rows(sql, limit)]

    def outdated_ids(self, limit: int) -> list[str]:
        """Of asks that an earlier version indexed under less of their text."""
        sql = "SELECT id FROM to_reindex CROSS JOIN asks ON seq = ask_seq LIMIT ?"
        return [row["id"] for row in self.database.rows(sql, limit)]

    def file(self, entries: Sequence[tuple[Summary, str]]) -> None:
        """Index each ask under its text, unless it has been deleted in the meantime."""
        with self.database.transaction(durable=False) as connection:
            for ask, text in entries:
                if connection.execute("UPDATE asks SET filed = 1 WHERE seq = ?", (ask.seq,)).rowcount:
                    sql = "INSERT OR REPLACE INTO search (rowid, words) VALUES (?, ?)"
                    connection.execute(sql, (ask.seq, search.indexed(text)))
                    connection.execute("DELETE FROM to_reindex WHERE ask_seq = ?", (ask.seq,))

    def delete(self, asks: Sequence[Summary]) -> None:
        """Responses and drafts go by cascade."""
        with self.database.transaction() as connection:
            for ask in asks:
                for row in connection.execute("SELECT form_seq FROM asks WHERE seq = ?", (ask.seq,)).fetchall():
                    connection.execute("DELETE FROM asks WHERE seq = ?", (ask.seq,))
                    connection.execute("DELETE FROM search WHERE rowid = ?", (ask.seq,))
                    connection.execute(
                        "DELETE FROM forms WHERE seq = ? AND NOT EXISTS (SELECT 1 FROM asks WHERE form_seq = ?)",
                        (row["form_seq"], row["form_seq"]),
                    )

    def _distinct(self, column: str) -> list[str]:
        # Hops along the index from one value to the next, where DISTINCT would read all of it.
        rows = self.database.rows(
            f"""WITH RECURSIVE hop (value) AS (
                    SELECT min({column}) FROM asks
                    UNION ALL
                    SELECT (SELECT min({column}) FROM asks WHERE {column} > value) FROM hop WHERE value IS NOT NULL
                ) SELECT value FROM hop WHERE value IS NOT NULL LIMIT 1000"""
        )
        return sorted((row["value"] for row in rows), key=str.casefold)
