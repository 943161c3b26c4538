"""Serving MCP: the shim link, and /mcp through the SDK's Streamable HTTP manager."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Callable, MutableMapping
from typing import Any

import anyio
from aiohttp import web
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from sse_starlette import EventSourceResponse

from ask_daemon.model.parsing import validated
from ask_daemon.web.guard import CREDENTIAL, SCOPE
from ask_daemon.web.mcp.exchange import Client, Exchange, hand_in
from ask_daemon.web.mcp.idle import IdleSessions
from ask_daemon.web.mcp.link import Link
from ask_daemon.web.mcp.server import SCOPE_KEY, build_server, toolbox_for
from ask_daemon.web.state import Daemon

Message = MutableMapping[str, Any]


class McpEndpoints:
    def __init__(self, daemon: Daemon) -> None:
        server = build_server(daemon)
        self.link = Link(daemon, server)
        # A person's agent may ask nothing for hours, and not every client recovers from an expired session.
        self._manager = StreamableHTTPSessionManager(server, session_idle_timeout=24 * 3600)
        self._idle = IdleSessions()

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        forgo_exit_polling()
        # In a task of its own, since the SDK's task group must be left by the task that entered it.
        ready = asyncio.Event()

        async def run() -> None:
            async with self._manager.run():
                ready.set()
                await asyncio.Event().wait()

        task = asyncio.create_task(run())
        await ready.wait()
        yield
        task.cancel()
        await asyncio.wait([task])

    async def serve_http(self, request: web.Request, daemon: Daemon) -> web.StreamResponse:
        client = validated(Client, dict(request.query))
        exchange = Exchange(client, request[CREDENTIAL], call_key=secrets.token_hex(12), scope=request[SCOPE])
        toolbox_for(exchange, daemon)  # refuses a toolset that is unknown, or that needs a token

        def on_written(chunk: bytes) -> None:
            # A keep-alive or a progress message can be written between the tool's return and its result.
            if exchange.receipt and b'"result"' in chunk:
                hand_in(daemon.asks, exchange.receipt)

        bridge = _AsgiBridge(request, await request.read(), on_written)
        serving = self._handle(request, bridge, exchange)
        try:
            # aiohttp cancels this handler when the client hangs up, as some do the moment they have their reply.
            # The SDK would take that cancellation for a failed handshake, so it is told in ASGI's way instead.
            await asyncio.shield(daemon.tasks.start(serving))
            return bridge.response
        finally:
            bridge.disconnect()
            exchange.end()

    async def _handle(self, request: web.Request, bridge: "_AsgiBridge", exchange: Exchange) -> None:
        method, session = request.method, request.headers.get(MCP_SESSION_ID_HEADER)
        if session:
            self._idle.begin(session, method)
        try:
            await self._manager.handle_request(bridge.scope | {SCOPE_KEY: exchange}, bridge.receive, bridge.send)
        finally:
            if not session and (session := bridge.session):
                self._idle.begin(session, method)
            if session:
                self._idle.end(session, method, exists=self._exists(session))
        while surplus := self._idle.take_surplus():
            if transport := self._manager._server_instances.get(surplus):
                await transport.terminate()

    def _exists(self, session: str) -> bool:
        transport = self._manager._server_instances.get(session)  # the SDK has no public way to its sessions
        return transport is not None and not transport.is_terminated


def forgo_exit_polling() -> None:
    """From the SDK's first event stream on, sse-starlette would wake this thread twice a second to look for uvicorn."""
    # It has no public switch, and this is the one name that its versions 3 to 5 share.
    setattr(EventSourceResponse, "_listen_for_exit_signal", staticmethod(anyio.sleep_forever))  # noqa: B010


class _AsgiBridge:
    """One aiohttp request as ASGI."""

    def __init__(self, request: web.Request, body: bytes, on_written: Callable[[bytes], None]) -> None:
        self.response = web.StreamResponse()
        self._on_written = on_written
        self.session: str | None = None  # as the reply names it, even if the client has gone
        self._connected = True
        self._request = request
        self._inbox: asyncio.Queue[Message] = asyncio.Queue()
        self._inbox.put_nowait({"type": "http.request", "body": body})
        self.scope: dict[str, Any] = {
            "type": "http",
            "method": request.method,
            "scheme": request.scheme,
            "path": request.path,
            "query_string": b"",
            "headers": [(name.lower(), value) for name, value in request.raw_headers],
        }

    async def receive(self) -> Message:
        return await self._inbox.get()

    async def send(self, message: Message) -> None:
        for name, value in message.get("headers", ()):
            if name == MCP_SESSION_ID_HEADER.encode():
                self.session = value.decode()
        if not self._connected:
            return
        try:
            if message["type"] == "http.response.start":
                self.response.set_status(message["status"])
                for name, value in message.get("headers", ()):
                    self.response.headers.add(name.decode("latin-1"), value.decode("latin-1"))
                await self.response.prepare(self._request)
            else:
                await self.response.write(message.get("body", b""))
                self._on_written(message.get("body", b""))
        except ConnectionError:
            self.disconnect()

    def disconnect(self) -> None:
        self._connected = False
        self._inbox.put_nowait({"type": "http.disconnect"})
