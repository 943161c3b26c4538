"""What a file was like before askd first changed it, where the changed file no longer shows that."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from ask_daemon.install.documents import Empties
from ask_shim import files
from ask_shim.places import Places


def _record_file() -> str:
    return os.path.join(Places().runtime_folder, "installed.json")


@dataclass
class Original:
    was_blank: bool = False  # it existed, with nothing in it
    empties: Empties = field(default_factory=dict)
    new_folders: list[str] = field(default_factory=list)  # made for it, innermost first

    @classmethod
    def of(cls, path: Path) -> "Original":
        """Without a record, uninstalling removes whatever it leaves empty."""
        try:
            was_blank, empties, new_folders = files.read_object(_record_file())[os.path.realpath(path)]
            return cls(was_blank, {tuple(keys): typed for keys, typed in empties}, new_folders)
        except (KeyError, TypeError, ValueError):
            return cls()

    def save(self, path: Path) -> None:
        records = files.read_object(_record_file())
        records.pop(os.path.realpath(path), None)
        if self != Original():
            records[os.path.realpath(path)] = [self.was_blank, list(self.empties.items()), self.new_folders]
        files.write_private(_record_file(), json.dumps(records).encode())
