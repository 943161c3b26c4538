"""Claude Code."""

import contextlib
import json
import os
import re
import sys
import time
from collections.abc import Callable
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
    Listener,
    Origin,
    Prompt,
    Questions,
    Report,
    State,
    Timeout,
    ToolCall,
    WaitBudget,
    text_in,
)
from ask_daemon.integrations.calls import PLAN_TOOL, QUESTION_TOOL, SHELL_LANGUAGES, plan_in
from ask_daemon.integrations.claude_session import (
    CallWatch,
    QueueWatch,
    SessionWatch,
    background_job,
    client_pid,
    config_folder,
    is_in_background,
    keeps_status,
    moved_from,
    read_status,
    subagent_name,
)
from ask_daemon.integrations.clock import start_time
from ask_daemon.integrations.folders import from_variable
from ask_daemon.integrations.prompts import (
    ASYNC,
    OVERTAKEN,
    REPORT_SECONDS,
    WAITING,
    hook_output,
    note_text,
    permission_output,
    questions_in,
    read_call_end,
    read_permission_request,
    refusal,
)
from ask_daemon.model.errors import AskdError, Invalid
from ask_daemon.model.results import answer_lines

WAKE = 2  # the exit status with which an `asyncRewake` hook starts a turn
_REPLY = "A message sent through askd:\n\n"
# A hook runs after each call of these, so the tools that only read, and are called most, are left out.
NOTED_TOOLS = "^(Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit|WebFetch|WebSearch|mcp__.*)$"


