"""The audit trail on disk: a folder of files for each ask, under a folder for its day."""

import contextlib
import shutil
from collections.abc import Mapping
from pathlib import Path

from ask_daemon.model.ask import Summary
from ask_daemon.model.base import iso_time
from ask_daemon.store.database import Database
from ask_shim import files

SPEC, PAGE, RESPONSE = "spec.json", "render.html", "response.json"
_OWED = "audit "


def place_of(ask: Summary) -> str:
    """The ask's folder, relative to the data folder."""
    return f"{iso_time(ask.created_at)[:10]}/{ask.id}"


class Artifacts:
    """Every method waits on the disk, so call them in a thread."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def has(self, place: str, name: str) -> bool:
        with contextlib.suppress(OSError):
            return (self.root / place / name).is_file()
        return False

    def read(self, place: str, name: str) -> str | None:
        with contextlib.suppress(OSError):
            return (self.root / place / name).read_text("utf-8", "replace")
        return None

    def write(self, place: str, texts: Mapping[str, str], *, durable: bool) -> None:
        """In the order given, each file in one step."""
        folder = self.root / place
        for name, text in texts.items():
            for left_by_crash in folder.glob(f"{name}.*.tmp"):
                left_by_crash.unlink()
            files.write_private(str(folder / name), text.encode(errors="backslashreplace"), durable=durable)

    def remove(self, place: str) -> None:
        folder = self.root / place
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            shutil.rmtree(folder)
        with contextlib.suppress(OSError):  # the day has other asks
            folder.parent.rmdir()


class Backlog:
    """The folders that do not match the database yet, kept in it so that a crash forgets none."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def places(self) -> list[str]:
        rows = self._database.rows("SELECT name FROM notes WHERE name GLOB ?", f"{_OWED}*")
        return [row["name"].removeprefix(_OWED) for row in rows]

    def add(self, place: str) -> None:
        self._database.set_note(_OWED + place, "")

    def clear(self, place: str) -> None:
        self._database.write("DELETE FROM notes WHERE name = ?", _OWED + place, durable=False)
