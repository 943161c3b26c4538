"""The terminals that are connected, and what becomes of their asks when one goes."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from ask_daemon.model.actor import Actor, Via
from ask_daemon.model.errors import AskdError
from ask_daemon.model.events import ShowRequested
from ask_daemon.service.asks import Asks
from ask_daemon.service.events import Events
from ask_daemon.service.tasks import BackgroundTasks

log = logging.getLogger(__name__)

RETURN_SECONDS = 1  # a window that has only lost its connection is back within this


@dataclass(eq=False)
class Terminal:
    popup_for: str | None  # the ask that the daemon opened it for; None if the person started it
    queued: set[str] = field(default_factory=set)
    silent: bool = False  # the daemon dropped it, so its window may still be open


class Terminals:
    def __init__(self, events: Events, asks: Asks, tasks: BackgroundTasks, stopping: asyncio.Event) -> None:
        self._events, self._asks, self._tasks, self._stopping = events, asks, tasks, stopping
        self._connected: list[Terminal] = []
        self._relied_on_for: set[str] = set()
        self._expected_until = 0.0
        self.present = asyncio.Event()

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

    def forget(self, ask_id: str) -> None:
        self._relied_on_for.discard(ask_id)
        for terminal in self._connected:
            terminal.queued.discard(ask_id)

    def _left(self, terminal: Terminal) -> None:
        if self._stopping.is_set():
            return
        try:
            if not terminal.popup_for:
                self._relied_on_for -= terminal.queued  # the person saw them, and chose to leave
            elif not terminal.silent and all(other.popup_for != terminal.popup_for for other in self._connected):
                self._window_closed(terminal.queued | {terminal.popup_for})
            if not self._connected:
                unseen, self._relied_on_for = self._relied_on_for, set()
                for ask in sorted(map(self._asks.get, unseen), key=lambda ask: ask.seq):
                    self._events.notify(ShowRequested(ask))
        except AskdError as error:
            log.warning("After a terminal closed: %s", error)

    def _window_closed(self, ask_ids: set[str]) -> None:
        for ask in map(self._asks.get, filter(self._asks.is_open, ask_ids)):
            if ask.surface == "terminal" and ask.auto_open:
                self._asks.cancel(ask.id, Actor.owner(Via.WINDOW_CLOSED))
