"""A published form, the responses that it collects, and who is invited to it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from ask_daemon.model.answers import Answer, describe
from ask_daemon.model.ask import Agent
from ask_daemon.model.base import Value, iso_time
from ask_daemon.model.form import Form, Question

Progress = Literal["received", "acknowledged", "in_progress", "done", "blocked"]
FINAL: tuple[Progress, ...] = ("done", "blocked")


class Hidden(Value):
    """A value that comes from the link's query string."""

    name: str
    required: bool = False
    default: str | None = None


class Document(Value):
    """What a .form text means."""

    form: Form
    hidden: tuple[Hidden, ...] = ()
    private: bool = False
    webhooks: tuple[str, ...] = ()
    channels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Published:
    slug: str
    agent: Agent
    created_at: float
    closed: bool
    last_number: int  # of the newest response there ever was, so that a deleted one's is not used again
    version: int
    source: str
    document: Document

    @property
    def title(self) -> str:
        return self.document.form.headline

    @property
    def private(self) -> bool:
        return self.document.private


@dataclass(frozen=True)
class Submission:
    slug: str
    number: int  # counted within its form, so it says nothing of what else happened meanwhile
    id: str
    version: int
    form: Form  # as it was when this was submitted
    answers: tuple[Answer, ...]
    context: dict[str, str]
    submitted_at: float | None  # a private form keeps no time
    status: Progress = "received"
    message: str | None = None

    @property
    def is_public(self) -> bool:
        return self.submitted_at is not None

    @property
    def answered(self) -> list[tuple[Question, Answer]]:
        return [pair for pair in zip(self.form.questions, self.answers, strict=True) if not pair[1].skipped]

    @property
    def address(self) -> str | None:
        """The answer to the first email question, unless the form is private."""
        given = (
            answer for asked, answer in zip(self.form.questions, self.answers, strict=True) if asked.format == "email"
        )
        text = next((answer.free_text for answer in given), None)
        return text.lower() if text and self.is_public else None

    def lines(self, wording: Callable[[Form, Question], str]) -> list[tuple[str, str]]:
        """Each question with its answer, then the context, for people to read."""
        lines = []
        for question, answer in zip(self.form.questions, self.answers, strict=True):
            if said := " ".join(filter(None, [describe(question, answer), answer.note and f"({answer.note})"])):
                lines.append((wording(self.form, question), said))
        return [*lines, *self.context.items()]

    def entry(self) -> dict[str, Any]:
        """As tools, webhooks and exports give it."""
        entry: dict[str, Any] = {"id": self.id, "version": self.version, "unauthenticated": self.is_public}
        if self.submitted_at is not None:
            entry["submittedAt"] = iso_time(self.submitted_at)
        entry["data"] = {answer.id: _datum(question, answer) for question, answer in self.answered} | self.context
        entry |= {"context": self.context, "status": self.status}
        if notes := {answer.id: answer.note for answer in self.answers if answer.note}:
            entry["notes"] = notes
        return entry | ({"statusMessage": self.message} if self.message else {})


def _datum(question: Question, answer: Answer) -> object:
    if question.options:
        return {"selected": list(answer.selected), **({"other": answer.free_text} if answer.free_text else {})}
    return answer.approved if question.kind == "approve" else answer.free_text or answer.value


@dataclass(frozen=True)
class Invitation:
    """It knows that it was used, and neither when nor for what."""

    slug: str
    address: str
    id: str
    answered: bool = False
    revoked: bool = False
    mail: str = "unmailed"  # or the status of its delivery
    error: str | None = None
    message_id: str | None = None

    @property
    def status(self) -> str:
        return "answered" if self.answered else "revoked" if self.revoked else "open"

    @property
    def needs_passing_on(self) -> bool:
        return self.status == "open" and self.mail in ("unmailed", "failed")
