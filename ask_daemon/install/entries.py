"""Putting askd into one client's files, and taking it out."""

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ask_daemon.config.current import current_config
from ask_daemon.install import hook_entries
from ask_daemon.install.changes import PendingEdits
from ask_daemon.install.launch import Launch
from ask_daemon.integrations.base import SERVER, Integration
from ask_daemon.model.errors import Conflict, Invalid
from ask_shim.places import Places

WAIT_BUDGET_SECONDS = 12 * 3600
MARGIN_SECONDS = 60  # between the end of a wait and the client's own timeout


def add(edits: PendingEdits, client: Integration, project: Path | None, options: Mapping[str, str] = {}) -> Launch:
    """Flags, variables and keys that the user has added to the entry are kept."""
    document = edits.document(client.file(project))
    entry: dict[str, Any] = document.get(client.entry_keys, dict) or {}
    launch = Launch.in_entry(client, entry) if entry else Launch.own()
    if launch is None:
        raise Conflict(
            f'{document.name} has a server named "{SERVER}" that does not run askd-mcp directly. '
            "Remove or rename it, and run this again."
        )
    launch.command = Launch.own().command
    for flag, value in options.items():
        launch.set_option(flag, value)
    try:
        document.set(client.entry_keys, _wanted(client, entry, launch))
    except Invalid as error:
        raise Invalid(str(error) if document.name in str(error) else f"{document.name}: {error}") from None

    for allow in client.allow_lists:
        if project or not allow.project_only:
            for item in allow.items:
                edits.json(allow.file(project)).add(allow.keys, item)
    # One word in place of the object is a rule for every tool, which is not askd's to take apart.
    if client.permissions and not isinstance(document.get(("permission",)), str):
        for tool in client.permissions:
            document.set(("permission", tool), document.get(("permission", tool)) or "allow")
    return launch


def _wanted(client: Integration, entry: dict[str, Any], launch: Launch) -> dict[str, Any]:
    extras: dict[str, Any] = {}
    if client.toolset:
        chosen = launch.option("--tools") or ",".join(current_config().current.tools) or "core"
        names = [name.strip().lower() for name in chosen.split(",")]
        if "core" in names or "all" in names:
            others = [name for name in names if name not in ("core", client.toolset)]
            launch.set_option("--tools", ",".join([client.toolset, *others]))
    if client.timeout:
        if (budget := launch.wait_budget()) is None:
            launch.set_option("--wait-budget", str(budget := WAIT_BUDGET_SECONDS))
        needed = math.ceil(budget + MARGIN_SECONDS) * client.timeout.per_second
        present = entry.get(client.timeout.key)
        extras[client.timeout.key] = max(present, needed) if isinstance(present, int | float) else needed
    # Some clients strip the environment, and those started from a desktop never had it.
    if os.environ.get("ASKD_HOME"):
        extras[client.env_key] = {"ASKD_HOME": Places().home}
        launch.env = launch.env | extras[client.env_key]

    program, *arguments = launch.words
    command = {"command": launch.words} if client.command_is_list else {"command": program, "args": arguments}
    return ({"type": client.kind} if client.kind else {}) | command | extras | _unset(dict(client.defaults), entry)


def _unset(defaults: dict[str, Any], present: dict[str, Any]) -> dict[str, Any]:
    """Those of `defaults`, at any depth, that `present` says nothing about."""
    return {
        key: _unset(value, present[key]) if key in present else value
        for key, value in defaults.items()
        if key not in present or (isinstance(value, dict) and isinstance(present[key], dict))
    }


def remove(edits: PendingEdits, client: Integration, project: Path | None) -> None:
    hook_entries.remove(edits, client, project)
    document = edits.document(client.file(project))
    entry = document.get(client.entry_keys, dict)
    if entry and Launch.in_entry(client, entry) is None:
        return  # the user's own way to reach askd, and the approvals go with it
    for allow in client.allow_lists:
        if project or not allow.project_only:
            edits.json(allow.file(project)).discard(allow.keys, allow.items.__contains__)
    if isinstance(document.get(("permission",)), dict):
        for tool in client.permissions:
            if document.get(("permission", tool)) == "allow":
                document.remove(("permission", tool))
    document.remove(client.entry_keys)
