"""Whether the shim works, and whether each client is set up to use it."""

import contextlib
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ask_daemon.install import probe
from ask_daemon.install.changes import PendingEdits
from ask_daemon.install.findings import Finding
from ask_daemon.install.launch import Launch
from ask_daemon.integrations import all_clients
from ask_daemon.integrations.base import Integration
from ask_daemon.model.errors import AskdError

_NO_START = "`askd serve` shows why a daemon does not start."


def check_shim(launches: Sequence[Launch] = ()) -> Finding:
    """Starts the daemon if need be. With no `launches`, it runs this installation's shim with no flags."""
    # Replies are recorded by toolset, so one launch of each will do.
    distinct = {
        (launch.option("--tools"), launch.other_home(), launch.option("--url")): launch
        for launch in reversed(launches or [Launch.own()])
    }
    listed: dict[str, list[str]] = {}  # by the client that has a toolset of its own; "" for all others
    for (toolsets, _, url), launch in distinct.items():
        chosen = {name.strip() for name in (toolsets or "").split(",")}
        whose = next((client.title for client in all_clients().values() if client.toolset in chosen), "")
        try:
            for version in probe.VERSIONS:
                listed[whose] = probe.list_tools(launch, version)
        except AskdError as error:
            fix = f"Check that askd runs there and can be reached. `askd install --url {url}` takes a new token."
            return Finding("fault", "askd-mcp", str(error), fix if url else _NO_START)
    usual = f", and lists {', '.join(listed.pop(''))}" if "" in listed else ""
    special = "".join(f" For {whose} it lists {', '.join(tools)}." for whose, tools in listed.items())
    return Finding("ok", "askd-mcp", f"It reaches the daemon{f' at {url}' if url else ''}{usual}.{special}")


def scopes(client: Integration) -> tuple[Path | None, ...]:
    """The current folder, then None for the user's own files."""
    in_project = client.has_projects and client.file(Path.cwd()) != client.file(None) and Path.cwd() != Path.home()
    return (Path.cwd(), None) if in_project else (None,)


def installed_launch(client: Integration, project: Path | None = None) -> Launch | None:
    """By the project's entry if it has one, else by the user's."""
    for scope in dict.fromkeys((project, None)):
        with contextlib.suppress(AskdError):
            if entry := PendingEdits().document(client.file(scope)).get(client.entry_keys, dict):
                return Launch.in_entry(client, entry)
    return None


def installed_launches() -> list[Launch]:
    found = (installed_launch(client, scopes(client)[0]) for client in all_clients().values())
    return [launch for launch in found if launch]


def install_command(client: Integration, project: Path | None, launch: Launch | None = None) -> str:
    url = launch and launch.option("--url")
    return f"`askd install {client.name}{' --project' if project else ''}{f' --url {url}' if url else ''}`"


def check_clients() -> list[Finding]:
    """For each client present: the current folder's entry if it has one, else the user's."""
    findings = [_check(client) for client in all_clients().values() if client.is_present()]
    return findings or [
        Finding("warning", "Clients", "None that askd knows was found.", "Give your client the command `askd-mcp`.")
    ]


def _check(client: Integration) -> Finding:
    for project in scopes(client):
        file, install = client.file(project), install_command(client, project)
        try:
            if entry := PendingEdits().document(file).get(client.entry_keys, dict):
                return _check_entry(client, entry, file, f"Run {install}.")
        except AskdError as error:
            return Finding("fault", client.title, str(error), f"Mend {file}, then run {install}.")
    return Finding("warning", client.title, f"askd is not installed in {file}.", f"Run {install}.")


def _check_entry(client: Integration, entry: dict[str, Any], file: Path, fix: str) -> Finding:
    if entry.get("enabled") is False or entry.get("disabled") is True:
        return Finding("warning", client.title, f"askd is switched off in {file}.", "Switch it on there.")
    if (launch := Launch.in_entry(client, entry)) is None:
        return Finding("ok", client.title, f"{file} has an entry of your own, which was not checked.")
    if not shutil.which(program := launch.command[0]):
        return Finding("fault", client.title, f"{file} runs {program}, which is missing.", fix)
    if timeout := client.timeout:
        given, budget = entry.get(timeout.key), launch.wait_budget()
        limit = given / timeout.per_second if isinstance(given, int | float) else timeout.default_seconds
        if budget is None:
            budget = client.wait_budget.seconds
        if limit is not None and limit <= budget:
            text = f"It gives up on a call after {limit:g} s, but askd waits for {budget:g} s ({file})."
            return Finding("fault", client.title, text, fix)
    if not os.path.isabs(program):
        return Finding("warning", client.title, f"{file} runs {program} from PATH, which may differ for it.", fix)
    if client.toolset and client.toolset not in (launch.option("--tools") or ""):
        return Finding("warning", client.title, "When headless, it hides a tool that is named ask_user.", fix)
    return Finding("ok", client.title, f"askd is installed in {file}.")
