"""What the person answered when the same project asked the same thing before."""

import contextlib
import hashlib
import json
from dataclasses import dataclass

from ask_daemon.model.answers import Answer, InvalidAnswer
from ask_daemon.model.ask import Ask
from ask_daemon.model.events import AskFiling
from ask_daemon.model.form import Question
from ask_daemon.model.validation import check_answer
from ask_daemon.service.events import Events
from ask_daemon.store.database import Database

_SUBJECT = {"title", "subtitle", "blocks"}


@dataclass(frozen=True)
class PreviousAnswer:
    ask_id: str
    answered_at: float
    answer: Answer  # valid for the question as it is asked now


def _key(ask: Ask, question: Question, editable: str | None) -> str:
    words = " ".join(ask.form.wording(question).casefold().split())
    scope = (ask.agent.path or ask.agent.name, ask.agent.verified)
    # "Run this?" about another command is another question, wherever the command is shown.
    is_yes_or_no = question.kind in ("approve", "boolean")
    about = [editable, ask.form.model_dump_json(include=_SUBJECT, exclude_defaults=True)] if is_yes_or_no else []
    return hashlib.sha256(json.dumps([scope, question.kind, words, *about]).encode()).hexdigest()[:32]


class PreviousAnswers:
    def __init__(self, database: Database, events: Events) -> None:
        self._database = database
        events.subscribe_in_transaction(AskFiling, lambda event: self._record(event.ask))

    def _record(self, ask: Ask) -> None:
        if not (ask.answered and ask.response and ask.response.by == "owner"):
            return
        with self._database.transaction(durable=False) as connection:
            for question, answer in ask.answered:
                # A note, a file or an edit belonged to that occasion.
                choice = answer.model_dump_json(include={"id", "selected", "free_text", "value", "approved"})
                connection.execute(
                    "INSERT OR REPLACE INTO precedents SELECT ?, seq, ? FROM asks WHERE seq = ? AND NOT ?",
                    (_key(ask, question, answer.text), choice, ask.seq, answer.skipped),
                )

    def find(self, ask: Ask) -> dict[str, PreviousAnswer]:
        """By question id."""
        found = {}
        for question in ask.form.questions:
            row = self._database.row(
                """SELECT id, settled_at, answer FROM precedents JOIN asks ON seq = ask_seq
                   WHERE key = ? AND ask_seq != ? ORDER BY ask_seq DESC LIMIT 1""",
                *(_key(ask, question, question.editable), ask.seq),
            )
            if row:
                with contextlib.suppress(InvalidAnswer):  # its option is no longer offered, say
                    lenient = question.model_copy(update={"note_required": "never", "required": True})
                    answer = check_answer(lenient, Answer.model_validate_json(row["answer"]))
                    found[question.id] = PreviousAnswer(row["id"], row["settled_at"], answer)
        return found
