"""Small files that one hook of a conversation leaves for a later one, which then needs no daemon to read them."""

import binascii
import contextlib
import json
import os
import time

from ask_daemon.integrations.base import Json
from ask_shim import files
from ask_shim.places import Places

KEPT_SECONDS = 30 * 86400  # for those of a client that was killed


class SessionFiles:
    """A file that cannot be written is done without."""

    def __init__(self, session: str) -> None:
        self._folder = os.path.join(Places().runtime_folder, "hooks")
        self._prefix = f"{binascii.hexlify(session.encode(errors='replace')[-48:]).decode()}."

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, self._prefix + name)

    def read(self, name: str) -> Json:
        return files.read_object(self._path(name))

    def write(self, name: str, content: Json) -> None:
        with contextlib.suppress(OSError):
            files.write_private(self._path(name), json.dumps(content).encode(), durable=False)

    def remove(self, name: str) -> None:
        with contextlib.suppress(OSError):
            files.remove(self._path(name))

    def clear(self) -> None:
        """Remove this conversation's files, and any that are old."""
        with contextlib.suppress(OSError), os.scandir(self._folder) as entries:
            for entry in entries:
                if entry.name.startswith(self._prefix) or entry.stat().st_mtime < time.time() - KEPT_SECONDS:
                    files.remove(entry.path)
