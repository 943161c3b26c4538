"""Publishing, editing, closing and deleting forms, and waking whoever waits on one."""

import asyncio
import base64
import contextlib
import dataclasses
import re
import secrets
from collections.abc import Callable, Iterator
from typing import Any

from ask_daemon.model.ask import Agent
from ask_daemon.model.base import shorten
from ask_daemon.model.errors import Conflict, NotFound, TooMany
from ask_daemon.model.events import FormChanged, FormEdited, ResponsesChanged
from ask_daemon.model.formtext import tidy
from ask_daemon.model.published import Document, Published
from ask_daemon.service.access import Access
from ask_daemon.service.events import Events
from ask_daemon.service.links import Links
from ask_daemon.service.outbox import Outbox
from ask_daemon.store.published import PublishedTable

MAX_FORMS = 1_000
MAX_NOTICES = 5
DAY = 24 * 3600
MASK = "hidden-"
_WEBHOOK = re.compile(r"(?i)(@webhook\b(?:[^\S\n]|[:=])*)(\S.*)")


def responses_topic(slug: str) -> str:
    return f"form:{slug}"


def invitations_topic(slug: str) -> str:
    return f"invitations:{slug}"


class Library:
    def __init__(
        self,
        table: PublishedTable,
        events: Events,
        outbox: Outbox,
        access: Access,
        links: Links,
        clock: Callable[[], float],
    ) -> None:
        self._table, self._events, self._outbox, self._access, self._links = table, events, outbox, access, links
        self.clock = clock

    def newest_first(self) -> list[Published]:
        return self._table.newest_first()

    def document(self, slug: str, version: int) -> Document | None:
        return self._table.document(slug, version)

    def get(self, slug: str) -> Published:
        if form := self._table.get(slug):
            return form
        raise NotFound(f'There is no form "{shorten(slug, 80)}". It may have been deleted; list_forms has the rest.')

    def offering_links(self) -> list[Published]:
        """Those that the inbox points to, because some of their invitations must be passed on by hand."""
        return [self.get(slug) for slug in self._table.offering_links()[:MAX_NOTICES]]

    def url(self, slug: str) -> str:
        return self._links.url(f"/f/{slug}")

    def publish(self, source: str, document: Document, agent: Agent) -> Published:
        if self._table.count() >= MAX_FORMS:
            raise TooMany(f"There are {MAX_FORMS:,} forms, which is the limit. The owner can delete some.")
        words = "-".join(re.findall("[a-z0-9]+", document.form.headline.lower()))[:24].rstrip("-") or "form"
        slug = f"{words}-{base64.b32encode(secrets.token_bytes(16)).decode().rstrip('=').lower()}"
        form = Published(slug, agent, self.clock(), False, 0, 1, tidy(source), document)
        self._table.save(form)
        self._events.publish(FormChanged(form.slug))
        return form

    def edit(self, form: Published, source: str, document: Document) -> Published:
        if tidy(source) == form.source:
            return form
        if document.private != form.private and (form.last_number or self._table.invitations(form.slug)):
            verb = "keep" if form.private else "leave out"
            raise Conflict(
                f"People have answered or been invited on its terms, so {verb} @private, or create a new form."
            )
        form = dataclasses.replace(form, version=form.version + 1, source=tidy(source), document=document)
        with self._table.database.transaction():
            self._table.save(form)
            self._events.publish(FormEdited(form.slug))
        return form

    def set_closed(self, slug: str, closed: bool) -> None:
        with self._table.database.transaction():
            self._table.save(dataclasses.replace(self.get(slug), closed=closed))
            if closed:
                for delivery in self._outbox.unsent("topic", invitations_topic(slug)):
                    self._outbox.withdraw(delivery.id)
        self._events.publish(ResponsesChanged(slug))

    def delete(self, slug: str) -> None:
        with self._table.database.transaction():
            self._table.delete(self.get(slug).slug)
            self._outbox.forget(responses_topic(slug))
            self._outbox.forget(invitations_topic(slug))
        self._events.publish(ResponsesChanged(slug))

    def masked(self, source: str) -> str:
        """With a stand-in for each webhook's URL, which is often the only secret that its receiver has."""
        return _WEBHOOK.sub(lambda match: match[1] + self._mask(match[2]), source)

    def unmasked(self, source: str, form: Published) -> str:
        urls = {self._mask(match[2]): match[2] for match in _WEBHOOK.finditer(form.source)}
        return _WEBHOOK.sub(lambda match: match[1] + urls.get(match[2], match[2]), tidy(source))

    def _mask(self, url: str) -> str:
        return MASK + self._access.sign("webhook mask", url)[:8]

    def once(self, call_key: str | None, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """`work` and its result, which names a slug, are stored together, so a replayed call only reads the result."""
        if call_key and (earlier := self._table.recall(call_key)):
            return earlier
        with self._table.database.transaction():
            result = work()
            if call_key:
                self._table.remember(call_key, result, int(self.clock() // DAY))
        return result

    def forget_call(self, call_key: str) -> None:
        if self._table.recall(call_key):
            self._table.forget_call(call_key)

    @contextlib.contextmanager
    def news(self, slug: str) -> Iterator[asyncio.Future[None]]:
        """A future that is done at the next change to the form's responses, or when it is closed or deleted."""
        future: asyncio.Future[None] = asyncio.get_running_loop().create_future()

        def wake(event: ResponsesChanged) -> None:
            if event.slug == slug and not future.done():
                future.set_result(None)

        unsubscribe = self._events.subscribe(ResponsesChanged, wake)
        try:
            yield future
        finally:
            unsubscribe()
