"""Routes about the daemon itself."""

from aiohttp import web

from ask_daemon.model.base import Value, iso_time
from ask_daemon.web.bodies import read_model
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()


@routes.add("GET", "/healthz", Role.ANYONE)
async def health(request: web.Request, daemon: Daemon) -> web.Response:
    return web.json_response({"ok": True, "version": daemon.runtime.version})


@routes.add("GET", "/link/challenge", Role.ANYONE)
async def challenge(request: web.Request, daemon: Daemon) -> web.Response:
    return web.Response(text=daemon.runtime.proof(request.query.get("nonce", "")))


@routes.add("POST", "/link/stop", Role.LOCAL)
async def stop(request: web.Request, daemon: Daemon) -> web.Response:
    daemon.stopping.set()
    return web.json_response({"open": daemon.asks.open_count})


class SignInRequest(Value):
    ask: str | None = None
    admin: bool = False


@routes.add("POST", "/api/v1/sign-in-links", Role.OWNER)
async def sign_in_link(request: web.Request, daemon: Daemon) -> web.Response:
    wanted = await read_model(request, SignInRequest)
    home = "/admin" if wanted.admin else "/"
    path = daemon.access.sign_in_path(f"/asks/{daemon.asks.get(wanted.ask).id}" if wanted.ask else home)
    return web.json_response({"path": path, "baseUrl": daemon.config.current.base_url}, status=201)


@routes.add("POST", "/api/v1/tokens/{role:agent|owner}/rotate", Role.OWNER)
async def rotate(request: web.Request, daemon: Daemon) -> web.Response:
    token = daemon.access.rotate("agent" if request.match_info["role"] == "agent" else "owner")
    daemon.runtime.agent_token, daemon.runtime.owner_token = daemon.access.agent_token, daemon.access.owner_token
    daemon.runtime.write(daemon.places)
    return web.json_response({"token": token})


class Naming(Value):
    name: str
    rotate: bool = False


@routes.add("GET", "/api/v1/named-tokens", Role.OWNER)
async def list_tokens(request: web.Request, daemon: Daemon) -> web.Response:
    tokens = [{"name": token.name, "createdAt": iso_time(token.created_at)} for token in daemon.access.named.all()]
    return web.json_response({"tokens": tokens})


@routes.add("POST", "/api/v1/named-tokens", Role.OWNER)
async def named_token(request: web.Request, daemon: Daemon) -> web.Response:
    wanted, tokens = await read_model(request, Naming), daemon.access.named
    token = tokens.rotate(wanted.name) if wanted.rotate else tokens.ensure(wanted.name)
    return web.json_response({"name": token.name, "token": token.secret})


@routes.add("POST", "/api/v1/named-tokens/revoke", Role.OWNER)
async def revoke_token(request: web.Request, daemon: Daemon) -> web.Response:
    return web.json_response({"name": daemon.access.named.revoke((await read_model(request, Naming)).name).name})


@routes.add("POST", "/api/v1/sign-out", Role.OWNER)
async def sign_out(request: web.Request, daemon: Daemon) -> web.Response:
    return web.json_response({"browsers": daemon.access.sign_out_browsers()})
