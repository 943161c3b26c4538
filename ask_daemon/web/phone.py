"""Whether the owner's phone is being reached, and a test message to it."""

import asyncio

from aiohttp import web

from ask_daemon.model.errors import Conflict
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()


@routes.add("GET", "/api/v1/phone", Role.OWNER)
async def health(request: web.Request, daemon: Daemon) -> web.Response:
    surfaces = [{"name": status.surface, "problems": status.problems} for status in daemon.phone_health.statuses()]
    links = daemon.config.current.reachable
    return web.json_response({"away": daemon.presence.away, "hasLinks": links, "surfaces": surfaces})


@routes.add("POST", "/api/v1/phone/test", Role.OWNER)
async def send_test(request: web.Request, daemon: Daemon) -> web.Response:
    if not (surfaces := daemon.phone_health.surfaces):
        raise Conflict("No phone is set up. Run `askd connect telegram`, or set pushUrls.")
    outcomes = await asyncio.gather(*(surface.send_test() for surface in surfaces))
    results = [{"name": name, "error": error} for outcome in outcomes for name, error in outcome.items()]
    return web.json_response({"results": results})
