"""The HTTP API for connecting a chat service."""

import re

from aiohttp import web

from ask_daemon.config.delivery import as_pasted
from ask_daemon.config.sources import variable_name
from ask_daemon.model.errors import Conflict, Invalid, NotFound
from ask_daemon.render.i18n import Translator, translator
from ask_daemon.service.chats import CODE_SECONDS
from ask_daemon.surfaces.chat.connectors import ChatService
from ask_daemon.surfaces.chat.surface import ChatSurface
from ask_daemon.web.bodies import read_object
from ask_daemon.web.inbox.fragments import html_response, language_of
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()

_BEGINNINGS = {"telegramToken": r"(bot)?\d+:", "slackBotToken": "xoxb-", "slackAppToken": "xapp-"}


@routes.add("GET", "/api/v1/chats", Role.OWNER)
async def list_chats(request: web.Request, daemon: Daemon) -> web.Response:
    return web.json_response({"chats": [chat.status(_t(request, daemon)) for chat in daemon.chats.values()]})


@routes.add("PUT", "/api/v1/chats/{name}/tokens", Role.OWNER)
async def save_tokens(request: web.Request, daemon: Daemon) -> web.Response:
    """Each is known by how it begins, so their order does not matter."""
    service, t = _chat(request, daemon).service, _t(request, daemon)
    given = (await read_object(request)).get("tokens")
    if not (given and isinstance(given, list) and all(isinstance(token, str) for token in given)):
        raise Invalid("tokens: must be a list of one or more strings.")
    changes = {_key_of(token, service, t): token for token in map(as_pasted, given)}
    if len(changes) < len(given):
        raise Invalid(t("connect.same_kind"))
    if fixed := changes.keys() & daemon.config.variables:
        raise Conflict(t("connect.overridden", name=variable_name(min(fixed))))
    daemon.config.update(changes)
    return web.json_response({"saved": list(changes)})


def _key_of(token: str, service: ChatService, t: Translator) -> str:
    if re.search(r"\s", token):
        raise Invalid(t("connect.spaces"))
    if key := next((key for key in service.tokens if re.match(_BEGINNINGS[key], token)), None):
        return key
    raise Invalid(t(f"connect.{service.name}.not_a_token"))


@routes.add("POST", "/ui/chats/{name}/pairing", Role.OWNER)
async def pairing_panel(request: web.Request, daemon: Daemon) -> web.Response:
    import segno

    t = _t(request, daemon)
    pairing = await _chat(request, daemon).start_pairing(t)
    qr = pairing["link"] and segno.make_qr(pairing["link"]).svg_data_uri(light="#fff", omitsize=True)
    return await html_response("pairing.html", t.language, qr=qr, seconds=CODE_SECONDS, **pairing)


@routes.add("POST", "/api/v1/chats/{name}/pairing", Role.OWNER)
async def start_pairing(request: web.Request, daemon: Daemon) -> web.Response:
    return web.json_response(await _chat(request, daemon).start_pairing(_t(request, daemon)))


@routes.add("DELETE", "/api/v1/chats/{name}/pairing", Role.OWNER)
async def cancel_pairing(request: web.Request, daemon: Daemon) -> web.Response:
    chat = _chat(request, daemon)
    chat.cancel_pairing()
    return web.json_response(chat.status(_t(request, daemon)))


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
