"""Deciding when to interrupt: once for a burst of asks or for a reply, and one reminder."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from ask_daemon.config.sources import Config
from ask_daemon.model.base import shorten
from ask_daemon.render.i18n import negotiate, translator
from ask_daemon.render.plain import inert
from ask_daemon.service.asks import Asks
from ask_daemon.service.events import Change
from ask_daemon.service.tasks import BackgroundTasks
from ask_daemon.surfaces.desktop import Desktop
from ask_daemon.surfaces.notifier import Notifier

GATHER_SECONDS = 0.4
BURST_SECONDS = 5


@dataclass
class Alert:
    ask_ids: list[str]
    title: str
    body: str
    on_desktop: bool = False
    identifier: str | None = None
    raised_at: float = field(default_factory=time.monotonic)


class Alerts:
    def __init__(
        self, asks: Asks, config: Config, desktop: Desktop, tasks: BackgroundTasks, on_click: Callable[[str], object]
    ):
        self.listeners: list[Callable[[Alert], None]] = []
        self._asks, self._config, self._desktop, self._tasks, self._on_click = asks, config, desktop, tasks, on_click
        self._notifier = Notifier(desktop)
        self._gathered: list[str] = []
        self._showing: list[Alert] = []
        self._reminders: dict[str, asyncio.TimerHandle] = {}
        asks.events.subscribe(self._on_change)

    def _on_change(self, change: Change) -> None:
        if change.kind in ("opened", "errand") and self._is_news(change):
            self._announce(change.ask_id)
            self._remind_later(change.ask_id)
        elif change.kind == "remarked" and self._asks.table.last_to_speak(change.ask_id) == "agent":
            self._raise([change.ask_id], "reply")
            self._remind_later(change.ask_id)
        elif change.kind in ("settled", "drafted") and (reminder := self._reminders.pop(change.ask_id, None)):
            reminder.cancel()
        if change.kind == "settled":
            self._withdraw_settled()

    def _remind_later(self, ask_id: str) -> None:
        if ask_id not in self._reminders and (delay := self._config.current.reminder_seconds):
            self._reminders[ask_id] = self._tasks.later(delay, self._remind)

    def _is_news(self, change: Change) -> bool:
        """An ask for other people is news to the owner only once nobody else can get it."""
        routing = self._asks.table.routing(change.ask_id)
        if routing is None or change.kind == "opened":
            return routing is None or routing.needs_owner
        known = change.ask_id in self._gathered or any(change.ask_id in alert.ask_ids for alert in self._showing)
        return routing.needs_owner and not known and self._asks.is_open(change.ask_id)

    def _announce(self, ask_id: str) -> None:
        if self._showing and time.monotonic() - self._showing[-1].raised_at < BURST_SECONDS:
            self._showing[-1].ask_ids.append(ask_id)
            return
        self._gathered.append(ask_id)
        if len(self._gathered) == 1:
            self._tasks.later(GATHER_SECONDS, self._end_gathering)

    def _end_gathering(self) -> None:
        gathered, self._gathered = self._gathered, []
        self._raise(gathered, "one")

    def _remind(self) -> None:
        """One reminder stands for every ask that has not had one."""
        due, self._reminders = self._reminders, {}
        for timer in due.values():
            timer.cancel()
        self._raise(list(due), "reminder")

    def _raise(self, ask_ids: list[str], kind: Literal["one", "reply", "reminder"]) -> None:
        ask_ids = list(filter(self._asks.is_open, ask_ids))
        if not ask_ids or not (first := self._asks.table.get(ask_ids[0])):
            return
        system_language = self._desktop.variables.get("LANG", "").partition(".")[0].replace("_", "-")
        t = translator(negotiate(self._config.current.language, system_language))
        agent = " · ".join(filter(None, [first.agent.name, first.agent.project]))
        title = t(
            "notify.many" if kind == "one" and len(ask_ids) > 1 else f"notify.{kind}", count=len(ask_ids), agent=agent
        )
        alert = Alert(ask_ids, inert(shorten(title, 100)), inert(first.title))
        self._showing.append(alert)
        self._tasks.start(self._show(alert))

    async def _show(self, alert: Alert) -> None:
        def clicked() -> None:
            self._on_click(next(filter(self._asks.is_open, alert.ask_ids), alert.ask_ids[0]))

        if self._config.current.notification:
            alert.identifier = await self._notifier.show(alert.title, alert.body, clicked)
            alert.on_desktop = alert.identifier is not None
        if any(alert is showing for showing in self._showing):
            for listener in self.listeners:
                listener(alert)
        elif alert.identifier:  # settled while it was being shown
            await self._notifier.withdraw(alert.identifier)

    def _withdraw_settled(self) -> None:
        showing, self._showing = self._showing, []
        for alert in showing:
            if any(map(self._asks.is_open, reversed(alert.ask_ids))):
                self._showing.append(alert)
            elif alert.identifier:
                self._tasks.start(self._notifier.withdraw(alert.identifier))
