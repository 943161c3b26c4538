"""`ask_user_question_plus`, as AskUserQuestionPlus has it."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from ask_daemon.model import limits
from ask_daemon.model.answers import Answer
from ask_daemon.model.ask import Ask, Proposal
from ask_daemon.model.form import Question
from ask_daemon.model.lifecycle import Status
from ask_daemon.model.parsing import validated
from ask_daemon.tools.arguments import Arguments
from ask_daemon.tools.base import COMPATIBLE_TIMEOUT_SECONDS, Call, Reply, Tool, Watch
from ask_daemon.tools.result import unanswered_sentence
from ask_daemon.tools.schema import array, boolean, enum, record, string
from ask_daemon.tools.specs import dialects
from ask_daemon.tools.specs.questions import OptionSpec, QuestionsSpec

OTHER = "other"


class PlusQuestion(Arguments):
    bare = "text"
    synonyms: ClassVar = {"question": "text", "choices": "options"}

    id: str | None = None
    header: str | None = None
    text: str
    help: str | None = None
    type: Literal["single", "multiple"] = "single"
    options: list[OptionSpec] = Field([], max_length=limits.OPTIONS)

    @classmethod
    def reshape(cls, repaired: dict[str, Any], sent: dict[str, Any]) -> dict[str, Any]:
        repaired = dialects.with_options(repaired, sent)
        if dialects.picks_many(sent):
            repaired["type"] = "multiple"
        elif kind := dialects.kind_in(sent):
            repaired["type"] = "single"
            if kind in ("boolean", "approve") and not repaired.get("options"):
                repaired["options"] = ["Yes", "No"]  # its result can only name an option
        return dialects.with_help(dialects.with_wording(repaired, sent, "text"), sent)


class PlusArguments(Arguments):
    questions: list[PlusQuestion] = Field(min_length=1, max_length=limits.QUESTIONS)

    @classmethod
    def reshape(cls, repaired: dict[str, Any], sent: dict[str, Any]) -> dict[str, Any]:
        return (
            repaired
            if repaired.get("questions") or not (sent.get("text") or sent.get("question"))
            else {"questions": [sent]}
        )


async def _ask(call: Call, arguments: dict[str, Any]) -> Watch:
    sent = validated(PlusArguments, arguments).questions
    form = validated(QuestionsSpec, {"questions": [question.model_dump() for question in sent]}).form()
    # With no options there is only Other, but the result's shape still depends on the type.
    questions = tuple(
        question.model_copy(update={"kind": "multi", "allow_other": True}) if spec.type == "multiple" else question
        for spec, question in zip(sent, form.questions, strict=True)
    )
    form = form.model_copy(update={"questions": questions})
    name = ASK_USER_QUESTION_PLUS.name
    return call.open(Proposal(form, name, arguments, default_timeout_seconds=COMPATIBLE_TIMEOUT_SECONDS))


def _report(ask: Ask, replayed: bool) -> Reply:
    if ask.status is not Status.ANSWERED:
        return Reply.error(f"{'Timeout' if ask.status is Status.EXPIRED else 'Cancelled'}: {unanswered_sentence(ask)}")
    answers = {answer.id: _entry(question, answer) for question, answer in ask.answered}
    return Reply.of({"answers": answers} | ({"replayed": True} if replayed else {}))


def _entry(question: Question, answer: Answer) -> dict[str, Any]:
    values = list(dict.fromkeys([*answer.selected, *([OTHER] if answer.free_text else [])]))
    entry: dict[str, Any] = {"values": values} if question.kind == "multi" else {"value": values[0]}
    # The original emits otherText and documents other.
    entry["otherText"] = entry["other"] = answer.free_text or ""
    return entry | ({"note": answer.note} if answer.note else {})


_OPTION = record(
    {"value": string(), "label": string(), "description": string(), "recommended": boolean()}, "value", "label"
)
_QUESTION = record(
    {
        "id": string("The key of its answer"),
        "header": string("Tab label, 1-3 words"),
        "text": string("The question"),
        "type": enum("single", "multiple"),
        "options": array(_OPTION, "Do not add Other: it is offered"),
    },
    *("id", "header", "text", "type", "options"),
)

ASK_USER_QUESTION_PLUS = Tool(
    name="ask_user_question_plus",
    description=(
        "Ask the user a batch of multiple-choice questions and wait for the answers. A timeout or a cancellation is "
        'an error and never consent; on status "open" call ask_status.'
    ),
    properties={"questions": array(_QUESTION, "1 to 20")},
    required=("questions",),
    run=_ask,
    report=_report,
)
