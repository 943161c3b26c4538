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
from ask_daemon.integrations.calls import PATCH_TOOL
from ask_daemon.integrations.codex_patches import applies_in_cwd
from ask_daemon.integrations.folders import from_variable
from ask_daemon.integrations.prompts import WAITING, read_permission_request


def _folder(project: Path | None) -> Path:
    return project / ".codex" if project else from_variable("CODEX_HOME", Path.home() / ".codex")


def _read_permission_request(event: Json) -> Prompt | None:
    if not (prompt := read_permission_request(event)):
        return None
    prompt, given = prompt._replace(hides_own_prompt=True), event["tool_input"]
    if not isinstance(given, dict):
        return prompt
    if event["tool_name"] == PATCH_TOOL:
        return prompt._replace(subject=ToolCall(PATCH_TOOL, given, is_in_cwd=applies_in_cwd(event)))
    if event["tool_name"] == "Bash":
        # It calls every shell so. It sends no sandbox flag, but a description is its reason for leaving the sandbox.
        shell = "PowerShell" if sys.platform == "win32" else "Bash"
        return prompt._replace(subject=ToolCall(shell, given, leaves_sandbox=bool(given.get("description"))))
    return prompt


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
