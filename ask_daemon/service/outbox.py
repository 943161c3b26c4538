"""Everything that leaves this machine goes through here: stored first, then tried until it is sent or given up."""

import asyncio
import contextlib
import dataclasses
import logging
import secrets
from collections.abc import Awaitable, Callable
from typing import Any, Literal

from ask_daemon.config.sources import Config
from ask_daemon.model.base import shorten
from ask_daemon.model.errors import Conflict, StorageFailed, TooMany
from ask_daemon.model.events import DeliveryUpdated, OutboxChanged, SettingsChanged
from ask_daemon.model.messages import Delivery, DeliveryStatus, Medium, Message, TryLater, Undeliverable
from ask_daemon.service.alarm import Alarm
from ask_daemon.service.events import Events
from ask_daemon.service.tasks import BackgroundTasks
from ask_daemon.store.outbox import OutboxTable

log = logging.getLogger(__name__)

# Returns the service's own id for the message, if it gives one. Raises Undeliverable or TryLater.
Sender = Callable[[Delivery], Awaitable[str | None]]

HOUR = 3600
# In multiples of the retrySeconds setting: with its default, 12 attempts over two days.
BACKOFF = (1, 6, 24, 60, 180, 360, 720, 2160, 4320, 8640, 17280)
LONGEST_RETRY_AFTER = 24 * HOUR
MAX_UNFINISHED = 10_000
REMEMBER_SECONDS = 30 * 24 * HOUR
DRAIN_SECONDS = 5  # well within the time after which `askd stop` kills the daemon


