"""What Claude Code tells no hook, but writes down: Esc, an answer in its own terminal, a new title."""

import contextlib
import os
import time
from pathlib import Path
from typing import NamedTuple

from ask_daemon.integrations.base import Json, Report, State, subagent_in, text_in
from ask_daemon.integrations.clock import start_time
from ask_daemon.integrations.folders import from_variable
from ask_daemon.integrations.transcripts import Transcript
from ask_shim.files import read_object

CALL_TAIL_BYTES = 4 * 1024 * 1024
TITLE_TAIL_BYTES = 256 * 1024
SETTLE_SECONDS = 0.5  # the status is "busy" for a moment between two prompts
WAITING_SECONDS = 2  # it is "waiting" for a moment even if a rule allows the call
REPEAT_SECONDS = 5
MOVING_SECONDS = 10  # for a conversation that has moved to the background to report from there
_STATES: dict[str, State] = {"busy": "working", "waiting": "waiting", "idle": "idle", "shell": "idle"}


def config_folder() -> Path:
    return from_variable("CLAUDE_CONFIG_DIR", Path.home() / ".claude")


def client_pid() -> int | None:
    pid = os.environ.get("CLAUDE_PID", "")
    return int(pid) if pid.isdecimal() else None


def background_job() -> str | None:
    """The id of this session, if it is one of those that the agents view shows. Any terminal can attach to it."""
    if os.environ.get("CLAUDE_CODE_ENTRYPOINT") != "cli":  # `claude -p` in its shell inherits the folder
        return None
    return os.path.basename(os.environ.get("CLAUDE_JOB_DIR", "")) or None


def moved_from() -> str | None:
    """The agents view moves a conversation to a new background session. Its old process stays, to show that."""
    if job := background_job():
        for path in (config_folder() / "sessions").glob("*.json"):
            if (stored := read_object(str(path))).get("parkedJobId") == job:
                return text_in(stored, "sessionId")
    return None


def _subagent_file(event: Json, ending: str) -> str:
    folder = os.path.splitext(str(event.get("transcript_path")))[0]
    return os.path.join(folder, "subagents", f"agent-{event['agent_id']}.{ending}")


def _about_subagent(event: Json) -> Json:
    return read_object(_subagent_file(event, "meta.json")) if event.get("agent_id") else {}


def is_in_background(event: Json) -> bool:
    """Whether it is a background subagent's, whose prompt Claude Code shows only after the hook has ended."""
    return _about_subagent(event).get("requestShape") == "background"


def subagent_name(event: Json) -> str | None:
    """As the terminal lists it."""
    return text_in(_about_subagent(event), "description") or subagent_in(event)


class Status(NamedTuple):
    session: str
    state: State | None  # None while a dialog is open, which may be a menu of the person's own
    since: float
    has_dialog: bool
    has_moved: bool  # to the background
    job_name: str | None  # in the agents view


def _status_file() -> str:
    """Each running Claude Code keeps one about itself."""
    return str(config_folder() / "sessions" / f"{client_pid()}.json")


def keeps_status() -> bool:
    return os.path.isfile(_status_file())


def read_status() -> Status | None:
    stored = read_object(_status_file())
    session, since = text_in(stored, "sessionId"), stored.get("statusUpdatedAt")
    if not session or not isinstance(since, int | float):
        return None
    has_dialog = stored.get("waitingFor") == "dialog open"
    state, name = None if has_dialog else _STATES.get(str(stored.get("status"))), text_in(stored, "name")
    job_name = name if stored.get("jobId") not in (None, name) else None  # its id stands in for a name at first
    return Status(session, state, since / 1000, has_dialog, bool(stored.get("parkedJobId")), job_name)


