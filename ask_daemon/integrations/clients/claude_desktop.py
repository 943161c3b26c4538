"""Claude Desktop."""

import sys
from pathlib import Path

from ask_daemon.integrations.base import Integration
from ask_daemon.integrations.folders import application_data, first_existing, from_variable


def _file(project: Path | None) -> Path:
    # Installed as an MSIX package, it reads a private copy of the roaming folder.
    packages = from_variable("LOCALAPPDATA", Path.home() / "AppData/Local") / "Packages"
    system: str = sys.platform
    packaged = sorted(packages.glob("Claude_*/LocalCache/Roaming/Claude")) if system == "win32" else []
    folders = (*packaged, application_data() / "Claude")
    return first_existing(*(folder / "claude_desktop_config.json" for folder in folders))


CLIENT = Integration(
    "claude-desktop",
    "Claude Desktop",
    (),
    _file,
    has_projects=False,
    note="It asks before the first use of each tool; choose to always allow it.",
)
