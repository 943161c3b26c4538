"""Notifications: one at a time, for all the asks that are new, and ever rarer for an agent that is not answered."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ask_daemon.config.settings import Settings
from ask_daemon.config.sources import Config
from ask_daemon.model.actor import Via
from ask_daemon.model.ask import Ask
from ask_daemon.model.base import shorten
from ask_daemon.model.events import AlertRaised, DraftSaved, MessageAdded
from ask_daemon.render.agents import agent_label, news_key
from ask_daemon.render.i18n import Translator, negotiate, translator
from ask_daemon.render.plain import inert
from ask_daemon.service.asks import Asks
from ask_daemon.service.events import Events
from ask_daemon.service.surface import Surface
from ask_daemon.service.tasks import BackgroundTasks, resolved
from ask_daemon.surfaces.desktop import Desktop
from ask_daemon.surfaces.notifier import Notifier

GATHER_SECONDS = 0.4
BURST_SECONDS = 5  # the least time between two, unless the owner has acted meanwhile
LONGEST_PAUSE_SECONDS = 300
TITLE_CHARACTERS = 250

Kind = Literal["one", "reply", "reminder", "stalled"]


def desktop_translator(settings: Settings, desktop: Desktop) -> Translator:
    system_language = desktop.variables.get("LANG", "").partition(".")[0].replace("_", "-")
    return translator(negotiate(settings.language, system_language))


@dataclass
class Alert:
    ask_ids: list[str]  # the first is the one that its text names
    title: str
    body: str
    identifier: str | None = None


@dataclass(frozen=True)
class Pause:
    """After a notification about an agent."""

    seconds: float = 0
    ends_at: float = 0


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
        self._news: dict[str, Kind] = {}  # for the next notification
        self._next: asyncio.TimerHandle | None = None
        self._showing: Alert | None = None
        self._quiet_until = 0.0
        self._pauses: dict[str, Pause] = {}  # by asker
        self._reminders: dict[str, asyncio.TimerHandle] = {}
        self._announced: dict[str, str] = {}  # each ask's asker
        events.subscribe(DraftSaved, lambda event: self._cancel_reminder(event.ask_id))
        events.subscribe(MessageAdded, self._on_message)

    def show(self, ask: Ask) -> asyncio.Future[bool]:
        if ask.id not in self._announced:
            self._announce(ask, "stalled" if ask.routing and ask.routing.is_stalled else "one")
        return resolved(False)  # it points to the ask, and cannot take an answer

    def update(self, ask: Ask) -> None:
        self._announce(ask, "reply")

    def withdraw(self, ask: Ask) -> None:
        self._announced.pop(ask.id, None)
        self._news.pop(ask.id, None)
        self._cancel_reminder(ask.id)
        by_owner = ask.response is not None and ask.response.by == "owner"
        if by_owner:
            self._end_pause(ask.agent.asker)
        if self._showing and ask.id in self._showing.ask_ids:  # its text is out of date
            others = self._take_down()
            if not by_owner or (ask.response and ask.response.via == Via.CLIENT):  # else they have seen the list
                self._add_news(others, "reminder")

    def _on_message(self, event: MessageAdded) -> None:
        if event.author == "person" and event.ask_id in self._announced:
            self._end_pause(self._announced[event.ask_id])

    def _end_pause(self, asker: str) -> None:
        self._pauses.pop(asker, None)
        self._quiet_until = 0

    def _announce(self, ask: Ask, kind: Kind) -> None:
        self._announced[ask.id] = ask.agent.asker
        self._add_news([ask.id], kind)
        if ask.id not in self._reminders and (delay := self._config.current.reminder_seconds):
            self._reminders[ask.id] = self._tasks.later(delay, self._remind)

    def _cancel_reminder(self, ask_id: str) -> None:
        if reminder := self._reminders.pop(ask_id, None):
            reminder.cancel()

    def _remind(self) -> None:
        """One reminder stands for every ask that has not had one."""
        due, self._reminders = self._reminders, {}
        for timer in due.values():
            timer.cancel()
        self._add_news(list(due), "reminder")

    def _add_news(self, ask_ids: list[str], kind: Kind) -> None:
        if not (ask_ids := self._wanted(ask_ids)):
            return
        for ask_id in ask_ids:
            if kind != "reminder" or ask_id not in self._news:
                self._news[ask_id] = kind
        now = asyncio.get_running_loop().time()
        pause_ends = min(self._pauses.get(self._announced[ask_id], Pause()).ends_at for ask_id in ask_ids)
        due = max(now + GATHER_SECONDS, self._quiet_until, pause_ends)
        if self._next is None or due < self._next.when():
            if self._next:
                self._next.cancel()
            self._next = self._tasks.later(due - now, self._raise)

    def _wanted(self, ask_ids: list[str]) -> list[str]:
        is_muted = self._asks.askers.is_muted
        return [one for one in ask_ids if one in self._announced and not is_muted(self._announced[one])]

    def _raise(self) -> None:
        """In place of the notification that is showing, whose asks it counts too."""
        news, self._news, self._next = self._news, {}, None
        due = [one for one in news if news[one] != "reminder" or not self._asks.is_deserted(one)]
        new_ids = sorted(self._wanted(due), key=lambda ask_id: news[ask_id] == "reminder")
        if not new_ids or not (first := self._asks.find(new_ids[0])):
            return
        self._pause({self._announced[ask_id] for ask_id in new_ids})
        ask_ids, kind = list(dict.fromkeys(new_ids + self._take_down())), news[first.id]
        t, agent = desktop_translator(self._config.current, self._desktop), agent_label(first.agent)
        opening = "notify.many" if len(ask_ids) > 1 else news_key(first)
        title = t(opening if kind == "one" else f"notify.{kind}", count=len(ask_ids), agent=agent)
        body = first.title if agent in title else f"{first.title} ({agent})"
        self._showing = Alert(ask_ids, inert(shorten(title, TITLE_CHARACTERS)), inert(body))
        self._tasks.start(self._show(self._showing))

    def _pause(self, askers: set[str]) -> None:
        """An agent's pause doubles each time, until the owner acts on one of its asks or it has long been quiet."""
        now = asyncio.get_running_loop().time()
        self._quiet_until = now + BURST_SECONDS
        self._pauses = {
            asker: pause for asker, pause in self._pauses.items() if now < pause.ends_at + LONGEST_PAUSE_SECONDS
        }
        for asker in askers:
            seconds = min(2 * self._pauses.get(asker, Pause()).seconds or BURST_SECONDS, LONGEST_PAUSE_SECONDS)
            self._pauses[asker] = Pause(seconds, now + seconds)

    def _take_down(self) -> list[str]:
        """The asks that it was still for."""
        alert, self._showing = self._showing, None
        if alert and alert.identifier:
            self._tasks.start(self._notifier.withdraw(alert.identifier))
        return self._wanted(alert.ask_ids) if alert else []

    async def _show(self, alert: Alert) -> None:
        def clicked() -> None:
            self._on_click(next(filter(self._asks.is_open, alert.ask_ids), alert.ask_ids[0]))

        if self._config.current.notification:
            alert.identifier = await self._notifier.show(alert.title, alert.body, clicked)
        if alert is self._showing:
            self._events.notify(
                AlertRaised(tuple(alert.ask_ids), alert.title, alert.body, alert.identifier is not None)
            )
        elif alert.identifier:  # taken down while it was being shown
            await self._notifier.withdraw(alert.identifier)
