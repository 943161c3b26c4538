"""OpenCode. Its events come from `plugins/opencode.js`."""

import json
import os
import re
import sys
from pathlib import Path

from ask_daemon.integrations.base import (
    HOURS,
    OWNER_TOOLS,
    SERVER,
    Accepts,
    Hook,
    Hooks,
    Integration,
    Json,
    Listener,
    Origin,
    Prompt,
    Questions,
    Report,
    Timeout,
    WaitBudget,
    text_in,
)
from ask_daemon.integrations.folders import xdg_config
from ask_daemon.integrations.opencode_calls import object_in, tool_call
from ask_daemon.integrations.prompts import note_text, only_asks
from ask_daemon.model.errors import AskdError, Invalid
from ask_daemon.model.results import answer_lines


def _file(project: Path | None) -> Path:
    """It follows XDG on every system, and of its two files the one with comments wins."""
    folder = project or xdg_config() / "opencode"
    return folder / ("opencode.jsonc" if os.path.exists(folder / "opencode.jsonc") else "opencode.json")


def _plugin_file(project: Path | None) -> Path:
    return (project / ".opencode" if project else xdg_config() / "opencode") / "plugins/askd.js"


def _read_permission(event: Json) -> Prompt | None:
    request = object_in(event, "request")
    if not text_in(request, "permission"):
        raise Invalid("permission.asked needs request.permission.")
    call = tool_call(request, object_in(event, "call"), event.get("servers") or [], text_in(event, "shell"))
    return None if only_asks(call.tool) else Prompt(call, _permission_reply, accepts=Accepts(note=True))


def _permission_reply(result: Json) -> Json:
    """Never "always", since askd holds the rules. A rejection with no message would end the turn."""
    answer = result["answers"][0]
    note = note_text(answer, result)
    if answer["approved"] is True:
        return {"body": {"reply": "once"}, "note": note}
    return {"body": {"reply": "reject", "message": note or "No reason was given."}}


def _read_questions(event: Json) -> Prompt:
    given = object_in(event, "request").get("questions")
    if not isinstance(given, list) or not all(isinstance(question, dict) for question in given):
        raise Invalid("question.asked needs request.questions, a list of objects.")
    questions = [
        {key: question.get(key) for key in ("question", "header", "options")}
        | {"multiSelect": bool(question.get("multiple")), "allowOther": question.get("custom") is not False}
        for question in given
    ]
    return Prompt(Questions(questions), _question_reply)


def _question_reply(result: Json) -> Json:
    """An answer is a list of texts, so a note is one more."""
    answers = [(answer_lines(answer), note_text(answer, result)) for answer in result["answers"]]
    return {"body": {"answers": [[*lines, f"Note: {note}"] if note else lines for lines, note in answers]}}


def _read_state(event: Json) -> Listener:
    if (state := event.get("state")) not in ("working", "waiting", "idle"):
        raise Invalid("state must be working, waiting or idle.")
    report = Report(
        state, title=_title(event), prompt=text_in(event, "prompt"), takes_messages=True, at=event.get("at")
    )
    if state == "idle":
        report = _with_outcome(report, object_in(event, "reply"), event.get("turn_ended") is True)
    return Listener(_deliver, report, name=text_in(event, "listener"))


def _with_outcome(report: Report, reply: Json, turn_ended: bool) -> Report:
    """A turn that the person ended, as by Esc or a rejection, is not finished."""
    error = object_in(reply, "error")
    if error and error.get("name") != "MessageAbortedError":
        cause = text_in(object_in(error, "data"), "message") or error.get("name")
        return report._replace(last_message=f"Error: {cause}", finished=turn_ended, failed=True)
    text = "\n\n".join(str(part) for part in object_in(reply, "texts").values() if part) or None
    is_whole = not error and reply.get("finish") not in (None, "tool-calls")
    return report._replace(last_message=text, finished=turn_ended and is_whole)


def _title(event: Json) -> str | None:
    title = text_in(event, "title")
    return None if re.fullmatch(r"New session - [\dTZ:.-]+", title or "") else title


def _deliver(text: str) -> int:
    """The plugin answers with one line."""
    print(json.dumps({"text": text}), flush=True)
    receipt = json.loads(sys.stdin.buffer.readline() or '{"error": "It has ended."}')
    if "error" in receipt:
        raise AskdError(f"OpenCode did not take the message. {receipt['error']}")
    return 0


CLIENT = Integration(
    "opencode",
    "OpenCode",
    ("opencode",),
    _file,
    mcp_name="opencode",
    wait_budget=WaitBudget(with_progress=12 * HOURS),  # it stops after 60 s without progress
    timeout=Timeout("timeout", 1000, None),
    servers_key="mcp",
    env_key="environment",
    command_is_list=True,
    kind="local",
    permissions=tuple(f"{SERVER}_{tool}" for tool in OWNER_TOOLS),
    hooks=Hooks(
        _plugin_file,
        (
            Hook("permission.asked", _read_permission),
            Hook("question.asked", _read_questions),
            Hook("state", _read_state),
            Hook("title", lambda event: Report(title=_title(event))),
            Hook("ended", lambda event: Report("ended", at=event.get("at"))),
        ),
        note=(
            "With any plugin, its start waits for npm until it has once been online. "
            "With no network, set npm_config_offline=true."
        ),
        origin=lambda event: Origin(text_in(event, "session_id"), event.get("pid"), os.environ),
        plugin=Path(__file__).parent.parent / "plugins/opencode.js",
    ),
)
