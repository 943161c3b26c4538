"""The HTTP routes of the servers that askd stands in for."""

import dataclasses

from aiohttp import web

from ask_daemon.tools import catalog
from ask_daemon.tools.families.page import open_page
from ask_daemon.tools.families.people import LONGEST_WAIT_SECONDS, open_request, request_result
from ask_daemon.tools.specs.templates import summary_of
from ask_daemon.web.api import deliver, own_ask
from ask_daemon.web.bodies import query_number, read_object
from ask_daemon.web.callers import http_caller
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()


@routes.add("POST", "/api/ask", Role.ASKER)
async def ask(request: web.Request, daemon: Daemon) -> web.Response:
    caller, arguments = http_caller(request, daemon), await read_object(request)
    if arguments.get("questions") or arguments.get("question"):  # Leafslip's route of the same name does not wait
        watch = open_request(daemon.call_by(caller), arguments)
        result = request_result(watch.ask, watch.replayed, daemon.waiting.begin(watch.ask).unseen)
        return await deliver(request, daemon, watch.ask, result)
    # The caller never learns the id, so if it hangs up the ask is abandoned in time.
    opened = open_page(daemon.call_by(dataclasses.replace(caller, keeps_id=False)), arguments).ask
    settled = await daemon.waiting.until_settled(opened)
    return await deliver(request, daemon, settled, catalog.report(settled).structured)


@routes.add("GET", "/api/approvals/{id}", Role.AGENT)
async def approval(request: web.Request, daemon: Daemon) -> web.Response:
    waits_long = request.query.get("wait") == "true"
    seconds = LONGEST_WAIT_SECONDS if waits_long else query_number(request, "wait", 0, LONGEST_WAIT_SECONDS)
    outcome = await daemon.waiting.poll(own_ask(request, daemon), seconds)
    return await deliver(request, daemon, outcome.ask, request_result(outcome.ask, unseen=outcome.unseen))


@routes.add("GET", "/api/templates", Role.ASKER)
async def templates(request: web.Request, daemon: Daemon) -> web.Response:
    return web.json_response(summary_of(daemon.templates))


@routes.add("GET", "/health", Role.ANYONE)
async def health(request: web.Request, daemon: Daemon) -> web.Response:
    return web.json_response({"status": "ok"})
