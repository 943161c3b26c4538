"""Cursor."""

from pathlib import Path

from ask_daemon.integrations.base import Integration

CLIENT = Integration(
    "cursor",
    "Cursor",
    ("cursor", "cursor-agent"),
    lambda project: (project or Path.home()) / ".cursor/mcp.json",
    kind="stdio",
    note="It asks before each tool until you add the tool to its allowlist.",
)
