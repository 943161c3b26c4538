"""Codex."""

import sys
from pathlib import Path

from ask_daemon.integrations.base import (
    OWNER_TOOLS,
    Hook,
    Hooks,
    Integration,
    Json,
    Prompt,
    Timeout,
    ToolCall,
    WaitBudget,
)
from ask_daemon.integrations.folders import from_variable
from ask_daemon.integrations.prompts import WAITING, read_permission_request


def _folder(project: Path | None) -> Path:
    return project / ".codex" if project else from_variable("CODEX_HOME", Path.home() / ".codex")


def _read_permission_request(event: Json) -> Prompt | None:
    """Codex calls every shell "Bash". It sends no sandbox flag, but a description is its reason for leaving."""
    if not (prompt := read_permission_request(event)):
        return None
    prompt = prompt._replace(hides_own_prompt=True)
    if event["tool_name"] != "Bash":
        return prompt
    given = event["tool_input"]
    leaves_sandbox = isinstance(given, dict) and bool(given.get("description"))
    return prompt._replace(subject=ToolCall("PowerShell" if sys.platform == "win32" else "Bash", given, leaves_sandbox))


CLIENT = Integration(
    "codex",
    "Codex",
    ("codex",),
    lambda project: _folder(project) / "config.toml",
    mcp_name="codex-mcp-client",
    wait_budget=WaitBudget(280, 280),
    timeout=Timeout("tool_timeout_sec", 1, 300),
    servers_key="mcp_servers",
    # Without `required`, the first turn does not wait for the server.
    defaults={
        "required": True,
        "startup_timeout_sec": 60,
        "tools": {tool: {"approval_mode": "approve"} for tool in OWNER_TOOLS},
    },
    hooks=Hooks(
        lambda project: _folder(project) / "hooks.json",
        (Hook("PermissionRequest", _read_permission_request, options=WAITING),),
        note=(
            "Codex skips a hook until you trust it: start Codex, run /hooks, and trust askd's. "
            "Do so again whenever its command changes."
        ),
    ),
    note="It now waits for askd when it starts, so run `askd uninstall` before you remove askd.",
    project_note="It reads a project's config only once you trust the project.",
)
