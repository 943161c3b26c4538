"""Codex."""

from pathlib import Path

from ask_daemon.integrations.base import OWNER_TOOLS, Hook, Hooks, Integration, Timeout, WaitBudget
from ask_daemon.integrations.folders import from_variable
from ask_daemon.integrations.prompts import read_permission_request


def _folder(project: Path | None) -> Path:
    return project / ".codex" if project else from_variable("CODEX_HOME", Path.home() / ".codex")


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
        (Hook("PermissionRequest", read_permission_request),),
        note=(
            "Codex skips a hook until you trust it: start Codex, run /hooks, and trust askd's. "
            "Do so again whenever its command changes."
        ),
    ),
    note="It now waits for askd when it starts, so run `askd uninstall` before you remove askd.",
    project_note="It reads a project's config only once you trust the project.",
)
