"""MCP Apps: which clients draw asks in their conversation, and how a frame comes by the key to its ask.

A key is only ever in the `_meta` of the frame tool's result. Hosts must keep that tool from the model, and keep `_meta`
from it too, so a host that fails at either one still gives nothing away.
"""

import asyncio
import contextlib
import hmac
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError

from ask_daemon.model.actor import Actor, Via
from ask_daemon.model.ask import Ask
from ask_daemon.model.base import Value
from ask_daemon.model.errors import AskdError, Forbidden
from ask_daemon.model.parsing import storable, validated
from ask_daemon.service.access import Credential
from ask_daemon.tools.catalog import ASK_THE_OWNER
from ask_daemon.web.mcp.exchange import Exchange
from ask_daemon.web.mcp.frame_requests import POLL_SECONDS, FrameRequest, progress_of, respond
from ask_daemon.web.state import Daemon
from ask_shim.handshake_cache import APP_MIME_TYPE, APPS_EXTENSION, has_apps

Context = ServerRequestContext[Any, Any]
URI = "ui://askd/ask.html"
TICKET = "askd/ticket"
REPLY = "askd/reply"
FRAME_TOOL = types.Tool.model_validate(
    {
        "name": "askd_frame",
        "description": "Used by askd's form in the conversation. A model has no use for it.",
        "inputSchema": {"type": "object", "properties": {}, "additionalProperties": True},
        "annotations": {"readOnlyHint": False, "destructiveHint": False, "openWorldHint": False},
        "_meta": {"ui": {"visibility": ["app"]}},
    }
)


class Claim(Value):
    """All that a frame knows of the call that it was drawn for."""

    frame: str  # a name that it has made up, by which it can claim again
    ticket: str | None = None  # from the call's result, once there is one
    arguments: dict[str, Any] | None = None
    request_id: str | int | None = None  # hosts may leave it out, or give some other id


class FrameCall(Value):
    claim: Claim | None = None
    request: FrameRequest | None = None


@dataclass(eq=False)
class _BlockedCall:
    ask_id: str
    connection: tuple[str, str]
    request_id: object
    arguments: dict[str, Any]
    frame: str | None = None


