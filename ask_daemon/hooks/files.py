"""What only the agent's machine knows about a call: its project, where its paths lead, and the file that it edits."""

import contextlib
import os
from pathlib import Path

from ask_daemon.integrations.base import Hooks, Json, ToolCall
from ask_daemon.integrations.calls import EDIT_TOOLS, named_paths
from ask_daemon.integrations.folders import worktree_of

LARGEST_FILE_BYTES = 1024 * 1024


def project_root(hooks: Hooks) -> Path | None:
    """Agents move into subfolders, so the working directory is only the last resort."""
    if hooks.project_variable and os.path.isdir(named := os.environ.get(hooks.project_variable, "")):
        return Path(named).resolve()
    try:
        return worktree_of(Path.cwd())
    except OSError:
        return None


def permission_request(call: ToolCall, cwd: str, root: Path | None) -> Json:
    """The body for /api/v1/prompts. Relative paths are read from the working directory."""
    from ask_daemon.hooks.checkout import checkout_of  # a hook that only reports loads this module too

    paths = named_paths(call.tool, call.input)
    return {
        "action": {"tool": call.tool, "input": call.input, "cwd": cwd},
        "project": str(root) if root else None,
        "realPaths": {path: _real_path(path) for path in (cwd, *paths)},
        "fileText": _read(paths[0]) if paths and call.tool in EDIT_TOOLS else None,
        "checkout": checkout_of(call, cwd, root) if root and call.is_in_cwd else None,
    }


def _real_path(path: str) -> str:
    with contextlib.suppress(OSError, ValueError):
        return os.path.realpath(os.path.expanduser(path))
    return path


def _read(path: str) -> str | None:
    """Empty for a new file, and None for one that cannot be compared."""
    with contextlib.suppress(OSError, ValueError):
        file = Path(path)
        if not file.exists():
            return ""
        if file.is_file() and file.stat().st_size <= LARGEST_FILE_BYTES:
            return file.read_bytes().decode()
    return None
