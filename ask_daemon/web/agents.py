"""The HTTP API for agents: what their hooks report, and what the owner sees and says."""

import asyncio
import contextlib
from typing import Any

from aiohttp import web
from pydantic import Field

from ask_daemon import integrations
from ask_daemon.model.agents import AgentMessage, AgentRecord, AgentState, AgentStatus, Report
from ask_daemon.model.base import Value, iso_time
from ask_daemon.model.errors import Invalid, StorageFailed
from ask_daemon.render.agents import client_title
from ask_daemon.service.agent_messages import REFUSALS
from ask_daemon.service.agents import Sighting
from ask_daemon.surfaces import jump
from ask_daemon.tools.result import result_of
from ask_daemon.web.api import deliver, own_ask, owner_of
from ask_daemon.web.bodies import read_model
from ask_daemon.web.callers import http_sighting
from ask_daemon.web.guard import check_role
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()


class Listening(Value):
    listener: str = Field(min_length=1, max_length=100)  # the same in each of one process's polls
    wait: float = Field(50, ge=0, le=3600)
    holds_turn: bool = False  # it blocks the agent's terminal, so it is let go unless the owner is away
    when_idle: bool = False


class Receipt(Value):
    listener: str
    error: str | None = Field(None, max_length=2000)
    at: float | None = None  # when it was handed over, by the client's clock


class Settlement(Value):
    ran: bool = False


class NewMessage(Value):
    text: str
    key: str | None = Field(None, max_length=200)


class Renaming(Value):
    title: str


class Away(Value):
    away: bool = Field(strict=True)


def _sighting(request: web.Request) -> Sighting:
    if sighting := http_sighting(request):
        return sighting
    raise Invalid("The Askd-Agent header must give the client's name and its session.")


@routes.add("POST", "/api/v1/agent/reports", Role.AGENT)
async def report(request: web.Request, daemon: Daemon) -> web.Response:
    record = daemon.agents.report(_sighting(request), await read_model(request, Report))
    return web.json_response({"id": record.id, "away": daemon.presence.away})


@routes.add("POST", "/api/v1/agent/listen", Role.AGENT)
async def listen(request: web.Request, daemon: Daemon) -> web.Response:
    sent, record = await read_model(request, Listening), daemon.agents.find(_sighting(request))
    messages = None
    if record:
        messages = await daemon.agent_messages.listen(
            record.id, sent.listener, sent.wait, holds_turn=sent.holds_turn, when_idle=sent.when_idle
        )
        check_role(request, daemon, Role.AGENT)  # its token may have been revoked meanwhile
    return web.json_response({"messages": [message.text for message in messages or ()], "done": messages is None})


@routes.add("POST", "/api/v1/agent/receipts", Role.AGENT)
async def receipt(request: web.Request, daemon: Daemon) -> web.Response:
    sent = await read_model(request, Receipt)
    if record := daemon.agents.find(_sighting(request)):
        daemon.agent_messages.receipt(record.id, sent.listener, sent.error, sent.at)
    return web.json_response({})


@routes.add("POST", "/api/v1/agent/asks/{id}/settled", Role.AGENT)
async def settled_in_client(request: web.Request, daemon: Daemon) -> web.Response:
    sent = await read_model(request, Settlement)
    ask = daemon.asks.settle_in_client(own_ask(request, daemon).id, ran=sent.ran)
    return await deliver(request, daemon, ask, result_of(ask))


@routes.add("GET", "/api/v1/agent/viewers", Role.AGENT)
async def viewers(request: web.Request, daemon: Daemon) -> web.Response:
    has_phone = daemon.presence.away and bool(daemon.phone_health.surfaces)  # one that fails is being retried
    return web.json_response({"present": daemon.viewers.present.is_set() or has_phone})


