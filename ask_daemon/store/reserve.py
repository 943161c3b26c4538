"""Disk space that askd holds back, since on a full disk even starting and deleting need some."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

_CHUNK_BYTES = 2**16


class Reserve:
    """A file that is removed only while its space is in use, or whatever filled the disk would take that too."""

    def __init__(self, path: Path, max_bytes: int) -> None:
        self._path = path
        self._size = min(max_bytes, shutil.disk_usage(path.parent).total // 4)
        self._is_lent = False

    def is_needed(self) -> bool:
        try:
            return shutil.disk_usage(self._path.parent).free < self._size
        except OSError:
            return False

    def is_whole(self) -> bool:
        try:
            return self._path.stat().st_size >= self._size
        except OSError:
            return False

    def fill(self) -> None:
        """As far as there is room."""
        with contextlib.suppress(OSError):
            if not self.is_whole():
                chunk = os.urandom(_CHUNK_BYTES)  # zeros take no room on a file system that compresses
                with self._path.open("ab", buffering=0) as file:
                    while (missing := self._size - file.tell()) > 0:
                        file.write(chunk[:missing])

    @contextlib.contextmanager
    def lent(self) -> Iterator[None]:
        if self._is_lent:
            yield
            return
        with contextlib.suppress(OSError):
            self._path.unlink()
        self._is_lent = True
        try:
            yield
        finally:
            self._is_lent = False
            self.fill()
