"""Whole copies of the database, and those that are kept beside it from before a migration."""

import contextlib
import glob
import sqlite3
from pathlib import Path

from ask_daemon.model.errors import StorageFailed

KEPT_SECONDS = 7 * 86400


def copy(source: sqlite3.Connection, target: Path) -> None:
    """As it is at one moment, with what is still in its write-ahead log, as a single file."""
    target.unlink(missing_ok=True)
    target.touch(0o600)
    with contextlib.closing(sqlite3.connect(target)) as connection:
        source.backup(connection)
        connection.execute("PRAGMA journal_mode = DELETE")


def keep_before_migration(source: sqlite3.Connection, path: Path, version: int) -> None:
    partial = Path(f"{path}.schema-partial.bak")
    try:
        copy(source, partial)
        partial.replace(f"{path}.schema-{version}.bak")
    except (sqlite3.OperationalError, OSError) as error:
        partial.unlink(missing_ok=True)
        raise StorageFailed(
            f"This version of askd must update {path}, and could not copy it first: {error}. "
            f"Check that the disk has {path.stat().st_size // 2**20 + 1} MB free, then try again."
        ) from error


def remove_kept(path: Path, made_before: float = float("inf")) -> None:
    for kept in path.parent.glob(f"{glob.escape(path.name)}.schema-*.bak"):
        with contextlib.suppress(OSError):
            if kept.stat().st_mtime < made_before:
                kept.unlink()
