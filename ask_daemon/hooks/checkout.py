"""What rules need to know of the disk: the repository, the worktree, where paths lead, and where settings are."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ask_daemon import integrations
from ask_daemon.integrations.base import Json, ToolCall
from ask_daemon.integrations.folders import application_data, from_variable, real_home, worktree_of, xdg_config
from ask_shim.places import Places

# It changes folder at most once, at its start, and is no patch.
_ORDINARY_COMMAND = r"(?s)(?:cd (?P<folder>[\w./-]+)[ ;&])?(?!.*(?:cd|patch))"


def checkout_of(call: ToolCall, cwd: str, project: Path) -> Json | None:
    """None if the disk cannot be read, and the call is then asked."""
    with contextlib.suppress(OSError, ValueError, RuntimeError):
        root = worktree_of(project)
        repository = _repository(root)
        # The client may still name the worktree in which its session began.
        if _repository(current := worktree_of(Path(os.path.realpath(cwd)))) == repository:
            root = current
        real_paths = _real_paths(call, cwd, root)
        files = [real for path, real in real_paths.items() if not path.endswith("/")]
        return {
            "repository": str(repository),
            "root": str(root),
            "realPaths": real_paths,
            "protected": _protected(root, repository, files) if files else [],
            "leavesSandbox": call.leaves_sandbox,
            "isPlanning": call.is_planning,
            "hasCdpath": bool(os.environ.get("CDPATH")),
        }
    return None


def _real_paths(call: ToolCall, cwd: str, root: Path) -> dict[str, str]:
    """For an ordinary command, its folders are found without the reader and its grammar, which are slow to load."""
    given = call.input if call.tool == "Bash" and isinstance(call.input, dict) else None
    if given and (ordinary := re.match(_ORDINARY_COMMAND, str(given.get("command")))):
        start = Path(cwd, str(given.get("workdir") or ""))
        folders = {f"{folder}/" for folder in (Path(cwd), start, start / (ordinary["folder"] or ""))}
        return {folder: real for folder in folders if (real := _resolve(folder))}
    from ask_daemon.model.rules.reading import resolve_paths

    return resolve_paths(call.tool, call.input, cwd, str(root), _resolve)


def _repository(root: Path) -> Path:
    """Any folder can hold a .git file that names a repository, so the repository must name the worktree in turn."""
    with contextlib.suppress(OSError, ValueError):
        entry = _path_in(root / ".git", "gitdir: ")
        if entry.parent.name == "worktrees" and _path_in(entry / "gitdir") == root / ".git":
            common = entry.parent.parent
            return common.parent if common.name == ".git" else common
    return root


def _path_in(file: Path, prefix: str = "") -> Path:
    if not file.is_file():  # reading a pipe would block
        raise FileNotFoundError(file)
    written = os.fsdecode(file.read_bytes()).rstrip("\r\n").removeprefix(prefix)
    return Path(os.path.realpath(file.parent / written))


def _resolve(path: str) -> str | None:
    """Some programs apply ".." before links and some after, so both must give the same."""
    with contextlib.suppress(OSError, ValueError):
        real = os.path.realpath(path)
        can_enter = not path.endswith("/") or (os.path.isdir(path) and os.access(real, os.X_OK))
        if can_enter and real == os.path.realpath(os.path.normpath(path)):
            return real
    return None


def _protected(root: Path, repository: Path, files: list[str]) -> list[str]:
    if real_home().is_relative_to(root):  # it holds the shell's start-up files, keys and every program's settings
        return [str(root)]
    found = {Path(os.path.realpath(path)) for place in _settings(root) for path in (place, *_links_in(place))}
    # Clients make their worktrees inside their own folders.
    near = [path for path in found if path.is_relative_to(root) or (root == repository and root.is_relative_to(path))]
    hard_links = [file for file in files if os.path.isfile(file) and os.stat(file).st_nlink > 1]
    return sorted({*map(str, near), *hard_links})


def _settings(root: Path) -> Iterator[Path]:
    """The files and folders of askd, the clients and git, which a variable or a link may put inside the project."""
    from ask_daemon.model.rules.edits import is_protected

    yield from (entry for entry in root.iterdir() if is_protected([entry.name]))
    yield from _links_in(root / ".git/hooks")
    yield Path(Places().runtime_folder)
    data = from_variable("XDG_DATA_HOME", Path.home() / ".local/share")
    yield from (folder / "askd" for folder in (xdg_config(), application_data(), data))
    yield from (Path.home() / ".gitconfig", xdg_config() / "git")
    for client in integrations.all_clients().values():
        for file in (client.file(None), *([client.hooks.file(None)] if client.hooks else [])):
            yield file if file.parent == Path.home() else file.parent


def _links_in(folder: Path) -> list[Path]:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        return [Path(entry) for entry in entries if entry.is_symlink()]
    return []
