"""Answering from the inbox. The page sends its form state, and is told what is wrong with it."""

from aiohttp import web
from pydantic import Field

from ask_daemon.model import codec
from ask_daemon.model.answers import InvalidAnswer
from ask_daemon.model.ask import Ask
from ask_daemon.model.errors import Invalid
from ask_daemon.model.form_state import FormState
from ask_daemon.model.lifecycle import Event, next_status
from ask_daemon.model.rules.rule import Remember
from ask_daemon.render.forms import problem_text
from ask_daemon.render.i18n import translator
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
    state, ask = await _state_and_ask(request, daemon)
    try:
        codec.read_answers(ask.form, state)
    except InvalidAnswer as error:
        return web.json_response({"problems": _listed(error, ask, request, daemon)})
    return web.json_response({"problems": []})


@routes.add("POST", "/ui/asks/{id}/answer", Role.OWNER)
async def answer(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    state, ask = await _state_and_ask(request, daemon)
    if daemon.asks.was_settled_by(ask, state.key):
        return web.json_response({})
    next_status(ask.status, Event.ANSWER)  # being too late matters more than being wrong
    try:
        answers = codec.read_answers(ask.form, state)
    except InvalidAnswer as error:
        problems = _listed(error, ask, request, daemon)
        body = {"error": problems[0]["message"], "code": error.code, "problems": problems}
        return web.json_response(body, status=error.http_status)
    comments, t = codec.read_comments(state), translator(language_of(request, daemon, ask.form.locale))
    if loses_note(ask.form, answers[0], bool(comments)):
        raise Invalid(t("prompt.note_lost"))
    answers = (answers[0].model_copy(update={"mode": state.mode}), *answers[1:])
    others = daemon.asks.open_count - 1
    try:
        daemon.rules.answer(ask.id, answers, owner_of(request), comments, state.key, state.remember)
    except CannotRemember as refusal:
        raise Invalid(t(f"rule.obstacle.{refusal.obstacle}")) from None
    return web.json_response({"notice": remembered_text(others - daemon.asks.open_count, t)} if state.remember else {})


@routes.add("POST", "/ui/asks/{id}/decline", Role.OWNER)
async def decline(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    state, ask = await _state_and_ask(request, daemon)
    reason = codec.read_reason(ask.form, state)
    daemon.asks.decline(ask.id, reason, owner_of(request), codec.read_comments(state), state.key)
    t = translator(language_of(request, daemon, ask.form.locale))
    return web.json_response({"notice": declined_text(ask.form, ask.agent.name, t)})


async def _state_and_ask(request: web.Request, daemon: Daemon) -> tuple[Submitted, Ask]:
    return await read_model(request, Submitted), daemon.asks.get(request.match_info["id"])


def _listed(error: InvalidAnswer, ask: Ask, request: web.Request, daemon: Daemon) -> list[dict[str, object]]:
    t = translator(language_of(request, daemon, ask.form.locale))
    return [
        {"question": problem.question_id, "control": problem.control, "message": problem_text(problem, t)}
        for problem in error.problems
    ]
