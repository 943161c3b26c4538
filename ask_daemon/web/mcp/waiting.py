"""One tool call waiting for one ask: the budget, progress, and the client's own dialog when nobody can see the ask."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from ask_daemon.integrations import wait_budget
from ask_daemon.model.ask import Ask
from ask_daemon.model.lifecycle import Status
from ask_daemon.service.waiters import Waiter
from ask_daemon.tools import catalog
from ask_daemon.tools.base import Reply, Watch
from ask_daemon.web.mcp.dialog import Dialog
from ask_daemon.web.mcp.exchange import Exchange
from ask_daemon.web.state import Daemon

PROGRESS_SECONDS = 10


class Wait:
    def __init__(
        self, daemon: Daemon, exchange: Exchange, context: ServerRequestContext[Any, Any], client_name: str
    ) -> None:
        self._daemon, self._exchange, self._context = daemon, exchange, context
        budget = exchange.client.wait_budget
        if budget is None:
            budget = wait_budget(client_name, "progress_token" in (context.meta or {}))
        self._budget = budget
        self._started = time.monotonic() - exchange.age
        self._next_progress = 0.0  # at once: over HTTP, 2026-07-28 holds the headers for it, or else for 15 s
        self._dialog = Dialog(daemon, exchange, context)

    async def run(self, watch: Watch) -> Reply | types.InputRequiredResult:
        asks, router, ask = self._daemon.asks, self._daemon.router, watch.ask
        asks.known_to(ask.id, self._exchange.shim)
        waiter = self._exchange.claim(asks.add_waiter(ask.id))
        if tool := catalog.TOOLS.get(ask.dialect):
            self._budget = min(self._budget, tool.longest_wait)
            if tool.names_ask_on_failure and self._exchange.tell_shim:
                self._exchange.tell_shim(ask.id)
        if watch.asking:
            router.present(ask)
        if watch.block:
            await self._block(waiter, until=lambda: router.has_news(ask.id))
        unseen = router.take_unseen(ask.id)

        if unseen and watch.block and watch.asking and not ask.routing and (request := self._dialog.request_for(ask)):
            if self._context.protocol_version in MODERN_PROTOCOL_VERSIONS:
                return self._dialog.require(ask, request)
            unseen = await self._block_on_dialog(waiter, self._dialog.show(ask, request))
        return self._reply(waiter.settled or asks.get(ask.id), replayed=watch.replayed, unseen=unseen)

    async def after_dialog(self, params: types.CallToolRequestParams) -> Reply | types.InputRequiredResult:
        ask = self._dialog.resume(params)
        if ask.status is Status.OPEN and not self._daemon.viewers.present.is_set():
            return self._reply(ask, unseen=True)
        return await self.run(Watch(ask))

    def _reply(self, ask: Ask, *, replayed: bool = False, unseen: bool = False) -> Reply:
        self._exchange.returning(ask)
        self._daemon.asks.telling(ask)
        return catalog.report(ask, replayed=replayed, unseen=unseen)

    async def _block_on_dialog(self, waiter: Waiter, shown: asyncio.Task[None]) -> bool:
        """Whether the dialog has closed."""
        shown.add_done_callback(lambda _: waiter.woken.set())
        try:
            await self._block(waiter, until=shown.done)
        except asyncio.CancelledError:
            shown.cancel()
            raise
        if waiter.released:
            shown.cancel()
        return shown.done()

    async def _block(self, waiter: Waiter, until: Callable[[], bool]) -> None:
        """Until the ask is settled, the person asks back, the call is gone, the budget is spent, or `until` holds."""
        waiting = self._daemon.waiting

        def done() -> bool:
            return until() or self._daemon.asks.last_to_speak(waiter.ask_id) == "person"

        while not waiting.is_over(waiter, done) and (seconds := await self._next_stretch()):
            await waiting.wait(waiter, seconds, done)

    async def pause(self, until: asyncio.Future[Any]) -> None:
        """For tools that wait on something other than an ask."""
        while not until.done() and not self._exchange.ended and (seconds := await self._next_stretch()):
            await asyncio.wait([until], timeout=seconds)

    async def _next_stretch(self) -> float:
        """Report progress if it is due; the seconds until more is, or 0 if the budget is spent."""
        elapsed = time.monotonic() - self._started
        if elapsed >= self._budget:
            return 0
        if elapsed >= self._next_progress:
            self._next_progress = elapsed + PROGRESS_SECONDS
            await self._context.session.report_progress(round(elapsed, 3), message="Waiting for an answer")
        return min(self._next_progress, self._budget) - elapsed
