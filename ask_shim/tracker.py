"""What the shim must remember to carry a conversation over to another daemon."""

from __future__ import annotations

import threading
import time

from ask_shim import framing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any


def _nested(value: object, *names: str) -> object:
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value


class Outgoing:
    """A message from the client, on its way to the daemon."""

    def __init__(self, line: bytes, message: dict[str, Any]) -> None:
        self.line = line
        self.method: str | None = message.get("method")
        self.id: str | int | None = message.get("id") if self.method else None
        self.progress_token = _nested(message, "params", "_meta", "progressToken")
        self.started = time.time_ns()
        is_status = _nested(message, "params", "name") == "ask_status"
        self.ask_id = _nested(message, "params", "arguments", "id") if is_status else None
        self.sent_on: object = None  # the session that last carried it

    @property
    def age(self) -> float:
        return max(0, time.time_ns() - self.started) / 1e9


class RequestTracker:
    """The client's side of the relay. Each request gets one reply, and a cancelled request gets none."""

    def __init__(self, stdout: IO[bytes]) -> None:
        self.handshake: list[Outgoing] = []
        self._pending: dict[str | int, Outgoing] = {}
        self._receipts: list[str] = []
        self._stdout = stdout
        self._write_lock = threading.RLock()

    def expect_reply(self, request: Outgoing) -> None:
        if request.id is not None:
            self._pending[request.id] = request

    def forget(self, request_id: object) -> bool:
        """Whether the request was still pending. Of a reply and a cancellation that race, one wins."""
        return isinstance(request_id, str | int) and self._pending.pop(request_id, None) is not None

    def is_pending(self, request: Outgoing) -> bool:
        return request.id is not None and self._pending.get(request.id) is request

    @property
    def pending(self) -> list[Outgoing]:
        return list(self._pending.copy().values())

    def write(self, message: dict[str, Any]) -> None:
        with self._write_lock:
            self._stdout.write(framing.encode(message))
            self._stdout.flush()

    def forward(self, message: dict[str, Any], receipt: str | None = None) -> None:
        """Write a message from the daemon, and keep its receipt as proof that it was written."""
        with self._write_lock:
            if self._is_wanted(message) if "method" in message else self.forget(message.get("id")):
                self.write(message)
                if receipt:
                    self._receipts.append(receipt)

    def _is_wanted(self, message: dict[str, Any]) -> bool:
        """Progress can cross a cancellation, after which MCP allows no more messages about the request."""
        if message["method"] != "notifications/progress":
            return True
        token = _nested(message, "params", "progressToken")
        return any(request.progress_token == token for request in self.pending)

    def set_ask_id(self, request_id: str | int, ask_id: str) -> None:
        if request := self._pending.get(request_id):
            request.ask_id = ask_id

    def fail(self, request: Outgoing, text: str) -> None:
        if request.ask_id:
            text += f' This is no answer, and the ask is kept: call ask_status with id "{request.ask_id}" later.'
        self.forward(framing.failure_reply(request.id, request.method, text))

    def receipts(self) -> list[str]:
        """Those that no daemon has yet confirmed, counting a write that is just ending."""
        if self._write_lock.acquire(timeout=0.2):
            self._write_lock.release()
        return self._receipts.copy()

    def confirm(self, receipts: list[str]) -> None:
        with self._write_lock:
            self._receipts = [receipt for receipt in self._receipts if receipt not in receipts]