@routes.add("GET", "/api/v1/agents", Role.OWNER)
async def list_agents(request: web.Request, daemon: Daemon) -> web.Response:
    statuses = daemon.agent_messages.statuses(with_ended=request.query.get("all", "").lower() in ("true", "1"))
    return web.json_response({"agents": [_entry(status, daemon) for status in statuses]})


@routes.add("GET", "/api/v1/agents/{id}", Role.OWNER)
async def read(request: web.Request, daemon: Daemon) -> web.Response:
    status = daemon.agent_messages.status(request.match_info["id"])
    messages = [_message_entry(message) for message in daemon.agent_messages.of(status.record.id)]
    return web.json_response(_entry(status, daemon) | {"messages": messages})


@routes.add("PATCH", "/api/v1/agents/{id}", Role.OWNER)
async def rename(request: web.Request, daemon: Daemon) -> web.Response:
    record = daemon.agents.rename(request.match_info["id"], (await read_model(request, Renaming)).title)
    return web.json_response(_entry(daemon.agent_messages.status(record.id), daemon))


@routes.add("POST", "/api/v1/agents/{id}/messages", Role.OWNER)
async def send(request: web.Request, daemon: Daemon) -> web.Response:
    sent = await read_model(request, NewMessage)
    message = daemon.agent_messages.send(request.match_info["id"], sent.text, sent.key)
    with contextlib.suppress(StorageFailed):  # the message is stored, which is what the reply says
        daemon.presence.follow(owner_of(request))
    return web.json_response(_message_entry(message), status=201)


@routes.add("POST", "/api/v1/agents/{id}/messages/{message}/withdraw", Role.OWNER)
async def withdraw(request: web.Request, daemon: Daemon) -> web.Response:
    message = daemon.agent_messages.withdraw(request.match_info["id"], request.match_info["message"])
    return web.json_response(_message_entry(message))


@routes.add("POST", "/api/v1/agents/{id}/jump", Role.OWNER)
async def jump_to(request: web.Request, daemon: Daemon) -> web.Response:
    await asyncio.to_thread(jump.jump, daemon.agents.get(request.match_info["id"]), daemon.desktop.environ)
    return web.json_response({})


@routes.add("GET", "/api/v1/presence", Role.OWNER)
async def presence(request: web.Request, daemon: Daemon) -> web.Response:
    return web.json_response({"away": daemon.presence.away})


@routes.add("PUT", "/api/v1/presence", Role.OWNER)
async def set_presence(request: web.Request, daemon: Daemon) -> web.Response:
    daemon.presence.set_away((await read_model(request, Away)).away)
    return web.json_response({"away": daemon.presence.away})


def marks_messages(status: AgentStatus, daemon: Daemon) -> bool:
    """Whether its client would tell the model that a message is not the user's. A held turn takes one as it is."""
    client = integrations.find(status.record.client)
    will_be_held = daemon.presence.away and status.state is not AgentState.IDLE
    return bool(client and client.marks_messages) and not (status.is_held or will_be_held)


def _entry(status: AgentStatus, daemon: Daemon) -> dict[str, Any]:
    record: AgentRecord = status.record
    return record.model_dump(include={"id", "client", "project", "path", "branch", "host", "last_message"}) | {
        "clientTitle": client_title(record.client),
        "title": record.title,
        "tokenName": record.agent.token_name,
        "state": status.state.value,
        "since": iso_time(status.since),
        "messageNote": record.message_note,
        "reportsState": record.reported_at is not None,
        "asks": list(status.ask_ids),
        "canReply": status.no_reply is None,
        "noReply": status.no_reply,
        "whyNoReply": status.no_reply and REFUSALS[status.no_reply],
        "marksMessages": marks_messages(status, daemon),
        "terminal": jump.place(record.terminal),
        "canJump": jump.can_jump(record),
    }


def _message_entry(message: AgentMessage) -> dict[str, Any]:
    times = {"createdAt": iso_time(message.created_at)}
    return {"id": message.id, "text": message.text, "status": message.status, "error": message.error} | times
