"""The HTTP API for connecting a chat service."""

from aiohttp import web

from ask_daemon.model.errors import NotFound
from ask_daemon.render.i18n import Translator, translator
from ask_daemon.surfaces.chat.surface import ChatSurface
from ask_daemon.web.inbox.fragments import language_of
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()


@routes.add("GET", "/api/v1/chats", Role.OWNER)
async def list_chats(request: web.Request, daemon: Daemon) -> web.Response:
    return web.json_response({"chats": [chat.status(_t(request, daemon)) for chat in daemon.chats.values()]})


@routes.add("POST", "/api/v1/chats/{name}/pairing", Role.OWNER)
async def start_pairing(request: web.Request, daemon: Daemon) -> web.Response:
    return web.json_response(await _chat(request, daemon).start_pairing(_t(request, daemon)))


@routes.add("POST", "/api/v1/chats/{name}/test", Role.OWNER)
async def send_test(request: web.Request, daemon: Daemon) -> web.Response:
    await _chat(request, daemon).test(_t(request, daemon))
    return web.json_response({"sent": True})


@routes.add("DELETE", "/api/v1/chats/{name}", Role.OWNER)
async def disconnect(request: web.Request, daemon: Daemon) -> web.Response:
    chat = _chat(request, daemon)
    chat.disconnect()
    return web.json_response(chat.status(_t(request, daemon)))


def _chat(request: web.Request, daemon: Daemon) -> ChatSurface:
    if chat := daemon.chats.get(request.match_info["name"]):
        return chat
    raise NotFound(f"There is no such chat service. askd has {' and '.join(daemon.chats)}.")


def _t(request: web.Request, daemon: Daemon) -> Translator:
    return translator(language_of(request, daemon))
