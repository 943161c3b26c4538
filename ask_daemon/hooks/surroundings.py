"""The terminal in which a hook's client runs."""

import contextlib
import os
import sys

from ask_daemon.integrations.base import Origin

TERMINAL_VARIABLES = (
    "TMUX",
    "TMUX_PANE",
    "WEZTERM_PANE",
    "WEZTERM_UNIX_SOCKET",
    "KITTY_WINDOW_ID",
    "KITTY_LISTEN_ON",
    "ITERM_SESSION_ID",
    "TERM_SESSION_ID",
    "TERM_PROGRAM",
    "SSH_CONNECTION",
)


def terminal(origin: Origin) -> dict[str, str] | None:
    """None if it is unknown."""
    if not origin.environ:
        return None
    found = {name: origin.environ.get(name) for name in TERMINAL_VARIABLES} | {
        "tty": _tty(origin.terminal_pid or origin.client_pid)
    }
    return {name: value for name, value in found.items() if value}


def _tty(pid: int | None) -> str | None:
    """The device. Clients often start a hook with no terminal, so theirs is read where the system shows it."""
    with contextlib.suppress(OSError):
        if sys.platform == "linux":
            device = os.readlink(f"/proc/{pid}/fd/0")
            return device if device.startswith(("/dev/pts/", "/dev/tty")) else None
        if sys.platform == "darwin":
            import psutil

            with contextlib.suppress(psutil.Error):
                return psutil.Process(pid).terminal()
    return None
