"""askd's own tools."""

import asyncio
import dataclasses
from typing import Any, ClassVar

from pydantic import Field

from ask_daemon.model.ask import Ask, Proposal
from ask_daemon.model.kinds import KINDS
from ask_daemon.model.parsing import validated
from ask_daemon.tools.arguments import Arguments, lifetime
from ask_daemon.tools.base import WITHDRAWS, Call, Reference, Reply, Tool, Watch, withdraw
from ask_daemon.tools.pictures import texts_with_pictures, with_pictures
from ask_daemon.tools.result import result_of
from ask_daemon.tools.schema import array, boolean, enum, number, record, string
from ask_daemon.tools.specs.questions import QuestionsSpec
from ask_daemon.tools.specs.templates import form_of, spec_from, summary_of, with_template_pictures


class Terms(Arguments):
    synonyms: ClassVar = {"timeout": "timeout_seconds"}

    timeout_seconds: float | None = Field(None, ge=0)
    template: str | None = None
    wait: bool = True
    idempotency_key: str | None = None


async def open_ask(call: Call, arguments: dict[str, Any]) -> Watch:
    """Also the HTTP API's way in."""
    return call.open(await proposal_of(call, arguments), block=validated(Terms, arguments).wait)


async def proposal_of(call: Call, arguments: dict[str, Any]) -> Proposal:
    """No argument can give an ask an `action`: only a permission prompt has one."""
    terms = validated(Terms, arguments)
    spec = spec_from(arguments, call.templates)
    # With no template, a call that has no questions is a mistake, and never a bare approval.
    form = form_of(spec) if terms.template else validated(QuestionsSpec, arguments).form()
    if texts_with_pictures(form):
        form = with_template_pictures(form, arguments, call.templates)
        form = await asyncio.to_thread(with_pictures, form, call.caller.project_folder)
    return Proposal(
        form=form,
        takes_extras=True,
        dialect=ASK_USER.name,
        arguments=arguments,
        timeout_seconds=lifetime(terms.timeout_seconds),
        idempotency_key=terms.idempotency_key,
    )


async def _ask_status(call: Call, arguments: dict[str, Any]) -> Watch:
    reference = validated(Reference, arguments)
    ask = call.find(reference.id.strip())
    if reference.reply and call.asks.is_open(ask.id):  # once it is settled, the result matters more
        ask = call.asks.add_message(ask.id, "agent", reference.reply, call.caller.call_key)
    return Watch(ask, block=reference.wait)


def _report(ask: Ask, replayed: bool) -> Reply:
    attached = ask.response.attachments if ask.response else ()
    images = tuple(file.scaled_path for file in attached if file.scaled_path)
    return dataclasses.replace(Reply.of(result_of(ask, replayed=replayed)), images=images)


async def _ask_templates(call: Call, arguments: dict[str, Any]) -> Reply:
    return Reply.of(summary_of(call.templates))


_OPTION = record(
    {
        "label": string("A few words"),
        "description": string("What choosing it means, and its cost"),
        "recommended": boolean("Your pick; never preselected"),
        "preview": string("Markdown to compare side by side"),
        "id": string("Default: the label"),
    },
    "label",
)
_QUESTION = record(
    {
        "question": string("Complete and specific. Markdown"),
        "header": string("Tab label, 1-3 words"),
        "options": array(_OPTION, "Leave out for free text. Do not add Other: it is offered"),
        "multiSelect": boolean(),
        "kind": enum(
            *KINDS,
            description="Default: choice, multi or text, by options. Use approve for permission to act",
        ),
        "required": boolean("Default true"),
        "allowOther": boolean("Default true"),
        "default": string("Prefilled, never assumed: text, number, true/false or option id"),
        "minimum": number(),
        "maximum": number(),
        "integer": boolean(),
        "editable": string("For approve: a command or message that the user may edit first. Use the text returned"),
        "id": string("Default q1, q2, ..."),
    },
    "question",
)

ASK_USER = Tool(
    name="ask_user",
    description=(
        "Ask the user and wait for the answer. Use it before anything destructive or hard to undo, and when a "
        "requirement is unclear or the choice is theirs; not for what you can look up. They cannot see your "
        "conversation, so put what they need in context. Batch related questions and offer options. Only status "
        '"answered" is an answer; on "open" call ask_status; "declined", "expired" and "cancelled" are never consent.'
    ),
    properties={
        "questions": array(_QUESTION, "1 to 20. Required unless template supplies them"),
        "title": string("Short heading"),
        "context": string(
            "Markdown shown beside the questions: findings, tables, code, diff fences, "
            "![](image path in the project). The user can comment on it"
        ),
        "template": string("An id from ask_templates"),
        "timeoutSeconds": number("Until it expires; at least 30. Best left out"),
        "wait": boolean("false returns the id at once"),
        "idempotencyKey": string("Repeating a key returns the same ask"),
    },
    run=open_ask,
    report=_report,
)
ASK_STATUS = Tool(
    name="ask_status",
    description='Wait for the answer to an ask whose status was "open". Call it again for as long as it stays open.',
    properties={
        "id": string(),
        "wait": boolean("Default true; false only checks"),
        "reply": string("Your response to a userMessage. Markdown"),
    },
    required=("id",),
    run=_ask_status,
)
ASK_CANCEL = Tool(
    name="ask_cancel",
    description="Withdraw an open ask that you no longer need answered.",
    properties={"id": string()},
    required=("id",),
    run=withdraw,
    annotations=WITHDRAWS,
)
ASK_TEMPLATES = Tool(
    name="ask_templates",
    description="List the user's saved forms, to pass one's id as template.",
    properties={},
    run=_ask_templates,
)