class Apps:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._blocked: list[_BlockedCall] = []
        self._new_call = asyncio.Event()

    def is_on(self, context: Context, exchange: Exchange) -> bool:
        """Any program can claim to be a host, and would then answer its own asks.

        One that could read the owner's token gains nothing by that. An agent's token needs the owner's own setting.
        """
        settings = self._daemon.config.current
        wanted = settings.surface if exchange.client.surface in (None, "auto") else exchange.client.surface
        credential = exchange.credential
        is_trusted = credential is Credential.LOCAL_AGENT or credential.is_owner
        is_allowed = is_trusted or (credential is Credential.AGENT and settings.apps_for_agent_tokens)
        if not is_allowed or wanted not in ("auto", "apps"):
            return False
        if context.method == "initialize":  # the SDK has yet to take note of it
            return has_apps((context.params or {}).get("capabilities"))
        capabilities = context.session.client_capabilities
        return has_apps({"extensions": capabilities and capabilities.extensions})

    def advertise(self, capabilities: dict[str, Any], context: Context, exchange: Exchange) -> None:
        if self.is_on(context, exchange):
            capabilities["extensions"] = {APPS_EXTENSION: {}}
        else:
            del capabilities["resources"]

    @staticmethod
    def with_frames(tools: list[types.Tool]) -> list[types.Tool]:
        if not any(tool.name in ASK_THE_OWNER for tool in tools):
            return tools
        framed = {"meta": {"ui": {"resourceUri": URI}}}
        return [*(tool.model_copy(update=framed) if tool.name in ASK_THE_OWNER else tool for tool in tools), FRAME_TOOL]

    async def read(self, uri: str) -> types.ReadResourceResult:
        """The page is the same for every ask and holds no secret: hosts cache it, and agents can read it."""
        if uri != URI:
            raise MCPError(types.INVALID_PARAMS, f"There is no such resource. The only one is {URI}.")
        html = await asyncio.to_thread(_page, self._daemon.config.current.language)
        meta = {"ui": {"prefersBorder": True}}
        page = types.TextResourceContents(uri=URI, mime_type=APP_MIME_TYPE, text=html, _meta=meta)
        return types.ReadResourceResult(contents=[page])

    @contextlib.contextmanager
    def blocked(self, ask: Ask, exchange: Exchange, request_id: object, arguments: dict[str, Any]) -> Iterator[None]:
        """While a call waits, its frame has no result to learn the ask from."""
        call = _BlockedCall(ask.id, _connection(exchange), request_id, arguments)
        self._daemon.frames.expect(ask.id)
        self._blocked.append(call)
        self._new_call.set()
        self._new_call = asyncio.Event()
        try:
            yield
        finally:
            self._blocked.remove(call)

    def with_ticket(self, result: types.CallToolResult, exchange: Exchange) -> types.CallToolResult:
        if exchange.ask_id is None:
            return result
        return result.model_copy(update={"meta": {TICKET: self._ticket(exchange.ask_id, exchange)}})

    def _ticket(self, ask_id: str, exchange: Exchange) -> str:
        """It answers nothing. It shows that the ask has a frame, as no permission prompt or request to others does."""
        return f"{ask_id}.{self._daemon.access.sign('frame ticket', f'{ask_id} {exchange.scope}')}"

    async def serve(self, arguments: dict[str, Any], exchange: Exchange) -> types.CallToolResult:
        """What a model could see of the result is the same whatever happens."""
        try:
            status, body = 200, await self._body(validated(FrameCall, storable(arguments)), exchange)
        except AskdError as error:
            status, body = error.http_status, {"error": str(error), "code": error.code, **error.details()}
        reply = {"status": status, "body": body if isinstance(body, str) else json.dumps(body)}
        return types.CallToolResult(
            content=[types.TextContent(text=FRAME_TOOL.description or "")], _meta={REPLY: reply}
        )

    async def _body(self, call: FrameCall, exchange: Exchange) -> object:
        if call.claim:
            return await self._grant(call.claim, exchange)
        if not (call.request and _same(call.request.key, self._key(call.request.ask, exchange))):
            raise Forbidden("This key is not for this ask.")
        is_local = exchange.credential is Credential.LOCAL_AGENT
        actor = Actor("owner", Via.APP, on_phone=call.request.on_phone)
        return await respond(call.request, self._daemon, actor, is_local)

    def _key(self, ask_id: str, exchange: Exchange) -> str:
        return self._daemon.access.sign("frame key", f"{ask_id} {exchange.scope}")

    async def _grant(self, claim: Claim, exchange: Exchange) -> dict[str, object]:
        """With no ask in it if the call has not come yet, as when the host is asking whether to allow it."""
        if claim.ticket is None:
            ask_id = await self._await_call(claim, exchange)
        elif not _same(claim.ticket, self._ticket(ask_id := claim.ticket.partition(".")[0], exchange)):
            raise Forbidden("askd did not issue this ticket.")
        if ask_id is None:
            return {}
        ask = self._daemon.asks.get(ask_id, exchange.scope)
        return {"ask": ask.id, "key": self._key(ask.id, exchange), "progress": progress_of(ask, self._daemon)}

    async def _await_call(self, claim: Claim, exchange: Exchange) -> str | None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(POLL_SECONDS):
                while not (call := self._match(claim, exchange)):
                    await self._new_call.wait()
                call.frame = claim.frame
                return call.ask_id
        return None

    def _match(self, claim: Claim, exchange: Exchange) -> _BlockedCall | None:
        """Never a guess between two: "Deploy?" in one conversation must not approve it in another."""
        wanted = (_connection(exchange), claim.arguments)
        alike = [call for call in self._blocked if (call.connection, call.arguments) == wanted]
        if len(named := [call for call in alike if call.request_id == claim.request_id]) == 1:
            return named[0]
        return alike[0] if len(alike) == 1 and alike[0].frame in (None, claim.frame) else None


def _connection(exchange: Exchange) -> tuple[str, str]:
    """Over HTTP a host may use another session for its frames, or none."""
    return exchange.scope, exchange.shim or exchange.client.model_dump_json()


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())


def _page(language_setting: str) -> str:
    from ask_daemon.render.frame import frame_page  # as late as the inbox's own renderer

    return frame_page(language_setting)
