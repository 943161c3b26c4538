"""OpenCode's permission requests as Claude Code's tools and inputs, so that one rule serves both."""

import os
import re
import sys
from typing import Any

from ask_daemon.integrations.base import Json, ToolCall
from ask_daemon.integrations.calls import PATCH_TOOL

_OUTSIDE = "external_directory"  # asked before a tool's own permission, when it reaches out of the project
_POSIX_SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "fish", "nu")  # it runs another in place of the last two
# By tool: the permission that it asks for, and Claude Code's name for it.
_TOOLS = {
    "bash": ("bash", "Bash"),
    "edit": ("edit", "Edit"),
    "write": ("edit", "Write"),
    "apply_patch": ("edit", PATCH_TOOL),
    "read": ("read", "Read"),
    "glob": ("glob", "Glob"),
    "grep": ("grep", "Grep"),
    "webfetch": ("webfetch", "WebFetch"),
    "websearch": ("websearch", "WebSearch"),
}
_ARGUMENTS = {
    "filePath": "file_path",
    "oldString": "old_string",
    "newString": "new_string",
    "replaceAll": "replace_all",
    "patchText": "command",
}


def tool_call(request: Json, call: Json, servers: list[str], shell: str | None) -> ToolCall:
    """`call` is the one that the plugin saw begin under the request's call id, and is empty if there was none."""
    permission, tool, given = request["permission"], call.get("tool"), call.get("args")
    metadata = object_in(request, "metadata")
    if isinstance(tool, str) and isinstance(given, dict):
        own_permission, name = _TOOLS.get(tool, (None, ""))
        if name and permission in (own_permission, _OUTSIDE) and _agree(given, metadata):
            return _built_in(name, given, permission == _OUTSIDE, shell)
        if permission == tool and not name:
            if request.get("patterns") == ["*"] and not metadata and (mcp_name := _mcp_name(tool, servers)):
                return ToolCall(mcp_name, given)
            return ToolCall(tool, given, is_in_cwd=False)
    # All that OpenCode says of it. No rule covers a call that is not known to be in its folder.
    return ToolCall(permission, {"patterns": request.get("patterns"), **metadata, **call}, is_in_cwd=False)


def object_in(event: Json, key: str) -> Json:
    return value if isinstance(value := event.get(key), dict) else {}


def _agree(given: Json, metadata: Json) -> bool:
    """Whether the request is about this call, as far as it says."""
    if "filePath" in given and "filepath" in metadata:
        paths = {os.path.abspath(str(path)) for path in (given["filePath"], metadata["filepath"])}
        return len(paths) == 1
    return all(given.get(key) == metadata[key] for key in ("command", "url") if key in metadata)


def _built_in(name: str, given: Json, is_outside: bool, shell: str | None) -> ToolCall:
    if name == "Bash":
        program = os.path.basename(shell or os.environ.get("SHELL") or "sh")
        is_posix = sys.platform != "win32" and program in _POSIX_SHELLS
        return ToolCall(name if is_posix else "PowerShell", given, leaves_sandbox=is_outside)
    # It ignores an argument under Claude Code's name, which must not stand in for the real one.
    renamed: dict[str, Any] = {_ARGUMENTS.get(key, key): given[key] for key in given if key not in _ARGUMENTS.values()}
    if name == "Edit" and renamed.get("old_string") == "":  # makes a new file
        name, renamed = "Write", {"file_path": renamed.get("file_path"), "content": renamed.get("new_string")}
    return ToolCall(name, renamed, is_in_cwd=not is_outside)


def _mcp_name(tool: str, servers: list[str]) -> str | None:
    """It joins a server's name and a tool's with one underscore, so two servers may fit."""
    fitting = [name for server in servers if tool.startswith(f"{(name := re.sub('[^a-zA-Z0-9_-]', '_', server))}_")]
    if len(fitting) != 1:
        return None
    name = f"mcp__{fitting[0]}__{tool[len(fitting[0]) + 1 :]}"
    return name if len(re.findall("(?=__)", name)) == 2 else None
