"""Saved destinations. Agents create them, so nothing sent to one may hold a link that answers an ask."""

import base64
import secrets
from collections.abc import Callable, Sequence
from typing import Any

from ask_daemon.config.delivery import SECRET_PREFIX
from ask_daemon.config.sources import Config
from ask_daemon.model.ask import Agent
from ask_daemon.model.channel import Channel, ChannelKind
from ask_daemon.model.errors import Conflict, TooMany
from ask_daemon.model.events import ChannelsChanged, DeliveryUpdated
from ask_daemon.model.messages import Delivery, Message
from ask_daemon.render.i18n import translator
from ask_daemon.render.mail import compose
from ask_daemon.render.slack import slack_message
from ask_daemon.service.consent import Consent
from ask_daemon.service.events import Events
from ask_daemon.service.outbox import Outbox
from ask_daemon.store.channels import ChannelTable

MAX_CHANNELS = 100
_LABEL = "channel "  # and its name


def channel_of(message: Message) -> str | None:
    """The name of the channel that it goes to, if it goes to one."""
    return message.label.removeprefix(_LABEL) if message.label.startswith(_LABEL) else None


class Channels:
    def __init__(
        self,
        table: ChannelTable,
        events: Events,
        outbox: Outbox,
        consent: Consent,
        config: Config,
        clock: Callable[[], float],
    ) -> None:
        self._table, self._events = table, events
        self._outbox, self._consent, self._config, self._clock = outbox, consent, config, clock
        events.subscribe_in_transaction(DeliveryUpdated, lambda event: self._follow(event.delivery))

    def all(self) -> list[Channel]:
        return self._table.all()

    def exists(self, name: str) -> bool:
        return self._table.get(name.lower()) is not None

    def names(self) -> list[str]:
        return [channel.name for channel in self._table.all()]

    def status(self, channel: Channel) -> str:
        if channel.kind == "email" and not self._outbox.may_mail(channel.destination):
            return "not_allowed" if self._consent.is_refused(channel.destination) else "awaiting_owner"
        return "failing" if channel.is_failing else "ready"

    def create(self, name: str, kind: ChannelKind, destination: str, agent: Agent) -> Channel:
        """Creating the same channel again returns it, so a replayed call makes no second one."""
        channel = self._table.get(name)
        if channel and (channel.kind, channel.destination) != (kind, destination):
            raise Conflict(f'name: "{name}" is taken by a channel that goes elsewhere. Choose another, or remove it.')
        with self._table.database.transaction():
            channel = channel or self._insert(name, kind, destination, agent)
            if kind == "email":  # also on a repeat, which is how to ask again once a refusal has lapsed
                t = translator(self._config.current.language)
                self._consent.seek([destination], agent, t("delivery.purpose", name=name))
        return channel

    def _insert(self, name: str, kind: ChannelKind, destination: str, agent: Agent) -> Channel:
        if len(self.names()) >= MAX_CHANNELS:
            raise TooMany(f"There are {MAX_CHANNELS} channels, which is the limit. Remove one first.")
        secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode() if kind == "webhook" else None
        channel = Channel(name, kind, destination, secret, agent.name, self._clock())
        self._table.insert(channel)
        self._events.publish(ChannelsChanged())
        return channel

    def remove(self, name: str) -> bool:
        """Whether there was such a channel."""
        with self._table.database.transaction():
            existed = self._table.delete(name.lower())
            for delivery in self._outbox.unsent("label", _LABEL + name.lower()):
                self._outbox.withdraw(delivery.id)
            self._events.publish(ChannelsChanged())
        return existed

    def send(
        self,
        name: str,
        *,
        topic: str,
        title: str,
        lines: Sequence[tuple[str, str]],
        body: dict[str, Any],
        response_id: str | None = None,
    ) -> None:
        """Part of the caller's transaction. `lines` are labels and values for Slack and mail; `body` is a webhook's."""
        if (channel := self._table.get(name.lower())) is None:
            return
        payload: dict[str, Any]
        if channel.kind == "email":
            t = translator(self._config.current.language)
            paragraphs = [title, *(f"{label}\n{value}" for label, value in lines)]
            payload = compose(title, paragraphs, t.language, footer=t("delivery.footer", name=channel.name))
        else:
            payload = {"body": slack_message(title, lines) if channel.kind == "slack" else body}
            payload["secret"] = channel.secret
        label = _LABEL + channel.name
        self._consent.enqueue(
            Message(channel.kind, channel.destination, label, topic, payload, response_id=response_id)
        )

    def _follow(self, delivery: Delivery) -> None:
        if (name := channel_of(delivery.message)) is None:
            return
        if delivery.status == "sent":
            self._table.note_sent(name, self._clock())
        elif delivery.error:
            self._table.note_failure(name, delivery.error, self._clock())
