"""VS Code."""

from pathlib import Path

from ask_daemon.integrations.base import Integration
from ask_daemon.integrations.folders import application_data, first_existing


def _file(project: Path | None) -> Path:
    if project:
        return project / ".vscode/mcp.json"
    return first_existing(*(application_data() / name / "User" for name in ("Code", "Code - Insiders"))) / "mcp.json"


CLIENT = Integration(
    "vscode",
    "VS Code",
    ("code", "code-insiders"),
    _file,
    aliases=("code", "vs-code"),
    servers_key="servers",
    kind="stdio",
)
