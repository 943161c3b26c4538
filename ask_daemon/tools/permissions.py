"""The question that a permission prompt puts to the person."""

from typing import Any

from ask_daemon.integrations.calls import PLAN_TOOL
from ask_daemon.model import limits
from ask_daemon.model.action import PermissionRequest
from ask_daemon.model.errors import Invalid
from ask_daemon.render.actions import describe

WHAT_IS_SENT = (
    "Reject sends the agent your note, comments and attachments; Approve sends none of them. "
    "Decline hands the prompt back to the client, without your reason or comments."
)


def ask_arguments(request: PermissionRequest) -> dict[str, Any]:
    """As ask_user takes them."""
    title, context = describe(request)
    if len(context) > limits.CONTEXT_CHARACTERS:
        raise Invalid(f"This call is too long to show whole: the limit is {limits.CONTEXT_CHARACTERS:,} characters.")
    asked = "Go ahead with this plan?" if request.action.tool == PLAN_TOOL else "Allow this once?"
    question = {"question": f"{asked} {WHAT_IS_SENT}", "kind": "approve"}
    return {"title": title, "context": context, "questions": [question], "idempotencyKey": request.idempotency_key}
