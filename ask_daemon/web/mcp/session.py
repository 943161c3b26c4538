"""One shim's session: the SDK's server run over a pair of memory streams."""

import asyncio
import contextlib
import functools
import json
import logging
import math
import secrets
from collections.abc import Callable
from typing import Any

import anyio
import mcp_types as types
from mcp.server.lowlevel.server import Server
from mcp.shared.message import ServerMessageMetadata, SessionMessage
from pydantic import Field, ValidationError

from ask_daemon.model.errors import Invalid
from ask_daemon.service.access import Credential
from ask_daemon.web.mcp.exchange import Client, Exchange
from ask_shim.handshake_cache import Conversation, Recorder

log = logging.getLogger(__name__)


class Hello(Client):
    shim: str = Field(max_length=100)
    pid: int | None = Field(None, gt=0, lt=2**31)
    age: float = 0  # seconds since the shim started
    flags: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    receipts: tuple[str, ...] = ()
    replaying: bool = False


class Session:
    def __init__(
        self,
        hello: Hello,
        flags: dict[str, Any],
        credential: Credential,
        recorder: Recorder,
        server: Server[Any],
        scope: str = "agent",
    ) -> None:
        self.id = secrets.token_hex(16)
        self.hello, self.credential, self.scope = hello, credential, scope
        self.closed = False
        self._server, self._recorder = server, recorder
        self._conversation = Conversation(flags)
        self._to_server, self._server_reads = anyio.create_memory_object_stream[SessionMessage | Exception](math.inf)
        self._exchanges: dict[str | int, Exchange] = {}  # until the reply is written, or cannot be
        self._opening_keys: dict[str | int, str] = {}
        self._outbox: list[dict[str, Any]] = []
        self._handed_over: list[str | int] = []
        self._has_mail = asyncio.Event()

    async def serve(self, on_end: Callable[[], None]) -> None:
        try:
            await self._server.run(self._server_reads, self, self._server.create_initialization_options())
        finally:
            on_end()

    def close(self) -> None:
        """What the SDK writes from here on is dropped: the shim replays its calls on its next session."""
        self.closed = True
        self._to_server.close()
        self._has_mail.set()
        for exchange in self._exchanges.values():
            exchange.end()
        self._exchanges.clear()

    def receive(self, raw: dict[str, Any], started: str, age: float, branch: str | None) -> None:
        if "method" not in raw:
            prefix, _, number = str(raw.get("id")).partition(":")
            if prefix != self.id[:8] or not number.isdecimal():
                return  # the reply to a request of an earlier session
            raw = raw | {"id": int(number[:18])}
        try:
            message = types.jsonrpc_message_adapter.validate_python(raw, by_name=False)
        except ValidationError:
            raise Invalid("This is not a JSON-RPC 2.0 message.") from None

        local = self.credential is Credential.LOCAL_AGENT
        exchange = Exchange(
            self.hello, self.credential, self.hello.shim, self.hello.pid if local else None, scope=self.scope
        )
        if isinstance(message, types.JSONRPCRequest):
            exchange.call_key = json.dumps([self.hello.shim, message.id, started])
            exchange.age, exchange.branch = age, branch
            exchange.tell_shim = functools.partial(self._name_ask, message.id)
            self._end(message.id)
            self._exchanges[message.id] = exchange
            # Only local shims read the record, and other credentials may have other tools.
            if (key := self._conversation.key(raw)) and local:
                self._opening_keys[message.id] = key
        elif isinstance(message, types.JSONRPCNotification) and message.method == "notifications/cancelled":
            self._end((message.params or {}).get("requestId"))
        self._to_server.send_nowait(SessionMessage(message, ServerMessageMetadata(request_context=exchange)))

    async def collect(self, seconds: float) -> list[dict[str, Any]]:
        """Messages for the shim. Asking for more acknowledges those that it was given before."""
        for request_id in self._handed_over:
            self._end(request_id)
        self._handed_over = []
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._has_mail.wait()
        self._has_mail.clear()
        mail, self._outbox = self._outbox, []
        self._handed_over = [entry["message"]["id"] for entry in mail if "receipt" in entry]
        return mail

    def _name_ask(self, request_id: str | int, ask_id: str) -> None:
        self._outbox.append({"request": request_id, "ask": ask_id})
        self._has_mail.set()

    def _end(self, request_id: object) -> None:
        if isinstance(request_id, str | int) and (exchange := self._exchanges.pop(request_id, None)):
            exchange.end()

    # The SDK's write stream. Being it, rather than reading from one, saves a task switch on every answer.

    async def send(self, item: SessionMessage) -> None:
        if self.closed:
            return
        message = item.message.model_dump(mode="json", by_alias=True, exclude_unset=True)
        entry: dict[str, Any] = {"message": message}
        if "method" not in message:
            exchange = self._exchanges.get(message["id"])
            if exchange is None:
                return  # cancelled
            entry["receipt"] = exchange.receipt
            if (key := self._opening_keys.pop(message["id"], None)) and "result" in message:
                with contextlib.suppress(OSError):  # only a shortcut for later shims
                    self._recorder.record(key, message["result"])
        elif "id" in message:
            # Each session counts from 1, and a late reply must not pass for the answer to another dialog.
            message["id"] = f"{self.id[:8]}:{message['id']}"
        elif message["method"] == "notifications/cancelled":
            message["params"]["requestId"] = f"{self.id[:8]}:{message['params']['requestId']}"
        self._outbox.append(entry)
        self._has_mail.set()

    async def aclose(self) -> None:
        self.close()

    async def __aenter__(self) -> "Session":
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
