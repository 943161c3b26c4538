"""What a file was like before askd first changed it, where the changed file no longer shows that."""

import contextlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from ask_daemon.install.documents import Empties
from ask_shim import files
from ask_shim.places import Places

_NEW_FOLDER = "new folder"


def _record_file() -> str:
    return os.path.join(Places().runtime_folder, "installed.json")


def _write(records: dict[str, object]) -> None:
    files.write_private(_record_file(), json.dumps(records).encode(), durable=False)


@dataclass
class Original:
    was_blank: bool = False  # it existed, with nothing in it
    empties: Empties = field(default_factory=dict)

    @classmethod
    def of(cls, path: Path) -> "Original":
        """Without a record, uninstalling removes whatever it leaves empty."""
        try:
            was_blank, empties = files.read_object(_record_file())[os.path.realpath(path)]
            return cls(was_blank, {tuple(keys): typed for keys, typed in empties})
        except (KeyError, TypeError, ValueError):
            return cls()

    def save(self, path: Path) -> None:
        records = files.read_object(_record_file())
        records.pop(os.path.realpath(path), None)
        if self != Original():
            records[os.path.realpath(path)] = [self.was_blank, list(self.empties.items())]
        _write(records)


def note_new_folders(path: Path) -> None:
    """Those that writing `path` is about to make."""
    if missing := [os.path.realpath(folder) for folder in path.parents if not os.path.lexists(folder)]:
        _write(files.read_object(_record_file()) | dict.fromkeys(missing, _NEW_FOLDER))


def remove_new_folders(path: Path) -> None:
    """Those above `path` that askd made, unless they hold something."""
    records = files.read_object(_record_file())
    with contextlib.suppress(OSError):
        for folder in map(os.path.realpath, path.parents):
            if records.get(folder) == _NEW_FOLDER:
                os.rmdir(folder)
                del records[folder]
    _write(records)
