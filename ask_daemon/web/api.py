"""The HTTP API for asks."""

import asyncio
import json
from typing import Any

from aiohttp import web
from pydantic import Field

from ask_daemon.model.actor import AGENT, Actor, Via
from ask_daemon.model.answers import Answer
from ask_daemon.model.ask import Ask
from ask_daemon.model.base import Value, iso_time
from ask_daemon.model.errors import Invalid, NotFound
from ask_daemon.model.extras import Comment
from ask_daemon.model.lifecycle import Status
from ask_daemon.model.parsing import storable
from ask_daemon.model.rules.rule import Remember
from ask_daemon.service.access import Credential
from ask_daemon.tools.families.core import open_ask
from ask_daemon.tools.result import result_of
from ask_daemon.web.bodies import query_number, read_model, read_object
from ask_daemon.web.callers import http_caller
from ask_daemon.web.guard import CREDENTIAL, SCOPE
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()

LONGEST_WAIT_SECONDS = 3600
PAGE_SIZE, LARGEST_PAGE = 50, 500


class Submission(Value):
    comments: tuple[Comment, ...] = ()
    key: str | None = Field(None, max_length=100)  # the same when it is sent again


class Answers(Submission):
    answers: tuple[Answer, ...]
    remember: Remember | None = None


class Declination(Submission):
    reason: str | None = None


class Muting(Value):
    muted: bool = Field(strict=True)


def owner_of(request: web.Request) -> Actor:
    if request[CREDENTIAL] is Credential.BROWSER:
        # An iPad's browser passes for a Mac's, so the page also says when it has only a touch screen.
        is_mobile = "Mobi" in request.headers.get("User-Agent", "") or request.headers.get("Askd-Via") == "touch"
        return Actor("owner", Via.BROWSER, on_phone=is_mobile)
    return Actor.owner(Via.TERMINAL if request.headers.get("Askd-Via") == "terminal" else Via.API)


def own_ask(request: web.Request, daemon: Daemon) -> Ask:
    """The ask in the path, if the request's credential may see it."""
    return daemon.asks.get(request.match_info["id"], request[SCOPE])


async def deliver(request: web.Request, daemon: Daemon, ask: Ask, body: object, status: int = 200) -> web.Response:
    """Send an agent its result; a settled one counts as delivered once it is written."""
    response = web.json_response(body, status=status, dumps=lambda value: json.dumps(value, ensure_ascii=False))
    await response.prepare(request)
    await response.write_eof()
    if ask.status is not Status.OPEN:
        daemon.asks.mark_delivered(ask.id)
    return response


@routes.add("POST", "/api/v1/asks", Role.AGENT)
async def create(request: web.Request, daemon: Daemon) -> web.Response:
    watch = await open_ask(daemon.call_by(http_caller(request, daemon)), await read_object(request))
    return await begin_and_reply(request, daemon, watch.ask, watch.replayed)


async def begin_and_reply(request: web.Request, daemon: Daemon, ask: Ask, replayed: bool) -> web.Response:
    result = result_of(ask, replayed=replayed, unseen=daemon.waiting.begin(ask).unseen)
    return await deliver(request, daemon, ask, result, 201)


@routes.add("GET", "/api/v1/asks/{id}", Role.AGENT)
async def read(request: web.Request, daemon: Daemon) -> web.Response:
    seconds = query_number(request, "wait", 0, LONGEST_WAIT_SECONDS)
    ask = own_ask(request, daemon)
    if request[CREDENTIAL].is_owner and not seconds:
        return web.json_response(result_of(ask))  # the owner having a look is not a delivery
    outcome = await daemon.waiting.poll(ask, seconds)
    return await deliver(request, daemon, outcome.ask, result_of(outcome.ask, unseen=outcome.unseen))


@routes.add("POST", "/api/v1/asks/{id}/cancel", Role.AGENT)
async def cancel(request: web.Request, daemon: Daemon) -> web.Response:
    if request[CREDENTIAL].is_owner:
        return web.json_response(result_of(daemon.asks.cancel(request.match_info["id"], owner_of(request))))
    ask = daemon.asks.cancel(own_ask(request, daemon).id, AGENT)
    return await deliver(request, daemon, ask, result_of(ask))


