"""The frames in which a client draws asks in its conversation (MCP Apps)."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator

from ask_daemon.model.ask import Ask
from ask_daemon.service.surface import Surface
from ask_daemon.service.tasks import resolved

FRAME_WAIT_SECONDS = 5


class FrameSurface(Surface):
    """The client opens the frame. Some do so late or never, so an ask is shown only once its frame follows it."""

    name = "apps"

    def __init__(self, open_inbox: Callable[[str], Awaitable[bool]]) -> None:
        self.open_inbox = open_inbox
        self._expected: dict[str, asyncio.Future[bool]] = {}
        self._watchers: Counter[str] = Counter()

    def expect(self, ask_id: str) -> None:
        """Its client has said that it draws asks."""
        if ask_id not in self._expected:
            loop = asyncio.get_running_loop()
            self._expected[ask_id] = loop.create_future()
            loop.call_later(FRAME_WAIT_SECONDS, self._resolve, ask_id, False)

    def show(self, ask: Ask) -> asyncio.Future[bool]:
        if ask.id in self._watchers:
            return resolved(True)
        return self._expected.get(ask.id) or resolved(False)

    @contextlib.contextmanager
    def watching(self, ask_id: str) -> Iterator[None]:
        self._resolve(ask_id, True)
        self._watchers += Counter([ask_id])
        try:
            yield
        finally:
            self._watchers -= Counter([ask_id])

    def _resolve(self, ask_id: str, shown: bool) -> None:
        if (future := self._expected.pop(ask_id, None)) and not future.done():
            future.set_result(shown)
