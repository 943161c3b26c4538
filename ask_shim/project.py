"""The folder and git branch that an agent works in."""

import os


def folder() -> str | None:
    try:
        # Read as UTF-8 whatever the locale says.
        return os.fsencode(os.getcwd()).decode(errors="replace")
    except OSError:
        return None


def branch(place: str = ".") -> str | None:
    """Read from the repository's files, so that git need not be installed or started."""
    try:
        head = _first_line(os.path.join(_git_folder(place), b"HEAD")).decode(errors="replace")
    except (OSError, ValueError):
        return None
    if head.endswith("/.invalid"):  # the reftable format keeps the branch elsewhere
        return None
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else head[:8]


def is_other_worktree(place: str) -> bool:
    """Whether `place` is in the working directory's repository, but not in its worktree."""
    try:
        ours, theirs = _git_folder("."), _git_folder(place)
    except (OSError, ValueError):
        return False
    return ours != theirs and _repository(ours) == _repository(theirs)


def is_git(path: bytes) -> bool:
    """Whether this .git makes a worktree. Codex's sandbox leaves empty ones behind, in /tmp too."""
    return os.path.isfile(path) or os.path.lexists(os.path.join(path, b"HEAD"))


def _git_folder(place: str) -> bytes:
    here = os.getcwdb() if place == "." else os.path.realpath(os.fsencode(place))
    while not is_git(git := os.path.join(here, b".git")):
        if here == (here := os.path.dirname(here)):
            raise FileNotFoundError(place)
    if os.path.isfile(git):  # a worktree or a submodule
        return os.path.normpath(os.path.join(here, _first_line(git).removeprefix(b"gitdir: ")))
    return git


def _repository(git: bytes) -> bytes:
    above, name = os.path.split(os.path.dirname(git))
    return os.path.realpath(above if name == b"worktrees" and os.path.exists(git + b"/commondir") else git)


def _first_line(path: bytes) -> bytes:
    with open(path, "rb") as file:
        return file.readline(4096).strip()
