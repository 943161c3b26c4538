"""The hook format that Claude Code and Codex share."""

import binascii
import json

from ask_daemon.integrations.base import OWNER_TOOLS, CallEnded, Json, Note, Prompt, ToolCall, subagent_in
from ask_daemon.integrations.calls import QUESTION_TOOL
from ask_daemon.model.errors import Invalid

ASKING_TOOLS = frozenset(
    {*OWNER_TOOLS, "ask", "ask_user_question_plus", "user_prompt", "ask_human", "request_approval"}
)
WAITING = {"statusMessage": "Waiting for your answer in askd (askd open, or askd answer)"}
ASYNC = {"async": True}
REPORT_SECONDS = 20  # a client's timeout for a hook that does not wait for the person
OVERTAKEN = (
    "The user was asked in askd, and wrote to you in the terminal instead. That message follows. "
    "If it does not answer the question, and you still need the answer, ask again"
)


def hook_output(event: Json, fields: Json) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event["hook_event_name"]} | fields}


def refusal(event: Json, reason: str) -> Json:
    """Of a PreToolUse hook. The model hears the reason."""
    return hook_output(event, {"permissionDecision": "deny", "permissionDecisionReason": reason})


def questions_in(event: Json) -> list[Json]:
    """Of a call to the client's own tool for asking."""
    given = event.get("tool_input")
    questions = given.get("questions") if isinstance(given, dict) else None
    if not isinstance(questions, list) or not all(isinstance(question, dict) for question in questions):
        raise Invalid("tool_input.questions must be a list of objects.")
    return questions


def read_permission_request(event: Json) -> Prompt | None:
    tool = event.get("tool_name")
    if not isinstance(tool, str) or not tool.strip() or "tool_input" not in event:
        raise Invalid("A PermissionRequest needs tool_name and tool_input.")
    if only_asks(tool):
        return None
    given = event["tool_input"]

    def edited(result: Json) -> Json | None:
        answer = result["answers"][0]
        return given | {"command": answer["text"]} if answer.get("edited") else None

    def decide(result: Json) -> Json:
        return permission_output(event, result, **({"updatedInput": call} if (call := edited(result)) else {}))

    def note(result: Json) -> Note | None:
        lines = []
        if call := edited(result):
            lines.append(f"The user changed the command before approving it. This is what ran:\n{call['command']}")
        if text := note_text(result["answers"][0], result):
            lines.append(f"The user approved this call with a note: {text}")
        return Note(call_key(event, call or given), "\n\n".join(lines)) if lines else None

    subject = ToolCall(tool, given, is_planning=event.get("permission_mode") == "plan")
    return Prompt(subject, decide, call_key=call_key(event, given), note=note, subagent=subagent_in(event))


def read_call_end(event: Json) -> CallEnded:
    key = call_key(event, event.get("tool_input"))
    return CallEnded(key, lambda note: hook_output(event, {"additionalContext": note}))


def call_key(event: Json, given: object) -> str:
    """A prompt is not told its call's id, so a call is known by what it does, and in which turn."""
    turn = event.get("agent_id") or event.get("prompt_id") or event.get("turn_id")
    if isinstance(given, dict) and not str(event.get("tool_name")).startswith("mcp__"):
        # Clients add to and drop from the rest once it is approved.
        given = next((given[key] for key in ("command", "file_path") if key in given), given)
    call = json.dumps([turn, event.get("tool_name"), given], sort_keys=True).encode()
    return f"call-{len(call)}-{binascii.crc32(call):08x}"


def only_asks(tool: str) -> bool:
    """Users name the server as they like, so only "ask" is too common a name to go by alone."""
    server, _, name = tool.rpartition("__")
    ours = server.startswith("mcp__") and name in ASKING_TOOLS and (name != "ask" or "askd" in server.lower())
    return ours or tool == QUESTION_TOOL


def permission_output(event: Json, result: Json, **if_allowed: object) -> Json:
    answer = result["answers"][0]
    if answer["approved"] is True:
        return hook_output(event, {"decision": {"behavior": "allow", **if_allowed}})
    note = f" Their note: {text}" if (text := note_text(answer, result)) else ""
    return hook_output(event, {"decision": {"behavior": "deny", "message": f"The user rejected this.{note}"}})


def note_text(answer: Json, result: Json) -> str:
    """Whatever the person added to an answer, as the one piece of text that a client takes."""
    extras = {"Comments": result.get("comments"), "Attachments": answer.get("attachments")}
    listed = [f"{name}: {json.dumps(items, ensure_ascii=False)}" for name, items in extras.items() if items]
    return "\n".join(filter(None, [answer.get("note"), *listed]))