class SessionWatch:
    """Reports what changes after the event."""

    def __init__(self, event: Json) -> None:
        self._session, self._known_until = event.get("session_id"), start_time()
        self._was_current, self._repeat_at = False, time.monotonic() + WAITING_SECONDS
        self._is_in_turn = event.get("hook_event_name") == "UserPromptSubmit"
        self._transcript = Transcript(str(event.get("transcript_path")), TITLE_TAIL_BYTES)
        self._titles: dict[str, str] = {}
        self._moved_at: float | None = None
        self.title = self._read_title()

    def changes(self) -> Report | None:
        if status := read_status():
            if status.has_moved:  # the new session takes over this agent, and lets this hook go
                self._moved_at = self._moved_at or time.monotonic()
                return Report("ended", at=time.time()) if time.monotonic() > self._moved_at + MOVING_SECONDS else None
            if status.session != self._session:
                # At a conversation's start, the file can still name the one before.
                has_gone = self._was_current or status.since > self._known_until + WAITING_SECONDS
                return Report("ended", at=status.since) if has_gone else None
            self._was_current = True
            if status.has_dialog and self._is_in_turn:  # it can be Claude Code's own, which holds up the turn
                status = status._replace(state="waiting")
            is_steady = status.state != "waiting" or time.time() > status.since + WAITING_SECONDS
            # With subagents, a turn can end or another prompt be answered while a dialog stays up.
            still_waits = status.state == "waiting" and time.monotonic() > self._repeat_at
            if status.state and is_steady and (status.since > self._known_until or still_waits):
                self._known_until = max(status.since, self._known_until)
                self._repeat_at = time.monotonic() + REPEAT_SECONDS
                self._is_in_turn &= status.state != "idle"
                return Report(status.state, at=self._known_until)
        if (title := self._read_title()) != self.title:
            self.title = title
            return Report(title=title, at=time.time())
        return None

    def _read_title(self) -> str | None:
        for entry in self._transcript.new_entries('-title"'):
            self._titles |= {key: title for key in ("customTitle", "aiTitle") if (title := text_in(entry, key))}
        return self._titles.get("customTitle") or self._titles.get("aiTitle")


class QueueWatch:
    """Notices input that waits behind a hook, as when the person types in the terminal."""

    def __init__(self, event: Json) -> None:
        self._transcript = Transcript(str(event.get("transcript_path")), 0)

    def has_input(self) -> bool:
        return bool(self._queued())

    def has_message(self) -> bool:
        """The person's words to the model: no command, and no notice from a background task."""
        return any(text and not text.startswith(("/", "!", "<")) for text in self._queued())

    def _queued(self) -> list[str | None]:
        entries = self._transcript.new_entries('"queue-operation"')
        return [text_in(entry, "content") for entry in entries if entry.get("operation") == "enqueue"]


class CallWatch:
    """Notices that a prompt was approved in Claude Code itself, which leaves the hook running and does not tell it."""

    def __init__(self, event: Json) -> None:
        self._call = (event.get("tool_name"), event.get("tool_input"))
        self._pending: set[str] = set()
        agent = event.get("agent_id")
        path = _subagent_file(event, "jsonl") if agent else str(event.get("transcript_path"))
        # A subagent's prompt need not be the one on the screen.
        self._is_on_screen = not agent and event.get("hook_event_name") == "PermissionRequest"
        self._transcript = Transcript(path, CALL_TAIL_BYTES)
        self._is_first_look = True

    def is_settled(self) -> bool:
        status = read_status() if self._is_on_screen else None
        if (
            status
            and status.state in ("working", "idle")
            and start_time() < status.since < time.time() - SETTLE_SECONDS
        ):
            return True
        return self.has_finished()

    def has_finished(self) -> bool:
        """The hook is not told the call's id, so this waits until no call like it lacks a result.

        Results that are there at the first look belong to earlier calls.
        """
        finished = False
        for entry in self._transcript.new_entries('"tool_'):
            with contextlib.suppress(LookupError, TypeError):
                for block in entry["message"]["content"]:
                    finished |= isinstance(block, dict) and self._ends_the_call(block)
        was_first_look, self._is_first_look = self._is_first_look, False
        return finished and not self._pending and not was_first_look

    def _ends_the_call(self, block: Json) -> bool:
        if block.get("type") == "tool_use" and (block.get("name"), block.get("input")) == self._call:
            self._pending.add(str(block.get("id")))
        elif block.get("type") == "tool_result" and (call := str(block.get("tool_use_id"))) in self._pending:
            self._pending.remove(call)
            return True
        return False
