"""The routes that shims use: open a session, post what the client writes, long-poll for what goes back."""

import asyncio
import json
from typing import Any
from urllib.parse import urlsplit

from aiohttp import web
from mcp.server.lowlevel.server import Server
from pydantic import Field

from ask_daemon.model.base import Value
from ask_daemon.model.errors import Invalid, NotFound
from ask_daemon.model.events import AccessRevoked
from ask_daemon.model.parsing import parse_json, validated
from ask_daemon.model.tokens import token_name_in
from ask_daemon.service.access import Credential
from ask_daemon.service.joining import is_running
from ask_daemon.tools.catalog import TOOLS
from ask_daemon.web.bodies import query_number, read_model, read_object
from ask_daemon.web.guard import CREDENTIAL, SCOPE
from ask_daemon.web.mcp.exchange import Exchange, hand_in
from ask_daemon.web.mcp.server import toolbox_for
from ask_daemon.web.mcp.session import Hello, Session
from ask_daemon.web.state import Daemon
from ask_shim.handshake_cache import Recorder, choices
from ask_shim.options import DAEMON_FLAGS

# A shim that dies in a poll drops its socket. One that dies between two polls just never makes the next.
CHECK_SECONDS = 1
SILENCE_SECONDS = 15


class Poll(Value):
    receipts: tuple[str, ...] = ()
    wait: float = Field(50, ge=0, le=300)


class Link:
    def __init__(self, daemon: Daemon, server: Server[Any]) -> None:
        self._server, self._agents = server, daemon.agents
        self._asks = daemon.asks
        self._sessions: dict[str, Session] = {}
        self._between_polls: dict[str, asyncio.TimerHandle] = {}
        self._recorder = _recorder(daemon)
        daemon.events.subscribe(AccessRevoked, lambda _: self._close_remote())

    def close_all(self) -> None:
        for session in list(self._sessions.values()):
            self._close(session)

    def _close_remote(self) -> None:
        """Those whose token is still good reconnect and replay."""
        for session in list(self._sessions.values()):
            if session.credential is not Credential.LOCAL_AGENT:
                self._close(session)

    async def open(self, request: web.Request, daemon: Daemon) -> web.Response:
        body = await read_object(request)
        hello = validated(Hello, body)
        if token_name_in(request[SCOPE]):  # or it could replay the calls of any shim whose id it had learned
            hello = hello.model_copy(update={"shim": f"{request[SCOPE]} {hello.shim}"})
        toolbox_for(Exchange(hello, request[CREDENTIAL], scope=request[SCOPE]), daemon)  # refuses an unknown toolset
        warnings = _warnings(hello, daemon) if request[CREDENTIAL] is Credential.LOCAL_AGENT else []
        if daemon.stopping.is_set():
            return web.Response(status=503)
        for receipt in hello.receipts:
            hand_in(daemon.asks, receipt, request[SCOPE])
        for earlier in [session for session in self._sessions.values() if session.hello.shim == hello.shim]:
            self._close(earlier)
        daemon.asks.joining.shim_connected(hello.shim, daemon.asks.clock() - hello.age)
        if not hello.replaying:
            daemon.asks.joining.heard_from(hello.shim, daemon.asks.clock())

        session = Session(hello, body, request[CREDENTIAL], self._recorder, self._server, request[SCOPE])
        self._sessions[session.id] = session
        self._asks.set_linked(hello.shim, True)
        self._offer_desktop(session, daemon)
        self._expect_poll(session)
        daemon.tasks.start(session.serve(on_end=lambda: self._close(session)))
        return web.json_response({"session": session.id, "warnings": warnings})

    async def receive(self, request: web.Request, daemon: Daemon) -> web.Response:
        message = parse_json(await request.read(), envelope_levels=2)
        if not isinstance(message, dict):
            raise Invalid("A message must be one JSON object.")
        session = self._session(request)
        if message.get("method") == "tools/call":
            self._offer_desktop(session, daemon)
        query = request.query
        session.receive(message, query.get("started", ""), query_number(request, "age", 0), query.get("branch"))
        return web.json_response({})

    async def poll(self, request: web.Request, daemon: Daemon) -> web.StreamResponse:
        poll = await read_model(request, Poll)
        for receipt in poll.receipts:
            hand_in(daemon.asks, receipt, request[SCOPE])
        session = self._session(request)
        self._stop_expecting(session)
        # The headers go first, so that neither side has them to deal with when an answer is on its way.
        response = web.StreamResponse(headers={"Content-Type": "application/json"})
        try:
            await response.prepare(request)
            mail = await session.collect(poll.wait)
            batch = {"messages": mail, "ended": session.closed, "keepReceipts": bool(daemon.asks.unstored_marks)}
            await response.write_eof(json.dumps(batch).encode())
        except ConnectionError:
            self._close(session)
        except asyncio.CancelledError:
            self._close(session)
            raise
        if not session.closed:
            self._expect_poll(session)
        return response

    async def take_receipts(self, request: web.Request, daemon: Daemon) -> web.Response:
        for receipt in (await read_model(request, Poll)).receipts:
            hand_in(daemon.asks, receipt, request[SCOPE])
        return web.json_response({})

    def _session(self, request: web.Request) -> Session:
        session = self._sessions.get(request.match_info["id"])
        if session is None or session.closed or session.scope != request[SCOPE]:
            raise NotFound("This session has ended.")
        return session

    def _offer_desktop(self, session: Session, daemon: Daemon) -> None:
        # BROWSER names a program to run, so only someone who could run it anyway may set it.
        if session.credential is Credential.LOCAL_AGENT:
            daemon.desktop.offer(session.hello.desktop)

    def _expect_poll(self, session: Session, silent_for: float = 0) -> None:
        local = session.credential is Credential.LOCAL_AGENT
        if silent_for >= SILENCE_SECONDS or (silent_for and local and not is_running(session.hello.pid)):
            self._close(session)
            return
        self._stop_expecting(session)
        self._between_polls[session.id] = asyncio.get_running_loop().call_later(
            CHECK_SECONDS, self._expect_poll, session, silent_for + CHECK_SECONDS
        )

    def _stop_expecting(self, session: Session) -> None:
        if timer := self._between_polls.pop(session.id, None):
            timer.cancel()

    def _close(self, session: Session) -> None:
        self._stop_expecting(session)
        if self._sessions.pop(session.id, None):
            self._agents.shim_disconnected(session.hello.shim)
            self._asks.joining.shim_left(session.hello.shim, self._asks.clock())
            self._asks.set_linked(session.hello.shim, False)
        session.close()


def _warnings(hello: Hello, daemon: Daemon) -> list[str]:
    """They name no value, since some are tokens."""
    running = daemon.runtime
    in_force = {"port": urlsplit(running.url).port, "config": running.config, "dataDir": running.data}
    mismatched = daemon.config.mismatched_keys(hello.flags, in_force)
    return [
        f"{flag} has no effect, because the daemon is already running with another value. `askd stop` ends it."
        for flag, key, _, _ in DAEMON_FLAGS
        if key in mismatched
    ]


def _recorder(daemon: Daemon) -> Recorder:
    listings = daemon.access.sign("tools", json.dumps([tool.listing for tool in TOOLS.values()]))
    tools = choices(daemon.runtime.overrides)
    return Recorder(daemon.places.handshake_cache_file, str(daemon.config.path), tools, listings)
