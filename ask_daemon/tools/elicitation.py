"""A form as an MCP elicitation: the client's own dialog, for when askd has no way to show one."""

import json
from collections.abc import Mapping
from typing import Any

from ask_daemon.model import codec
from ask_daemon.model.answers import Answer, InvalidAnswer, Problem
from ask_daemon.model.blocks import Markdown, Paragraph
from ask_daemon.model.form import Form, Option, Question
from ask_daemon.model.form_state import OTHER, QuestionState
from ask_daemon.model.kinds import kind_of
from ask_daemon.render.i18n import Translator, translator
from ask_daemon.render.plain import inert
from ask_daemon.tools.pictures import texts_with_pictures

MAX_CHARACTERS = 2000
MAX_OPTIONS = 20


def _message(form: Form) -> str | None:
    """None if the person would have to answer without seeing all that the agent meant them to see."""
    parts = [form.title, form.subtitle]
    for block in form.blocks:
        if not isinstance(block, Markdown | Paragraph):
            return None
        parts.append(block.markdown if isinstance(block, Markdown) else block.text)
    parts += [question.text for question in form.questions]
    parts += [
        f"{option.title or option.label}: {' · '.join(details)}"
        for question in form.questions
        for option in question.options
        if (details := [text for text in (option.description, option.meta) if text])
    ]
    message = "\n\n".join(filter(None, parts))
    return inert(message) if len(message) <= MAX_CHARACTERS else None


def request_for(form: Form, *, has_arrays: bool = True) -> tuple[str, dict[str, Any]] | None:
    """The message and the schema, or None if the form does not fit a dialog."""
    message = _message(form)
    too_rich = any(len(q.options) > MAX_OPTIONS or any(option.preview for option in q.options) for q in form.questions)
    too_rich = too_rich or any(question.editable for question in form.questions) or bool(texts_with_pictures(form))
    too_rich = too_rich or (not has_arrays and any(kind_of(q).json_type == "array" for q in form.questions))
    if message is None or too_rich:
        return None
    t = translator(form.locale or "en")
    properties: dict[str, Any] = {}
    required = []
    for question in form.questions:
        hints = " · ".join(kind_of(question).hints(question, t))
        example = None if question.options else question.placeholder
        title = question.header or form.wording(question)
        properties[question.id] = _labelled(title, question.help, example, hints) | _control(question, t)
        if question.allow_other:
            properties[f"{question.id}_other"] = _labelled(t("form.other_placeholder"), question.placeholder)
        elif question.required:
            required.append(question.id)
        if _has_note(question):
            label = t("form.note" if question.note_required == "never" else f"form.note_{question.note_required}")
            properties[f"{question.id}_note"] = _labelled(label, question.note_placeholder)
    if len(properties) != sum(1 + q.allow_other + _has_note(q) for q in form.questions):
        return None  # one question's id is another's extra field
    return message, {"type": "object", "properties": properties, "required": required}


def _has_note(question: Question) -> bool:
    return question.note_required != "never" or bool(question.note_placeholder)


def _labelled(title: str, *details: str | None) -> dict[str, Any]:
    """A text field."""
    description = inert("\n".join(filter(None, details)))
    return {"type": "string", "title": inert(title)} | ({"description": description} if description else {})


def _offered(question: Question, t: Translator) -> dict[str, Option]:
    """Other is a field of its own. Of a pair, no comes first, where a client's pointer starts."""
    picks = [(value, option) for value, option in kind_of(question).picks(question, t).items() if value != OTHER]
    return dict(picks if question.options else reversed(picks))


def _control(question: Question, t: Translator) -> dict[str, Any]:
    """Never with a default: a client that accepts a dialog untouched must not thereby answer it."""
    json_type, options = kind_of(question).json_type, _offered(question, t).values()
    if json_type == "number":
        bounds = question.model_dump(include={"minimum", "maximum"}, exclude_none=True)
        return {"type": "integer" if question.integer else "number", **bounds}
    if json_type == "array":
        titled = [{"const": option.id, "title": inert(option.title or option.label)} for option in options]
        return {"type": "array", "items": {"anyOf": titled}}
    if json_type == "string" and options:
        labels = [inert(option.title or option.label) for option in options]
        return {"type": "string", "enum": [option.id for option in options], "enumNames": labels}
    return {"type": json_type}


def answers_from(form: Form, content: Mapping[str, Any]) -> tuple[Answer, ...]:
    """Checked. Raises `InvalidAnswer`."""
    return codec.read_answers(form, codec.join_states(form, [_state(each, content) for each in form.questions]))


def _state(question: Question, content: Mapping[str, Any]) -> QuestionState:
    kind, value = kind_of(question), content.get(question.id)
    note = _text(content.get(f"{question.id}_note")) if _has_note(question) else ""
    if kind.has_text_box:
        return QuestionState(text=_text(value), note=note)
    by_id = {option.id: pick for pick, option in _offered(question, translator("en")).items()}
    named = [name for name in map(_text, value if isinstance(value, list) else [value]) if name]
    if stray := [name for name in named if name not in by_id]:
        raise InvalidAnswer(Problem(question.id, "not_offered", {"option": stray[0]}))
    picks = tuple(by_id[name] for name in named)
    other = _text(content.get(f"{question.id}_other")) if question.allow_other else ""
    if not other.strip():
        return QuestionState(picks=picks, note=note)
    if picks and not kind.picks_many:  # the words qualify the option
        return QuestionState(picks=picks, note="\n\n".join(filter(None, [note, other])))
    return QuestionState(picks=(*picks, OTHER), text=other, note=note)


def _text(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)
