"""A person's answers, and the check of each against its question."""

import re
from collections.abc import Sequence
from datetime import date

from pydantic import StrictBool, StrictFloat, StrictInt

from ask_daemon.model import limits
from ask_daemon.model.base import Value, shorten
from ask_daemon.model.errors import Invalid
from ask_daemon.model.extras import Attachment, Comment
from ask_daemon.model.form import Form, Kind, Question


class Answer(Value):
    id: str
    selected: tuple[str, ...] = ()
    free_text: str | None = None  # a text answer, or Other's text
    value: StrictBool | StrictInt | StrictFloat | None = None
    approved: StrictBool | None = None
    note: str | None = None
    text: str | None = None  # the final form of an approval's editable text
    attachments: tuple[str, ...] = ()  # ids
    skipped: bool = False


class Response(Value):
    """How an ask was settled. Only an answered ask has answers."""

    answers: tuple[Answer, ...] = ()
    by: str | None = None  # "owner", "agent", a recipient, or nobody when time ran out
    via: str | None = None  # a `Via`
    reason: str | None = None
    comments: tuple[Comment, ...] = ()
    attachments: tuple[Attachment, ...] = ()

    @property
    def grants_approval(self) -> bool:
        return any(answer.approved for answer in self.answers)


# Pages show these in the person's language, under the key "problem.<name>".
PROBLEMS = {
    "unknown_question": "there is no such question",
    "answered_twice": "it is answered more than once",
    "wrong_field": "a question of kind {kind} does not take {field}",
    "required": "an answer is required",
    "not_offered": "{option} is not one of the options",
    "no_other": "it does not allow Other",
    "pick_one": "pick only one option",
    "pick_more": "pick at least {count}",
    "pick_fewer": "pick at most {count}",
    "too_short": "the text must have at least {count} characters",
    "too_long": "the text may have at most {count} characters",
    "not_email": "it must be an email address",
    "not_uri": "it must be a full URL, such as https://example.com",
    "not_date": "it must be a date, as YYYY-MM-DD",
    "not_number": "value must be a number",
    "not_boolean": "value must be true or false",
    "not_integer": "it must be a whole number",
    "too_small": "it must be at least {bound}",
    "too_big": "it must be at most {bound}",
    "note_required": "a note is required",
}


class InvalidAnswer(Invalid):
    code = "invalid_answer"

    def __init__(self, question_id: str, problem: str, **values: object) -> None:
        self.question_id, self.problem, self.values = question_id, problem, values
        self.explanation = PROBLEMS[problem].format(**values)
        super().__init__(f"Question {shorten(question_id, 80)}: {self.explanation}.")

    def details(self) -> dict[str, object]:
        return {"question": self.question_id, "problem": self.problem, "values": self.values}


_FIELDS: dict[Kind, set[str]] = {
    "choice": {"selected", "freeText"},
    "multi": {"selected", "freeText"},
    "text": {"freeText"},
    "number": {"value"},
    "boolean": {"value"},
    "approve": {"approved"},
}


def check_answers(form: Form, answers: Sequence[Answer]) -> tuple[Answer, ...]:
    """One checked answer for each question, in the form's order. Raises `InvalidAnswer`."""
    known = {question.id for question in form.questions}
    given: dict[str, Answer] = {}
    for answer in answers:
        if answer.id not in known:
            raise InvalidAnswer(answer.id, "unknown_question")
        if answer.id in given:
            raise InvalidAnswer(answer.id, "answered_twice")
        given[answer.id] = answer
    return tuple(check_answer(question, given.get(question.id, Answer(id=question.id))) for question in form.questions)