class Outbox:
    def __init__(
        self, table: OutboxTable, events: Events, config: Config, tasks: BackgroundTasks, clock: Callable[[], float]
    ) -> None:
        self._table, self._events, self._config, self._tasks, self._clock = table, events, config, tasks, clock
        self._senders: dict[Medium, tuple[Sender, int]] = {}
        self._sending: dict[Medium, set[str]] = {}
        self._left_alone_until: dict[str, float] = {}  # destinations that have sent Retry-After
        self._swept_with = self._mail_settings()
        self._alarm = Alarm(self._sweep)
        self._attempts: set[asyncio.Task[None]] = set()
        self.stop = self._alarm.stop
        events.subscribe(SettingsChanged, lambda _: self._alarm.ring_within(0))  # waiting mail may be able to go now

    def start(self) -> None:
        with contextlib.suppress(StorageFailed):  # the next message tries again
            self._table.forget_ended_before(self._clock() - REMEMBER_SECONDS)
        self._alarm.start()

    async def drain(self) -> None:
        """After `stop`, let the attempts under way end: one that is cut off may have arrived all the same."""
        if self._attempts:
            await asyncio.wait(self._attempts, timeout=DRAIN_SECONDS)

    def add_sender(self, medium: Medium, send: Sender, *, at_once: int) -> None:
        """`at_once` is how many destinations it may be sending to."""
        self._senders[medium], self._sending[medium] = (send, at_once), set()

    def find(self, delivery_id: str) -> Delivery | None:
        return self._table.get(delivery_id)

    def recent(self, limit: int, status: DeliveryStatus | None = None) -> list[Delivery]:
        return self._table.recent(limit, status)

    def unfinished(self, column: Literal["topic", "label", "destination"], value: str) -> list[Delivery]:
        return self._table.unfinished(column, value)

    def unsent(self, column: Literal["topic", "label"], value: str) -> list[Delivery]:
        return self._table.unsent(column, value)

    def held_addresses(self) -> list[str]:
        return self._table.held_addresses()

    def in_trouble(self, limit: int) -> list[Delivery]:
        return self._table.in_trouble(limit)

    def trouble_count(self) -> int:
        return self._table.trouble_count()

    def forget(self, topic: str) -> None:
        self._table.forget(topic)

    def forget_response(self, topic: str, response_id: str) -> None:
        self._table.forget_response(topic, response_id)

    def forget_ended(self, topic: str) -> None:
        self._table.forget_ended(topic)

    def check_room(self) -> None:
        """For callers that can still refuse the work that would add a message."""
        if self._table.unfinished_count() >= MAX_UNFINISHED:
            raise TooMany(f"{MAX_UNFINISHED:,} messages are waiting to go out, which is the limit.")

    def enqueue(self, message: Message, *, delay: float = 0) -> Delivery:
        """Part of the caller's transaction, if it has one. Mail to an address not yet allowed is held."""
        now = self._clock()
        held = message.medium == "email" and not message.trusted and not self.may_mail(message.destination)
        due_at = max(now + delay, self._left_alone_until.get(message.destination, 0))
        delivery = Delivery(f"msg_{secrets.token_hex(16)}", message, "held" if held else "queued", 0, None, now, due_at)
        with self._table.database.transaction():
            self._table.forget_ended_before(now - REMEMBER_SECONDS)
            self._table.insert(delivery)
            self._events.publish(OutboxChanged())
        self._alarm.ring_within(delay)
        return delivery

    def release(self, address: str) -> None:
        for delivery in self._table.unfinished("destination", address):
            if delivery.status == "held":
                self._change(delivery, status="queued", due_at=self._clock())
        self._alarm.ring_within(0)

    def refuse(self, address: str, cause: str) -> None:
        for delivery in self._table.unfinished("destination", address):
            if delivery.status == "held":
                self._change(delivery, status="failed", error=cause)

    def withdraw(self, delivery_id: str) -> None:
        """It is no longer wanted. One that has failed stays failed, and cannot be sent again."""
        delivery = self._table.get(delivery_id)
        if delivery and delivery.status in ("held", "queued"):
            self._change(delivery, status="withdrawn")
        elif delivery and delivery.can_retry:
            self._table.erase(delivery_id)
            self._events.publish(OutboxChanged())

    def retry(self, delivery_id: str) -> None:
        """Start its attempts afresh, now, under the same id."""
        delivery = self._table.get(delivery_id)
        if delivery is None or not delivery.can_retry:
            raise Conflict("This message cannot be sent again: it has gone out, or is no longer wanted.")
        self._change(delivery, status="queued", attempts=0, error=None, due_at=self._clock())
        self._alarm.ring_within(0)

    def retry_trouble(self) -> None:
        with self._table.database.transaction():
            for delivery in reversed(self._table.in_trouble(MAX_UNFINISHED)):
                if delivery.can_retry:
                    self.retry(delivery.id)

    def dismiss_trouble(self) -> None:
        self._table.dismiss_trouble()
        self._events.publish(OutboxChanged())

    def may_mail(self, address: str) -> bool:
        return self._config.current.allows_mail_to(address) or self._table.is_allowed(address)

    def _change(self, delivery: Delivery, message_id: str | None = None, **changes: Any) -> None:
        changed = dataclasses.replace(delivery, **changes)
        with self._table.database.transaction():
            self._table.update(changed)
            # One that failed with no attempt is one that the owner refused.
            if changed.status in ("sent", "withdrawn") or (changed.status == "failed" and not changed.attempts):
                self._table.erase(changed.id)
            self._events.publish(DeliveryUpdated(changed, message_id, delivery.status))

    def _sweep(self) -> float | None:
        """One message at a time to each destination, so that a slow receiver holds up only itself."""
        now, waits = self._clock(), []
        if (settings := self._mail_settings()) != self._swept_with:
            self._table.hasten_mail(now)
            self._swept_with = settings
        for medium, busy in self._sending.items():
            while len(busy) < self._senders[medium][1] and (delivery := self._table.next_queued(medium, busy, now)):
                wait = max(delivery.due_at or now, self._next_mail_slot(now) if medium == "email" else now) - now
                if wait > 0:
                    waits.append(wait)
                    break
                # Counted before it is made, so that a crash in mid-attempt backs off too.
                attempt = dataclasses.replace(delivery, attempts=delivery.attempts + 1)
                self._table.update(dataclasses.replace(attempt, due_at=now + self._backoff(attempt)))
                busy.add(delivery.message.destination)
                task = self._tasks.start(self._attempt(attempt))
                self._attempts.add(task)
                task.add_done_callback(self._attempts.discard)
        return min(waits, default=None)

    def _mail_settings(self) -> list[object]:
        """Those whose change may be the cure for a failed attempt."""
        return [value for name, value in self._config.current if name.startswith("smtp_") or name == "mail_from"]

    def _next_mail_slot(self, now: float) -> float:
        allowance = self._config.current.mail_per_hour
        latest = self._table.mail_times(now - HOUR, allowance)
        return latest[-1] + HOUR if len(latest) >= allowance else now

    def _backoff(self, delivery: Delivery) -> float:
        return self._config.current.retry_seconds * BACKOFF[min(delivery.attempts, len(BACKOFF)) - 1]

    def _leave_alone(self, destination: str, seconds: float) -> None:
        """Retry-After speaks for the receiver, so it holds back the other messages to it too."""
        now = self._clock()
        self._left_alone_until = {other: until for other, until in self._left_alone_until.items() if until > now}
        self._left_alone_until[destination] = now + seconds
        self._table.postpone(destination, now + seconds)

    async def _attempt(self, delivery: Delivery) -> None:
        message = delivery.message
        try:
            changes = await self._send(delivery)
            with self._table.database.transaction():
                if message.medium == "email" and changes["status"] == "sent":
                    self._table.log_mail(self._clock(), self._clock() - HOUR)
                stored = self._table.get(delivery.id)
                if stored and (stored.status == "queued" or changes["status"] == "sent"):  # else withdrawn meanwhile
                    self._change(stored, attempts=delivery.attempts, **changes)
        finally:
            self._sending[message.medium].discard(message.destination)
            self._alarm.ring_within(0)

    async def _send(self, delivery: Delivery) -> dict[str, Any]:
        message = delivery.message
        if message.medium == "email" and not message.trusted and not self.may_mail(message.destination):
            return {"status": "failed", "error": "The owner no longer allows mail to this address."}
        tried_with = self._mail_settings()
        try:
            message_id = await self._senders[message.medium][0](delivery)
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
        return {"status": "sent", "error": None, "message_id": message_id}
