"""The shell: its empty page, static files and list of keys, and the exchange of a sign-in code."""

import hashlib
import json
import re
import secrets

from aiohttp import web

from ask_daemon.model.base import Value
from ask_daemon.model.errors import NotFound
from ask_daemon.render.i18n import translator
from ask_daemon.render.webapp import WEBAPP
from ask_daemon.web.bodies import read_model
from ask_daemon.web.inbox.build import build_id
from ask_daemon.web.inbox.fragments import html_response, language_of
from ask_daemon.web.inbox.live import proof_for
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()

# Spelled out, because the Windows registry can make `mimetypes` call a script plain text.
_TYPES = {".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml"}
_ON_DEMAND = (
    "js/admin/",
    "js/guest/",
    "js/frame/",
    "js/extras/",
    "js/agent-view.js",
    "js/history-view.js",
    "js/settings-view.js",
)
_COMMENT_OR_INDENT = re.compile(rb"^ */\*.*?\*/|^ *//[^\n]*|^ +", re.MULTILINE | re.DOTALL)
_STATIC = WEBAPP / "static"
_FILES = {path.relative_to(_STATIC).as_posix(): path for path in sorted(_STATIC.rglob("*")) if path.suffix in _TYPES}


@routes.add("GET", "/", Role.ANYONE)
@routes.add("GET", "/asks/{id}", Role.ANYONE)
@routes.add("GET", "/agents/{id}", Role.ANYONE)
@routes.add("GET", "/history", Role.ANYONE)
@routes.add("GET", "/rules", Role.ANYONE)
@routes.add("GET", "/settings", Role.ANYONE)
@routes.add("GET", "/admin", Role.ANYONE)
@routes.add("GET", "/admin/{page:.*}", Role.ANYONE)
@routes.add("GET", "/signin/{code}", Role.ANYONE)
async def shell(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    settings, language = daemon.config.current, language_of(request, daemon)
    return await html_response(
        "shell.html",
        language,
        build=build_id(),
        theme=settings.theme,
        language_setting=settings.language,
        modules=[name for name in _FILES if name.endswith(".js") and not name.startswith(_ON_DEMAND)],
        strings=json.dumps(translator(language).section("page.", "problem.required"), ensure_ascii=False),
    )


@routes.add("GET", "/static/{name:.+}", Role.ANYONE)
async def static_file(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    path = _FILES.get(request.match_info["name"])
    if path is None:
        raise NotFound("There is no such file.")
    # Comments and indentation are a good part of the first load. Lines keep their numbers.
    body = _COMMENT_OR_INDENT.sub(lambda match: b"\n" * match[0].count(b"\n"), path.read_bytes())
    etag = f'"{hashlib.sha256(body).hexdigest()[:32]}"'
    headers = {"Content-Type": _TYPES[path.suffix], "Cache-Control": "no-cache", "ETag": etag}
    if request.headers.get("If-None-Match") == etag:
        return web.Response(status=304, headers=headers)
    return web.Response(body=body, headers=headers)


@routes.add("GET", "/ui/keys", Role.OWNER)
async def keys(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    return await html_response("keys.html", language_of(request, daemon))


class _SignIn(Value):
    code: str


@routes.add("POST", "/ui/signin", Role.ANYONE)
async def sign_in(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    body = await read_model(request, _SignIn)
    token, target = daemon.access.redeem(body.code, request.headers.get("User-Agent", ""))
    return session_response(token, target, request, daemon)


def session_response(token: str, target: str, request: web.Request, daemon: Daemon) -> web.Response:
    """What a browser keeps once it is signed in, and where it goes next."""
    browser_id = secrets.token_hex(16)
    return web.json_response(
        {"token": token, "id": browser_id, "proof": proof_for(browser_id, request, daemon), "target": target}
    )
