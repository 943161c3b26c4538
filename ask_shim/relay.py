"""Reading the client's messages: answer what needs no daemon, and queue the rest for the link."""

from __future__ import annotations

import os
import queue
import threading

from ask_shim import framing, handshake_cache
from ask_shim.places import Places
from ask_shim.tracker import Outgoing, RequestTracker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any

    from ask_shim.link import Link
    from ask_shim.options import Options

# Loading the HTTP client would compete with the opening messages, so the link waits this long unless needed.
LINK_DELAY_SECONDS = 0.15


class Relay:
    def __init__(self, options: Options, stdout: IO[bytes]) -> None:
        self._options = options
        self._places = Places()
        self._tracker = RequestTracker(stdout)
        self._conversation = handshake_cache.Conversation(options.client)
        self._outbox: queue.SimpleQueue[Outgoing | None] = queue.SimpleQueue()
        self._needed = threading.Event()
        self._link: Link | None = None

    def run(self, stdin: IO[bytes]) -> None:
        """Returns at the end of input."""
        threading.Thread(target=self._run_link, daemon=True).start()
        for item in framing.read(stdin):
            if isinstance(item, framing.Malformed):
                self._tracker.write(item.reply)
            else:
                self._handle(Outgoing(*item), item[1])

    def close(self) -> None:
        if self._link:
            self._link.close()

    def _run_link(self) -> None:
        self._needed.wait(LINK_DELAY_SECONDS)
        try:
            from ask_shim.link import Link

            self._link = Link(self._options, self._places, self._tracker, self._outbox)
            self._link.run()
        except Exception:
            # With no link, every call would hang. An exit is something that the client can see.
            import traceback

            traceback.print_exc()
            os._exit(1)

    def _handle(self, outgoing: Outgoing, message: dict[str, Any]) -> None:
        if outgoing.method == "initialize":
            self._tracker.handshake = [outgoing]
        elif outgoing.method == "notifications/initialized":
            self._tracker.handshake = [*self._tracker.handshake[:1], outgoing]
        elif outgoing.method == "notifications/cancelled":
            params = message.get("params")
            if not (isinstance(params, dict) and self._tracker.forget(params.get("requestId"))):
                return  # OpenCode cancels every call after it has succeeded

        if outgoing.id is not None:
            if (result := self._local_reply(message)) is not None:
                self._tracker.write(framing.result_reply(outgoing.id, result))
                if outgoing.method != "initialize":
                    return
            else:
                self._tracker.expect_reply(outgoing)
                self._needed.set()
        self._outbox.put(outgoing)

    def _local_reply(self, request: dict[str, Any]) -> object:
        if request["method"] == "ping" and self._tracker.handshake:
            return {}  # a keep-alive is no reason to start a stopped daemon
        key = self._conversation.key(request)
        if key is None or self._options.url or "config" in self._options.requested_settings:
            return None
        return handshake_cache.load(self._places.handshake_cache_file).get(key)
