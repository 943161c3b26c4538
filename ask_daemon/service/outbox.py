"""Everything that leaves this machine goes through here: stored first, then tried until it is sent or given up."""

import dataclasses
import logging
import secrets
from collections.abc import Awaitable, Callable
from typing import Any

from ask_daemon.config.sources import Config
from ask_daemon.model.base import shorten
from ask_daemon.model.errors import TooMany
from ask_daemon.model.messages import Delivery, Medium, Message, TryLater, Undeliverable
from ask_daemon.service.alarm import Alarm
from ask_daemon.service.tasks import BackgroundTasks
from ask_daemon.store.outbox import OutboxTable

log = logging.getLogger(__name__)

Sender = Callable[[Delivery], Awaitable[None]]  # raises Undeliverable or TryLater

HOUR = 3600
# In multiples of the retrySeconds setting: with its default, 12 attempts over two days.
BACKOFF = (1, 6, 24, 60, 180, 360, 720, 2160, 4320, 8640, 17280)
LONGEST_RETRY_AFTER = 24 * HOUR
MOST_UNFINISHED = 10_000
AT_ONCE: dict[Medium, int] = {"email": 1, "webhook": 4, "slack": 2, "push": 2}
REMEMBER_SECONDS = 30 * 24 * HOUR
LOOK_SECONDS = 5  # an edit of the config file is noticed only when something reads it


