"""The tool call that a permission prompt is about."""

from typing import Any

from pydantic import Field

from ask_daemon.model.base import Value


class Action(Value):
    tool: str = Field(pattern=r"\S")
    input: Any  # the call's arguments as the client gave them: nearly always an object
    cwd: str


class PermissionRequest(Value):
    """An action, with what its hook saw on the disk. The daemon may be on another machine, and reads no file for it."""

    action: Action
    project: str | None = None  # the project's folder, with links resolved
    real_paths: dict[str, str] = {}  # noqa: RUF012 (where `cwd` and each path in the input lead)
    file_text: str | None = None  # of the file to edit: empty if it is new, None if it cannot be read
    idempotency_key: str | None = None
