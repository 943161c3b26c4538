"""Settled asks as JSON and CSV."""

import csv
import io
import json
from collections.abc import AsyncIterator, Iterator

from ask_daemon.model.answers import Answer, Response, describe
from ask_daemon.model.ask import Ask
from ask_daemon.model.base import iso_time
from ask_daemon.model.extras import Comment
from ask_daemon.model.form import Question
from ask_daemon.render.agents import client_title
from ask_daemon.render.forms import comment_place

_ASK_COLUMNS = ("id", "createdAt", "settledAt", "status", "agent", "project", "branch", "title", "by", "via", "reason")
_QUESTION_COLUMNS = ("questionId", "question", "answer", "note", "text", "edited", "attachments")
_LAST_COLUMNS = ("comments", "conversation", "agentTitle", "client", "host")


async def as_json(batches: AsyncIterator[list[Ask]]) -> AsyncIterator[str]:
    yield '{"asks": ['
    separator = "\n"
    async for batch in batches:
        for ask in batch:
            yield separator + json.dumps(_document(ask), ensure_ascii=False)
            separator = ",\n"
    yield "\n]}\n"


async def as_csv(batches: AsyncIterator[list[Ask]]) -> AsyncIterator[str]:
    """One row for each question."""
    columns = _ASK_COLUMNS + _QUESTION_COLUMNS + _LAST_COLUMNS
    yield "\ufeff" + ",".join(columns) + "\r\n"  # Excel needs the mark to read UTF-8
    async for batch in batches:
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(inert_cell, row) for ask in batch for row in _rows(ask))
        yield text.getvalue()


def _time(timestamp: float | None) -> str | None:
    return None if timestamp is None else iso_time(timestamp)


def _document(ask: Ask) -> dict[str, object]:
    return {
        "id": ask.id,
        "status": ask.status,
        "title": ask.title,
        "agent": ask.agent.model_dump() | {"clientTitle": client_title(ask.agent.name)},
        "createdAt": _time(ask.created_at),
        "settledAt": _time(ask.settled_at),
        "deliveredAt": _time(ask.delivered_at),
        "form": ask.form.model_dump(mode="json", exclude_none=True),
        "response": (ask.response or Response()).model_dump(mode="json", exclude_none=True),
        "conversation": [{"author": said.author, "text": said.text, "at": _time(said.at)} for said in ask.thread],
    }


def _rows(ask: Ask) -> Iterator[list[str | None]]:
    agent, response = ask.agent, ask.response or Response()
    common = [ask.id, _time(ask.created_at), _time(ask.settled_at), ask.status, agent.name, agent.project, agent.branch]
    common += [ask.title, response.by, response.via, response.reason]
    answers = {question.id: _answer_cells(question, answer, response) for question, answer in ask.answered}
    last = [
        "\n\n".join(map(_comment_text, response.comments)),
        "\n\n".join(f"{message.author}: {message.text}" for message in ask.thread),
        agent.title,
        client_title(agent.name),
        agent.host,
    ]
    for question in ask.form.questions:
        yield [*common, question.id, ask.form.wording(question), *answers.get(question.id, [None] * 5), *last]


def _answer_cells(question: Question, answer: Answer, response: Response) -> list[str | None]:
    edited = None if answer.text is None else str(answer.text != question.editable).lower()
    names = "\n".join(file.name for file in response.attachments if file.id in answer.attachments)
    return [describe(question, answer), answer.note, answer.text, edited, names]


def _comment_text(comment: Comment) -> str:
    quoted = [f"> {line}" for line in comment.quote.splitlines()]
    return "\n".join(filter(None, [comment_place(comment), *quoted, comment.text]))


def inert_cell(cell: str | None) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    cell = cell or ""
    is_negative_number = cell.startswith("-") and cell[1:].replace(".", "", 1).isdecimal()
    is_formula = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{cell}" if is_formula and not is_negative_number else cell
