"""`user_prompt`, as UserPrompt has it."""

from typing import Any, ClassVar

from pydantic import Field

from ask_daemon.model.ask import Ask, Proposal
from ask_daemon.model.blocks import Paragraph
from ask_daemon.model.form import Form, Question
from ask_daemon.model.lifecycle import Status
from ask_daemon.model.parsing import validated
from ask_daemon.tools.arguments import Arguments
from ask_daemon.tools.base import COMPATIBLE_TIMEOUT_SECONDS, Call, Reply, Tool, Watch
from ask_daemon.tools.result import unanswered_sentence
from ask_daemon.tools.schema import array, string
from ask_daemon.tools.specs.dialects import with_help, with_wording

MAX_QUESTIONS = 200


class PromptQuestion(Arguments):
    bare = "question"

    question: str
    help: str | None = None

    @classmethod
    def reshape(cls, repaired: dict[str, Any], sent: dict[str, Any]) -> dict[str, Any]:
        return with_help(with_wording(repaired, sent, "question"), sent)


class PromptArguments(Arguments):
    synonyms: ClassVar = {"question": "questions"}

    reason: str | None = None
    questions: list[PromptQuestion] = Field(min_length=1, max_length=MAX_QUESTIONS)


async def _ask(call: Call, arguments: dict[str, Any]) -> Watch:
    sent = validated(PromptArguments, arguments)
    form = Form(
        blocks=(Paragraph(text=sent.reason),) if sent.reason else (),
        questions=tuple(
            Question(id=f"q{number}", kind="text", text=spec.question, help=spec.help, required=False, multiline=False)
            for number, spec in enumerate(sent.questions, 1)
        ),
        layout="page",
    )
    return call.open(
        Proposal(
            form,
            USER_PROMPT.name,
            arguments,
            default_timeout_seconds=COMPATIBLE_TIMEOUT_SECONDS,
            default_surface="terminal",
        )
    )


def _report(ask: Ask, replayed: bool) -> Reply:
    if ask.status is not Status.ANSWERED:
        return Reply((unanswered_sentence(ask),))
    entries = [
        f"{number}. Q: {question.text}\n   A: {answer.free_text or ''}"
        + (f" (note: {answer.note})" if answer.note else "")
        for number, (question, answer) in enumerate(ask.answered, 1)
    ]
    text = "\n\n".join([f"User responded to {len(entries)} question(s):", *entries])
    return Reply((text, "These answers were given to an earlier, identical call.") if replayed else (text,))


USER_PROMPT = Tool(
    name="user_prompt",
    description=(
        "Ask the user open questions in a terminal window and wait for the answers. An empty answer, a timeout or a "
        'closed window is never consent; on status "open" call ask_status.'
    ),
    properties={"reason": string("Why you are asking"), "questions": array(string())},
    required=("reason", "questions"),
    run=_ask,
    report=_report,
)
