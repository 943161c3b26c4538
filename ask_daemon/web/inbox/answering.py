"""Answering from the inbox. The page sends its form state, and is told what is wrong with it."""

from aiohttp import web
from pydantic import Field

from ask_daemon.model import codec
from ask_daemon.model.actor import Actor
from ask_daemon.model.answers import InvalidAnswer
from ask_daemon.model.ask import Ask
from ask_daemon.model.errors import Invalid
from ask_daemon.model.form_state import FormState
from ask_daemon.model.lifecycle import Event, next_status
from ask_daemon.model.rules.rule import Remember
from ask_daemon.model.text import shorten
from ask_daemon.render.forms import problem_text
from ask_daemon.render.i18n import Translator, translator
from ask_daemon.render.prompts import declined_text, loses_note
from ask_daemon.render.rules import remembered_text
from ask_daemon.service.rules import CannotRemember
from ask_daemon.web.api import owner_of
from ask_daemon.web.bodies import read_model
from ask_daemon.web.inbox.fragments import language_of
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()


class Submitted(FormState):
    key: str | None = Field(None, max_length=100)  # the same when it is sent again
    mode: str | None = None  # that the button of a plan's approval chooses
    remember: Remember | None = None


@routes.add("POST", "/ui/asks/{id}/check", Role.OWNER)
async def check(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    state, ask, t = await _posted(request, daemon)
    return web.json_response({"problems": problems_in(ask, state, t)})


@routes.add("POST", "/ui/asks/{id}/answer", Role.OWNER)
async def answer(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    state, ask, t = await _posted(request, daemon)
    return web.json_response(submit_answer(daemon, ask, state, owner_of(request), t))


@routes.add("POST", "/ui/asks/{id}/decline", Role.OWNER)
async def decline(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    state, ask, t = await _posted(request, daemon)
    submit_decline(daemon, ask, state, owner_of(request))
    return web.json_response({"notice": declined_text(ask.form, ask.agent.name, t)})


def problems_in(ask: Ask, state: FormState, t: Translator) -> list[dict[str, object]]:
    try:
        codec.read_answers(ask.form, state)
    except InvalidAnswer as error:
        return _listed(error, t)
    return []


def submit_answer(daemon: Daemon, ask: Ask, state: Submitted, actor: Actor, t: Translator) -> dict[str, str]:
    if daemon.asks.was_settled_by(ask, state.key):
        return {}
    next_status(ask.status, Event.ANSWER)  # being too late matters more than being wrong
    try:
        answers = codec.read_answers(ask.form, state)
    except InvalidAnswer as error:
        raise _InvalidForm(_listed(error, t)) from None
    comments = codec.read_comments(state)
    if loses_note(ask.form, answers[0], bool(comments)):
        raise Invalid(t("prompt.note_lost"))
    answers = (answers[0].model_copy(update={"mode": state.mode}), *answers[1:])
    others = daemon.asks.open_count - 1
    try:
        daemon.rules.answer(ask.id, answers, actor, comments, state.key, state.remember)
    except CannotRemember as refusal:
        raise Invalid(t(f"rule.obstacle.{refusal.obstacle}")) from None
    if not state.remember:
        return {}
    # It is shown below the next prompt, so it says which one was allowed.
    return {"notice": f"{shorten(ask.title, 50)} · {remembered_text(others - daemon.asks.open_count, t)}"}


def submit_decline(daemon: Daemon, ask: Ask, state: Submitted, actor: Actor) -> None:
    daemon.asks.decline(ask.id, codec.read_reason(ask.form, state), actor, codec.read_comments(state), state.key)


class _InvalidForm(Invalid):
    code = InvalidAnswer.code

    def __init__(self, problems: list[dict[str, object]]) -> None:
        super().__init__(problems[0]["message"])
        self._problems = problems

    def details(self) -> dict[str, object]:
        return {"problems": self._problems}


async def _posted(request: web.Request, daemon: Daemon) -> tuple[Submitted, Ask, Translator]:
    state, ask = await read_model(request, Submitted), daemon.asks.get(request.match_info["id"])
    return state, ask, translator(language_of(request, daemon, ask.form.locale))


def _listed(error: InvalidAnswer, t: Translator) -> list[dict[str, object]]:
    return [
        {"question": problem.question_id, "control": problem.control, "message": problem_text(problem, t)}
        for problem in error.problems
    ]
