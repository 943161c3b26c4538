"""The owner's routes for attachments, and for asking back."""

from urllib.parse import quote

from aiohttp import web

from ask_daemon.model import limits
from ask_daemon.model.base import Value
from ask_daemon.model.errors import TooLarge
from ask_daemon.web.bodies import read_model
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()


class AskBack(Value):
    text: str
    key: str | None = None


@routes.add("POST", "/api/v1/asks/{id}/messages", Role.OWNER)
async def ask_back(request: web.Request, daemon: Daemon) -> web.Response:
    sent = await read_model(request, AskBack)
    ask = daemon.asks.add_message(request.match_info["id"], "person", sent.text, sent.key)
    return web.json_response(
        {"conversation": [message.model_dump(exclude={"key"}) for message in ask.thread]}, status=201
    )


@routes.add("POST", "/api/v1/asks/{id}/attachments", Role.OWNER)
async def upload(request: web.Request, daemon: Daemon) -> web.Response:
    """The body is the file itself."""
    data = bytearray()
    async for chunk in request.content.iter_any():
        data += chunk
        if len(data) > limits.ATTACHMENT_BYTES:
            raise TooLarge("An attachment may have at most 10 MiB.")
    attachment = await daemon.attachments.add(request.match_info["id"], request.query.get("name", ""), bytes(data))
    return web.json_response(
        attachment.model_dump(include={"id", "name", "kind", "media_type", "size", "note"}, exclude_none=True),
        status=201,
    )


@routes.add("GET", "/api/v1/asks/{id}/attachments/{attachment}", Role.OWNER)
async def download(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    """Only what has been decoded as an image keeps its type, so nothing served here can run."""
    attachment = daemon.attachments.find(request.match_info["id"], request.match_info["attachment"])
    headers = {
        "Content-Type": attachment.media_type if attachment.kind == "image" else "application/octet-stream",
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(attachment.name, safe='')}",
        "Content-Security-Policy": "sandbox; default-src 'none'; frame-ancestors 'none'",
    }
    if "scaled" in request.query and attachment.scaled_path:
        headers["Content-Type"] = f"image/{attachment.scaled_path.rpartition('.')[2]}"
        return web.FileResponse(attachment.scaled_path, headers=headers)
    return web.FileResponse(attachment.path, headers=headers)


@routes.add("DELETE", "/api/v1/asks/{id}/attachments/{attachment}", Role.OWNER)
async def remove(request: web.Request, daemon: Daemon) -> web.Response:
    daemon.attachments.remove(request.match_info["id"], request.match_info["attachment"])
    return web.json_response({"ok": True})
