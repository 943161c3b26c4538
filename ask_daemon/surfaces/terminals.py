"""The terminals that are connected, and what becomes of their asks when one goes."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ask_daemon.model.answers import WINDOW_CLOSED
from ask_daemon.model.ask import Ask
from ask_daemon.model.errors import AskdError
from ask_daemon.service.asks import Asks
from ask_daemon.service.events import Change
from ask_daemon.service.tasks import BackgroundTasks

log = logging.getLogger(__name__)

RETURN_SECONDS = 1  # a window that has only lost its connection is back within this


@dataclass(eq=False)
class Terminal:
    popup_for: str | None  # the ask that the daemon opened it for; None if the person started it
    holding: set[str] = field(default_factory=set)  # the asks in its queue


class Terminals:
    def __init__(
        self, asks: Asks, tasks: BackgroundTasks, stopping: asyncio.Event, present: Callable[[Ask], None]
    ) -> None:
        self._asks, self._tasks, self._stopping, self._present = asks, tasks, stopping, present
        self._connected: list[Terminal] = []
        self._relied_on_for: set[str] = set()
        self._expected_until = 0.0
        self.present = asyncio.Event()
        asks.events.subscribe(self._on_change)

    def rely_on_for(self, ask_id: str) -> None:
        """Nothing else opens for this ask. If the terminals go without having queued it, it is presented again."""
        self._relied_on_for.add(ask_id)

    def stop_relying(self) -> None:
        self._relied_on_for.clear()

    async def wait(self, seconds: float) -> bool:
        """Whether one connected, however briefly."""
        with contextlib.suppress(TimeoutError):
            return await asyncio.wait_for(self.present.wait(), seconds)
        return self.present.is_set()

    @property
    def may_return_within(self) -> float:
        return max(0, self._expected_until - time.monotonic())

    @contextlib.contextmanager
    def connected(self, terminal: Terminal) -> Iterator[None]:
        self._connected.append(terminal)
        self.present.set()
        try:
            yield
        finally:
            self._connected.remove(terminal)
            if not self._connected:
                self.present.clear()
                self._expected_until = time.monotonic() + RETURN_SECONDS
            self._tasks.later(RETURN_SECONDS, lambda: self._left(terminal))

    def _on_change(self, change: Change) -> None:
        if change.kind == "settled":
            self._relied_on_for.discard(change.ask_id)
            for terminal in self._connected:
                terminal.holding.discard(change.ask_id)

    def _left(self, terminal: Terminal) -> None:
        if self._stopping.is_set():
            return
        try:
            if not terminal.popup_for:
                self._relied_on_for -= terminal.holding  # the person saw them, and chose to leave
            elif all(other.popup_for != terminal.popup_for for other in self._connected):
                self._window_closed(terminal.holding | {terminal.popup_for})
            if not self._connected:
                unseen, self._relied_on_for = self._relied_on_for, set()
                for ask in sorted(map(self._asks.get, unseen), key=lambda ask: ask.seq):
                    self._present(ask)
        except AskdError as error:
            log.warning("After a terminal closed: %s", error)

    def _window_closed(self, ask_ids: set[str]) -> None:
        for ask in map(self._asks.get, filter(self._asks.is_open, ask_ids)):
            if ask.surface == "terminal" and ask.auto_open:
                self._asks.cancel(ask.id, by="owner", via=WINDOW_CLOSED)
