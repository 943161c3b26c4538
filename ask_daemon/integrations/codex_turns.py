"""What Codex writes down of a conversation and its turns, but tells no hook."""

import contextlib
import re
from pathlib import Path

from ask_daemon.integrations.base import Json, text_in
from ask_daemon.integrations.transcripts import Transcript

TAIL_BYTES = 1024 * 1024
PLAN_MODE = "(Codex leaves Plan mode only in its terminal. A reply from here goes on planning.)"


class InputWatch:
    """Notices that the person has written to Codex, whose input box stays open while a hook waits."""

    def __init__(self, event: Json, folder: Path) -> None:
        self._session = str(event.get("session_id"))
        # The rollout hears only between the model's calls. The history hears at once, but can be turned off.
        self._rollout = Transcript(str(event.get("transcript_path")), 0)
        self._history = Transcript(str(folder / "history.jsonl"), 0)

    def has_input(self) -> bool:
        for entry in self._history.new_entries(self._session):
            is_command = (text_in(entry, "text") or "").startswith("!")  # for the shell, and not the model
            if entry.get("session_id") == self._session and not is_command:
                return True
        for entry in self._rollout.new_entries('"UserMessage"'):
            with contextlib.suppress(LookupError, TypeError):
                if entry["payload"]["item"]["type"] == "UserMessage":
                    return True
        return False


def is_review(event: Json) -> bool:
    """/review raises a prompt's hook from a rollout of its own. It ends that hook with itself, and raises no Stop."""
    rollout = re.search(r"-([0-9a-f-]{36})\.jsonl$", str(event.get("transcript_path")))
    return rollout is not None and rollout[1] != event.get("session_id")


def began_in_a_terminal(event: Json) -> bool:
    """An editor's conversation may run under the same server."""
    opening = _opening(event)
    return b'"originator"' not in opening or b'"originator":"codex-tui"' in opening


def is_side_chat(event: Json) -> bool:
    """/side shares a terminal with the conversation that it came from."""
    return b'"thread_source":"tui_side_chat"' in _opening(event)


def task_name(event: Json) -> str | None:
    """Of a subagent, whose type is mostly "default"."""
    found = re.search(rb'"agent_path":"/root/([\w/-]+)"', _opening(event))
    return found[1].decode() if found else None


def _opening(event: Json) -> bytes:
    with contextlib.suppress(OSError, ValueError), open(str(event.get("transcript_path")), "rb") as file:
        return file.read(4096)
    return b""


def last_message(event: Json) -> str | None:
    """With the plan that it proposed, and what it said or asked without waiting, since the person last spoke."""
    asides: list[str] = []
    plan = None
    for entry in Transcript(str(event.get("transcript_path")), TAIL_BYTES).new_entries('"item_completed"'):
        with contextlib.suppress(LookupError, TypeError, AttributeError):
            item = entry["payload"]["item"]
            if item["type"] == "UserMessage" or entry["payload"]["turn_id"] != event.get("turn_id"):
                asides, plan = [], None
            elif item["type"] == "Plan":
                plan = item["text"].strip()
            elif item.get("delivery") == "async":
                asides += [part["text"].strip() for part in item["content"]]
    said = text_in(event, "last_assistant_message")
    parts = dict.fromkeys(filter(None, (*asides, plan, said and said.strip(), plan and PLAN_MODE)))
    return "\n\n".join(parts) if asides or plan else said
