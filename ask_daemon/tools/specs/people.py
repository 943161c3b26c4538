"""The arguments of the `people` tools."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from ask_daemon.model import limits
from ask_daemon.model.answers import is_email
from ask_daemon.model.base import shorten
from ask_daemon.model.form import Form
from ask_daemon.model.parsing import InvalidField, validated
from ask_daemon.tools.arguments import Arguments
from ask_daemon.tools.specs import dialects
from ask_daemon.tools.specs.questions import OptionSpec, QuestionsSpec

MAX_APPROVERS = 20


class Person(Arguments):
    bare = "email"
    synonyms: ClassVar = {"address": "email"}

    email: str

    @field_validator("email")
    @classmethod
    def _check_address(cls, text: str) -> str:
        """Also from "Name <address>"."""
        address = text.strip().rpartition("<")[2].removesuffix(">").lower()
        if not is_email(address) or text.count("@") > 1:
            raise ValueError(f'"{shorten(text, 60)}" is not one email address')
        return address


def split_people(repaired: dict[str, Any], key: str) -> dict[str, Any]:
    """Several addresses in one string, with commas between."""
    items = repaired.get(key, [])
    if len(items) == 1 and isinstance(items[0], str) and items[0].count("@") > 1:
        return repaired | {key: [part for part in items[0].replace(";", ",").split(",") if part.strip()]}
    return repaired


class HumanQuestion(Arguments):
    bare = "prompt"
    synonyms: ClassVar = dialects.ALLOW_OTHER_SYNONYMS | {"question": "prompt", "choices": "options"}

    id: str | None = None
    prompt: str
    kind: Literal["text", "choice", "multi", "boolean", "number", "decision", "approve"] | None = None
    required: bool = True
    help: str | None = None
    default: Any = None
    minimum: int | float | None = None
    maximum: int | float | None = None
    integer: bool = False
    allow_other: bool = False
    options: list[OptionSpec] = Field([], max_length=limits.OPTIONS)

    @classmethod
    def reshape(cls, repaired: dict[str, Any], sent: dict[str, Any]) -> dict[str, Any]:
        return dialects.with_kind(dialects.with_help(dialects.with_wording(repaired, sent, "prompt"), sent), sent)


class RequestSpec(Arguments):
    synonyms: ClassVar = {
        "title": "subject",
        "approver": "approvers",
        "details": "context",
        "choices": "options",
        "timeout": "timeout_seconds",
    }

    questions: list[HumanQuestion] = Field([], max_length=limits.QUESTIONS)
    question: str | None = None
    options: list[OptionSpec] = Field([], max_length=limits.OPTIONS)
    subject: str | None = None
    context: str | None = None
    approvers: list[Person] = Field([], max_length=MAX_APPROVERS)
    visibility: Literal["invite"] = "invite"
    chase_seconds: float | None = Field(None, gt=0, le=limits.LONGEST_TIMEOUT_SECONDS)
    timeout_seconds: float | None = Field(None, ge=0)
    idempotency_key: str | None = None
    wait: bool = True
    resume_url: str | None = Field(None, max_length=4096)
    resume_state: Any = None

    @classmethod
    def reshape(cls, repaired: dict[str, Any], sent: dict[str, Any]) -> dict[str, Any]:
        question = repaired.get("question") or repaired.get("subject")
        if question and repaired.get("options") and not repaired.get("questions") and dialects.picks_many(sent):
            repaired["questions"] = [{"prompt": question, "kind": "multi", "options": repaired["options"]}]
        return split_people(repaired, "approvers")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.questions and not (self.question or self.subject):
            raise InvalidField("questions", 'give at least one, as in [{"prompt": "Ship it?", "kind": "decision"}]')
        return self

    @property
    def is_legacy_form(self) -> bool:
        return not self.questions

    def form(self) -> Form:
        older = {
            "prompt": self.question or self.subject,
            "options": self.options,
            "kind": None if self.options else "decision",
        }
        asked = [question.model_dump() for question in self.questions] or [
            HumanQuestion.model_validate(older).model_dump()
        ]
        questions = [entry | {"kind": "approve" if entry["kind"] == "decision" else entry["kind"]} for entry in asked]
        form = validated(QuestionsSpec, {"title": self.subject, "context": self.context, "questions": questions}).form()
        helped = (
            built.model_copy(update={"help": entry["help"]}) for built, entry in zip(form.questions, asked, strict=True)
        )
        return form.model_copy(update={"questions": tuple(helped), "layout": "page"})
