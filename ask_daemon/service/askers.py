"""Whose the open asks are: the quota of each agent, and which agents the owner has muted."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ask_daemon.model import limits
from ask_daemon.model.ask import Agent, Summary
from ask_daemon.model.errors import TooMany
from ask_daemon.model.events import MutingChanged
from ask_daemon.service.events import Events
from ask_daemon.store.database import Database

MUTE_SECONDS = 24 * 3600  # a mute that is forgotten must not hide questions for ever
MANY_ASKS = 20


@dataclass(frozen=True)
class Group:
    asker: str
    ask_ids: list[str]  # oldest first
    is_muted: bool


class Askers:
    def __init__(
        self, open_asks: Iterable[Summary], database: Database, events: Events, clock: Callable[[], float]
    ) -> None:
        self._database, self._events, self._clock = database, events, clock
        self._asker_of: dict[str, str] = {}
        self._open: dict[str, dict[str, int]] = {}  # each asker's asks, with their `seq`
        self._muted_until: dict[str, float] = json.loads(database.note("muted") or "{}")
        for ask in open_asks:
            self.add(ask)

    def add(self, ask: Summary) -> None:
        asker = self._asker_of[ask.id] = ask.agent.asker
        self._open.setdefault(asker, {})[ask.id] = ask.seq

    def forget(self, ask_id: str) -> None:
        asker = self._asker_of.pop(ask_id)
        del self._open[asker][ask_id]
        if not self._open[asker]:
            del self._open[asker]

    def open_ids(self, asker: str) -> list[str]:
        return list(self._open.get(asker, ()))

    def check_room(self, agent: Agent) -> None:
        if len(self._open.get(agent.asker, ())) >= limits.OPEN_ASKS_OF_AN_AGENT:
            raise TooMany(
                f"You have {limits.OPEN_ASKS_OF_AN_AGENT:,} asks open, which is the limit for one agent, so this one "
                "was not put to the user. Stop asking: do not retry or reword it. Wait for an answer to an ask that "
                "is open, or end your turn and tell the user what you need."
            )
        if len(self._asker_of) >= limits.OPEN_ASKS:
            raise TooMany(f"{limits.OPEN_ASKS:,} asks are open, which is the limit. Settle or cancel some first.")

    def groups(self) -> list[Group]:
        """By their oldest ask, but one with many asks comes after the others, and a muted one last."""
        oldest_first = sorted(self._open, key=lambda asker: next(iter(self._open[asker].values())))
        groups = [Group(asker, self.open_ids(asker), self.is_muted(asker)) for asker in oldest_first]
        return sorted(groups, key=lambda group: (group.is_muted, len(group.ask_ids) > MANY_ASKS))

    def is_muted(self, asker: str) -> bool:
        return self._muted_until.get(asker, 0) > self._clock()

    def set_muted(self, asker: str, muted: bool) -> None:
        wanted = {other: until for other, until in self._muted_until.items() if other != asker and self.is_muted(other)}
        if muted:
            wanted[asker] = self._clock() + MUTE_SECONDS
        self._database.set_note("muted", json.dumps(wanted))
        self._muted_until = wanted
        self._events.notify(MutingChanged())
