"""The variables that lead to the user's screen, recovered from parent processes where a client stripped them."""

import contextlib
import os

SCREEN = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER", "WSL_DISTRO_NAME")
VARIABLES = (
    *SCREEN,
    "XAUTHORITY",
    "DBUS_SESSION_BUS_ADDRESS",
    "XDG_RUNTIME_DIR",
    "XDG_CURRENT_DESKTOP",
    "XDG_SESSION_TYPE",
    "XDG_DATA_DIRS",
    "WSL_INTEROP",
    "VSCODE_IPC_HOOK_CLI",
    "SSH_CONNECTION",
    "TMUX",
    "TERMINAL",
    "LANG",
)
_FOLDERS = ("XDG_CONFIG_HOME", "XDG_DATA_HOME")
_MAX_ANCESTORS = 4  # a client, and the wrappers (uvx, sh, node) around it or the shim


def variables() -> dict[str, str]:
    """For each variable, the nearest process that has it wins. An empty value means "none, and do not look"."""
    found: dict[str, str] = {}
    for environ in (dict(os.environ), *_ancestors()):
        same_home = environ.get("HOME") == os.environ.get("HOME")
        for name in (*VARIABLES, *_FOLDERS) if same_home else VARIABLES:
            if name in environ:
                found.setdefault(name, environ[name])
    return {name: value for name, value in found.items() if value}


def _ancestors() -> list[dict[str, str]]:
    """Their environments, nearest first. Only Linux has both the need and a /proc."""
    environments: list[dict[str, str]] = []
    pid = os.getppid()
    with contextlib.suppress(OSError):
        user = os.stat("/proc/self").st_uid
        while pid > 1 and len(environments) < _MAX_ANCESTORS and os.stat(f"/proc/{pid}").st_uid == user:
            with open(f"/proc/{pid}/environ", "rb") as file:
                pairs = (os.fsdecode(entry).partition("=") for entry in file.read().split(b"\0"))
                environments.append({name: value for name, _, value in pairs})
            with open(f"/proc/{pid}/stat", "rb") as file:
                pid = int(file.read().rpartition(b")")[2].split()[1])
    return environments
