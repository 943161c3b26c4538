"""A person's answers, and what can be wrong with them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from pydantic import StrictBool, StrictFloat, StrictInt

from ask_daemon.model.base import Value, shorten
from ask_daemon.model.errors import Invalid
from ask_daemon.model.extras import Attachment, Comment
from ask_daemon.model.form import Question
from ask_daemon.model.rules.rule import NamedRule


class Answer(Value):
    id: str
    selected: tuple[str, ...] = ()
    free_text: str | None = None  # a text answer, or Other's text
    value: StrictBool | StrictInt | StrictFloat | None = None
    approved: StrictBool | None = None
    note: str | None = None
    text: str | None = None  # the final form of an approval's editable text
    mode: str | None = None  # one of an approval's modes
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
    ran: bool = False  # a prompt's call has run without an approval from askd
    rules: tuple[NamedRule, ...] = ()  # those that allowed the call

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
    "other_empty": "Other is picked, and has no text",
    "other_unticked": "Other has text, and is not picked",
    "text_empty": "there is no text left to approve",
    "pick_one": "pick only one option",
    "pick_more": "pick at least {count}",
    "pick_fewer": "pick at most {count}",
    "too_short": "the text must have at least {count} characters",
    "too_long": "the text may have at most {count} characters",
    "not_email": "it must be an email address",
    "not_uri": "it must be a full URL, such as https://example.com",
    "not_date": "it must be a date, as YYYY-MM-DD",
    "not_number": "value must be a number",
    "ambiguous_number": "it could mean {whole} or {decimal}",
    "inexact_number": "it has more digits than can be kept",
    "not_boolean": "value must be true or false",
    "not_integer": "it must be a whole number",
    "too_small": "it must be at least {bound}",
    "too_big": "it must be at most {bound}",
    "note_required": "a note is required",
}


@dataclass(frozen=True)
class Problem:
    """One mistake in one answer."""

    question_id: str
    name: str  # in `PROBLEMS`
    values: Mapping[str, object] = field(default_factory=dict)
    control: Literal["other", "note", "text"] | None = None  # where it is, if not in the question's main control

    @property
    def key(self) -> str:
        return f"problem.{self.name}"

    @property
    def explanation(self) -> str:
        return PROBLEMS[self.name].format(**self.values)


class InvalidAnswer(Invalid):
    code = "invalid_answer"

    def __init__(self, *problems: Problem) -> None:
        self.problems = problems
        self.problem, self.explanation = problems[0].name, problems[0].explanation
        said = (f"Question {shorten(each.question_id, 80)}: {each.explanation}." for each in problems[:5])
        super().__init__(" ".join(said))

    def details(self) -> dict[str, object]:
        listed = [{"question": each.question_id, "problem": each.name, "values": each.values} for each in self.problems]
        return {**listed[0], "problems": listed}


def is_email(text: str) -> bool:
    return len(text) <= 254 and bool(re.fullmatch(r'[^\s@<>(),;:"\\*]+@(?:[\w-]+\.)+[\w-]+', text))


def describe(question: Question, answer: Answer) -> str:
    """The answer as one would say it, without its note."""
    if answer.approved is not None:
        return "approved" if answer.approved else "rejected"
    if isinstance(answer.value, bool):
        return "yes" if answer.value else "no"
    if answer.value is not None:
        return str(answer.value)
    return ", ".join([*question.labels(answer.selected), *filter(None, [answer.free_text])])
