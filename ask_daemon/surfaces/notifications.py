"""Notifications: one for a burst of asks or for a reply, and one reminder."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from ask_daemon.config.settings import Settings
from ask_daemon.config.sources import Config
from ask_daemon.model.ask import Ask
from ask_daemon.model.base import shorten
from ask_daemon.model.events import AlertRaised, DraftSaved
from ask_daemon.render.agents import agent_label
from ask_daemon.render.i18n import Translator, negotiate, translator
from ask_daemon.render.plain import inert
from ask_daemon.service.asks import Asks
from ask_daemon.service.events import Events
from ask_daemon.service.surface import Surface
from ask_daemon.service.tasks import BackgroundTasks, resolved
from ask_daemon.surfaces.desktop import Desktop
from ask_daemon.surfaces.notifier import Notifier

GATHER_SECONDS = 0.4
BURST_SECONDS = 5
TITLE_CHARACTERS = 250


def desktop_translator(settings: Settings, desktop: Desktop) -> Translator:
    system_language = desktop.variables.get("LANG", "").partition(".")[0].replace("_", "-")
    return translator(negotiate(settings.language, system_language))


@dataclass
class Alert:
    ask_ids: list[str]
    title: str
    body: str
    identifier: str | None = None
    raised_at: float = field(default_factory=time.monotonic)


class NotificationSurface(Surface):
    name = "notification"

    def __init__(
        self,
        events: Events,
        asks: Asks,
        config: Config,
        desktop: Desktop,
        tasks: BackgroundTasks,
        on_click: Callable[[str], object],
    ) -> None:
        self._events = events
        self._asks, self._config, self._desktop, self._tasks, self._on_click = asks, config, desktop, tasks, on_click
        self._notifier = Notifier(desktop)
        self._gathered: list[str] = []
        self._showing: list[Alert] = []
        self._reminders: dict[str, asyncio.TimerHandle] = {}
        self._announced: set[str] = set()
        events.subscribe(DraftSaved, lambda event: self._cancel_reminder(event.ask_id))

    def show(self, ask: Ask) -> asyncio.Future[bool]:
        if ask.id not in self._announced:
            self._announced.add(ask.id)
            self._announce(ask.id)
            self._remind_later(ask.id)
        return resolved(False)  # it points to the ask, and cannot take an answer

    def update(self, ask: Ask) -> None:
        self._raise([ask.id], "reply")
        self._remind_later(ask.id)

    def withdraw(self, ask: Ask) -> None:
        self._announced.discard(ask.id)
        self._cancel_reminder(ask.id)
        self._withdraw_settled()

    def _cancel_reminder(self, ask_id: str) -> None:
        if reminder := self._reminders.pop(ask_id, None):
            reminder.cancel()

    def _remind_later(self, ask_id: str) -> None:
        if ask_id not in self._reminders and (delay := self._config.current.reminder_seconds):
            self._reminders[ask_id] = self._tasks.later(delay, self._remind)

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
        if not ask_ids or not (first := self._asks.find(ask_ids[0])) or self._asks.askers.is_muted(first.agent.asker):
            return
        t, agent = desktop_translator(self._config.current, self._desktop), agent_label(first.agent)
        title = t(
            "notify.many" if kind == "one" and len(ask_ids) > 1 else f"notify.{kind}", count=len(ask_ids), agent=agent
        )
        alert = Alert(ask_ids, inert(shorten(title, TITLE_CHARACTERS)), inert(first.title))
        self._showing.append(alert)
        self._tasks.start(self._show(alert))

    async def _show(self, alert: Alert) -> None:
        def clicked() -> None:
            self._on_click(next(filter(self._asks.is_open, alert.ask_ids), alert.ask_ids[0]))

        if self._config.current.notification:
            alert.identifier = await self._notifier.show(alert.title, alert.body, clicked)
        if any(alert is showing for showing in self._showing):
            self._events.notify(
                AlertRaised(tuple(alert.ask_ids), alert.title, alert.body, alert.identifier is not None)
            )
        elif alert.identifier:  # settled while it was being shown
            await self._notifier.withdraw(alert.identifier)

    def _withdraw_settled(self) -> None:
        showing, self._showing = self._showing, []
        for alert in showing:
            if any(map(self._asks.is_open, reversed(alert.ask_ids))):
                self._showing.append(alert)
            elif alert.identifier:
                self._tasks.start(self._notifier.withdraw(alert.identifier))
