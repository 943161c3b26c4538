"""Gemini CLI."""

from pathlib import Path

from ask_daemon.integrations.base import OWNER_TOOLS, SERVER, AllowList, Integration, Timeout, WaitBudget
from ask_daemon.integrations.folders import from_variable

_TOOLS = ("askd_ask_user", *OWNER_TOOLS[1:])


def _file(project: Path | None) -> Path:
    return (project or from_variable("GEMINI_CLI_HOME", Path.home())) / ".gemini/settings.json"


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
    note="It starts servers only in folders that you trust.",
    project_note="Here the project's tools.allowed replaces your own list.",
)
