"""A form state as a browser posts it from a form with no script."""

from urllib.parse import parse_qs

from aiohttp import web

from ask_daemon.model.codec import default_state, join_states, split_state
from ask_daemon.model.errors import Invalid
from ask_daemon.model.form import Form, Question
from ask_daemon.model.form_state import OTHER, FormState, QuestionState
from ask_daemon.model.kinds import kind_of

Fields = dict[str, list[str]]
MOST_FIELDS = 25_000


async def read_fields(request: web.Request) -> Fields:
    if request.content_type != "application/x-www-form-urlencoded":
        raise Invalid("This address takes only its own page's form.")
    try:
        return parse_qs((await request.read()).decode(errors="replace"), max_num_fields=MOST_FIELDS)
    except ValueError:
        raise Invalid("The form has too many fields.") from None


def text_of(fields: Fields, name: str) -> str | None:
    """Browsers send every line break as CRLF."""
    return fields[name][-1].replace("\r\n", "\n") if name in fields else None


def state_in(form: Form, fields: Fields) -> FormState:
    texts = {f"q{index}.text": "" for index in range(len(form.questions))}  # an emptied box is not among the fields
    texts |= {name: text_of(fields, name) or "" for name in fields}
    posted = FormState(picks=fields, texts=texts)
    states = [
        _with_other(question, state, f"q{index}.was_other" in fields)
        for index, (question, state) in enumerate(zip(form.questions, split_state(form, posted), strict=True))
    ]
    return join_states(form, states, reason=posted.reason)


def _with_other(question: Question, state: QuestionState, was_other: bool) -> QuestionState:
    """With no script, typing in Other cannot tick it, nor can picking an option empty it.

    A default may only have been left ticked, so it is refused once; the page then comes back with Other ticked.
    """
    if not (question.options and state.text.strip()) or OTHER in state.picks:
        return state
    if state.picks and not kind_of(question).picks_many and (was_other or state.picks != default_state(question).picks):
        return state.model_copy(update={"text": "", "note": "\n\n".join(filter(None, [state.note, state.text]))})
    return state.model_copy(update={"picks": (*state.picks, OTHER)})
