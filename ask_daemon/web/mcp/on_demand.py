"""MCP's routes. The SDK is half of a start, so the first request to one of them loads it, and no other waits for it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from aiohttp import web

from ask_daemon.web.loading import loading
from ask_daemon.web.routes import Handler, Role, Route
from ask_daemon.web.state import Daemon
from ask_shim import handshake_cache

if TYPE_CHECKING:
    from ask_daemon.web.mcp.endpoints import McpEndpoints

_LINK_PATHS = ("/link/sessions", "/link/sessions/{id}", "/link/sessions/{id}/poll", "/link/receipts")
_ROUTES = [
    *(("POST", path, Role.AGENT) for path in _LINK_PATHS),
    *((method, path, Role.ASKER) for method in ("POST", "GET", "DELETE") for path in ("/mcp", "/mcp/")),
]


def _import_endpoints() -> "type[McpEndpoints]":
    with loading():
        from ask_daemon.web.mcp.endpoints import McpEndpoints
    return McpEndpoints


class McpOnDemand:
    def __init__(self, daemon: Daemon) -> None:
        self.routes = [Route(method, path, role, self._handler(method, path)) for method, path, role in _ROUTES]
        self._endpoints: McpEndpoints | None = None
        self._handlers: dict[tuple[str, str], Handler] = {}
        self._lock = asyncio.Lock()
        self._running = contextlib.AsyncExitStack()
        # Now, since a shim gives its client those replies before it connects.
        handshake_cache.discard_unless(
            daemon.places.handshake_cache_file,
            config=str(daemon.config.path),
            tools=handshake_cache.choices(daemon.runtime.overrides),
        )

    async def running(self, app: web.Application) -> AsyncIterator[None]:
        async with self._running:
            yield

    async def hang_up(self, app: web.Application) -> None:
        if self._endpoints:
            await self._endpoints.hang_up(app)

    def _handler(self, method: str, path: str) -> Handler:
        async def handle(request: web.Request, daemon: Daemon) -> web.StreamResponse:
            if not self._endpoints:
                await asyncio.shield(daemon.tasks.start(self._load(request.app, daemon)))
            return await self._handlers[method, path](request, daemon)

        return handle

    async def _load(self, app: web.Application, daemon: Daemon) -> None:
        async with self._lock:
            if not self._endpoints:
                endpoints = (await asyncio.to_thread(_import_endpoints))(daemon)
                await self._running.enter_async_context(contextlib.asynccontextmanager(endpoints.running)(app))
                self._handlers = {(route.method, route.path): route.handler for route in endpoints.routes}
                self._endpoints = endpoints
