"""OpenCode."""

import os
from pathlib import Path

from ask_daemon.integrations.base import HOURS, OWNER_TOOLS, SERVER, Integration, Timeout, WaitBudget
from ask_daemon.integrations.folders import xdg_config


def _file(project: Path | None) -> Path:
    """It follows XDG on every system, and of its two files the one with comments wins."""
    folder = project or xdg_config() / "opencode"
    return folder / ("opencode.jsonc" if os.path.exists(folder / "opencode.jsonc") else "opencode.json")


CLIENT = Integration(
    "opencode",
    "OpenCode",
    ("opencode",),
    _file,
    mcp_name="opencode",
    wait_budget=WaitBudget(with_progress=12 * HOURS),  # it stops after 60 s without progress
    timeout=Timeout("timeout", 1000, None),
    servers_key="mcp",
    env_key="environment",
    command_is_list=True,
    kind="local",
    permissions=tuple(f"{SERVER}_{tool}" for tool in OWNER_TOOLS),
)
