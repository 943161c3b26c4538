"""Following a Codex conversation between its hooks."""

import contextlib
import json
import time
from datetime import datetime
from pathlib import Path

from ask_daemon.integrations.base import Json, Report, text_in
from ask_daemon.integrations.clock import start_time
from ask_daemon.integrations.codex_dialogs import DialogWatch
from ask_daemon.integrations.codex_session import Interface
from ask_daemon.integrations.transcripts import Transcript

TAIL_BYTES = 256 * 1024
_ENDS = ("task_complete", "turn_aborted")


class SessionWatch:
    """Reports what no hook is told: a provider's error, a dialog, a review, a new title, and the terminal's end."""

    def __init__(self, event: Json, interface: Interface, folder: Path) -> None:
        self._session, self._interface, self._turns = str(event.get("session_id")), interface, TurnWatch(event)
        self._index = Transcript(str(folder / "session_index.jsonl"), TAIL_BYTES)
        self._dialogs = DialogWatch(interface.environ() if interface.is_certain else {})

    def changes(self) -> Report | None:
        if not self._interface.is_alive():
            return Report("ended", at=time.time())
        if report := self._turns.changes() or self._dialogs.changes(is_in_turn=self._turns.is_in_turn):
            return report
        titles = [text_in(entry, "thread_name") for entry in self._index.new_entries(self._session)]
        return Report(title=titles[-1], at=time.time()) if titles else None


class TurnWatch:
    """Reads from the rollout how the event's turn ends, and any /review that follows."""

    def __init__(self, event: Json) -> None:
        self._rollout, self._turn = Transcript(str(event.get("transcript_path")), TAIL_BYTES), event.get("turn_id")
        self._review: str | None = None  # its turn
        self._verdict: str | None = None
        self.is_in_turn = event.get("hook_event_name") == "UserPromptSubmit"

    def changes(self) -> Report | None:
        report = None
        for entry in self._rollout.new_entries('"turn_id"'):
            with contextlib.suppress(LookupError, TypeError, AttributeError, ValueError):
                payload, at = entry["payload"], datetime.fromisoformat(entry["timestamp"]).timestamp()
                kind, turn = payload.get("item", payload)["type"], payload["turn_id"]
                if kind == "EnteredReviewMode" and at > start_time():
                    self._review, self._verdict, report = turn, None, Report("working", at=at)
                elif turn == self._review and kind == "AgentMessage":
                    self._verdict = "".join(part["text"] for part in payload["item"]["content"])
                elif turn == self._review and kind in _ENDS:
                    report = Report("idle", self._verdict, finished=kind == "task_complete", at=at)
                elif turn == self._turn and kind in _ENDS:
                    self.is_in_turn = False
                    if kind == "task_complete" and payload.get("error"):
                        error = _readable(str(payload["error"]["message"]))
                        report = Report("idle", error, finished=True, failed=True, at=max(at, start_time()))
                elif kind == "task_started" and report and report.state == "idle":  # that end is no longer news
                    report = None
        return report


def _readable(error: str) -> str:
    """Codex quotes the body of the provider's reply, alone or among words of its own. Its message takes its place."""
    with contextlib.suppress(ValueError, RecursionError):
        start = error.index("{")
        body, end = json.JSONDecoder().raw_decode(error, start)
        inner = body["error"] if isinstance(body.get("error"), dict) else body
        if message := text_in(inner, "message") or text_in(inner, "detail") or text_in(inner, "error"):
            return error[:start] + message + error[end:]
    return error
