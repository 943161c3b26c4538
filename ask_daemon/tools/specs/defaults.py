"""Reading a question's default by its kind."""

import contextlib
import json

from ask_daemon.model.answers import Answer, InvalidAnswer
from ask_daemon.model.base import shorten
from ask_daemon.model.errors import Invalid
from ask_daemon.model.form import Question
from ask_daemon.model.kinds import kind_of
from ask_daemon.model.numbers import read_number
from ask_daemon.model.parsing import InvalidField, parse_json
from ask_daemon.model.validation import check_answer

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def with_default(question: Question, sent: object) -> Question:
    """`question` with `sent` as its default, which must be an answer that it would accept."""
    if sent in (None, [], "[]") or question.kind == "approve":  # consent is never filled in
        return question
    text = sent if isinstance(sent, str) else json.dumps(sent, ensure_ascii=False)
    if kind_of(question).fields == {"freeText"}:
        # It may be the start of an answer, such as "https://", so it is not checked.
        return question.model_copy(update={"default": text})
    if question.options:
        answer = Answer(id=question.id, selected=_option_ids(question, text))
    elif kind_of(question).json_type == "boolean":
        if text.strip().lower() not in _BOOLEANS:
            raise InvalidField("default", 'it must be "true" or "false"')
        answer = Answer(id=question.id, value=_BOOLEANS[text.strip().lower()])
    else:
        answer = Answer(id=question.id, value=read_number(text))
        if answer.value is None:
            raise InvalidField("default", f'"{shorten(text, 40)}" is not a number')
    try:
        answer = check_answer(question, answer)
    except InvalidAnswer as error:
        raise InvalidField("default", error.explanation) from None
    return question.model_copy(update={"default": answer.selected or answer.value})


def _option_ids(question: Question, text: str) -> tuple[str, ...]:
    """An id or a label; or several, as a JSON array or with commas between."""
    ids = {option.label.casefold(): option.id for option in question.options}
    ids |= {option.label: option.id for option in question.options}
    ids |= {option.id: option.id for option in question.options}
    names = [text]
    if text not in ids and text.casefold() not in ids:
        names = [name.strip() for name in text.split(",")] if kind_of(question).picks_many else names
        with contextlib.suppress(Invalid):
            if isinstance(listed := parse_json(text), list):
                names = [str(name) for name in listed]
    return tuple(ids.get(name) or ids.get(name.casefold(), name) for name in names)
