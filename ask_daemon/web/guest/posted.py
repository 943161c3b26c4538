"""A form state as a browser posts it from a form with no script."""

import re
from urllib.parse import parse_qs

from aiohttp import web

from ask_daemon.model import codec
from ask_daemon.model.answers import Answer, InvalidAnswer, Problem
from ask_daemon.model.errors import Invalid
from ask_daemon.model.form import Form, Question
from ask_daemon.model.form_state import OTHER, FormState, QuestionState
from ask_daemon.model.kinds import kind_of

Fields = dict[str, list[str]]
MAX_FIELDS = 25_000


async def read_fields(request: web.Request) -> Fields:
    if request.content_type != "application/x-www-form-urlencoded":
        raise Invalid("This address takes only its own page's form.")
    try:
        return parse_qs((await request.read()).decode(errors="replace"), max_num_fields=MAX_FIELDS)
    except ValueError:
        raise Invalid("The form has too many fields.") from None


def text_of(fields: Fields, name: str) -> str | None:
    """Browsers send every line break as CRLF."""
    return fields[name][-1].replace("\r\n", "\n") if name in fields else None


def locale_of(request: web.Request) -> str:
    """The browser's first language, whether or not askd speaks it."""
    return re.split("[,;]", request.headers.get("Accept-Language", ""))[0].strip()


def state_in(form: Form, fields: Fields, locale: str | None = None) -> FormState:
    texts = {f"q{index}.text": "" for index in range(len(form.questions))}  # an emptied box is not among the fields
    texts |= {name: text_of(fields, name) or "" for name in fields}
    posted = FormState(picks=fields, texts=texts, locale=locale)
    states = [*map(_with_other, form.questions, codec.split_state(form, posted))]
    return codec.join_states(form, states, reason=posted.reason)


def answers_in(form: Form, state: FormState) -> tuple[Answer, ...]:
    """Checked. With no script, typing in Other does not tick it, so text there may be meant or may be left over."""
    unticked = {
        question.id: Problem(question.id, "other_unticked", control="other")
        for question, entered in zip(form.questions, codec.split_state(form, state), strict=True)
        if question.allow_other and entered.text.strip() and OTHER not in entered.picks
    }
    problems = list(unticked.values())
    try:
        answers = codec.read_answers(form, state)
    except InvalidAnswer as error:
        problems += [each for each in error.problems if each.control or each.question_id not in unticked]
    if problems:
        order = {question.id: index for index, question in enumerate(form.questions)}
        raise InvalidAnswer(*sorted(problems, key=lambda problem: order[problem.question_id]))
    return answers


def written_in(fields: Fields) -> list[str]:
    """The texts, where the form is no longer known. What could be a pick is left out."""
    texts = (text_of(fields, name) or "" for name in fields if re.fullmatch(r"q\d+(\.\w+)?|reason", name))
    return [text for text in texts if not re.fullmatch(r"\s*|\d{1,3}|true|false|other|none", text)]


def _with_other(question: Question, state: QuestionState) -> QuestionState:
    """A radio button cannot be unticked, so text in Other with nothing ticked was not left over."""
    if question.allow_other and state.text.strip() and not (state.picks or kind_of(question).picks_many):
        return state.model_copy(update={"picks": (OTHER,)})
    return state
