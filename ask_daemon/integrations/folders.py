"""The folders in which clients keep their settings, and work."""

import os
import sys
from pathlib import Path

from ask_shim.project import is_git


def from_variable(name: str, default: Path) -> Path:
    return Path(os.environ.get(name) or default).expanduser().absolute()


def xdg_config() -> Path:
    return from_variable("XDG_CONFIG_HOME", Path.home() / ".config")


def application_data() -> Path:
    """Where Electron applications keep their settings."""
    system: str = sys.platform
    if system == "win32":
        return from_variable("APPDATA", Path.home() / "AppData/Roaming")
    return Path.home() / "Library/Application Support" if system == "darwin" else xdg_config()


def real_home() -> Path:
    return Path(os.path.realpath(os.path.expanduser("~")))


def worktree_of(folder: Path) -> Path:
    """Itself, if it is in none. A repository in the home folder holds dotfiles, not this project."""
    home = real_home()
    return next((up for up in (folder, *folder.parents) if up != home and is_git(bytes(up / ".git"))), folder)


def first_existing(*paths: Path) -> Path:
    return next((path for path in paths if os.path.exists(path)), paths[0])
