"""Ends asks whose time is up. The times are rows and wall-clock values, so a restart or a sleep loses none."""

from ask_daemon.config.sources import Config
from ask_daemon.model.events import AskOpened, DeadlineExtended, WaitingChanged
from ask_daemon.service.alarm import LONGEST_NAP, Alarm
from ask_daemon.service.asks import Asks
from ask_daemon.service.events import Events


class Timekeeper:
    def __init__(self, events: Events, asks: Asks, config: Config) -> None:
        self._asks = asks
        self._config = config
        self._due: float | None = None
        self._alarm = Alarm(self.sweep)
        self.start, self.stop = self._alarm.start, self._alarm.stop
        for kind in (AskOpened, DeadlineExtended, WaitingChanged):
            # Half a second is soon enough for any deadline, and keeps a burst of asks to one sweep.
            events.subscribe(kind, lambda _: self._alarm.ring_within(0.5))

    def sweep(self) -> float | None:
        """End what is due; the seconds until the next sweep, or None if nothing is pending."""
        now = self._asks.clock()
        if self._due is not None and now - self._due > LONGEST_NAP:
            self._asks.restart_abandonment()  # the machine slept, and so did the agents
        next_times = [self._asks.expire_overdue(), self._asks.cancel_abandoned(self._config.current.abandon_seconds)]
        times = [time for time in next_times if time is not None]
        self._due = min(now + LONGEST_NAP, *times) if times else None
        return None if self._due is None else self._due - now
