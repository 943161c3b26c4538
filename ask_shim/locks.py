"""The file locks that starting a daemon takes. They exclude those that `filelock` takes on the same files."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator

from ask_shim import files

_RETRY_SECONDS = 0.05

if sys.platform == "win32":
    import filelock

    @contextlib.contextmanager
    def attempt(path: str, seconds: float) -> Iterator[bool]:
        """Whether the lock was had in that time. It is held to the end of the block."""
        with contextlib.ExitStack() as stack:
            lock = filelock.FileLock(path, timeout=seconds, mode=0o600)
            with contextlib.suppress(filelock.Timeout):
                stack.enter_context(lock)
            yield lock.is_locked

else:  # importing filelock would put off every start by 50 ms, and add 4 MB to a shim
    import fcntl

    @contextlib.contextmanager
    def attempt(path: str, seconds: float) -> Iterator[bool]:
        """Whether the lock was had in that time. It is held to the end of the block."""
        files.make_private_folder(os.path.dirname(path))
        deadline = time.monotonic() + seconds
        while True:
            with open(path, "ab", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW, 0o600)) as file:
                if (is_held := _take(file.fileno(), path)) or time.monotonic() >= deadline:
                    yield is_held
                    return
            time.sleep(_RETRY_SECONDS)

    def _take(descriptor: int, path: str) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return os.path.samestat(os.fstat(descriptor), os.stat(path))  # a deleted file's lock guards nothing
        except (BlockingIOError, FileNotFoundError):
            return False