def check_answer(question: Question, answer: Answer) -> Answer:
    for text in (answer.free_text, answer.note, answer.text):
        if text and len(text) > limits.ANSWER_CHARACTERS:
            raise InvalidAnswer(question.id, "too_long", count=limits.ANSWER_CHARACTERS)
    free_text, note = _unless_blank(answer.free_text), _unless_blank(answer.note)

    fields = {
        "selected": answer.selected or None,
        "freeText": free_text,
        "value": answer.value,
        "approved": answer.approved,
    }
    filled = {name for name, value in fields.items() if value is not None}
    if stray := filled - _FIELDS[question.kind]:
        raise InvalidAnswer(question.id, "wrong_field", kind=question.kind, field=min(stray))
    if answer.text is not None and question.editable is None:
        raise InvalidAnswer(question.id, "wrong_field", kind=question.kind, field="text")
    attachments = tuple(dict.fromkeys(answer.attachments))
    # A screenshot can be the whole answer to "what do you see?".
    if not filled and not (attachments and question.kind == "text"):
        if question.required:
            raise InvalidAnswer(question.id, "required")
        return Answer(id=question.id, note=note, attachments=attachments, skipped=True)

    selected, value = answer.selected, answer.value
    if question.kind in ("choice", "multi"):
        selected = _check_selection(question, selected, has_other=free_text is not None)
    elif free_text is not None:
        _check_text(question, free_text)
    elif question.kind == "number":
        value = _check_number(question, value)
    elif question.kind == "boolean" and not isinstance(value, bool):
        raise InvalidAnswer(question.id, "not_boolean")

    rejected = answer.approved is False
    if note is None and (question.note_required == "always" or (question.note_required == "on_reject" and rejected)):
        raise InvalidAnswer(question.id, "note_required")
    return Answer(
        id=question.id,
        selected=selected,
        free_text=free_text,
        value=value,
        approved=answer.approved,
        note=note,
        text=_final_text(question, answer),
        attachments=attachments,
    )


def _final_text(question: Question, answer: Answer) -> str | None:
    if question.editable is None or answer.text is None:
        return question.editable
    if answer.approved and not answer.text.strip():
        raise InvalidAnswer(question.id, "required")
    # A browser's text box changes line endings by itself, which is no edit.
    same = re.sub("\r\n?", "\n", question.editable) == re.sub("\r\n?", "\n", answer.text)
    return question.editable if same else answer.text


def _unless_blank(text: str | None) -> str | None:
    return text if text and not text.isspace() else None


def _check_count(question: Question, count: int, too_few: str, too_many: str) -> None:
    if question.minimum is not None and count < question.minimum:
        raise InvalidAnswer(question.id, too_few, count=question.minimum)
    if question.maximum is not None and count > question.maximum:
        raise InvalidAnswer(question.id, too_many, count=question.maximum)


def _check_selection(question: Question, selected: tuple[str, ...], has_other: bool) -> tuple[str, ...]:
    picked = set(selected)
    offered = [option.id for option in question.options]
    if stray := picked.difference(offered):
        raise InvalidAnswer(question.id, "not_offered", option=f'"{shorten(min(stray), 80)}"')
    if has_other and not question.allow_other:
        raise InvalidAnswer(question.id, "no_other")
    count = len(picked) + has_other
    if question.kind == "choice" and count > 1:
        raise InvalidAnswer(question.id, "pick_one")
    _check_count(question, count, "pick_more", "pick_fewer")
    return tuple(option_id for option_id in offered if option_id in picked)


def _check_text(question: Question, text: str) -> None:
    _check_count(question, len(text), "too_short", "too_long")
    if question.format and not _FORMATS[question.format](text):
        raise InvalidAnswer(question.id, f"not_{question.format}")


def is_email(text: str) -> bool:
    return len(text) <= 254 and bool(re.fullmatch(r'[^\s@<>(),;:"\\*]+@(?:[\w-]+\.)+[\w-]+', text))


def _is_uri(text: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z][A-Za-z0-9+.-]*:\S+", text))


def _is_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


_FORMATS = {"email": is_email, "uri": _is_uri, "date": _is_date}


def _check_number(question: Question, value: float | None) -> float:
    if value is None or isinstance(value, bool):
        raise InvalidAnswer(question.id, "not_number")
    if question.integer:
        if value != int(value):
            raise InvalidAnswer(question.id, "not_integer")
        value = int(value)
    if question.minimum is not None and value < question.minimum:
        raise InvalidAnswer(question.id, "too_small", bound=question.minimum)
    if question.maximum is not None and value > question.maximum:
        raise InvalidAnswer(question.id, "too_big", bound=question.maximum)
    return value


def describe(question: Question, answer: Answer) -> str:
    """The answer as one would say it, without its note."""
    if answer.approved is not None:
        return "approved" if answer.approved else "rejected"
    if isinstance(answer.value, bool):
        return "yes" if answer.value else "no"
    if answer.value is not None:
        return str(answer.value)
    return ", ".join([*question.labels(answer.selected), *filter(None, [answer.free_text])])
