"""askd's plugin for a client that has no hooks: a copy of a script, with the command that it runs filled in."""

import contextlib
import json
import re
import shlex
from pathlib import Path

from ask_daemon.install.changes import Change, PendingEdits
from ask_daemon.model.errors import Conflict

_MARK = "// askd's plugin"
_COMMAND = re.compile(r"^const COMMAND = (\[.*\]);", re.MULTILINE)


def add(edits: PendingEdits, script: Path, file: Path, command: list[str]) -> None:
    change = edits.whole(file)
    if change.original is not None and not is_installed(file):
        raise Conflict(f"{file} is not askd's plugin. Remove or rename it, and run this again.")
    line = f"const COMMAND = {json.dumps(command)};"
    change.after = _COMMAND.sub(lambda _: line, script.read_text(encoding="utf-8"))
    change.summary = f"askd's plugin, which runs {shlex.join(command)}"


def remove(edits: PendingEdits, file: Path) -> None:
    if is_installed(file):
        change = edits.whole(file)
        change.after, change.summary = "", "askd's plugin"


def command_in(file: Path) -> list[str] | None:
    """What an installed plugin runs."""
    found = _COMMAND.search(Change.of(file).before) if is_installed(file) else None
    with contextlib.suppress(ValueError):
        return [str(word) for word in json.loads(found[1])] if found else None
    return None


def is_installed(file: Path) -> bool:
    return Change.of(file).before.startswith(_MARK)
