"""The web application: every route, behind one guard."""

import logging
from collections.abc import Awaitable, Callable

from aiohttp import web

from ask_daemon.model import limits
from ask_daemon.model.errors import AskdError, Invalid, TooLarge, Unauthorized
from ask_daemon.web import (
    admin,
    agents,
    api,
    chats,
    compatible,
    control,
    diagrams,
    extras,
    guard,
    inbox,
    phone,
    prompts,
    rules,
)
from ask_daemon.web.guest import forms, receipts, requests
from ask_daemon.web.mcp.on_demand import McpOnDemand
from ask_daemon.web.routes import Route
from ask_daemon.web.state import Daemon

log = logging.getLogger(__name__)

AiohttpHandler = Callable[[web.Request], Awaitable[web.StreamResponse]]
ROUTES = web.AppKey("routes", list[Route])


def build_app(daemon: Daemon) -> web.Application:
    @web.middleware
    async def outermost(request: web.Request, handler: AiohttpHandler) -> web.StreamResponse:
        try:
            guard.check_origin(request, daemon)
            if request.headers.get("Content-Encoding", "identity").lower() != "identity":
                raise Invalid("The body must not be compressed.")
            return await handler(request)
        except web.HTTPRequestEntityTooLarge:
            return _refusal(TooLarge("The message is larger than 4 MiB, which is the limit."))
        except web.HTTPError as error:
            code = error.reason.lower().replace(" ", "_")
            allow = {"Allow": error.headers["Allow"]} if "Allow" in error.headers else None
            return web.json_response({"error": f"{error.reason}.", "code": code}, status=error.status, headers=allow)
        except web.RequestPayloadError:
            return web.json_response({"error": "The body cannot be decoded.", "code": "invalid"}, status=400)
        except AskdError as error:
            return _refusal(error)
        except web.HTTPException:
            raise
        except Exception as error:
            if isinstance(error, ConnectionError) and (request.transport is None or request.transport.is_closing()):
                return web.Response(status=400)  # for nobody: the client has hung up, which is no fault to log
            # The route's pattern, not the path, which can hold a secret.
            log.exception("Failed on %s", getattr(request.match_info.route.resource, "canonical", "?"))
            return _refusal(AskdError(f"askd failed on this request. Its log is {daemon.places.log_file}"))

    def guarded(route: Route) -> AiohttpHandler:
        async def handle(request: web.Request) -> web.StreamResponse:
            guard.check_role(request, daemon, route.role)
            return await route.handler(request, daemon)

        return handle

    app = web.Application(middlewares=[outermost], client_max_size=limits.MESSAGE_BYTES)
    mcp = McpOnDemand(daemon)
    app[ROUTES] = [
        *control.routes,
        *api.routes,
        *rules.routes,
        *prompts.routes,
        *agents.routes,
        *chats.routes,
        *phone.routes,
        *extras.routes,
        *diagrams.routes,
        *compatible.routes,
        *requests.routes,
        *forms.routes,
        *receipts.routes,
        *mcp.routes,
        *inbox.routes,
        *admin.routes,
    ]
    app.add_routes([web.route(route.method, route.path, guarded(route)) for route in app[ROUTES]])
    app.on_response_prepare.append(_add_security_headers)
    app.cleanup_ctx.append(mcp.running)
    app.on_shutdown.append(mcp.hang_up)
    inbox.attach(daemon)
    return app


def _refusal(error: AskdError) -> web.Response:
    if error.http_status > 500:
        log.error("%s", error)
    body = {"error": str(error), "code": error.code, **error.details()}
    headers = {"WWW-Authenticate": "Bearer"} if isinstance(error, Unauthorized) else None
    return web.json_response(body, status=error.http_status, headers=headers)


async def _add_security_headers(request: web.Request, response: web.StreamResponse) -> None:
    for name, value in guard.SECURITY_HEADERS.items():
        response.headers.setdefault(name, value)
    response.headers["Server"] = "askd"
