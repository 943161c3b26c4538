"""Choosing which surfaces show an ask and when, and knowing when none could."""

import asyncio
import functools
from collections.abc import Callable, Sequence

from ask_daemon.model.ask import Ask, Summary
from ask_daemon.model.events import (
    AskOpened,
    AskSettled,
    MessageAdded,
    MutingChanged,
    PresenceChanged,
    RoutingChanged,
    SettingsChanged,
    ShowRequested,
)
from ask_daemon.model.lifecycle import Status
from ask_daemon.service.alarm import Alarm
from ask_daemon.service.services import Services
from ask_daemon.service.surface import Surface
from ask_daemon.service.tasks import resolved
from ask_daemon.surfaces.phone_turns import PhoneTurns
from ask_daemon.surfaces.viewers import Viewers

OUTAGE_PATIENCE = 8  # in multiples of retrySeconds: long enough for two retries
GATHER_SECONDS = 0.25
DESERTED_SECONDS = 2  # between looks at whether an agent has come back for its ask

Attempt = Callable[[], asyncio.Future[bool]]


class Router:
    """The policy, whole:

    - An ask that names people is mailed to them. Any other needs the owner, as does one whose mail has all failed
      or is stalled. Its agent is told of a stall once.
    - An ask that needs the owner raises a notification, and is shown in the first window that can take it.
    - It goes to the phone after `forwardMinutes`, or at once if no window can take it. If that fails too, it is unseen.
    - While the owner is away, it goes to the phone at once, as do finished turns, and no window opens. If the phone
      fails, a window that is already open will do. Else it is unseen.
    - A muted agent's asks are only listed. One that its agent has deserted is not forwarded later.
    - A message that is waiting behind a rate limit has not failed, however long that takes.
    """

    def __init__(
        self,
        services: Services,
        viewers: Viewers,
        *,
        notifications: Surface,
        windows: Sequence[Surface],
        phones: Sequence[Surface],
    ) -> None:
        self._asks, self._shown, self._consent = services.asks, services.shown, services.consent
        self._config, self._tasks, self._viewers = services.config, services.tasks, viewers
        services.phone_health.watch(phones)
        self._presence, self._turns = services.presence, PhoneTurns(services)
        self._email: Surface = services.recipients
        self._notifications, self._windows, self._phones = notifications, windows, phones
        self._unreported: dict[str, asyncio.Future[bool]] = {}  # whether each was seen, until its agent is told
        self._forwarded: dict[str, set[str]] = {}  # the phone surfaces that each ask has been given to
        self._kept_from_desk: set[str] = set()  # the asks for which no window opened because the owner was away
        self._stalls: dict[str, bool] = {}  # the asks whose mail is stalled, and whether the agent has been told
        self._alarm = Alarm(self._sweep)
        self.start, self.stop = self._alarm.start, self._alarm.stop
        events = services.events
        events.subscribe_in_transaction(AskOpened, self._on_opening)
        events.subscribe_in_transaction(AskSettled, self._on_settling)
        events.subscribe(AskOpened, self._on_opened)
        events.subscribe(AskSettled, self._on_settled)
        events.subscribe(RoutingChanged, self._on_routing)
        events.subscribe(MessageAdded, self._on_message)
        events.subscribe(ShowRequested, lambda event: self.present(event.ask))
        events.subscribe(PresenceChanged, self._on_presence)
        events.subscribe(MutingChanged, lambda _: self._alarm.ring_within(0))
        events.subscribe(SettingsChanged, self._on_settings)

    def present(self, ask: Ask) -> None:
        """Bring it before the owner now. A call does this for each ask that it opens or continues."""
        if not _waits_on_owner(ask) or self._is_muted(ask):
            return
        attempts: list[Attempt]
        if self._presence.away:
            self._kept_from_desk.add(ask.id)
            attempts = [lambda: self._forward_now(ask), self._check_viewers, lambda: self._outlast_outage(ask)]
        else:
            attempts = [functools.partial(window.show, ask) for window in self._windows]
            attempts.append(lambda: self._forward_now(ask))
        may_open = ask.auto_open and self._config.current.auto_open_browser  # if not, the owner has chosen to look
        seen = self._unreported[ask.id] = self._first_success(ask.id, attempts) if may_open else resolved(True)
        seen.add_done_callback(lambda _: self._wake_if_unseen(ask.id))

    def _is_muted(self, ask: Summary) -> bool:
        return self._asks.askers.is_muted(ask.agent.asker)

    def _wake_if_unseen(self, ask_id: str) -> None:
        if self.is_unseen(ask_id):
            self._asks.nudge(ask_id)

    def is_unseen(self, ask_id: str) -> bool:
        """Whether the agent has yet to be told that the ask could not be shown."""
        seen = self._unreported.get(ask_id)
        if seen is None or not seen.done() or seen.cancelled() or seen.result():
            return False
        if self._viewers.present.is_set() or self._reached_phone(ask_id):
            self._unreported[ask_id] = resolved(True)
            return False
        return True

    def has_news(self, ask_id: str) -> bool:
        """Whether a wait should end, though the ask is open."""
        return self._stalls.get(ask_id) is False or self.is_unseen(ask_id)

    def take_unseen(self, ask_id: str) -> bool:
        """The agent is being told how its ask stands. True only once: the agent can then wait."""
        if ask_id in self._stalls:
            self._stalls[ask_id] = True
        if unseen := self.is_unseen(ask_id):
            self._unreported[ask_id] = resolved(True)
        return unseen

    def _first_success(self, ask_id: str, attempts: Sequence[Attempt]) -> asyncio.Future[bool]:
        """Done at once if no attempt takes time, so that a call which does not wait still learns the outcome."""
        attempt, rest = attempts[0](), attempts[1:]
        if not rest:
            return attempt
        if attempt.done():
            return attempt if attempt.result() else self._first_success(ask_id, rest)

        async def in_the_end() -> bool:  # shielded, since other asks share these futures
            if await asyncio.shield(attempt) or not self._asks.is_open(ask_id):
                return True
            return await asyncio.shield(self._first_success(ask_id, rest))

        return self._tasks.start(in_the_end())

    def _reached_phone(self, ask_id: str) -> bool:
        forwarded = self._for_the_owner(ask_id)
        return any(self._shown.was_sent(forwarded, phone.name) for phone in self._phones)

    def _check_viewers(self) -> asyncio.Future[bool]:
        return self._any_success([self._viewers.check("browser"), self._viewers.check("terminal")])

    def _outlast_outage(self, ask: Ask) -> asyncio.Future[bool]:
        """A prompt that is unseen goes back to its terminal, where nobody is. A retry is the better hope."""
        if not any(phone.available for phone in self._phones):
            return resolved(False)

        async def after_retries() -> bool:
            await asyncio.sleep(OUTAGE_PATIENCE * self._config.current.retry_seconds)
            return not self._asks.is_open(ask.id) or await asyncio.shield(self._forward_now(ask))

        return self._tasks.start(after_retries())

    def _any_success(self, attempts: Sequence[asyncio.Future[bool]]) -> asyncio.Future[bool]:
        if all(attempt.done() for attempt in attempts):
            return resolved(any(attempt.result() for attempt in attempts))

        async def in_the_end() -> bool:
            for attempt in asyncio.as_completed(attempts):
                if await attempt:
                    return True
            return False

        return self._tasks.start(in_the_end())

    def _forward_now(self, ask: Ask) -> asyncio.Future[bool]:
        if not (phones := [phone for phone in self._phones if phone.available]):
            return resolved(False)
        forwarded = self._asks.get(self._for_the_owner(ask.id))
        return self._any_success([self._forward(forwarded, phone) for phone in phones])

    def _forward(self, ask: Ask, phone: Surface) -> asyncio.Future[bool]:
        self._forwarded.setdefault(ask.id, set()).add(phone.name)
        return phone.show(ask)

    def _for_the_owner(self, ask_id: str) -> str:
        """A request whose mail is held is not forwarded itself: the ask to allow its address is."""
        routing = self._asks.routing(ask_id)
        held = (person.address for person in (routing.recipients if routing else ()) if person.status == "held")
        return next(filter(None, map(self._consent.ask_about, held)), ask_id)

    def _sweep(self) -> float | None:
        """Forward the asks that have waited long enough."""
        now, waits = self._asks.clock(), []
        for phone in (phone for phone in self._phones if phone.available):
            patience = 0 if self._presence.away else self._config.current.forward_minutes * 60
            for summary in self._shown.not_shown_on(phone.name, now):
                if (wait := summary.created_at + patience - now) > 0:
                    waits.append(wait)
                elif self._asks.is_deserted(summary.id):
                    waits.append(DESERTED_SECONDS)
                elif phone.name not in self._forwarded.get(summary.id, ()) and not self._is_muted(summary):
                    self._forward(self._asks.get(summary.id), phone)
        return min(waits, default=None)

    # Surfaces that send through the outbox are called inside the transaction, so that a crash loses no message.

    def _on_opening(self, event: AskOpened) -> None:
        if event.ask.routing:
            self._email.show(event.ask)

    def _on_settling(self, event: AskSettled) -> None:
        for surface in (self._email, *self._phones):
            surface.withdraw(event.ask)

    def _on_opened(self, event: AskOpened) -> None:
        if event.ask.routing is None or not event.ask.routing.recipients:  # else `_on_routing` follows
            self._needs_owner(event.ask)

    def _on_routing(self, event: RoutingChanged) -> None:
        ask = self._asks.get(event.ask_id)
        if ask.status is Status.OPEN and ask.needs_owner:
            self._needs_owner(ask)
        if not _waits_on_owner(ask):  # its mail is on its way, so it is no longer unseen
            self._unreported.pop(ask.id, None)
        elif ask.id not in self._unreported:
            self.present(ask)  # in case its last recipient has just failed
        if not (ask.status is Status.OPEN and ask.routing and ask.routing.is_stalled):
            self._stalls.pop(ask.id, None)
        elif ask.id not in self._stalls:
            self._stalls[ask.id] = False
            self._asks.nudge(ask.id)

    def _needs_owner(self, ask: Ask) -> None:
        if self._is_muted(ask):
            return
        self._notifications.show(ask)
        if any(phone.available for phone in self._phones):
            self._alarm.ring_within(GATHER_SECONDS)

    def _on_message(self, event: MessageAdded) -> None:
        if event.author == "agent" and not self._is_muted(ask := self._asks.get(event.ask_id)):
            for surface in (self._notifications, *self._windows, *self._phones):
                surface.update(ask)

    def _on_settled(self, event: AskSettled) -> None:
        self._unreported.pop(event.ask_id, None)
        self._forwarded.pop(event.ask_id, None)
        self._kept_from_desk.discard(event.ask_id)
        self._stalls.pop(event.ask_id, None)
        for surface in (self._notifications, *self._windows):
            surface.withdraw(event.ask)

    def _on_presence(self, event: PresenceChanged) -> None:
        self._alarm.ring_within(0)
        if not event.away:
            kept, self._kept_from_desk = self._kept_from_desk, set()
            for ask in sorted(filter(None, map(self._asks.find, kept)), key=lambda ask: ask.seq):
                self.present(ask)

    def _on_settings(self, event: SettingsChanged) -> None:
        gone = {phone.name for phone in self._phones if not phone.available}
        stranded = [ask_id for ask_id, names in self._forwarded.items() if names & gone]
        self._forwarded.clear()  # a surface that was not set up in time can have them again
        self._turns.send_due()
        for ask_id in stranded:  # what was queued for it may never be tried
            if ask_id in self._unreported and not self._unreported[ask_id].done():
                self.present(self._asks.get(ask_id))
        self._alarm.ring_within(0)


def _waits_on_owner(ask: Ask) -> bool:
    """Mail that is held does too, so the agent must hear if the owner cannot be reached."""
    is_held = ask.routing is not None and any(person.status == "held" for person in ask.routing.recipients)
    return ask.status is Status.OPEN and (ask.needs_owner or is_held)
