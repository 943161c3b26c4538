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
YIELD_SECONDS = 0.1  # a hook that hears of the same moment knows more, so it must seem the later
_REVIEW = "EnteredReviewMode"


class SessionWatch:
    """Reports what no hook is told: how turns go, a dialog, a new title, and the terminal's end."""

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
    """Reads from the rollout how the event's turn ends, and the turns that follow with no prompt, as under /goal."""

    def __init__(self, event: Json) -> None:
        self._rollout, self._turn = Transcript(str(event.get("transcript_path")), TAIL_BYTES), event.get("turn_id")
        self._opening: str | None = None  # the kind of entry that began the turn, unless it is the event's
        self._said: str | None = None
        self._has_ended, self.is_in_turn = False, event.get("hook_event_name") == "UserPromptSubmit"

    def changes(self) -> Report | None:
        report = None
        for entry in self._rollout.new_entries('"turn_id"'):
            with contextlib.suppress(LookupError, TypeError, AttributeError, ValueError):
                report = self._read(entry["payload"], datetime.fromisoformat(entry["timestamp"]).timestamp()) or report
        return report

    def _read(self, payload: Json, at: float) -> Report | None:
        kind, turn = payload.get("item", payload)["type"], payload["turn_id"]
        # Never before the event, whose own report would undo it.
        is_new, early, at = at > start_time(), max(at - YIELD_SECONDS, start_time()), max(at, start_time())
        if (kind == _REVIEW and is_new) or (kind == "task_started" and self._has_ended):
            self._turn, self._opening, self._said, self._has_ended, self.is_in_turn = turn, kind, None, False, True
            return Report("working", at=early)
        if turn == self._turn and kind == "AgentMessage":
            self._said = "".join(part["text"] for part in payload["item"]["content"])
        if turn != self._turn or kind not in ("task_complete", "turn_aborted"):
            return None
        self._has_ended, self.is_in_turn = True, False
        if kind == "task_complete" and payload.get("error"):
            return Report("idle", _readable(str(payload["error"]["message"])), finished=True, failed=True, at=at)
        if self._opening == _REVIEW:  # it raises no Stop
            return Report("idle", self._said, finished=kind == "task_complete", at=at)
        return Report("idle", at=early) if self._opening else None


def _readable(error: str) -> str:
    """Codex quotes the body of the provider's reply, alone or among words of its own. Its message takes its place."""
    with contextlib.suppress(ValueError, RecursionError):
        start = error.index("{")
        body, end = json.JSONDecoder().raw_decode(error, start)
        inner = body["error"] if isinstance(body.get("error"), dict) else body
        if message := text_in(inner, "message") or text_in(inner, "detail") or text_in(inner, "error"):
            return error[:start] + message + error[end:]
    return error
