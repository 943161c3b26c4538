"""The SQLite connection: opening, migrating, and transactions that are on disk when they end."""

import contextlib
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePath
from urllib.parse import quote

from ask_daemon.model.errors import StorageFailed
from ask_daemon.store import copies
from ask_daemon.store.migrations import MIGRATIONS
from ask_daemon.store.reserve import Reserve

_APPLICATION_ID = int.from_bytes(b"askd")
_SQLITE_HEADER = b"SQLite format 3\0"
_OLDEST_SQLITE = (3, 31)  # for "#" in JSON paths
# Twice the size at which SQLite starts the log again, so that ordinary commits never pay for resizing it.
LOG_BYTES = 8 * 2**20
_BUSY_SECONDS = 2


def identity(path: str) -> tuple[int, int] | None:
    """Which file is at `path`, if any."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_dev, status.st_ino


def uri_of(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so that of a Windows share goes in the path."""
    return f"file:///{quote(os.fsencode(path.as_posix().removeprefix('/')), safe='/:')}"


class Database:
    """One connection, used from the event loop alone, so that a check and its write cannot be interleaved."""

    def __init__(
        self,
        path: Path,
        migrations: Sequence[str] = MIGRATIONS,
        *,
        check_only: bool = False,
        reserve: Reserve | None = None,
    ) -> None:
        """With `check_only`, a file that would be refused is refused, and any other is left as it is."""
        self.path = path
        self._files: dict[str, tuple[int, int] | None] = {}
        self._reserve = reserve
        self._write_failed = False
        self._durable = True
        self._log_must_go = False
        self._after_commit: list[Callable[[], object]] = []
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise _unusable_sqlite("it is too old")
        self._refuse_foreign_file()
        with self._explained():
            self._connection = sqlite3.connect(path, isolation_level=None, timeout=_BUSY_SECONDS)
            self._connection.row_factory = sqlite3.Row
        try:
            with self._explained():
                version = self._checked_version(len(migrations))
                if not check_only:
                    self._prepare(migrations, version)
        except StorageFailed:
            self._connection.close()
            raise

    def close(self) -> None:
        if not self.is_in_place():
            # SQLite would leave the log as it is, though the file may have been moved without it.
            with contextlib.suppress(sqlite3.Error):
                self.drop_log()
        self._connection.close()

    def is_in_place(self) -> bool:
        """SQLite goes on writing to files that have been moved or deleted, where no later daemon would look."""
        try:
            return all(identity(path) == opened for path, opened in self._files.items())
        except OSError:  # as when a network share is away for a moment, which the write itself reports
            return True

    def rows(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        with self._explained():
            return self._connection.execute(sql, parameters).fetchall()

    def row(self, sql: str, *parameters: object) -> sqlite3.Row | None:
        return next(iter(self.rows(sql, *parameters)), None)

    @contextlib.contextmanager
    def transaction(self, *, durable: bool = True, essential: bool = False) -> Iterator[sqlite3.Connection]:
        """Every transaction survives a crash of the daemon; a durable one survives a power cut too.

        An essential one, which the person needs in order to make room, may use the reserve on a full disk.
        """
        with self._explained(), self._reserve_if_needed() if essential else contextlib.nullcontext():
            if self._connection.in_transaction:
                yield self._connection
                return
            if durable != self._durable:
                self._connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                self._durable = durable
            self._connection.execute("BEGIN IMMEDIATE")
            try:
                yield self._connection
                if not self.is_in_place():
                    raise StorageFailed(
                        f"Nothing was stored: the database {self.path} was moved or deleted while askd was running. "
                        "Try again in a few seconds, when askd has restarted with what is there now."
                    )
                self._connection.commit()
            except BaseException:
                self._after_commit.clear()
                self._connection.rollback()
                raise
        steps, self._after_commit = self._after_commit, []
        for step in steps:
            step()
        if self._log_must_go:
            self.drop_log()

    @contextlib.contextmanager
    def _reserve_if_needed(self) -> Iterator[None]:
        # A quota does not show in the free space, only in a write that fails.
        is_full = self._reserve and (self._write_failed or self._reserve.is_needed())
        if not (self._reserve and is_full) or self._connection.in_transaction:
            yield
            return
        with self._reserve.lent():
            self.drop_log()
            try:
                yield
            finally:
                self.drop_log()
        self._write_failed = not self._reserve.is_whole()

    def drop_log(self) -> None:
        """Empty the write-ahead log. While another program reads from it, try again after each transaction."""
        self._log_must_go = True
        self._connection.execute("PRAGMA busy_timeout = 0")
        with contextlib.suppress(sqlite3.OperationalError):  # what was committed stays so, on a full disk too
            self._log_must_go = bool(self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0])
        self._connection.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")

    def after_commit(self, step: Callable[[], object]) -> None:
        """Run `step` once the enclosing transaction is stored, and never if it fails; at once if there is none."""
        if self._connection.in_transaction:
            self._after_commit.append(step)
        else:
            step()

    def write(self, sql: str, *parameters: object, durable: bool = True) -> int:
        """Run one statement in a transaction of its own; the number of rows that it changed."""
        with self.transaction(durable=durable) as connection:
            return connection.execute(sql, parameters).rowcount

    def note(self, name: str) -> str | None:
        """One of the small facts that the daemon keeps between runs."""
        row = self.row("SELECT value FROM notes WHERE name = ?", name)
        return row["value"] if row else None

    def set_note(self, name: str, value: str) -> None:
        self.write("INSERT OR REPLACE INTO notes VALUES (?, ?)", name, value, durable=False)

    def _refuse_foreign_file(self) -> None:
        # SQLite would treat some short files as new, or copy a leftover log over a ruined header.
        # Only before connecting: closing any descriptor of the file drops this process's POSIX locks on it.
        with contextlib.suppress(FileNotFoundError), self.path.open("rb") as file:
            if file.read(len(_SQLITE_HEADER)) not in (b"", _SQLITE_HEADER):
                raise self._damaged("it is not an SQLite file")

    def _checked_version(self, newest: int) -> int:
        run = self._connection.execute
        version = run("PRAGMA user_version").fetchone()[0]
        has_tables = run("SELECT count(*) FROM sqlite_master").fetchone()[0]
        if has_tables and run("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise self._damaged("it belongs to another program")
        if version > newest:
            raise StorageFailed(f"The database {self.path} was written by a newer askd. Upgrade askd to open it.")
        return int(version)

    def _prepare(self, migrations: Sequence[str], version: int) -> None:
        run = self._connection.execute
        if 0 < version < len(migrations):
            copies.keep_before_migration(self._connection, self.path, version)
        if not version:
            run("PRAGMA auto_vacuum = INCREMENTAL")  # so that the file can shrink
        # macOS needs fullfsync for a commit to reach the disk itself; elsewhere it does nothing.
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "fullfsync = ON", "foreign_keys = ON"):
            run(f"PRAGMA {pragma}")
        run("PRAGMA secure_delete = ON")
        run(f"PRAGMA journal_size_limit = {LOG_BYTES}")
        for number, script in enumerate(migrations[version:], version + 1):
            self._connection.executescript(
                f"BEGIN; {script}; PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {number}; COMMIT"
            )
        if not run("PRAGMA auto_vacuum").fetchone()[0]:  # made by 0.1.0
            with contextlib.suppress(sqlite3.OperationalError):  # with no room for this, the next start tries again
                run("PRAGMA auto_vacuum = INCREMENTAL")
                run("VACUUM")
            self.drop_log()
        run("SELECT 1 FROM sqlite_master").fetchall()  # opens the log
        self._files = {path: identity(path) for path in (str(self.path), f"{self.path.resolve()}-wal")}

    def _damaged(self, cause: str) -> StorageFailed:
        return StorageFailed(
            f"The database {self.path} is damaged: {cause}. askd will not replace it. "
            "Run `askd restore FILE` with a backup, or move it and its -wal file away to start afresh."
        )

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise self._damaged(str(error)) from error
            if not isinstance(error, sqlite3.OperationalError):
                raise
            if str(error).startswith(("no such module", "no such function")):
                raise _unusable_sqlite(str(error)) from error
            self._write_failed = True
            advice = "Check that the disk has space, or delete some history"
            if name.startswith("SQLITE_BUSY"):
                advice = "Another program is in the middle of writing to it: let it finish or close it"
            raise StorageFailed(f"Nothing was stored: {error} ({self.path}). {advice}, then try again.") from error


def _unusable_sqlite(cause: str) -> StorageFailed:
    return StorageFailed(
        f"askd needs SQLite {'.'.join(map(str, _OLDEST_SQLITE))} or newer, with FTS5 and JSON. "
        f"This Python has {sqlite3.sqlite_version}: {cause}. Install askd with another Python."
    )
