"""Checking answers against their questions. Each function raises `InvalidAnswer`, with every problem that it found."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from ask_daemon.model import limits
from ask_daemon.model.answers import Answer, InvalidAnswer, Problem
from ask_daemon.model.base import shorten
from ask_daemon.model.form import Form, Question
from ask_daemon.model.kinds import kind_of

Given = TypeVar("Given")


def check_answers(form: Form, answers: Sequence[Answer]) -> tuple[Answer, ...]:
    """One checked answer for each question, in the form's order."""
    known = {question.id for question in form.questions}
    given: dict[str, Answer] = {}
    for answer in answers:
        if answer.id not in known:
            raise InvalidAnswer(Problem(answer.id, "unknown_question"))
        if answer.id in given:
            raise InvalidAnswer(Problem(answer.id, "answered_twice"))
        given[answer.id] = answer
    return check_each(form, (given.get(each.id, Answer(id=each.id)) for each in form.questions), check_answer)


def check_each(form: Form, given: Iterable[Given], check: Callable[[Question, Given], Answer]) -> tuple[Answer, ...]:
    answers: list[Answer] = []
    problems: list[Problem] = []
    for question, each in zip(form.questions, given, strict=True):
        try:
            answers.append(check(question, each))
        except InvalidAnswer as error:
            problems += error.problems
    if problems:
        raise InvalidAnswer(*problems)
    return tuple(answers)


def check_answer(question: Question, answer: Answer) -> Answer:
    _check_lengths(question, answer)
    tidied = {"free_text": _unless_blank(answer.free_text), "note": _unless_blank(answer.note), "skipped": False}
    answer = answer.model_copy(update=tidied | {"attachments": tuple(dict.fromkeys(answer.attachments))})
    if not _is_filled(question, answer):
        if question.required:
            raise InvalidAnswer(Problem(question.id, "required"))
        return Answer(id=question.id, note=answer.note, attachments=answer.attachments, skipped=True)

    problems: list[Problem] = []
    try:
        answer = answer.model_copy(update={"id": question.id, **kind_of(question).check(question, answer)})
    except InvalidAnswer as error:
        problems += error.problems
    when = question.note_required
    if answer.note is None and (when == "always" or (when == "on_reject" and answer.approved is False)):
        problems.append(Problem(question.id, "note_required", control="note"))
    if problems:
        raise InvalidAnswer(*problems)
    return answer


def _check_lengths(question: Question, answer: Answer) -> None:
    most = limits.ANSWER_CHARACTERS
    limit = {"count": most}
    checks = (
        (answer.free_text, Problem(question.id, "too_long", limit, "other" if question.options else None)),
        (answer.note, Problem(question.id, "too_long", limit, "note")),
        (answer.text, Problem(question.id, "too_long", limit, "text")),
    )
    if problems := [problem for text, problem in checks if len(text or "") > most]:
        raise InvalidAnswer(*problems)


def _is_filled(question: Question, answer: Answer) -> bool:
    fields = {
        "selected": answer.selected or None,
        "freeText": answer.free_text,
        "value": answer.value,
        "approved": answer.approved,
    }
    filled = {name for name, value in fields.items() if value is not None}
    stray = sorted(filled - kind_of(question).fields)
    if answer.text is not None and question.editable is None:
        stray.append("text")
    if answer.mode is not None and not (answer.approved and question.modes):
        stray.append("mode")
    if stray:
        raise InvalidAnswer(Problem(question.id, "wrong_field", {"kind": question.kind, "field": stray[0]}))
    if answer.mode not in (None, *question.modes):
        raise InvalidAnswer(Problem(question.id, "not_offered", {"option": shorten(answer.mode or "", 80)}))
    # A screenshot can be the whole answer to "what do you see?".
    return bool(filled or (answer.attachments and question.kind == "text"))


def _unless_blank(text: str | None) -> str | None:
    return text if text and not text.isspace() else None
