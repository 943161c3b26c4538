"""The tool call that a permission prompt is about."""

from typing import Any

from ask_daemon.model.base import Value


class Action(Value):
    tool: str
    input: dict[str, Any]  # the call's arguments, as the client gave them
    cwd: str
