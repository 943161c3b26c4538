"""The question that a permission prompt puts to the person."""

from typing import Any

from ask_daemon.integrations.calls import PLAN_TOOL, plan_in
from ask_daemon.model import limits
from ask_daemon.model.action import PermissionRequest
from ask_daemon.model.errors import Invalid
from ask_daemon.render.actions import describe

CALL_QUESTION = (
    "Allow this once? Reject sends the agent your note, comments and attachments; Approve sends none of them."
)
PLAN_QUESTION = "Go ahead with this plan? Approve and Reject both send the agent your note, comments and attachments."
DECLINING = "Decline hands the prompt back to the client, without your reason or comments."


def ask_arguments(request: PermissionRequest) -> dict[str, Any]:
    """As ask_user takes them."""
    is_plan = request.action.tool == PLAN_TOOL
    if is_plan and not plan_in(request.action.input):
        raise Invalid("action.input.plan: a plan needs its text, or it would be approved unseen.")
    title, context = describe(request)
    if len(context) > limits.CONTEXT_CHARACTERS:
        raise Invalid(f"This call is too long to show whole: the limit is {limits.CONTEXT_CHARACTERS:,} characters.")
    question = {"question": f"{PLAN_QUESTION if is_plan else CALL_QUESTION} {DECLINING}", "kind": "approve"}
    return {"title": title, "context": context, "questions": [question], "idempotencyKey": request.idempotency_key}