@routes.add("POST", "/api/v1/asks/{id}/answer", Role.OWNER)
async def answer(request: web.Request, daemon: Daemon) -> web.Response:
    sent = await read_model(request, Answers)
    ask_id = request.match_info["id"]
    were_open = daemon.asks.open_count
    ask = daemon.rules.answer(ask_id, sent.answers, owner_of(request), sent.comments, sent.key, sent.remember)
    more = {"alsoAllowed": max(0, were_open - 1 - daemon.asks.open_count)} if sent.remember else {}
    for _ in range(2):  # the agent goes first: one turn of the loop for its call, and one for its shim's poll
        await asyncio.sleep(0)
    return web.json_response(result_of(ask) | more)


@routes.add("POST", "/api/v1/asks/{id}/decline", Role.OWNER)
async def decline(request: web.Request, daemon: Daemon) -> web.Response:
    sent = await read_model(request, Declination)
    ask = daemon.asks.decline(request.match_info["id"], sent.reason, owner_of(request), sent.comments, sent.key)
    return web.json_response(result_of(ask))


@routes.add("GET", "/api/v1/asks", Role.OWNER)
async def list_asks(request: web.Request, daemon: Daemon) -> web.Response:
    wanted = request.query.get("status")
    if wanted and wanted not in [status.value for status in Status]:
        raise Invalid(f"status: it must be one of {', '.join(Status)}.")
    limit = int(query_number(request, "limit", PAGE_SIZE, LARGEST_PAGE)) or PAGE_SIZE
    asks = daemon.asks.page(Status(wanted) if wanted else None, int(query_number(request, "cursor", 0)), limit + 1)
    cursor = str(asks[limit - 1].seq) if len(asks) > limit else None
    return web.json_response({"asks": [_entry(ask, daemon) for ask in asks[:limit]], "next": cursor})


@routes.add("POST", "/api/v1/askers/{asker}/cancel", Role.OWNER)
async def cancel_all(request: web.Request, daemon: Daemon) -> web.Response:
    ask_ids = daemon.asks.askers.open_ids(request.match_info["asker"])
    daemon.asks.cancel_all(ask_ids, owner_of(request))
    return web.json_response({"cancelled": len(ask_ids)})


@routes.add("PUT", "/api/v1/askers/{asker}/muted", Role.OWNER)
async def mute(request: web.Request, daemon: Daemon) -> web.Response:
    muted = (await read_model(request, Muting)).muted
    daemon.asks.askers.set_muted(request.match_info["asker"], muted)
    return web.json_response({"muted": muted})


@routes.add("GET", "/api/v1/ids/{prefix}", Role.OWNER)
async def whole_id(request: web.Request, daemon: Daemon) -> web.Response:
    """For the owner alone: to an agent, not knowing an id is what keeps it from an ask."""
    ids = daemon.asks.ids_beginning(storable(request.match_info["prefix"]))
    if not ids:
        raise NotFound("No ask has an id that begins like this.")
    if len(ids) > 1:
        raise Invalid("Several asks have an id that begins like this. Give more of it.")
    return web.json_response({"id": ids[0]})


@routes.add("GET", "/api/v1/asks/{id}/details", Role.OWNER)
async def details(request: web.Request, daemon: Daemon) -> web.Response:
    ask = daemon.asks.get(request.match_info["id"])
    more = {
        "form": ask.form.model_dump(mode="json", exclude={"pictures"}),
        "takesExtras": ask.takes_extras,
        "converses": ask.can_reply,
        "conversation": [message.model_dump(exclude={"key"}) for message in ask.thread],
    }
    return web.json_response(_entry(ask, daemon) | result_of(ask) | more)


def _entry(ask: Ask, daemon: Daemon) -> dict[str, Any]:
    times = {"createdAt": ask.created_at, "deadline": ask.deadline, "deliveredAt": ask.delivered_at}
    return {
        "id": ask.id,
        "status": ask.status.value,
        "title": ask.form.title or ask.title,
        "questions": [
            {"question": ask.form.wording(question), **question.model_dump(exclude={"text"}, exclude_none=True)}
            for question in ask.form.questions
        ],
        "agent": ask.agent.model_dump(),
        "asker": ask.agent.asker,
        "action": ask.form.action and ask.form.action.model_dump(mode="json"),
        "recipients": [person.address for person in ask.routing.recipients] if ask.routing else [],
        "via": ask.response and ask.response.via,
        "rejected": any(answer.approved is False for _, answer in ask.answered),
        "waiting": ask.status is Status.OPEN and daemon.asks.presence(ask.id) == "waiting",
        **{name: None if time is None else iso_time(time) for name, time in times.items()},
    }
