"""Waiting for an ask's result, for callers of every kind."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from ask_daemon.model.ask import Ask
from ask_daemon.model.lifecycle import Status
from ask_daemon.service.asks import Asks
from ask_daemon.service.tasks import BackgroundTasks
from ask_daemon.service.waiters import Waiter

GRACE_SECONDS = 1  # a caller counts as waiting for this long after a poll, so that it can begin the next


class Presenter(Protocol):
    def present(self, ask: Ask) -> None: ...
    def has_news(self, ask_id: str) -> bool: ...
    def take_unseen(self, ask_id: str) -> bool: ...


@dataclass(frozen=True)
class Outcome:
    ask: Ask
    unseen: bool = False  # it could not be shown; a caller is told so once


class Waiting:
    def __init__(self, asks: Asks, presenter: Presenter, tasks: BackgroundTasks) -> None:
        self._asks, self._presenter, self._tasks = asks, presenter, tasks

    def begin(self, ask: Ask) -> Outcome:
        """Show an ask whose caller polls for the result."""
        if ask.status is Status.OPEN and (ask.leased or not ask.id_shared):  # its first poll is on its way
            self._release_after_grace(self._asks.add_waiter(ask.id))
        self._presenter.present(ask)
        return Outcome(ask, self._presenter.take_unseen(ask.id))

    async def poll(self, ask: Ask, seconds: float) -> Outcome:
        """Until the ask is settled, turns out to be unseen or stalled, or the person asks back."""
        self._asks.known_to(ask.id, None)
        if ask.status is Status.OPEN and seconds:
            asked_back = self._asks.asked_back_since(ask)
            ask = await self._wait_as_new_waiter(
                ask.id, seconds, lambda: self._presenter.has_news(ask.id) or asked_back()
            )
        return Outcome(ask, self._presenter.take_unseen(ask.id))

    async def until_settled(self, ask: Ask) -> Ask:
        """Show an ask whose caller can be told nothing but its result."""
        self._presenter.present(ask)
        return await self._wait_as_new_waiter(ask.id, None, lambda: False)

    def is_over(self, waiter: Waiter, until: Callable[[], bool]) -> bool:
        return not self._asks.is_open(waiter.ask_id) or waiter.released or until()

    async def wait(self, waiter: Waiter, seconds: float | None, until: Callable[[], bool]) -> None:
        """`until` is looked at whenever the waiter is woken."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not self.is_over(waiter, until):
                    waiter.woken.clear()
                    await waiter.woken.wait()

    async def _wait_as_new_waiter(self, ask_id: str, seconds: float | None, until: Callable[[], bool]) -> Ask:
        waiter = self._asks.add_waiter(ask_id)
        try:
            await self.wait(waiter, seconds, until)
            return waiter.settled or self._asks.get(ask_id)
        finally:
            self._release_after_grace(waiter)

    def _release_after_grace(self, waiter: Waiter) -> None:
        if self._asks.is_open(waiter.ask_id):
            self._tasks.later(GRACE_SECONDS, waiter.release)
        else:
            waiter.release()
