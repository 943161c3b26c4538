"""`ask`, as ask-mcp has it."""

import json
import typing
from typing import Any

from ask_daemon.model.answers import Answer, Response, describe
from ask_daemon.model.ask import Ask, Proposal
from ask_daemon.model.base import shorten
from ask_daemon.model.errors import Invalid
from ask_daemon.model.form import Question
from ask_daemon.model.lifecycle import Status
from ask_daemon.tools.base import COMPATIBLE_TIMEOUT_SECONDS, Call, Reply, Tool, Watch
from ask_daemon.tools.result import unanswered_sentence
from ask_daemon.tools.schema import Schema, array, boolean, enum, integer, record, string
from ask_daemon.tools.specs.blocks import BlockType
from ask_daemon.tools.specs.inputs import OTHER_ID
from ask_daemon.tools.specs.templates import form_of, spec_from, with_template_pictures

Result = tuple[dict[str, Any], str]


def open_page(call: Call, arguments: dict[str, Any]) -> Watch:
    """Also the entry point for POST /api/ask."""
    try:
        form = with_template_pictures(form_of(spec_from(arguments, call.templates)), arguments, call.templates)
    except Invalid as error:
        raise Invalid(f"Invalid ask arguments: {error}") from None
    return call.open(Proposal(form, ASK.name, arguments, default_timeout_seconds=COMPATIBLE_TIMEOUT_SECONDS))


async def _ask(call: Call, arguments: dict[str, Any]) -> Watch:
    return open_page(call, arguments)


def _report(ask: Ask, replayed: bool) -> Reply:
    if ask.status is Status.ANSWERED:
        result, text = _answered(ask)
    else:
        reason = (ask.response or Response()).reason
        result = {"action": "timeout" if ask.status is Status.EXPIRED else "cancel"}
        result |= {"reason": reason} if reason else {}
        text = unanswered_sentence(ask)
    return Reply((text,), result | ({"replayed": True} if replayed else {}))


def _answered(ask: Ask) -> Result:
    question, answer = ask.answered[0]
    # A typed form's fields have words of their own; any other input has only the title.
    is_form = len(ask.answered) > 1 or (ask.form.layout == "page" and question.text)
    if is_form or question.kind in ("number", "boolean"):
        return _submitted_form(ask.answered)
    result, text = _single_input(ask.form.title or question.text, question, answer)
    if answer.note:
        return result | {"note": answer.note}, f"{text} (note: {answer.note})"
    return result, text


def _single_input(title: str, question: Question, answer: Answer) -> Result:
    other = {"otherText": answer.free_text} if answer.free_text else {}
    if question.kind == "text":
        return {"action": "submit", "value": answer.free_text or ""}, f'User provided text: "{answer.free_text or ""}".'
    if question.kind == "multi":
        result = {"action": "choose", "optionIds": list(answer.selected), **other}
        return result, f"User selected: {describe(question, answer) or '(none)'}."
    if answer.skipped:
        return {"action": "cancel"}, f'User skipped "{shorten(title, 200)}", so it is unanswered.'
    if question.kind == "approve":
        action, verb = ("approve", "approved") if answer.approved else ("reject", "rejected")
        return {"action": action}, f'User {verb} "{title}".'
    if other:
        return {"action": "choose", "optionId": OTHER_ID, **other}, f'User chose "{answer.free_text}" (custom "Other").'
    return {"action": "choose", "optionId": answer.selected[0]}, f'User chose "{describe(question, answer)}".'


def _submitted_form(answered: list[tuple[Question, Answer]]) -> Result:
    values = {answer.id: _value(question, answer) for question, answer in answered if not answer.skipped}
    shown = {
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) for key, value in values.items()
    }
    result: dict[str, Any] = {"action": "submit", "values": values}
    text = f"User submitted form: {', '.join(f'{key}={value}' for key, value in shown.items()) or '(empty)'}."
    if notes := [f"{answer.id}: {answer.note}" for _, answer in answered if answer.note]:
        result["note"] = "; ".join(notes)
        text += f" (note: {result['note']})"
    return result, text


def _value(question: Question, answer: Answer) -> object:
    if question.kind == "multi":
        return [*answer.selected, *filter(None, [answer.free_text])]
    given = (*answer.selected, answer.free_text, answer.value, answer.approved)
    return next(value for value in given if value is not None)


def _node(depth: int) -> Schema:
    """Written out to a fixed depth, as a schema may not refer to itself. Deeper trees are accepted."""
    fields = {"title": string(), "note": string(), "meta": string()}
    fields["status"] = enum("neutral", "active", "done", "warn", "muted")
    return record(fields | ({"children": array(_node(depth - 1))} if depth else {}), "title")


_BLOCK = record(
    {
        "type": enum(*typing.get_args(BlockType)),
        "text": string("heading, paragraph, callout"),
        "level": integer("heading: 1 to 3"),
        "markdown": string(),
        "variant": enum("info", "warn", "success", description="callout"),
        "items": array(string(), "steps"),
        "id": string("option_card: the id of the option that it becomes"),
        "title": string("option_card"),
        "description": string("option_card"),
        "meta": string("option_card"),
        "headers": array(string(), "table"),
        "rows": array(array(string()), "table: each as wide as headers"),
        "diff": string("A unified diff"),
        "path": string("diff"),
        "root": _node(3),
        "layout": enum("flow", "list", description="tree"),
    },
    "type",
)
_INPUT = record(
    {
        "type": enum(
            *("approve", "single_choice", "multi_choice", "text", "form"),
            description="Inferred from the other fields, except multi_choice. Default approve",
        ),
        "approveLabel": string(),
        "rejectLabel": string(),
        "noteRequired": enum("never", "on_reject", "always"),
        "notePlaceholder": string(),
        "options": array(record({name: string() for name in ("id", "label", "description", "meta")}, "id", "label")),
        "other": record({"placeholder": string()}, description="Present: the user may write their own choice"),
        "min": integer("multi_choice; default 0"),
        "max": integer("multi_choice"),
        "placeholder": string("text"),
        "multiline": boolean("text; default true"),
        "minLength": integer(),
        "maxLength": integer(),
        "submitLabel": string(),
        "schema": {
            "type": "object",
            "description": (
                'form: {type: "object", properties, required}. A property has type (string, number, integer, boolean), '
                "title, and optionally description, default, minLength, maxLength, format (email, uri, date), enum, "
                "enumNames, minimum, maximum"
            ),
        },
    }
)

ASK = Tool(
    name="ask",
    description=(
        "Show the user a page and wait for their decision: an approval, a choice, text or a form. Put what they need "
        'to decide in blocks. A title alone asks for approval. Action "cancel" or "timeout" is no answer and never '
        'consent; on status "open" call ask_status.'
    ),
    properties={
        "title": string("The question. Required unless template supplies it"),
        "subtitle": string(),
        "blocks": array(_BLOCK),
        "input": _INPUT,
        "template": string("An id from ask_templates; fields given here replace the template's"),
        "options": record({"density": enum("comfortable", "compact"), "allowCancel": boolean(), "locale": string()}),
    },
    run=_ask,
    report=_report,
)
