"""Open asks, and the record of any one ask."""

import asyncio

from aiohttp import web

from ask_daemon.model.lifecycle import Status
from ask_daemon.service.audit import page_of
from ask_daemon.store.artifacts import PAGE, RESPONSE, place_of
from ask_daemon.tools.catalog import recorded_result
from ask_daemon.web.admin.frames import for_frame
from ask_daemon.web.inbox.asks import pending_values
from ask_daemon.web.inbox.fragments import html_response, language_of
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()


@routes.add("GET", "/ui/admin/live", Role.OWNER)
async def live_asks(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    return await html_response("admin/live.html", language_of(request, daemon), **pending_values(daemon))


@routes.add("GET", "/ui/admin/asks/{id}", Role.OWNER)
async def record(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    ask = daemon.asks.get(request.match_info["id"])
    return await html_response(
        "admin/record.html",
        language_of(request, daemon),
        ask=ask,
        presence=daemon.asks.presence(ask.id),
        arguments=daemon.asks.arguments(ask.id),
        result=None if ask.status is Status.OPEN else recorded_result(ask),
        folder=str(daemon.audit.artifacts.root / place_of(ask)),
    )


@routes.add("GET", "/ui/admin/asks/{id}/page", Role.OWNER)
async def archived_page(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    """The file, once it is final. Until then, or if it has gone, the same page made afresh."""
    ask = daemon.asks.get(request.match_info["id"])
    artifacts, place, language = daemon.audit.artifacts, place_of(ask), language_of(request, daemon, ask.form.locale)

    def read() -> dict[str, str]:
        stored = artifacts.read(place, PAGE) if artifacts.has(place, RESPONSE) else None
        return for_frame(stored or page_of(ask, language))

    return web.json_response(await asyncio.to_thread(read))
