"""The entries in a client's settings that make it run `askd hook`."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ask_daemon.install import plugin
from ask_daemon.install.changes import PendingEdits
from ask_daemon.install.documents import Json
from ask_daemon.install.launch import own_command
from ask_daemon.integrations import all_clients
from ask_daemon.integrations.base import Integration
from ask_shim.places import Places

_HOOKS = {name: client.hooks for name, client in all_clients().items() if client.hooks}
_OUR_MATCHERS = [None, *(hook.matcher for hooks in _HOOKS.values() for hook in hooks.events)]
_OUR_COMMAND = re.compile(
    rf"""(?:^|[\s/\\'"])(?:askd(?:\.exe)?|ask_daemon\.cli)['"]? +hook +(?:{"|".join(_HOOKS)})(?: |$)""", re.I
)

Entries = dict[str, list[dict[str, Any]]]  # by event


class Installed(NamedTuple):
    event: str
    command: str | list[str]  # a line for a shell, or words that need none
    position: tuple[int, int] = (0, 0)  # of its entry, and within that


def add(edits: PendingEdits, client: Integration, project: Path | None, flags: Sequence[str] = ()) -> None:
    """Entries that askd wrote earlier are replaced. `flags` are for `askd hook`."""
    askd = own_command("askd", "ask_daemon.cli")
    if client.hooks and client.hooks.plugin:
        plugin.add(edits, client.hooks.plugin, client.hooks.file(project), _command(client, askd, flags))
    elif document := _document(edits, client, project):
        wanted = entries_for(client, askd, flags)
        for event, entries in wanted.items():
            for entry in entries:
                document.add(("hooks", event), entry)
        _discard(document, keep=wanted)  # last, so that no list is emptied and moved
    # Not in a project's config, which people with other versions of the client may share.
    if client.hooks and (setting := client.hooks.setting) and not project:
        config = edits.document(client.file(None))
        if config.get(setting.keys) is None and setting.is_known():
            config.set(setting.keys, setting.value)


def remove(edits: PendingEdits, client: Integration, project: Path | None) -> None:
    if client.hooks and client.hooks.plugin:
        plugin.remove(edits, client.hooks.file(project))
    elif document := _document(edits, client, project):
        _discard(document, keep={})
    if client.hooks and (setting := client.hooks.setting) and not project:
        config = edits.document(client.file(None))
        if config.get(setting.keys) == setting.value:
            config.remove(setting.keys)


def are_installed(edits: PendingEdits, client: Integration, project: Path | None) -> bool:
    if client.hooks and client.hooks.plugin:
        return plugin.is_installed(client.hooks.file(project))
    document = _document(edits, client, project)
    events = (document and document.get(("hooks",), dict)) or {}
    return any(is_ours(entry) for entries in events.values() if isinstance(entries, list) for entry in entries)


def installed(client: Integration, project: Path | None) -> list[Installed]:
    """Every hook that runs askd, including those that the user has adapted."""
    if client.hooks and client.hooks.plugin:
        command = plugin.command_in(client.hooks.file(project))
        return [Installed(hook.event, command) for hook in client.hooks.events] if command else []
    document = _document(PendingEdits(), client, project)
    return [
        Installed(event, _command_in(hook), (outer, inner))
        for event, entries in ((document and document.get(("hooks",), dict)) or {}).items()
        for outer, entry in _objects(entries)
        for inner, hook in _objects(entry.get("hooks"))
        if isinstance(hook.get("command"), str) and _OUR_COMMAND.search(_line_in(hook))
    ]


def _command_in(hook: dict[str, Any]) -> str | list[str]:
    program, arguments = str(hook.get("command")), hook.get("args")
    return [program, *map(str, arguments)] if isinstance(arguments, list) else program


def _line_in(hook: dict[str, Any]) -> str:
    return command if isinstance(command := _command_in(hook), str) else shlex.join(command)


def _objects(items: object) -> list[tuple[int, dict[str, Any]]]:
    return [pair for pair in enumerate(items) if isinstance(pair[1], dict)] if isinstance(items, list) else []


def _document(edits: PendingEdits, client: Integration, project: Path | None) -> Json | None:
    return edits.json(client.hooks.file(project)) if client.hooks else None


def _discard(document: Json, keep: Entries) -> None:
    for event in list(document.get(("hooks",), dict) or {}):
        kept = keep.get(event, [])
        document.discard(("hooks", event), lambda entry: is_ours(entry) and entry not in kept)  # noqa: B023 (called at once)


def entries_for(client: Integration, askd_command: list[str], flags: Sequence[str] = ()) -> Entries:
    """Empty for a client that has no hooks."""
    if not client.hooks or client.hooks.plugin:
        return {}
    words = _command(client, askd_command, flags)
    entries: Entries = {}
    for hook in (hook for hook in client.hooks.events if hook.is_written):
        command = {
            "type": "command",
            **command_keys([*words, *(["--role", hook.role] if hook.role else [])], client, sys.platform),
            "timeout": hook.timeout * client.hooks.timeout_per_second,
            **hook.options,
        }
        entry = ({"matcher": hook.matcher} if hook.matcher else {}) | {"hooks": [command]}
        entries.setdefault(hook.event, []).append(entry)
    return entries


def _command(client: Integration, askd_command: list[str], flags: Sequence[str]) -> list[str]:
    """With flags, since every shell has its own way to set a variable."""
    home = Places().home
    return [*askd_command, "hook", client.name, *(["--home", home] if home else []), *flags]


def command_keys(words: list[str], client: Integration, platform: str) -> dict[str, Any]:
    if platform != "win32":
        return {"command": shlex.join(words)}
    if client.hooks and client.hooks.uses_git_bash:  # no line suits both it and PowerShell, which stands in for it
        return {"command": words[0], "args": words[1:]}
    # With nothing quoted, it also runs in cmd, which Codex falls back on.
    line = " ".join(map(_powershell_word, words))
    return {"command": f"& {line}" if line.startswith("'") else line}


def _powershell_word(word: str) -> str:
    return word if re.fullmatch(r"[\w.:/\\-]+", word) else "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


def is_ours(entry: Any) -> bool:
    """Whether an entry runs `askd hook` and nothing else, so that removing it takes nothing of the user's."""
    hooks = entry.get("hooks") if isinstance(entry, dict) else None
    if not isinstance(hooks, list) or not hooks:
        return False
    if entry.get("matcher") not in _OUR_MATCHERS:  # the user has narrowed it
        return False
    return all(isinstance(hook, dict) and _is_our_command(_line_in(hook)) for hook in hooks)


def _is_our_command(line: str) -> bool:
    return is_plain(line) and " --timeout" not in _unquoted(line)


def is_plain(line: str) -> bool:
    """Whether a command runs `askd hook`, and nothing else."""
    return bool(_OUR_COMMAND.search(line)) and not re.search(r"[;&|<>\n]", _unquoted(line.removeprefix("& ")))


def _unquoted(line: str) -> str:
    return re.sub(r"""'[^']*'|"[^"]*\"""", "", line)
