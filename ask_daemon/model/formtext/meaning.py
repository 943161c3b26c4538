"""From the outline of a .form text to the form that it stands for."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

from ask_daemon.model import limits
from ask_daemon.model.answers import Answer, InvalidAnswer
from ask_daemon.model.blocks import Markdown
from ask_daemon.model.form import Form, Option, Question
from ask_daemon.model.formtext.outline import (
    KIND_WORDS,
    Directive,
    Fault,
    InvalidForm,
    Outline,
    Section,
    did_you_mean,
    quoted,
)
from ask_daemon.model.published import Document, Hidden
from ask_daemon.model.validation import check_answer

SOURCE_CHARACTERS = 100_000
MAX_QUESTIONS = 100
MAX_DESTINATIONS = 10

_LINE: dict[str, Any] = {"kind": "text", "multiline": False}
_BOUNDED = {"default", "min", "max", "placeholder"}
# For each kind: what it makes of the question, and the @ lines that it takes besides @id, @required and @optional.
_KINDS: dict[str, tuple[dict[str, Any], set[str]]] = {
    "text": ({"kind": "text"}, _BOUNDED),
    "line": (_LINE, _BOUNDED),
    "email": (_LINE | {"format": "email"}, {"default", "placeholder"}),
    "url": (_LINE | {"format": "uri"}, {"default", "placeholder"}),
    "date": (_LINE | {"format": "date"}, {"default"}),
    "number": ({"kind": "number"}, _BOUNDED),
    "integer": ({"kind": "number", "integer": True}, _BOUNDED | {"number"}),
    "boolean": ({"kind": "boolean"}, {"default"}),
    "decision": ({"kind": "approve"}, set()),
    "choice": ({"kind": "choice"}, {"default", "other", "placeholder"}),
    "multi": ({"kind": "multi"}, _BOUNDED | {"other"}),
    "hidden": ({}, {"default"}),
}
_BOOLEANS = {"yes": True, "true": True, "no": False, "false": False}
_NAME = re.compile(r"[\w.-]{1,64}")


@dataclass(frozen=True)
class Reading:
    document: Document
    destinations: tuple[Directive, ...]  # the @webhook and @channel lines, for checks that need the world outside
    warnings: tuple[Fault, ...]


def _refusal(line: int, message: str) -> InvalidForm:
    return InvalidForm([Fault(line, message)])


def read_form(source: str) -> Reading:
    """Raises `InvalidForm`, with the first fault of each question."""
    if len(source) > SOURCE_CHARACTERS:
        raise _refusal(1, f"A form may have at most {SOURCE_CHARACTERS:,} characters. Shorten it.")
    outline = Outline(source)
    faults, fields = outline.faults, _fields(outline)
    questions = tuple(field for _, field in fields if isinstance(field, Question))
    destinations = tuple(directive for directive in outline.directives if directive.word != "private")
    if len(fields) > MAX_QUESTIONS:
        faults.append(Fault(fields[MAX_QUESTIONS][0], f"A form takes {MAX_QUESTIONS} questions. Split it in two."))
    if len(destinations) > MAX_DESTINATIONS:
        message = f"A form takes {MAX_DESTINATIONS} @webhook and @channel lines. Remove some."
        faults.append(Fault(destinations[MAX_DESTINATIONS].line, message))
    if not questions and not faults:
        message = "There is no question to answer. After the title, add a blank line and then a question."
        faults.append(Fault(outline.sections[0].line if outline.sections else 1, message))
    if faults:
        raise InvalidForm(faults)

    head = outline.sections[0]
    blocks = (Markdown(markdown="\n".join(head.prose)),) if head.prose else ()
    document = Document(
        form=Form(title=head.text, blocks=blocks, questions=questions, layout="page", allow_decline=False),
        hidden=tuple(field for _, field in fields if isinstance(field, Hidden)),
        private=len(destinations) < len(outline.directives),
        webhooks=tuple(dict.fromkeys(line.value for line in destinations if line.word == "webhook")),
        channels=tuple(dict.fromkeys(line.value for line in destinations if line.word == "channel")),
    )
    return Reading(document, destinations, _privacy_warnings(fields) if document.private else ())


def _fields(outline: Outline) -> list[tuple[int, Question | Hidden]]:
    fields, lines = [], dict[str, int]()
    for position, section in enumerate(outline.sections[1:], 1):
        try:
            kind = _kind(section)
            name = _name(section, kind, position)
            if lines.setdefault(name, section.line) != section.line:
                message = f"The question on line {lines[name]} also has the id {quoted(name)}. Add @id with another."
                raise _refusal(section.line, message)
            fields.append((section.line, _field(section, kind, name)))
        except InvalidForm as error:
            outline.faults += error.faults
    return fields


def _privacy_warnings(fields: list[tuple[int, Question | Hidden]]) -> tuple[Fault, ...]:
    warnings = []
    for line, field in fields:
        if isinstance(field, Hidden):
            warnings.append(Fault(line, "A private form reads nothing from its link, so this has only its @default."))
        elif field.format == "email":
            warnings.append(Fault(line, "The answer to this says who gave it, although the form is private."))
    return tuple(warnings)


def _kind(section: Section) -> str:
    given = section.directives
    named = [word for word in given if word in (*KIND_WORDS, "hidden") and (word != "number" or "integer" not in given)]
    if len(named) > 1:
        raise _refusal(given[named[1]].line, f"A question cannot be both @{named[0]} and @{named[1]}. Remove one.")
    has_boxes = any(item.box is not None for item in section.items)
    kind = named[0] if named else "multi" if has_boxes else "choice" if section.items else "text"
    if section.items and kind not in ("choice", "multi"):
        raise _refusal(section.items[0].line, f"A question with @{kind} has no options. Remove them, or @{kind}.")
    if not section.items and kind in ("choice", "multi"):
        raise _refusal(given[kind].line, f'@{kind} needs options. Add lines such as "- Yes" under the question.')
    if "required" in given and "optional" in given:
        raise _refusal(given["optional"].line, "A question cannot be both @required and @optional. Remove one.")
    for word, directive in given.items():
        if word not in {kind, "id", "required", "optional", *_KINDS[kind][1]}:
            fitting = ", ".join(f"@{name}" for name, (_, words) in _KINDS.items() if word in words)
            raise _refusal(directive.line, f"@{word} does not go with @{kind}. Remove it, or use one of {fitting}.")
    return kind


def _name(section: Section, kind: str, position: int) -> str:
    if given := section.directives.get("id"):
        if not _NAME.fullmatch(given.value):
            raise _refusal(given.line, "An id has up to 64 letters, digits, _ . and -, as in @id run_id")
        return given.value
    if kind == "hidden":
        if not _NAME.fullmatch(section.text):
            raise _refusal(section.line, "A hidden value is named as in the link. Write one word, such as run_id.")
        return section.text
    return "_".join(re.findall(r"\w+", _folded(section.text)))[:64].rstrip("_") or f"q{position}"


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()


def _field(section: Section, kind: str, name: str) -> Question | Hidden:
    given = section.directives
    values = {word: directive.value for word, directive in given.items()}
    if kind == "hidden":
        return Hidden(name=name, required="required" in given, default=values.get("default"))
    question = Question(
        id=name,
        text=section.text,
        help="\n".join(section.prose) or None,
        required="required" in given,
        placeholder=values.get("placeholder"),
        options=_options(section),
        allow_other="other" in given,
        minimum=_bound(given.get("min"), kind),
        maximum=_bound(given.get("max"), kind),
        **_KINDS[kind][0],
    )
    if question.minimum is not None:
        if question.maximum is not None and question.minimum > question.maximum:
            raise _refusal(given["min"].line, "@min is above @max, so no answer could fit. Swap them.")
        if question.options and question.minimum > (most := len(question.options) + question.allow_other):
            raise _refusal(given["min"].line, f"There are only {most} to pick from. Lower @min, or add options.")
    if question.maximum == 0 and question.kind != "number":
        raise _refusal(given["max"].line, "With @max 0 no answer could fit. Raise it, or remove it.")
    return question.model_copy(update={"default": _default(section, question)})


def _options(section: Section) -> tuple[Option, ...]:
    lines: dict[str, int] = {}
    for item in section.items:
        if not item.label:
            raise _refusal(item.line, 'This option is empty. Give it a label, as in "- Yes", or remove it.')
        if lines.setdefault(_folded(item.label), item.line) != item.line:
            raise _refusal(
                item.line, f"{quoted(item.label)} is already on line {lines[_folded(item.label)]}. Remove one."
            )
        if len(lines) > limits.OPTIONS:
            raise _refusal(item.line, f"A question takes {limits.OPTIONS:,} options. Remove some.")
    return tuple(
        Option(id=item.label, label=item.label, description=" ".join(item.description) or None)
        for item in section.items
    )


def _number(directive: Directive) -> int | float:
    text = directive.value.replace("\u2212", "-")
    if not re.fullmatch(r"[-+]?(\d{1,15}(\.\d{1,15})?|\.\d{1,15})", text):
        message = f"{quoted(text)} is not a plain number. Write it as in 1200 or 0.5, with no commas or units."
        raise _refusal(directive.line, message)
    return float(text) if "." in text else int(text)


def _bound(directive: Directive | None, kind: str) -> int | float | None:
    if directive is None:
        return None
    bound = _number(directive)
    if kind != "number" and bound != int(bound):
        raise _refusal(directive.line, f"With @{kind}, @{directive.word} is a whole number. Round it.")
    if kind not in ("number", "integer") and bound < 0:
        raise _refusal(directive.line, f"With @{kind}, @{directive.word} is a count. Make it 0 or more.")
    return bound if kind == "number" else int(bound)


def _default(section: Section, question: Question) -> object:
    ticked = [item for item in section.items if item.box in ("x", "X")]
    given = section.directives.get("default")
    if given and ticked:
        raise _refusal(given.line, "This question has both @default and a ticked option. Keep one of them.")
    if given is None:
        if not ticked:
            return None
        line, answer = ticked[-1].line, Answer(id=question.id, selected=tuple(item.label for item in ticked))
    elif question.kind == "text" and question.format != "date":
        return given.value  # it may be only the start of an answer, such as "https://"
    else:
        line, answer = given.line, _answer(given, question)
    try:
        answer = check_answer(question, answer)
    except InvalidAnswer as error:
        raise _refusal(line, f"The default is not a valid answer: {error.explanation}.") from None
    return answer.selected or answer.free_text or answer.value


def _answer(given: Directive, question: Question) -> Answer:
    if question.kind == "text":
        return Answer(id=question.id, free_text=given.value)
    if question.kind == "number":
        return Answer(id=question.id, value=_number(given))
    if question.kind == "boolean":
        if given.value.lower() not in _BOOLEANS:
            raise _refusal(given.line, "With @boolean, write @default yes or @default no.")
        return Answer(id=question.id, value=_BOOLEANS[given.value.lower()])
    ids = {_folded(option.id): option.id for option in question.options}
    is_one = _folded(given.value) in ids or question.kind == "choice"
    names = [given.value] if is_one else [name.strip() for name in given.value.split(",")]
    for name in names:
        if _folded(name) not in ids:
            hint = did_you_mean(name, ids.values()) or " Use an option's label."
            raise _refusal(given.line, f"{quoted(name)} is not one of the options.{hint}")
    return Answer(id=question.id, selected=tuple(ids[_folded(name)] for name in names))
