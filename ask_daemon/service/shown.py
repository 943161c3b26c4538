"""What was shown where: the record that lets a message be edited or withdrawn, after a restart too."""

import asyncio
from collections.abc import Sequence

from ask_daemon.model.ask import Summary
from ask_daemon.model.events import AskSettled, DeliveryUpdated
from ask_daemon.model.messages import Delivery, Message, ShownMessage
from ask_daemon.service.events import Events
from ask_daemon.service.outbox import Outbox
from ask_daemon.service.tasks import resolved
from ask_daemon.store.shown import ShownTable


class Shown:
    def __init__(self, table: ShownTable, events: Events, outbox: Outbox) -> None:
        self._table, self._outbox = table, outbox
        self._awaited: dict[str, dict[str, asyncio.Future[bool]]] = {}  # by ask, then by surface
        events.subscribe_in_transaction(DeliveryUpdated, self._store_message_id)
        events.subscribe(DeliveryUpdated, self._on_delivery)
        events.subscribe(AskSettled, self._on_settled)

    def send(self, asks: Sequence[Summary], surface: str, *messages: Message) -> list[Delivery]:
        """Queue messages that show `asks`. Part of the caller's transaction, if it has one."""
        with self._table.database.transaction():
            deliveries = [self._outbox.enqueue(message) for message in messages]
            for delivery in deliveries:
                self._table.add(asks, surface, delivery.id)
        return deliveries

    def messages(self, ask_id: str, surface: str) -> list[ShownMessage]:
        return self._table.of(ask_id, surface)

    def next_open_with(self, ask_id: str, surface: str) -> str | None:
        """The oldest open ask that shared a message with this one."""
        return self._table.next_open_with(ask_id, surface)

    def not_shown_on(self, surface: str, now: float) -> list[Summary]:
        return self._table.not_shown_on(surface, now)

    def withdraw_unsent(self, ask_id: str, surface: str) -> None:
        """A message that shows several asks goes with the last of them."""
        for message in self.messages(ask_id, surface):
            if not self._table.any_open(message.delivery_id):
                self._outbox.withdraw(message.delivery_id)

    def was_sent(self, ask_id: str, surface: str) -> bool | None:
        """Whether any of its messages got through; None while one is waiting for its turn."""
        if not (messages := self.messages(ask_id, surface)):
            return None
        deliveries = list(filter(None, (self._outbox.find(message.delivery_id) for message in messages)))
        if any(delivery.status == "sent" for delivery in deliveries):
            return True
        return None if any(delivery.is_pending for delivery in deliveries) else False

    def first_attempt(self, ask_id: str, surface: str) -> asyncio.Future[bool]:
        """Resolves to `was_sent` once that is known. Retries go on after a failure."""
        if (sent := self.was_sent(ask_id, surface)) is not None:
            return resolved(sent)
        futures = self._awaited.setdefault(ask_id, {})
        if surface not in futures or futures[surface].done():  # it failed, and is now waiting for its turn again
            futures[surface] = asyncio.get_running_loop().create_future()
        return futures[surface]

    def _store_message_id(self, event: DeliveryUpdated) -> None:
        if event.message_id:
            self._table.set_message_id(event.delivery.id, event.message_id)

    def _on_delivery(self, event: DeliveryUpdated) -> None:
        if event.delivery.status == "withdrawn":
            return
        for ask_id, futures in self._awaited.items():
            for surface, future in futures.items():
                if not future.done() and (sent := self.was_sent(ask_id, surface)) is not None:
                    future.set_result(sent)

    def _on_settled(self, event: AskSettled) -> None:
        for future in self._awaited.pop(event.ask_id, {}).values():
            if not future.done():
                future.set_result(True)  # nothing is left to be seen
