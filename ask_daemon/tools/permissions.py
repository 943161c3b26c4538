"""The form that a permission prompt puts to the person."""

from typing import Any

from ask_daemon.integrations.calls import PLAN_TOOL, plan_in
from ask_daemon.model import limits
from ask_daemon.model.action import CallKind, PermissionRequest
from ask_daemon.model.blocks import Markdown
from ask_daemon.model.errors import Invalid
from ask_daemon.model.form import Form, Question
from ask_daemon.render import prompts
from ask_daemon.render.actions import describe
from ask_daemon.render.i18n import FALLBACK, translator


def prompt_form(request: PermissionRequest) -> Form:
    """Its question is in English, for the API. The inboxes word it afresh from `Form.prompt`."""
    if request.action.tool == PLAN_TOOL and not plan_in(request.action.input):
        raise Invalid("action.input.plan: a plan needs its text, or it would be approved unseen.")
    title, context, sentence, facts = describe(request)
    if len(context) > limits.CONTEXT_CHARACTERS:
        raise Invalid(f"This call is too long to show whole: the limit is {limits.CONTEXT_CHARACTERS:,} characters.")
    t = translator(FALLBACK)
    question = Question(
        id="q1",
        kind="approve",
        text=t("prompt.heading.plan" if facts.kind == "plan" else "prompt.allow_call"),
        help="\n".join(prompts.fact_lines(facts, t)) or None,
        editable=_editable(request, facts.kind),
        modes=request.accepts.modes if facts.kind == "plan" else (),
    )
    blocks = (Markdown(markdown=context),)
    return Form(
        title=title, subtitle=sentence, blocks=blocks, questions=(question,), action=request.action, prompt=facts
    )


def ask_arguments(form: Form, idempotency_key: str | None) -> dict[str, Any]:
    """The nearest call of ask_user, whose result a prompt has, and under which the audit trail files it."""
    question = {"question": form.questions[0].text, "kind": "approve"}
    context = "\n\n".join(block.markdown for block in form.blocks if isinstance(block, Markdown))
    return {"title": form.title, "context": context, "questions": [question], "idempotencyKey": idempotency_key}


def _editable(request: PermissionRequest, kind: CallKind) -> str | None:
    given = request.action.input
    text = given.get(request.accepts.edit) if isinstance(given, dict) and kind != "edit" else None
    return text if isinstance(text, str) and text.strip() and len(text) <= limits.ANSWER_CHARACTERS else None
