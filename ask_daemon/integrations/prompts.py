"""The hook format that Claude Code and Codex share."""

import json

from ask_daemon.integrations.base import OWNER_TOOLS, Json, Prompt, ToolCall
from ask_daemon.integrations.calls import QUESTION_TOOL
from ask_daemon.model.errors import Invalid

ASKING_TOOLS = frozenset(
    {*OWNER_TOOLS, "ask", "ask_user_question_plus", "user_prompt", "ask_human", "request_approval"}
)
WAITING = {"statusMessage": "Waiting for your answer in askd"}


def hook_output(event: Json, fields: Json) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event["hook_event_name"]} | fields}


def read_permission_request(event: Json) -> Prompt | None:
    tool = event.get("tool_name")
    if not isinstance(tool, str) or not tool.strip() or "tool_input" not in event:
        raise Invalid("A PermissionRequest needs tool_name and tool_input.")
    if _only_asks(tool):
        return None
    return Prompt(ToolCall(tool, event["tool_input"]), lambda result: permission_output(event, result))


def _only_asks(tool: str) -> bool:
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
