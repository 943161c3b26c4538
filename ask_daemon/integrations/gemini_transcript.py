"""What Gemini CLI has no event for: Esc, a provider's error, and the end of a dialog. Its transcript shows them."""

import contextlib
import os
import time
from collections.abc import Iterator
from datetime import datetime

from ask_daemon.integrations.base import Json, Listener, Report, text_in
from ask_daemon.integrations.transcripts import Transcript

TAIL_BYTES = 4 * 1024 * 1024
QUIET_SECONDS = 2  # a message's tool calls are recorded just after its text


def time_of(record: Json) -> float | None:
    with contextlib.suppress(ValueError):
        return datetime.fromisoformat(text_in(record, "timestamp") or "").timestamp()
    return None


def last_message(event: Json, whole_turn: str) -> str:
    """AfterAgent has all that the model said since the prompt, even before a reply from askd."""
    entries = Transcript(text_in(event, "transcript_path") or "", TAIL_BYTES).new_entries('"gemini"')
    last = next(reversed([text_in(entry, "content") for entry in entries if entry.get("type") == "gemini"]), None)
    return last if last and whole_turn.rstrip().endswith(last.rstrip()) else whole_turn


class _Watch:
    """Follows the transcript from a hook's event on, until it has one report to make or the client has gone."""

    def __init__(self, event: Json) -> None:
        self._since, self._path = time_of(event) or time.time(), text_in(event, "transcript_path") or ""
        self._transcript = Transcript(self._path, TAIL_BYTES)
        self._client_pid = os.getppid()
        self._is_over = False

    def after(self, report: Report) -> Listener:
        return Listener(None, report, watch=self._changes, gives_way=lambda: self._is_over)

    def _changes(self) -> Report | None:
        records = self._transcript.new_entries("timestamp")
        report = self._outcome(record for record in records if (time_of(record) or 0) >= self._since)
        self._is_over = bool(report) or not (_is_running(self._client_pid) and os.path.isfile(self._path))
        return report

    def _outcome(self, records: Iterator[Json]) -> Report | None:
        raise NotImplementedError


class TurnWatch(_Watch):
    """Until the turn ends."""

    def __init__(self, event: Json) -> None:
        super().__init__(event)
        self._last: Json = {}

    def _outcome(self, records: Iterator[Json]) -> Report | None:
        for record in records:
            if ending := _ending(record):
                return ending
            self._last = record
        at = time_of(self._last) or 0
        if self._last.get("type") == "gemini" and not self._last.get("toolCalls") and time.time() - at > QUIET_SECONDS:
            return Report("idle", alone=True, at=at)  # AfterAgent has said so, unless the daemon was away
        return None


class DialogWatch(_Watch):
    """Until the dialog has gone. Nothing is recorded until an allowed call ends, but a command shows as a process."""

    _earlier: set[int] | None = None

    def _outcome(self, records: Iterator[Json]) -> Report | None:
        for record in records:
            if ending := _ending(record):
                return ending._replace(finished=False)  # the turn's watch tells the person
            if record.get("type") == "user":  # the results of the calls
                return Report("working", at=time_of(record))
        commands = _commands(self._client_pid)
        if self._earlier is None:
            self._earlier = commands
        # With this time it overtakes no later report.
        return Report("working", at=self._since + 0.001) if commands - self._earlier else None


def _ending(record: Json) -> Report | None:
    kind, text = record.get("type"), text_in(record, "content") or ""
    if kind == "info" and text.startswith(("Request cancelled", "User cancelled")):
        return Report("idle", at=time_of(record))
    if kind == "error" and text.startswith("[API Error"):
        return Report("idle", text, finished=True, failed=True, at=time_of(record))
    return None


def _is_running(pid: int) -> bool:
    import psutil

    with contextlib.suppress(psutil.Error):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def _commands(client_pid: int) -> set[int]:
    """The processes of its shell tool, which sets the shell's options before each command. Its hooks do not."""
    import psutil

    found = set()
    with contextlib.suppress(psutil.Error):
        for child in psutil.Process(client_pid).children():
            with contextlib.suppress(psutil.Error):
                if "shopt -u promptvars" in " ".join(child.cmdline()):
                    found.add(child.pid)
    return found
