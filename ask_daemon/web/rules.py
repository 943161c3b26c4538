"""The HTTP API for rules. They are made by answering a prompt."""

from typing import Any

from aiohttp import web

from ask_daemon.model.base import Value, iso_time
from ask_daemon.model.parsing import storable
from ask_daemon.model.rules.rule import Rule
from ask_daemon.web.api import LARGEST_PAGE, PAGE_SIZE
from ask_daemon.web.bodies import query_number, read_model
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()


class Preview(Value):
    pattern: str | None = None
    text: str | None = None  # the command, if it was edited


@routes.add("GET", "/api/v1/rules", Role.OWNER)
async def list_rules(request: web.Request, daemon: Daemon) -> web.Response:
    return web.json_response({"rules": [_entry(rule) for rule in daemon.rules.all()]})


@routes.add("DELETE", "/api/v1/rules/{id}", Role.OWNER)
async def remove(request: web.Request, daemon: Daemon) -> web.Response:
    daemon.rules.remove(storable(request.match_info["id"]))
    return web.json_response({"deleted": 1})


@routes.add("GET", "/api/v1/rules/{id}/calls", Role.OWNER)
async def allowed_calls(request: web.Request, daemon: Daemon) -> web.Response:
    limit = int(query_number(request, "limit", PAGE_SIZE, LARGEST_PAGE)) or PAGE_SIZE
    before = int(query_number(request, "cursor", 0))
    asks = daemon.rules.allowed_by(storable(request.match_info["id"]), before, limit + 1)
    calls = [
        {"id": ask.id, "title": ask.title, "agent": ask.agent.model_dump(), "createdAt": iso_time(ask.created_at)}
        for ask in asks[:limit]
    ]
    return web.json_response({"calls": calls, "next": str(asks[limit - 1].seq) if len(asks) > limit else None})


@routes.add("POST", "/api/v1/asks/{id}/offer", Role.OWNER)
async def offer(request: web.Request, daemon: Daemon) -> web.Response:
    sent = await read_model(request, Preview)
    ask = daemon.asks.get(request.match_info["id"])
    return web.json_response(daemon.rules.offer(ask, sent.pattern, sent.text).model_dump())


def _entry(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "scope": rule.scope,
        "project": rule.project.path,
        "host": rule.project.host,
        "tokenName": rule.project.token_name,
        "agent": {"id": rule.agent_id, "title": rule.agent_title} if rule.agent_id else None,
        **rule.reach.model_dump(),
        "createdAt": iso_time(rule.created_at),
        "uses": rule.uses,
        "lastUsedAt": None if rule.last_used_at is None else iso_time(rule.last_used_at),
    }