class Outbox:
    def __init__(self, table: OutboxTable, config: Config, tasks: BackgroundTasks, clock: Callable[[], float]) -> None:
        self.table = table
        self.senders: dict[Medium, Sender] = {}
        # Each hears of a delivery's new state inside the transaction that stores it.
        self.on_change: list[Callable[[Delivery], None]] = []
        self.watchers: list[Callable[[], None]] = []  # told of any change once it is stored
        self._config, self._tasks, self._clock = config, tasks, clock
        self._sending: dict[Medium, set[str]] = {medium: set() for medium in AT_ONCE}
        self._left_alone_until: dict[str, float] = {}  # destinations that have sent Retry-After
        self._swept_with = self._mail_settings()
        self._alarm = Alarm(self._sweep)
        self.start, self.stop = self._alarm.start, self._alarm.stop
        config.listeners.append(lambda: self._alarm.ring_within(0))  # waiting mail may be able to go now

    def check_room(self) -> None:
        """For callers that can still refuse the work that would add a message."""
        if self.table.unfinished_count() >= MOST_UNFINISHED:
            raise TooMany(f"{MOST_UNFINISHED:,} messages are waiting to go out, which is the limit.")

    def enqueue(self, message: Message, *, delay: float = 0) -> Delivery:
        """Part of the caller's transaction, if it has one. Mail to an address not yet allowed is held."""
        now = self._clock()
        held = message.medium == "email" and not message.trusted and not self.may_mail(message.destination)
        due_at = max(now + delay, self._left_alone_until.get(message.destination, 0))
        delivery = Delivery(f"msg_{secrets.token_hex(16)}", message, "held" if held else "queued", 0, None, now, due_at)
        with self.table.database.transaction():
            self.table.forget_ended_before(now - REMEMBER_SECONDS)
            self.table.insert(delivery)
            self.tell_watchers()
        self._alarm.ring_within(delay)
        return delivery

    def release(self, address: str) -> None:
        for delivery in self.table.unfinished("destination", address):
            if delivery.status == "held":
                self._change(delivery, status="queued", due_at=self._clock())
        self._alarm.ring_within(0)

    def refuse(self, address: str, cause: str) -> None:
        for delivery in self.table.unfinished("destination", address):
            if delivery.status == "held":
                self._change(delivery, status="failed", error=cause)

    def withdraw(self, message_id: str) -> None:
        if (delivery := self.table.get(message_id)) and delivery.status in ("held", "queued"):
            self._change(delivery, status="withdrawn")

    def dismiss_trouble(self) -> None:
        self.table.dismiss_trouble()
        self.tell_watchers()

    def may_mail(self, address: str) -> bool:
        return self._config.current.allows_mail_to(address) or self.table.is_allowed(address)

    def _change(self, delivery: Delivery, **changes: Any) -> None:
        changed = dataclasses.replace(delivery, **changes)
        with self.table.database.transaction():
            self.table.update(changed)
            for listener in self.on_change:
                listener(changed)
            self.tell_watchers()

    def tell_watchers(self) -> None:
        """Also for a change to a channel or a form, which the owner's pages show beside their deliveries."""
        for watcher in self.watchers:
            self.table.database.after_commit(watcher)

    def _sweep(self) -> float | None:
        """One message at a time to each destination, so that a slow receiver holds up only itself."""
        now, waits = self._clock(), []
        if (settings := self._mail_settings()) != self._swept_with:
            self.table.hasten_mail(now)
            self._swept_with = settings
        for medium, busy in self._sending.items():
            while len(busy) < AT_ONCE[medium] and (delivery := self.table.next_queued(medium, busy, now)):
                wait = max(delivery.due_at or now, self._next_mail_slot(now) if medium == "email" else now) - now
                if wait > 0:
                    waits.append(min(wait, LOOK_SECONDS) if medium == "email" else wait)
                    break
                # Counted before it is made, so that a crash in mid-attempt backs off too.
                attempt = dataclasses.replace(delivery, attempts=delivery.attempts + 1)
                self.table.update(dataclasses.replace(attempt, due_at=now + self._backoff(attempt)))
                busy.add(delivery.message.destination)
                self._tasks.start(self._attempt(attempt))
        return min(waits, default=None)

    def _mail_settings(self) -> list[object]:
        """Those whose change may be the cure for a failed attempt."""
        return [value for name, value in self._config.current if name.startswith("smtp_") or name == "mail_from"]

    def _next_mail_slot(self, now: float) -> float:
        allowance = self._config.current.mail_per_hour
        latest = self.table.mail_times(now - HOUR, allowance)
        return latest[-1] + HOUR if len(latest) >= allowance else now

    def _backoff(self, delivery: Delivery) -> float:
        return self._config.current.retry_seconds * BACKOFF[min(delivery.attempts, len(BACKOFF)) - 1]

    def _leave_alone(self, destination: str, seconds: float) -> None:
        """Retry-After speaks for the receiver, so it holds back the other messages to it too."""
        now = self._clock()
        self._left_alone_until = {other: until for other, until in self._left_alone_until.items() if until > now}
        self._left_alone_until[destination] = now + seconds
        self.table.postpone(destination, now + seconds)

    async def _attempt(self, delivery: Delivery) -> None:
        message = delivery.message
        try:
            changes = await self._send(delivery)
            with self.table.database.transaction():
                if message.medium == "email" and changes["status"] == "sent":
                    self.table.log_mail(self._clock(), self._clock() - HOUR)
                stored = self.table.get(delivery.id)
                if stored and (stored.status == "queued" or changes["status"] == "sent"):  # else withdrawn meanwhile
                    self._change(stored, **changes)
        finally:
            self._sending[message.medium].discard(message.destination)
            self._alarm.ring_within(0)

    async def _send(self, delivery: Delivery) -> dict[str, Any]:
        message = delivery.message
        if message.medium == "email" and not message.trusted and not self.may_mail(message.destination):
            return {"status": "failed", "error": "The owner no longer allows mail to this address."}
        tried_with = self._mail_settings()
        try:
            await self.senders[message.medium](delivery)
        except Undeliverable as error:
            return {"status": "failed", "error": shorten(str(error), 300)}
        except Exception as error:
            if not isinstance(error, TryLater):
                # Only its type: a library's message can quote the URL.
                log.error("Sending %s failed with %s", delivery.id, type(error).__name__)
            retry = error if isinstance(error, TryLater) else TryLater(f"askd failed with {type(error).__name__}.")
            if asked := min(retry.after or 0, LONGEST_RETRY_AFTER):
                self._leave_alone(delivery.message.destination, asked)
            wait = max(self._backoff(delivery), asked)
            status = "queued" if delivery.attempts <= len(BACKOFF) else "failed"
            if message.medium == "email" and tried_with != self._mail_settings():  # changed in mid-attempt
                status, wait = "queued", 0
            return {"status": status, "error": shorten(str(retry), 300), "due_at": self._clock() + wait}
        return {"status": "sent", "error": None}
