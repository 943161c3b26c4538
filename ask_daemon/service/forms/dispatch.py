"""Sending each response to its form's webhooks and channels, and keeping track of what did not arrive."""

from typing import Any
from urllib.parse import urlsplit

from ask_daemon.config.sources import Config
from ask_daemon.model.events import DeliveryUpdated, FormEdited
from ask_daemon.model.messages import Message
from ask_daemon.model.published import Published, Submission
from ask_daemon.render.headlines import plain_wording, without_backticks
from ask_daemon.render.i18n import translator
from ask_daemon.render.mail import mail_title
from ask_daemon.service.channels import Channels, channel_of
from ask_daemon.service.events import Events
from ask_daemon.service.forms.library import responses_topic
from ask_daemon.service.outbox import Outbox
from ask_daemon.store.published import PublishedTable


class Dispatch:
    def __init__(
        self, table: PublishedTable, events: Events, outbox: Outbox, channels: Channels, config: Config
    ) -> None:
        self._table, self._outbox, self._channels, self._config = table, outbox, channels, config
        events.subscribe_in_transaction(DeliveryUpdated, self._follow)
        events.subscribe_in_transaction(FormEdited, self._withdraw_from_removed)

    def send(self, form: Published, submission: Submission) -> None:
        """Part of the transaction that stores the response. No link goes with it."""
        settings, topic = self._config.current, responses_topic(form.slug)
        body = {"type": "form.response", "slug": form.slug, "title": form.title, **submission.entry()}
        if form.document.webhooks or form.document.channels:
            self._outbox.check_room()
        for url in form.document.webhooks:
            payload = {"body": body, "secret": settings.webhook_secret}
            label = urlsplit(url).hostname or ""
            self._outbox.enqueue(Message("webhook", url, label, topic, payload, response_id=submission.id))
        key = "forms.new_public" if submission.is_public else "forms.new_private"
        title = translator(settings.language)(key, title=mail_title(form.document.form))
        lines = [(without_backticks(asked), said) for asked, said in submission.lines(plain_wording)]
        for name in filter(self._channels.exists, form.document.channels):
            self._channels.send(name, topic=topic, title=title, lines=lines, body=body, response_id=submission.id)

    def problems(self, form: Published) -> list[dict[str, Any]]:
        """One for each destination and state. No URL is in them."""
        problems = [
            {"to": label, "status": "failed", "error": error, "count": count}
            for label, error, count in self._table.failures(form.slug)
        ]
        stuck: dict[str, dict[str, Any]] = {}
        for delivery in self._outbox.unfinished("topic", responses_topic(form.slug)):
            if delivery.error or delivery.status == "held":
                status, label = "held" if delivery.status == "held" else "retrying", delivery.message.label
                error = delivery.error or "The owner has not yet allowed mail to this address."
                stuck.setdefault(label, {"to": label, "status": status, "error": error, "count": 0})["count"] += 1
        gone = [
            {"to": name, "status": "removed", "error": "This channel has been removed, so it gets nothing."}
            for name in form.document.channels
            if not self._channels.exists(name)
        ]
        return [*problems, *stuck.values(), *gone]

    def _withdraw_from_removed(self, event: FormEdited) -> None:
        if (form := self._table.get(event.slug)) is None:
            return
        channels = {name.lower() for name in form.document.channels}
        for delivery in self._outbox.unsent("topic", responses_topic(form.slug)):
            message = delivery.message
            if channel := channel_of(message):
                is_removed = channel not in channels
            else:  # other mail goes to whoever responded
                is_removed = message.medium == "webhook" and message.destination not in form.document.webhooks
            if is_removed:
                self._outbox.withdraw(delivery.id)

    def _follow(self, event: DeliveryUpdated) -> None:
        delivery = event.delivery
        kind, _, slug = delivery.message.topic.partition(":")
        if kind == "form" and event.previous_status == "failed":
            self._table.remove_failure(slug, delivery.message.label)
        form = self._table.get(slug) if kind == "form" and delivery.status not in ("held", "queued") else None
        if form and delivery.status == "failed":
            self._table.add_failure(slug, delivery.message.label, delivery.error or "")
        if form and form.private:  # the row says when a response came, which a private form does not keep
            self._table.forget_message(delivery.id)
