"""Firing each installed hook as its client would, by the command in the config."""

import contextlib
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import psutil

from ask_daemon.install import hook_entries, remote
from ask_daemon.install.changes import PendingEdits
from ask_daemon.install.checks import install_command, installed_launch, scopes
from ask_daemon.install.findings import Finding, Level
from ask_daemon.install.hook_entries import Installed
from ask_daemon.integrations import all_clients
from ask_daemon.integrations.base import Hooks, Integration
from ask_daemon.integrations.checking import CHECK_KEY
from ask_daemon.model.errors import AskdError
from ask_shim import runtime
from ask_shim.places import Places

TIMEOUT_SECONDS = 30


class Outcome(NamedTuple):
    url: str = ""  # of the daemon that answered
    failure: str = ""


def check_hooks() -> Iterator[Finding]:
    for client in all_clients().values():
        if not (client.hooks and client.is_present()):
            continue
        subject, findings = f"{client.title} hooks", []
        for project in scopes(client):
            try:
                findings += [Finding(level, subject, text, fix) for level, text, fix in _check(client, project)]
            except AskdError as error:
                findings.append(Finding("fault", subject, str(error), "Mend that file."))
        if not findings and installed_launch(client):
            text = f"None, so its own prompts stay in its terminal. `askd install {client.name} --hooks` adds them."
            findings.append(Finding("ok", subject, text))
        yield from findings


def _check(client: Integration, project: Path | None) -> Iterator[tuple[Level, str, str]]:
    hooks = client.hooks
    assert hooks
    file = hooks.file(project)
    if not (installed := hook_entries.installed(client, project)):
        return
    # A command with more in it than askd's could do anything on being run.
    plain = [hook for hook in installed if isinstance(hook.command, list) or hook_entries.is_plain(hook.command)]
    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(lambda hook: _fire(hooks, hook), plain))

    launch, local = installed_launch(client, project), runtime.read(Places())
    fix = f"Run {install_command(client, project, launch)}."
    expected = launch and (launch.option("--url") or (local and not launch.other_home() and local.url))
    events: dict[Outcome, list[str]] = {}
    for hook, outcome in zip(plain, outcomes, strict=True):
        events.setdefault(outcome, []).append(hook.event)
    for (url, failure), names in events.items():
        which = f"{', '.join(dict.fromkeys(names))} in {file}"
        if failure:
            yield "fault", f"{which}: {failure}", fix
        elif expected and url.rstrip("/") != expected.rstrip("/"):
            yield "fault", f"{which} reached the daemon at {url}, but its server uses {expected}.", fix
        else:
            yield "ok", f"{which} reached the daemon and replied.", ""
    if others := [hook.event for hook in installed if hook not in plain]:
        yield "ok", f"Not fired, since the command does more than run askd: {', '.join(others)} in {file}.", ""

    edits = PendingEdits()
    if hook_entries.are_installed(edits, client, project) and not any(outcome.failure for outcome in outcomes):
        hook_entries.add(edits, client, project, remote.for_hooks(launch)[0] if launch else ())
        if edits.changes():
            yield "warning", f"{file} does not have all the hooks as this askd writes them.", fix
    if hooks.off_switch and PendingEdits().document(file).get(keys := hooks.off_switch[0]) is hooks.off_switch[1]:
        yield "warning", f"{'.'.join(keys)} in {file} turns them all off.", "Remove that setting."
    if untrusted := _untrusted(client, file, installed):
        yield "warning", f"Not yet trusted: {', '.join(untrusted)}.", hooks.note


def _untrusted(client: Integration, file: Path, installed: list[Installed]) -> list[str]:
    """Those with no record of trust. The record's hash is the client's own, so a changed command is not noticed."""
    if not (client.hooks and client.hooks.needs_trust):
        return []
    records = PendingEdits().document(client.file(None)).get(("hooks", "state"), dict) or {}

    def is_trusted(hook: Installed) -> bool:
        event = re.sub("(?<=.)(?=[A-Z])", "_", hook.event).lower()
        return any("{}:{}:{}:{}".format(path, event, *hook.position) in records for path in (file, file.resolve()))

    return list(dict.fromkeys(hook.event for hook in installed if not is_trusted(hook)))


def _fire(hooks: Hooks, hook: Installed) -> Outcome:
    # With no session and no call in it, an askd that does not know the check has nothing to report or to ask.
    event = json.dumps({"hook_event_name": hook.event, CHECK_KEY: True}) + "\n"
    command, pipe = hook.command, subprocess.PIPE
    if isinstance(command, str) and sys.platform == "win32":
        command = [*_windows_shell(hooks), command]
    try:
        child = subprocess.Popen(command, shell=isinstance(command, str), stdin=pipe, stdout=pipe, stderr=pipe)
    except OSError as error:
        return Outcome(failure=f"Cannot run {command[0]}: {error.strerror}.")
    with child:
        try:
            output, errors = (
                data.decode(errors="replace") for data in child.communicate(event.encode(), TIMEOUT_SECONDS)
            )
        except subprocess.TimeoutExpired:
            with contextlib.suppress(psutil.Error):
                for process in psutil.Process(child.pid).children(recursive=True):
                    process.kill()
            child.kill()
            return Outcome(failure=f"It did not end within {TIMEOUT_SECONDS} s.")
    if child.returncode:
        cause = errors.strip().rpartition("\n")[2].removeprefix("askd left this to the client: ")
        return Outcome(failure=f"It exited with {child.returncode}. {cause[:400]}".strip())
    if not output.strip():
        return Outcome(failure="It gave no reply, so it may run an older askd.")
    try:
        return Outcome(url=str(json.loads(output)[CHECK_KEY]))
    except (ValueError, LookupError, TypeError):
        return Outcome(failure=f"It printed more than its reply, which a client cannot read: {output[:100]!r}")


def _windows_shell(hooks: Hooks) -> list[str]:
    if hooks.uses_git_bash and (git := shutil.which("git")):
        return [str(Path(git).parents[1] / "bin/bash.exe"), "-c"]  # the `bash` on the PATH is WSL's
    return ["powershell.exe", "-NoProfile", "-NonInteractive", "-Command"]
