"""Pushing the asks that the owner has left open to their phone."""

import asyncio
from collections import deque
from collections.abc import Sequence

from ask_daemon.config.sources import Config
from ask_daemon.model.ask import Ask, Summary
from ask_daemon.model.base import shorten
from ask_daemon.model.messages import Delivery, Message
from ask_daemon.render.i18n import translator
from ask_daemon.render.plain import inert
from ask_daemon.service.alarm import Alarm
from ask_daemon.service.asks import Asks
from ask_daemon.service.consent import Consent
from ask_daemon.service.events import Change
from ask_daemon.service.links import OWNER, Links
from ask_daemon.service.outbox import Outbox
from ask_daemon.service.recipients import topic_of
from ask_daemon.store.forwards import ForwardTable

MOST_PUSHES, WINDOW_SECONDS = 4, 60  # asks beyond that wait, and then share a push
MOST_LISTED = 4  # some services take only about 1,000 characters
GATHER_SECONDS = 0.25
PATIENCE_SECONDS = 20  # for a push that is paced, or whose service hangs


def _asker(ask: Summary, longest: int) -> str:
    """Each part is cut by itself, so that a long name cannot push out the project."""
    return " · ".join(shorten(part, longest) for part in (ask.agent.name, ask.agent.project) if part)


class Forwarding:
    def __init__(
        self, table: ForwardTable, asks: Asks, outbox: Outbox, consent: Consent, links: Links, config: Config
    ) -> None:
        self._table, self._asks, self._outbox, self._consent = table, asks, outbox, consent
        self._links, self._config = links, config
        self._hurried: set[str] = set()
        self._awaited: dict[str, asyncio.Future[bool]] = {}
        self._pushed_at: deque[float] = deque(maxlen=MOST_PUSHES)
        self._alarm = Alarm(self._sweep)
        self.start, self.stop = self._alarm.start, self._alarm.stop
        asks.events.subscribe(self._on_change)
        asks.on_settling.append(self._withdraw)
        outbox.on_change.append(self._follow)
        config.listeners.append(lambda: self._alarm.ring_within(0))

    def hurry(self, ask_id: str) -> asyncio.Future[bool]:
        """Push the ask without the usual wait. Resolves to whether a first attempt gets through; retries go on."""
        ask_id, loop = self._for_the_owner(ask_id), asyncio.get_running_loop()
        if ask_id in self._awaited:
            return self._awaited[ask_id]
        sent: asyncio.Future[bool] = loop.create_future()
        outcome = self._outcome(ask_id)
        if outcome is not None or not self._config.current.push_urls:
            sent.set_result(bool(outcome))
            return sent
        self._awaited[ask_id] = sent
        timer = loop.call_later(PATIENCE_SECONDS, self._resolve, ask_id, False)
        sent.add_done_callback(lambda _: timer.cancel())
        self._hurried.add(ask_id)
        self._alarm.ring_within(GATHER_SECONDS)
        return sent

    def was_sent(self, ask_id: str) -> bool:
        return bool(self._outcome(self._for_the_owner(ask_id)))

    def _for_the_owner(self, ask_id: str) -> str:
        """A request whose mail is held is not pushed itself: the ask to allow its address is."""
        routing = self._asks.table.routing(ask_id)
        held = (person.address for person in (routing.recipients if routing else ()) if person.status == "held")
        return next(filter(None, map(self._consent.ask_about, held)), ask_id)

    def _outcome(self, ask_id: str) -> bool | None:
        """Whether any service has taken its push; None while one has yet to be tried."""
        if (topic := self._table.topic(ask_id)) is None:
            return None
        pushes = [delivery for delivery in self._outbox.table.about(topic) if delivery.message.medium == "push"]
        if any(push.status == "sent" for push in pushes):
            return True
        return None if any(push.status == "queued" and not push.error for push in pushes) else False

    def _follow(self, delivery: Delivery) -> None:
        if delivery.message.medium == "push" and delivery.status != "withdrawn":
            self._table.database.after_commit(self._report)

    def _report(self) -> None:
        for ask_id in list(self._awaited):
            if (outcome := self._outcome(ask_id)) is not None:
                self._resolve(ask_id, outcome)

    def _resolve(self, ask_id: str, sent: bool) -> None:
        if (future := self._awaited.pop(ask_id, None)) and not future.done():
            future.set_result(sent)

    def _on_change(self, change: Change) -> None:
        if change.kind == "settled":
            self._resolve(change.ask_id, True)  # nothing is left to be seen
        elif change.kind in ("opened", "errand") and self._config.current.push_urls:
            self._alarm.ring_within(GATHER_SECONDS)

    def _withdraw(self, ask: Ask) -> None:
        """A shared push goes with the last of its asks."""
        if (topic := self._table.topic(ask.id)) and not self._table.any_open(topic):
            for delivery in self._outbox.table.unfinished("topic", topic):
                if delivery.message.medium == "push":
                    self._outbox.withdraw(delivery.id)

    def _sweep(self) -> float | None:
        settings, now = self._config.current, self._asks.clock()
        if not settings.push_urls:
            return None
        candidates = self._table.candidates(now)
        self._hurried &= {ask.id for ask in candidates}
        patience = settings.forward_minutes * 60
        waits = [(0 if ask.id in self._hurried else ask.created_at + patience - now, ask) for ask in candidates]
        if due := [ask for wait, ask in waits if wait <= 0]:
            if len(self._pushed_at) == MOST_PUSHES and (pause := self._pushed_at[0] + WINDOW_SECONDS - now) > 0:
                return pause
            self._push(due)
            self._pushed_at.append(now)
        return min((wait for wait, _ in waits if wait > 0), default=None)

    def _push(self, asks: Sequence[Summary]) -> None:
        """Asks that are due together, as after a long sleep, share one push."""
        payload, topic = self._payload(asks), topic_of(asks[0]) if len(asks) == 1 else f"asks:{asks[0].id}"
        with self._table.database.transaction():
            self._table.mark(asks, topic)
            for url in dict.fromkeys(self._config.current.push_urls):
                self._outbox.enqueue(Message("push", url, url.partition("://")[0], topic, payload, trusted=True))

    def _payload(self, asks: Sequence[Summary]) -> dict[str, str]:
        settings = self._config.current
        t = translator(settings.language)
        title = t("notify.one", agent=_asker(asks[0], 100)) if len(asks) == 1 else t("notify.many", count=len(asks))
        paragraphs = []
        for ask in asks[:MOST_LISTED]:
            text = inert(shorten(ask.title, 300 // len(asks[:MOST_LISTED])))
            text = f"{inert(_asker(ask, 24))}: {text}" if len(asks) > 1 else text
            text += "" if ask.agent.verified else f" ({t('delivery.unverified')})"
            paragraphs.append(f"{text}\n{self._links.personal(ask.id, OWNER)}" if settings.reachable else text)
        if len(asks) > MOST_LISTED:
            paragraphs.append(t("delivery.more", count=len(asks) - MOST_LISTED))
        if not settings.reachable:
            paragraphs.append(t("delivery.no_link"))
        return {"title": inert(shorten(title, 100)), "text": "\n\n".join(paragraphs)}
