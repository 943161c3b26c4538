"""Which calls are waiting for which asks."""

import asyncio
from collections.abc import Callable

from ask_daemon.model.ask import Ask


class Waiter:
    """One call's claim on an ask. It lasts until the result has reached the agent, or cannot."""

    def __init__(self, ask_id: str, began_at: float, on_release: Callable[["Waiter"], None]) -> None:
        self.ask_id, self.began_at = ask_id, began_at
        self.woken = asyncio.Event()
        self.released = False
        self.settled: Ask | None = None  # saves reading it back on the way to the agent
        self._on_release = on_release

    def release(self) -> None:
        if not self.released:
            self.released = True
            self.woken.set()
            self._on_release(self)


class Waiters:
    def __init__(self, on_change: Callable[[str], None]) -> None:
        """`on_change` hears when an ask gains its first waiter or loses its last."""
        self._by_ask: dict[str, set[Waiter]] = {}
        self._on_change = on_change

    def __contains__(self, ask_id: object) -> bool:
        return ask_id in self._by_ask

    def last_began_at(self, ask_id: str) -> float:
        return max((waiter.began_at for waiter in self._by_ask.get(ask_id, ())), default=0)

    def add(self, ask_id: str, now: float) -> Waiter:
        waiter = Waiter(ask_id, now, self._remove)
        waiters = self._by_ask.setdefault(ask_id, set())
        waiters.add(waiter)
        if len(waiters) == 1:
            self._on_change(ask_id)
        return waiter

    def wake(self, settled: Ask) -> None:
        for waiter in self._by_ask.get(settled.id, ()):
            waiter.settled = settled
            waiter.woken.set()

    def nudge(self, ask_id: str) -> None:
        """The ask is still open, but has changed in a way that its waiters should look at."""
        for waiter in self._by_ask.get(ask_id, ()):
            waiter.woken.set()

    def _remove(self, waiter: Waiter) -> None:
        waiters = self._by_ask[waiter.ask_id]
        waiters.remove(waiter)
        if not waiters:
            del self._by_ask[waiter.ask_id]
            self._on_change(waiter.ask_id)
