"""MCP's routes. The SDK is half of a start, so the first request to one of them loads it, and no other waits for it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING

from aiohttp import web

from ask_daemon.web.mcp.sdk import import_lightly
from ask_daemon.web.routes import Handler, Role, Route
from ask_daemon.web.state import Daemon
from ask_shim import handshake_cache

if TYPE_CHECKING:
    from ask_daemon.web.mcp.endpoints import McpEndpoints


class McpOnDemand:
    def __init__(self, daemon: Daemon) -> None:
        self._endpoints: McpEndpoints | None = None
        self._lock = asyncio.Lock()
        self._running = contextlib.AsyncExitStack()
        self.routes = [
            Route("POST", "/link/sessions", Role.AGENT, self._handler(lambda mcp: mcp.link.open)),
            Route("POST", "/link/sessions/{id}", Role.AGENT, self._handler(lambda mcp: mcp.link.receive)),
            Route("POST", "/link/sessions/{id}/poll", Role.AGENT, self._handler(lambda mcp: mcp.link.poll)),
            Route("POST", "/link/receipts", Role.AGENT, self._handler(lambda mcp: mcp.link.take_receipts)),
            *(
                Route(method, path, Role.ASKER, self._handler(lambda mcp: mcp.serve_http))
                for method in ("POST", "GET", "DELETE")
                for path in ("/mcp", "/mcp/")
            ),
        ]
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
            self._endpoints.link.close_all()

    def _handler(self, choose: "Callable[[McpEndpoints], Handler]") -> Handler:
        async def handle(request: web.Request, daemon: Daemon) -> web.StreamResponse:
            endpoints = self._endpoints or await asyncio.shield(daemon.tasks.start(self._load(daemon)))
            return await choose(endpoints)(request, daemon)

        return handle

    async def _load(self, daemon: Daemon) -> "McpEndpoints":
        async with self._lock:
            if not self._endpoints:
                module = await asyncio.to_thread(import_lightly, "ask_daemon.web.mcp.endpoints")
                endpoints: McpEndpoints = module.McpEndpoints(daemon)
                await self._running.enter_async_context(endpoints.running())
                self._endpoints = endpoints
            return self._endpoints
