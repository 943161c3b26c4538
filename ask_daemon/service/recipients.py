"""Asks for other people: mailing each in turn, and calling back when it is over."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlsplit

from ask_daemon.config.sources import Config
from ask_daemon.model.ask import Ask, Summary
from ask_daemon.model.events import AskDeleted, DeliveryUpdated, RoutingChanged
from ask_daemon.model.lifecycle import Status
from ask_daemon.model.messages import Delivery, Message
from ask_daemon.model.routing import Recipient, Routing
from ask_daemon.render.mail import request_mail
from ask_daemon.service.alarm import Alarm
from ask_daemon.service.asks import Asks
from ask_daemon.service.consent import REFUSED, Consent
from ask_daemon.service.events import Events
from ask_daemon.service.links import Links
from ask_daemon.service.outbox import Outbox
from ask_daemon.service.shown import Shown
from ask_daemon.service.surface import Surface
from ask_daemon.service.tasks import resolved
from ask_daemon.store.asks import AskTable

STALL_SECONDS = 20  # whether attempts fail at once or by timing out, one ends between this and a minute


def topic_of(ask: Summary) -> str:
    return f"ask:{ask.id}"


class Recipients(Surface):
    """Only the next turn has a time, set when the last was taken, so a long sleep ends with one mail and not all."""

    name = "email"

    def __init__(
        self,
        table: AskTable,
        events: Events,
        asks: Asks,
        outbox: Outbox,
        shown: Shown,
        consent: Consent,
        links: Links,
        config: Config,
        callback_body: Callable[[Ask], Mapping[str, Any]],
    ) -> None:
        self._table, self._events, self._shown = table, events, shown
        self._asks, self._outbox, self._consent, self._links = asks, outbox, consent, links
        self._config, self._callback_body = config, callback_body
        self._alarm = Alarm(self._sweep)
        self.start, self.stop = self._alarm.start, self._alarm.stop
        events.subscribe_in_transaction(DeliveryUpdated, lambda event: self._follow(event.delivery))
        # A callback that is still owed goes out all the same.
        events.subscribe_in_transaction(AskDeleted, lambda event: outbox.forget_ended(topic_of(event.ask)))

    def show(self, ask: Ask) -> asyncio.Future[bool]:
        routing = ask.routing
        if routing is None or not routing.recipients:
            return resolved(False)
        if no_mail := self._config.current.why_no_mail:
            unmailed = tuple(recipient.model_copy(update={"status": "unmailed"}) for recipient in routing.recipients)
            self._save(ask, routing.model_copy(update={"recipients": unmailed, "no_mail": no_mail}), None)
        else:
            self._outbox.check_room()
            self._consent.seek((recipient.address for recipient in routing.recipients), ask.agent, ask.title)
            self._take_turn(ask, routing)
        return resolved(not no_mail)

    def _take_turn(self, ask: Ask, routing: Routing) -> None:
        """Mail the first who has not been asked, passing over those whom the owner has refused."""
        next_turn = None
        for position, recipient in enumerate(routing.recipients):
            if recipient.status != "later":
                continue
            if self._consent.is_refused(recipient.address):
                routing = _with(routing, position, status="failed", error=REFUSED)
                continue
            if self._would_pile_up(routing, recipient):
                next_turn = self._asks.clock() + routing.quiet_seconds
                break
            mail = request_mail(ask, self._links.personal(ask.id, position), self._config.current.language)
            message = Message("email", recipient.address, recipient.address, topic_of(ask), mail)
            [delivery] = self._shown.send([ask], self.name, message)
            routing = _with(routing, position, status=delivery.status, message_id=delivery.id)
            next_turn = self._asks.clock() + routing.quiet_seconds
            break
        self._save(ask, routing, next_turn)

    def _would_pile_up(self, routing: Routing, following: Recipient) -> bool:
        """One stuck mail must not hold up the next person. But more would all go out together once unstuck."""
        statuses = [recipient.status for recipient in routing.recipients]
        return statuses.count("queued") > 1 or ("held" in statuses and not self._outbox.may_mail(following.address))

    def _follow(self, delivery: Delivery) -> None:
        kind, _, ask_id = delivery.message.topic.partition(":")
        ask = self._table.get(ask_id) if kind == "ask" else None
        if ask is None or (routing := ask.routing) is None:
            return
        state = {"status": delivery.status, "error": delivery.error}
        if routing.callback and routing.callback.message_id == delivery.id:
            self._save(ask, routing.model_copy(update={"callback": routing.callback.model_copy(update=state)}), None)
            return
        mailed = [position for position, recipient in enumerate(routing.recipients) if recipient.message_id]
        for position in mailed:
            before = routing.recipients[position].status
            if routing.recipients[position].message_id != delivery.id:
                continue
            next_turn = self._table.next_turn(ask)
            if position == mailed[-1] and delivery.status != before:
                # The quiet interval counts from when the mail really went out.
                next_turn = self._asks.clock() + (0 if delivery.status == "failed" else routing.quiet_seconds)
            is_failing = delivery.status == "queued" and delivery.error is not None
            stalled = is_failing and self._asks.clock() - delivery.created_at >= STALL_SECONDS
            self._save(ask, _with(routing, position, stalled=stalled, **state), next_turn)

    def withdraw(self, ask: Ask) -> None:
        if ask.routing is None:
            return
        for recipient in ask.routing.recipients:
            if recipient.message_id:
                self._outbox.withdraw(recipient.message_id)
        ask = self._asks.get(ask.id)
        routing = ask.routing or Routing()
        if callback := routing.callback:
            payload = {"body": self._callback_body(ask), "secret": self._config.current.webhook_secret}
            label = urlsplit(callback.url).hostname or ""
            delivery = self._outbox.enqueue(Message("webhook", callback.url, label, topic_of(ask), payload))
            queued = callback.model_copy(update={"status": delivery.status, "message_id": delivery.id})
            routing = routing.model_copy(update={"callback": queued})
        self._save(ask, routing, None)

    def _save(self, ask: Ask, routing: Routing, next_turn: float | None) -> None:
        anyone_left = ask.status is Status.OPEN and any(recipient.status == "later" for recipient in routing.recipients)
        self._table.save_routing(ask, routing, next_turn if anyone_left else None)
        self._events.publish(RoutingChanged(ask.id))
        self._alarm.ring_within(0)

    def _sweep(self) -> float | None:
        while (turn := self._table.first_turn()) and turn[1] <= self._asks.clock():
            ask = self._asks.get(turn[0])  # which expires it if its deadline passed during a sleep
            if ask.status is Status.OPEN and ask.routing:
                with self._table.database.transaction():
                    self._take_turn(ask, ask.routing)
        return turn[1] - self._asks.clock() if turn else None


def _with(routing: Routing, position: int, **changes: object) -> Routing:
    recipients: list[Recipient] = list(routing.recipients)
    recipients[position] = recipients[position].model_copy(update=changes)
    return routing.model_copy(update={"recipients": tuple(recipients)})
