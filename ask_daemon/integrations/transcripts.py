"""Reading the JSON Lines files that clients keep. Their formats are the clients' own, so what is odd is skipped."""

import contextlib
import json
import os
from collections.abc import Iterator

from ask_daemon.integrations.base import Json


class Transcript:
    """Follows a file from its last `tail` bytes on."""

    def __init__(self, path: str, tail: int) -> None:
        self._path, self._offset = path, 0
        with contextlib.suppress(OSError, ValueError):
            self._offset = max(0, os.stat(path).st_size - tail)

    def new_entries(self, holding: str) -> Iterator[Json]:
        """Only lines that hold this text are parsed."""
        try:
            with open(self._path, "rb") as file:
                file.seek(self._offset)
                whole, newline, _unfinished = file.read().rpartition(b"\n")
        except (OSError, ValueError):
            return
        self._offset += len(whole) + len(newline)
        wanted = holding.encode(errors="replace")
        for line in whole.split(b"\n"):
            with contextlib.suppress(ValueError, RecursionError):
                if wanted in line and isinstance(entry := json.loads(line), dict):
                    yield entry
