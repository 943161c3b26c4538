"""Codex tells no hook of a dialog, such as an MCP server's form. Its terminal's title does, which tmux keeps."""

import contextlib
import subprocess
import time
from collections.abc import Mapping

from ask_daemon.integrations.base import Report

LOOK_SECONDS = 2
_BLOCKED = b"] Action Required"  # after a mark that blinks


class DialogWatch:
    """For one turn. Outside tmux it reports nothing."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._socket, self._pane = environ.get("TMUX", "").rsplit(",", 2)[0], environ.get("TMUX_PANE", "")
        self._look_at = time.monotonic() + LOOK_SECONDS
        self._seen_at: float | None = None  # of the dialog that is up

    def changes(self, *, is_in_turn: bool) -> Report | None:
        if not (self._socket and self._pane) or time.monotonic() < self._look_at:
            return None
        self._look_at, now, seen_at = time.monotonic() + LOOK_SECONDS, time.time(), self._seen_at
        self._seen_at = now if is_in_turn and _BLOCKED in self._title() else None
        if seen_at and not self._seen_at:
            return Report("working" if is_in_turn else "idle", at=seen_at)  # so that a hook's later word stands
        return Report("waiting", at=now) if self._seen_at and not seen_at else None

    def _title(self) -> bytes:
        command = ["tmux", "-S", self._socket, "display-message", "-p", "-t", self._pane, "#{pane_title}"]
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=LOOK_SECONDS).stdout
        return b""