def _servers_file(project: Path | None) -> Path:
    if project:
        return project / ".mcp.json"
    older = config_folder() / ".config.json"
    if os.path.isfile(older) and older.stat().st_size:
        return older
    return from_variable("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"


def _settings_file(project: Path | None) -> Path:
    """In a project, the file that is not shared: approvals are each person's own, and so is the path of a hook."""
    return project / ".claude/settings.local.json" if project else config_folder() / "settings.json"


def _read_questions(event: Json) -> Prompt | None:
    if event.get("tool_name") != QUESTION_TOOL:
        return None
    questions = questions_in(event)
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
        answered = {"updatedInput": event["tool_input"] | filled}
        if is_beside_dialog:
            return hook_output(event, {"decision": {"behavior": "allow", **answered}})
        return hook_output(event, {"permissionDecision": "allow", **answered})

    call, is_beside_dialog = CallWatch(event), event["hook_event_name"] == "PermissionRequest"
    if is_beside_dialog:
        return Prompt(Questions(questions), decide, call.is_settled)
    queue = QueueWatch(event)
    return Prompt(
        Questions(questions),
        decide,
        lambda: call.is_settled() or queue.has_message(),
        hides_own_prompt=True,
        if_settled=refusal(event, OVERTAKEN),
    )


def _has_question_dialog(event: Json) -> bool:
    """Its dialog stays up beside a PermissionRequest hook, so the person can answer in either. PreToolUse hides it."""
    is_raised = not event.get("agent_id") and event.get("permission_mode") != "dontAsk"
    return event.get("tool_name") == QUESTION_TOOL and is_raised and _is_attended() and keeps_status()


def _read_questions_without_dialog(event: Json) -> Prompt | None:
    return None if _has_question_dialog(event) else _read_questions(event)


def _read_permission_request(event: Json) -> Prompt | None:
    prompt = _read_plan(event) if event.get("tool_name") == PLAN_TOOL else read_permission_request(event)
    if not prompt:
        return None
    is_hidden = not _is_attended() or is_in_background(event)
    watch = CallWatch(event)
    return prompt._replace(
        settled_in_client=watch.is_settled, hides_own_prompt=is_hidden, subagent=subagent_name(event)
    )


def _read_followed_request(event: Json) -> Prompt | None:
    """Where the hook that runs after a call is installed too, and can tell the model of a note or an edit."""
    if _has_question_dialog(event):
        return _read_questions(event)
    prompt = _read_permission_request(event)
    if prompt and re.match(NOTED_TOOLS, tool := event["tool_name"]):
        return prompt._replace(accepts=Accepts(note=True, edit="command" if tool in SHELL_LANGUAGES else None))
    return prompt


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
        mode = result["answers"][0].get("mode")
        change = {"type": "setMode", "mode": mode, "destination": "session"}
        switch = {} if mode in (None, "previous") else {"updatedPermissions": [change]}
        return permission_output(event, result, updatedInput=given | {"plan": approved}, **switch)

    return Prompt(
        ToolCall(PLAN_TOOL, given | {"plan": plan}),
        decide,
        accepts=Accepts(note=True, modes=("default", "acceptEdits", "previous")),
    )


def _read_plan_file(path: object) -> str:
    """Empty if it cannot be read."""
    with contextlib.suppress(OSError, ValueError):
        if isinstance(path, str) and os.path.isfile(path):
            return Path(path).read_text(encoding="utf-8-sig")
    return ""


def _is_attended() -> bool:
    """False under `claude -p`, which waits for every hook and has no prompt of its own."""
    is_scripted = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
    return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED", "0" if is_scripted else "1") != "0" or bool(background_job())


def _origin(event: Json) -> Origin:
    return Origin(text_in(event, "session_id"), client_pid() or os.getppid(), {} if background_job() else os.environ)


def _report(event: Json, state: State | None) -> Report:
    return Report(state, title=text_in(event, "session_title"), alone=bool(client_pid()) and _is_attended())


def _read_start(event: Json) -> Report:
    if event.get("source") == "compact":  # which can be in the middle of a turn
        return _report(event, None)
    report = _report(event, "idle")._replace(at=start_time() - 0.02)  # a first prompt can come in the same clock tick
    if not background_job():
        return report
    # It may be going on with a turn, or be one that the agents view keeps ready for a task.
    status = read_status()
    report = report._replace(state=(status and status.state) or "idle")
    if event.get("source") in ("fork", "startup") and (earlier := moved_from()):
        return report._replace(continues=earlier)
    title = report.title or (status.job_name if status else None)
    return report._replace(title=title, spare=event.get("source") == "startup")


def _read_submission(event: Json) -> Report:
    prompt = text_in(event, "prompt")
    if prompt and prompt.startswith("<task-notification>"):  # of those, only a reply is the person's
        prompt = prompt.partition(_REPLY)[2].partition("</system-reminder>")[0].strip() or None
    return _report(event, "working")._replace(prompt=prompt)


def _background_tasks(event: Json) -> list[Json]:
    tasks = event.get("background_tasks")
    tasks = [task for task in tasks if isinstance(task, dict)] if isinstance(tasks, list) else []
    return [task for task in tasks if task.get("status", "running") in ("running", "pending")]


def _read_stop(event: Json) -> Report:
    """A subagent will report back. A command, such as a server, may run for ever while the agent waits for a reply."""
    message = text_in(event, "last_assistant_message")
    if any(task.get("type") in ("subagent", "workflow") for task in _background_tasks(event)):
        from ask_daemon.model.text import closing_question

        if not closing_question(message or ""):
            # Only its status tells of their end if they are stopped.
            return _report(event, "working" if read_status() else "idle")._replace(last_message=message)
    return _report(event, "idle")._replace(last_message=message, finished=_is_attended())


def _read_failure(event: Json) -> Report | None:
    if event.get("agent_id"):
        return None
    message = text_in(event, "last_assistant_message") or text_in(event, "error_details") or text_in(event, "error")
    return _report(event, "idle")._replace(last_message=message, finished=_is_attended(), failed=True)


def _read_notification(event: Json) -> Report | None:
    """It comes seconds late, so it counts only where the status cannot be read."""
    states: dict[object, State] = {"idle_prompt": "idle", "permission_prompt": "waiting"}
    state = states.get(text_in(event, "notification_type"))
    return _report(event, state) if state and not read_status() else None


def _wake(text: str) -> int:
    if (status := read_status()) and status.has_moved:
        raise AskdError("Its conversation was just moving to the background. Send it again.")
    print(_REPLY + text, file=sys.stderr, flush=True)
    return WAKE


def _held_by_panel() -> Report | None:
    """A message starts no turn while the person has left a panel open, such as /usage."""
    status = read_status()
    return Report("waiting", at=time.time()) if status and status.has_dialog else None


def _continue_turn(text: str) -> int:
    print(json.dumps({"decision": "block", "reason": f"The user replied through askd:\n\n{text}"}), flush=True)
    return 0


def _read_held_stop(event: Json) -> Listener | None:
    """Holding a turn would keep back the results of its background tasks."""
    if not _is_attended() or _background_tasks(event) or event.get("session_crons"):
        return None
    report = Report("idle", takes_messages=True)
    return Listener(_continue_turn, report, holds_turn=True, gives_way=QueueWatch(event).has_input)


def _listening(name: str, read: Callable[[Json], Report]) -> tuple[Hook, Hook]:
    """The hook that reports this event and then listens, and one that only reports it."""

    def read_and_listen(event: Json) -> Listener | Report:
        report, watch = read(event), SessionWatch(event)
        report = report._replace(title=report.title or watch.title, takes_messages=_is_attended())
        listener = Listener(_wake, report, when_idle=True, watch=watch.changes, after_delivery=_held_by_panel)
        return listener if _is_attended() else report

    options = ASYNC | {"asyncRewake": True, "rewakeSummary": "A message from askd", "rewakeMessage": "askd:"}
    return Hook(name, read_and_listen, role="listen", options=options), Hook(name, read, is_written=False)


_HOOKS = (
    Hook("PreToolUse", _read_questions_without_dialog, QUESTION_TOOL, role="ask", options=WAITING),
    Hook("PreToolUse", _read_questions, QUESTION_TOOL, is_written=False),
    Hook("PermissionRequest", _read_followed_request, role="ask", options=WAITING),
    Hook("PermissionRequest", _read_permission_request, is_written=False),
    Hook("PostToolUse", read_call_end, NOTED_TOOLS, timeout=REPORT_SECONDS),
    Hook("PostToolUseFailure", read_call_end, NOTED_TOOLS, timeout=REPORT_SECONDS),
    *_listening("SessionStart", _read_start),
    *_listening("UserPromptSubmit", _read_submission),
    *_listening("Stop", _read_stop),
    Hook("Stop", _read_held_stop, role="hold", options={"statusMessage": "askd holds a turn while you are away"}),
    Hook("StopFailure", _read_failure, timeout=REPORT_SECONDS, options=ASYNC),
    Hook("Notification", _read_notification, "idle_prompt|permission_prompt", timeout=REPORT_SECONDS, options=ASYNC),
    Hook("SessionEnd", lambda event: Report("ended"), timeout=REPORT_SECONDS),
)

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
    note=(
        "After 2 minutes it lets the model go on without your answer to ask_user. "
        'To make it wait, put "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "0" under "env" in its settings.json.'
    ),
    hooks=Hooks(
        _settings_file,
        _HOOKS,
        note="",
        project_variable="CLAUDE_PROJECT_DIR",
        uses_git_bash=True,
        off_switch=(("disableAllHooks",), True),
        origin=_origin,
    ),
)
