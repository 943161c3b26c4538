"""Claude Code."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from ask_daemon.integrations.base import (
    HOURS,
    OWNER_TOOLS,
    SERVER,
    Accepts,
    AllowList,
    Hook,
    Hooks,
    Integration,
    Json,
    Prompt,
    Questions,
    Timeout,
    ToolCall,
    WaitBudget,
)
from ask_daemon.integrations.calls import PLAN_TOOL, QUESTION_TOOL, plan_in
from ask_daemon.integrations.folders import from_variable
from ask_daemon.integrations.prompts import WAITING, hook_output, note_text, permission_output, read_permission_request
from ask_daemon.model.errors import Invalid
from ask_daemon.model.results import answer_lines

TRANSCRIPT_TAIL_BYTES = 4 * 1024 * 1024


def _folder() -> Path:
    return from_variable("CLAUDE_CONFIG_DIR", Path.home() / ".claude")


def _servers_file(project: Path | None) -> Path:
    if project:
        return project / ".mcp.json"
    older = _folder() / ".config.json"
    if os.path.isfile(older) and older.stat().st_size:
        return older
    return from_variable("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"


def _settings_file(project: Path | None) -> Path:
    """In a project, the file that is not shared: approvals are each person's own, and so is the path of a hook."""
    return project / ".claude/settings.local.json" if project else _folder() / "settings.json"


def _read_questions(event: Json) -> Prompt | None:
    if event.get("tool_name") != QUESTION_TOOL:
        return None
    given = event.get("tool_input")
    questions = given.get("questions") if isinstance(given, dict) else None
    if not isinstance(questions, list) or not all(isinstance(question, dict) for question in questions):
        raise Invalid("tool_input.questions must be a list of objects.")
    texts = [question.get("question") for question in questions]
    if not all(isinstance(text, str) for text in texts) or len(set(texts)) < len(texts):
        raise Invalid("Each question needs a text of its own, since the answers are filed under it.")

    def decide(result: Json) -> Json:
        by_text = dict(zip(texts, result["answers"], strict=True))
        notes = {text: note_text(answer, result) for text, answer in by_text.items()}
        filled = {
            "answers": {text: ", ".join(answer_lines(answer)) for text, answer in by_text.items()},
            "annotations": {text: {"notes": note} for text, note in notes.items() if note},
        }
        return hook_output(event, {"permissionDecision": "allow", "updatedInput": event["tool_input"] | filled})

    return Prompt(Questions(questions), decide, CallWatch(event).has_finished)


def _read_permission_request(event: Json) -> Prompt | None:
    prompt = _read_plan(event) if event.get("tool_name") == PLAN_TOOL else read_permission_request(event)
    return prompt._replace(settled_in_client=CallWatch(event).has_finished) if prompt else None


def _read_plan(event: Json) -> Prompt | None:
    given = event.get("tool_input")
    if not isinstance(given, dict):
        return None
    plan = plan_in(given) or _read_plan_file(given.get("planFilePath"))
    if not plan.strip():
        return None

    def decide(result: Json) -> Json:
        # Claude Code keeps its dialog up unless the input comes back. The model gets only the plan in it.
        note = note_text(result["answers"][0], result)
        approved = f"{plan.rstrip()}\n\n## The user's note on approving this plan\n\n{note}\n" if note else plan
        return permission_output(event, result, updatedInput=given | {"plan": approved})

    return Prompt(ToolCall(PLAN_TOOL, given | {"plan": plan}), decide, accepts=Accepts(note=True))


def _read_plan_file(path: object) -> str:
    """Empty if it cannot be read."""
    with contextlib.suppress(OSError, ValueError):
        if isinstance(path, str) and os.path.isfile(path):
            return Path(path).read_text(encoding="utf-8-sig")
    return ""


class CallWatch:
    """Notices that a prompt was approved in Claude Code itself, which leaves the hook running and does not tell it.

    It follows the transcript, whose format is the client's own, so whatever is not understood is skipped.
    """

    def __init__(self, event: Json) -> None:
        self._call = (event.get("tool_name"), event.get("tool_input"))
        self._pending: set[str] = set()
        self._offset = 0
        self._path = Path(str(event.get("transcript_path")))
        with contextlib.suppress(OSError, ValueError):
            if agent := event.get("agent_id"):
                self._path = self._path.with_suffix("") / "subagents" / f"agent-{agent}.jsonl"
            self._offset = max(0, self._path.stat().st_size - TRANSCRIPT_TAIL_BYTES)
        self.has_finished()  # results that are there already belong to earlier calls

    def has_finished(self) -> bool:
        """The hook is not told the call's id, so this waits until no call like it lacks a result."""
        finished = False
        for block in self._new_blocks():
            if block.get("type") == "tool_use" and (block.get("name"), block.get("input")) == self._call:
                self._pending.add(str(block.get("id")))
            elif block.get("type") == "tool_result" and (call := str(block.get("tool_use_id"))) in self._pending:
                self._pending.remove(call)
                finished = True
        return finished and not self._pending

    def _new_blocks(self) -> Iterator[Json]:
        try:
            with self._path.open("rb") as file:
                file.seek(self._offset)
                *lines, _unfinished = file.read().split(b"\n")
        except (OSError, ValueError):
            return
        for line in lines:
            self._offset += len(line) + 1
            with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
                yield from (block for block in json.loads(line)["message"]["content"] if isinstance(block, dict))


CLIENT = Integration(
    "claude-code",
    "Claude Code",
    ("claude",),
    _servers_file,
    aliases=("claude",),
    mcp_name="claude-code",
    wait_budget=WaitBudget(with_progress=12 * HOURS),  # it stops after 28 h, or 30 minutes without progress
    timeout=Timeout("timeout", 1000, None),
    kind="stdio",
    defaults={"alwaysLoad": True},
    allow_lists=(
        AllowList(_settings_file, ("permissions", "allow"), tuple(f"mcp__{SERVER}__{tool}" for tool in OWNER_TOOLS)),
        AllowList(_settings_file, ("enabledMcpjsonServers",), (SERVER,), project_only=True),
    ),
    marks_messages=True,
    hooks=Hooks(
        _settings_file,
        (
            Hook("PreToolUse", _read_questions, QUESTION_TOOL, options=WAITING),
            Hook("PermissionRequest", _read_permission_request, options=WAITING),
        ),
        note=(
            "Restart Claude Code. Its questions and permission prompts then come to the inbox; "
            "decline one there to answer it in Claude Code."
        ),
        project_variable="CLAUDE_PROJECT_DIR",
        uses_git_bash=True,
    ),
)
