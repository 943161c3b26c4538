"""The picture of a diagram that a page shows, for the owner and guests alike."""

import hmac

from aiohttp import web

from ask_daemon.model.errors import NotFound
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()


@routes.add("POST", "/diagrams/{signature}", Role.RECIPIENT)
async def draw(request: web.Request, daemon: Daemon) -> web.Response:
    """The body is the source. The reply is empty if it cannot be drawn."""
    source = (await request.read()).decode(errors="replace")
    return web.Response(text=await picture(request.match_info["signature"], source), content_type="text/plain")


async def picture(signature: str, source: str) -> str:
    from ask_daemon.render.diagrams.figures import PICTURES

    if not (signature.isascii() and hmac.compare_digest(PICTURES.signature(source), signature)):
        raise NotFound("No page has shown this diagram since askd started.")
    return await PICTURES.draw(source)
