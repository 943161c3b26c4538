"""What Gemini CLI has no event for: Esc, a provider's error, and the end of a dialog. Its transcript shows them."""

import contextlib
import os
import time
from collections.abc import Iterator
from datetime import datetime

from ask_daemon.integrations.base import Json, Report, text_in
from ask_daemon.integrations.transcripts import Transcript

TAIL_BYTES = 4 * 1024 * 1024
POLL_SECONDS = 0.5
QUIET_SECONDS = 2  # a message's tool calls are recorded just after its text


def time_of(record: Json) -> float | None:
    with contextlib.suppress(ValueError):
        return datetime.fromisoformat(text_in(record, "timestamp") or "").timestamp()
    return None


class Records:
    """Those of a transcript, from the time of a hook's event on."""

    def __init__(self, event: Json) -> None:
        self.since, self.path = time_of(event) or time.time(), text_in(event, "transcript_path") or ""
        self._transcript = Transcript(self.path, TAIL_BYTES)

    def new(self) -> Iterator[Json]:
        return (record for record in self._transcript.new_entries("timestamp") if (time_of(record) or 0) >= self.since)


def last_message(event: Json, whole_turn: str) -> str:
    """AfterAgent has all that the model said since the prompt, even before a reply from askd."""
    entries = Transcript(text_in(event, "transcript_path") or "", TAIL_BYTES).new_entries('"gemini"')
    last = next(reversed([text_in(entry, "content") for entry in entries if entry.get("type") == "gemini"]), None)
    return last if last and whole_turn.rstrip().endswith(last.rstrip()) else whole_turn


def turn_reports(start: Report, records: Records, client_pid: int) -> Iterator[Report]:
    """Until the turn ends."""
    yield start
    last: Json = {}
    for _ in _polls(records, client_pid):
        for last in records.new():
            if ending := _ending(last):
                yield ending
                return
        at = time_of(last) or 0
        if last.get("type") == "gemini" and not last.get("toolCalls") and time.time() - at > QUIET_SECONDS:
            yield Report("idle", alone=True, at=at)  # AfterAgent has said so, unless the daemon was away
            return


def dialog_reports(start: Report, records: Records, client_pid: int) -> Iterator[Report]:
    """Until the dialog has gone. Nothing is recorded until an allowed call ends, but a command shows as a process."""
    earlier = _commands(client_pid)
    yield start
    for _ in _polls(records, client_pid):
        for record in records.new():
            if ending := _ending(record):
                yield ending._replace(finished=False)  # the turn's watch tells the person
                return
            if record.get("type") == "user":  # the results of the calls
                yield Report("working", at=time_of(record))
                return
        if _commands(client_pid) - earlier:
            yield Report("working", at=records.since + 0.001)  # so that it overtakes no later report
            return


def _ending(record: Json) -> Report | None:
    kind, text = record.get("type"), text_in(record, "content") or ""
    if kind == "info" and text.startswith(("Request cancelled", "User cancelled")):
        return Report("idle", at=time_of(record))
    if kind == "error" and text.startswith("[API Error"):
        return Report("idle", text, finished=True, at=time_of(record))
    return None


def _polls(records: Records, client_pid: int) -> Iterator[None]:
    import psutil

    with contextlib.suppress(psutil.Error):
        client = psutil.Process(client_pid)
        while client.is_running() and client.status() != psutil.STATUS_ZOMBIE and os.path.isfile(records.path):
            yield
            time.sleep(POLL_SECONDS)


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
