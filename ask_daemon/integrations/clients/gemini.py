"""Gemini CLI. A hook cannot answer its dialogs, so its hooks only report, and take a reply while the person is away."""

import contextlib
import json
import os
import sys
from pathlib import Path

from ask_daemon.integrations.base import (
    OWNER_TOOLS,
    SERVER,
    AllowList,
    Hook,
    Hooks,
    Integration,
    Json,
    Listener,
    Report,
    Timeout,
    WaitBudget,
    text_in,
)
from ask_daemon.integrations.folders import from_variable
from ask_daemon.integrations.gemini_transcript import DialogWatch, TurnWatch, last_message, time_of
from ask_daemon.integrations.prompts import REPORT_SECONDS

_NO_TEXT = "[no response text]"
_TOOLS = ("askd_ask_user", *OWNER_TOOLS[1:])


def _file(project: Path | None) -> Path:
    return (project or from_variable("GEMINI_CLI_HOME", Path.home())) / ".gemini/settings.json"


def _read_start(event: Json) -> Report:
    return Report("idle", alone=True, at=time_of(event))


def _read_end(event: Json) -> Report:
    return Report("ended", at=time_of(event))


def _read_prompt(event: Json) -> Listener:
    start = Report("working", prompt=text_in(event, "prompt"), alone=True, at=time_of(event))
    return TurnWatch(event).after(start)


def _read_notification(event: Json) -> Listener | None:
    if event.get("notification_type") != "ToolPermission":
        return None
    return DialogWatch(event).after(Report("waiting", at=time_of(event)))


def _read_turn_end(event: Json) -> Report | Listener:
    """After a provider's error it has no text, and shows the error only once this hook has ended."""
    if (message := text_in(event, "prompt_response")) in (None, _NO_TEXT):
        return Report("idle", at=time_of(event))
    report = Report("idle", last_message(event, message), finished=True, alone=True, at=time_of(event))
    return Listener(_deliver, report, holds_turn=True) if _is_interactive() else report


def _is_interactive() -> bool:
    """A script that runs it headless must never be held."""
    if sys.platform == "win32":
        return False
    import psutil

    with contextlib.suppress(psutil.Error):
        client = psutil.Process(os.getppid())
        headless = {"-p", "--prompt", "--acp", "--experimental-acp"} & {word.split("=")[0] for word in client.cmdline()}
        return bool(client.terminal()) and not headless and _has_terminal_streams(client.pid)
    return False


def _has_terminal_streams(pid: int) -> bool:
    """It also runs headless when its input or output is a pipe, which only Linux shows."""
    with contextlib.suppress(OSError):
        return all(os.readlink(f"/proc/{pid}/fd/{fd}").startswith(("/dev/pts/", "/dev/tty")) for fd in (0, 1))
    return sys.platform != "linux"


def _deliver(text: str) -> int:
    """The reason becomes the next prompt."""
    print(json.dumps({"decision": "deny", "reason": text}), flush=True)
    return 0


CLIENT = Integration(
    "gemini",
    "Gemini CLI",
    ("gemini",),
    _file,
    aliases=("gemini-cli",),
    mcp_name="gemini-cli-mcp-client",
    wait_budget=WaitBudget(570, 570),
    timeout=Timeout("timeout", 1000, 600),
    toolset="gemini",
    allow_lists=(AllowList(_file, ("tools", "allowed"), tuple(f"mcp_{SERVER}_{tool}" for tool in _TOOLS)),),
    hooks=Hooks(
        _file,
        (
            Hook("SessionStart", _read_start, timeout=REPORT_SECONDS),
            Hook("BeforeAgent", _read_prompt, timeout=REPORT_SECONDS),
            Hook("Notification", _read_notification, timeout=REPORT_SECONDS),
            Hook("AfterAgent", _read_turn_end),
            Hook("SessionEnd", _read_end, timeout=REPORT_SECONDS),
        ),
        note="Its permission dialogs stay in its terminal, and the inbox shows that it waits there.",
        project_variable="GEMINI_PROJECT_DIR",
        always_waits=True,
        timeout_per_second=1000,
        off_switch=(("hooksConfig", "enabled"), False),
    ),
    note="It starts servers only in folders that you trust.",
    project_note="Here the project's tools.allowed replaces your own list.",
)
