"""The client's own dialog (MCP elicitation), in both protocol eras."""

import asyncio
import hmac
import logging
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types.version import is_version_at_least
from pydantic import ValidationError

from ask_daemon.model.actor import Actor, Via
from ask_daemon.model.ask import Ask
from ask_daemon.model.errors import AskdError, Invalid
from ask_daemon.model.events import AskSettled
from ask_daemon.model.parsing import storable
from ask_daemon.tools import elicitation
from ask_daemon.web.mcp.exchange import Exchange
from ask_daemon.web.state import Daemon

log = logging.getLogger(__name__)

_NAME = "answers"


class Dialog:
    def __init__(self, daemon: Daemon, exchange: Exchange, context: ServerRequestContext[Any, Any]) -> None:
        self._daemon, self._exchange, self._context = daemon, exchange, context

    def request_for(self, ask: Ask) -> types.ElicitRequestFormParams | None:
        """None if the client has no dialogs, or the ask does not fit one."""
        capabilities = self._context.session.client_capabilities
        offered = capabilities.elicitation if capabilities else None
        # An empty capability means forms, from before there was any other mode.
        if offered is None or (offered.form is None and offered.url is not None):
            return None
        has_arrays = is_version_at_least(self._context.protocol_version, "2025-11-25")
        request = elicitation.request_for(ask.form, has_arrays=has_arrays)
        return types.ElicitRequestFormParams(message=request[0], requested_schema=request[1]) if request else None

    def show(self, ask: Ask, request: types.ElicitRequestFormParams) -> asyncio.Task[None]:
        """In the handshake era the server sends a request of its own. It stays up until the ask is settled."""
        # Over stdio it need not belong to the call, so the person can go on typing after the call has returned.
        related = None if self._exchange.shim else self._context.request_id

        async def run() -> None:
            try:
                self._take(
                    ask, await self._context.session.elicit_form(request.message, request.requested_schema, related)
                )
            except (MCPError, ValidationError) as error:
                log.info("The client's dialog failed: %s", type(error).__name__)

        def close_when_settled(event: AskSettled) -> None:
            if event.ask_id == ask.id and asyncio.current_task() is not shown:
                shown.cancel()

        shown = self._daemon.tasks.start(run())
        unsubscribe = self._daemon.events.subscribe(AskSettled, close_when_settled)
        shown.add_done_callback(lambda _: unsubscribe())
        return shown

    def require(self, ask: Ask, request: types.ElicitRequestFormParams) -> types.InputRequiredResult:
        """From 2026-07-28 the call ends here, and the client calls again with what the person entered."""
        state = self._state_for(self._daemon.asks.get(ask.id))
        return types.InputRequiredResult(
            input_requests={_NAME: types.ElicitRequest(params=request)}, request_state=state
        )

    def resume(self, params: types.CallToolRequestParams) -> Ask:
        state = storable(params.request_state or "")
        ask = self._daemon.asks.get(state.partition(".")[0], self._exchange.scope)
        if not hmac.compare_digest(state.encode(), self._state_for(ask).encode()):
            raise Invalid("requestState: askd did not issue this, or a later call has taken the question over.")
        response = (params.input_responses or {}).get(_NAME)
        if isinstance(response, types.ElicitResult):
            self._take(ask, response)
        return self._daemon.asks.get(ask.id)

    def _state_for(self, ask: Ask) -> str:
        """Signed, or an agent could answer any ask by claiming to have shown a dialog for it."""
        return f"{ask.id}.{self._daemon.access.sign('dialog', f'{ask.id} {ask.call_key} {self._exchange.shim}')}"

    def _take(self, ask: Ask, result: types.ElicitResult) -> None:
        """Only an accepted dialog with something in it counts: headless clients decline, or accept, by themselves."""
        if result.action != "accept" or not result.content:
            return
        try:
            answers = elicitation.answers_from(ask.form, storable(result.content))
            self._daemon.asks.answer(ask.id, answers, Actor.owner(Via.ELICITATION))
        except (AskdError, ValidationError) as error:
            log.info("The client's dialog did not settle the ask: %s", type(error).__name__)
