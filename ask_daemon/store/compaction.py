"""Taking what was deleted out of the database's files, in steps that are short and need little room."""

from collections.abc import Iterator

from ask_daemon.store.database import Database

_OWED = "compaction"
_PAGES = 64  # in one step


class Compaction:
    def __init__(self, database: Database) -> None:
        self.database = database

    @property
    def is_owed(self) -> bool:
        return self.database.note(_OWED) is not None

    def owe(self, cause: str) -> None:
        self.database.set_note(_OWED, cause)

    def steps(self) -> Iterator[None]:
        cause = self.database.note(_OWED)
        yield from self._shrink()  # first, for a full disk
        # A deleted row's words stay in the search index until all of its segments have been merged into one.
        pages = -_PAGES  # negative begins such a merge, and positive goes on with it
        while self._merge(pages):
            pages = _PAGES
            yield
        yield from self._shrink()
        with self.database.transaction(durable=False, essential=True) as connection:
            connection.execute("DELETE FROM notes WHERE name = ? AND value = ?", (_OWED, cause))
        self.database.drop_log()

    def _merge(self, pages: int) -> bool:
        """Whether there was anything to merge."""
        with self.database.transaction(durable=False, essential=True) as connection:
            before = connection.total_changes
            connection.execute("INSERT INTO search (search, rank) VALUES ('merge', ?)", (pages,))
            return connection.total_changes - before > 1

    def _shrink(self) -> Iterator[None]:
        while free := self._free_pages():
            with self.database.transaction(durable=False, essential=True) as connection:
                for _ in range(min(free, _PAGES)):  # Python stops this statement after its first page
                    connection.execute("PRAGMA incremental_vacuum(1)").close()
            if self._free_pages() >= free:  # an older database that there was no room to convert
                return
            yield

    def _free_pages(self) -> int:
        return int(self.database.rows("PRAGMA freelist_count")[0][0])
