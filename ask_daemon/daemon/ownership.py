"""One daemon to a database.

The runtime folder's lock cannot see to that: it guards nothing once its file is deleted, and two runtime folders
can name one data folder. A second daemon would send the same mail, and miss the answers given to the first.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from ask_daemon.model.errors import Conflict
from ask_shim import processes


@contextlib.contextmanager
def sole_use_of(database: Path) -> Iterator[None]:
    lock = filelock.FileLock(f"{database}.lock", mode=0o600)
    try:
        lock.acquire(timeout=1)  # a daemon that was just killed can take a moment to let go
    except filelock.Timeout:
        raise Conflict(
            f"Another askd{_holder(lock.lock_file)} is using {database}. End that process, or set another dataDir."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _holder(lock_file: str) -> str:
    process = processes.holder_of(lock_file)
    return f" (pid {process.pid})" if process else ""
