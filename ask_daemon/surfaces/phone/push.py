"""The owner's own push services, through Apprise."""

import asyncio
import logging
import re
from collections import deque
from collections.abc import Sequence

from ask_daemon.config.settings import Settings
from ask_daemon.model.ask import Ask, Summary
from ask_daemon.model.base import shorten
from ask_daemon.model.messages import Delivery, Message, TryLater, Undeliverable
from ask_daemon.render.agents import agent_label
from ask_daemon.render.i18n import translator
from ask_daemon.render.plain import inert
from ask_daemon.service.alarm import Alarm
from ask_daemon.service.links import OWNER
from ask_daemon.service.recipients import topic_of
from ask_daemon.service.services import Services
from ask_daemon.service.surface import Surface

MOST_PUSHES, WINDOW_SECONDS = 4, 60  # asks beyond that wait, and then share a push
MOST_LISTED = 4  # some services take only about 1,000 characters
GATHER_SECONDS = 0.25
LONGEST_SECONDS = 30

logging.getLogger("apprise").propagate = False  # its warnings can quote a URL


class PushSurface(Surface):
    name = "push"

    def __init__(self, services: Services) -> None:
        self._asks, self._shown = services.asks, services.shown
        self._links, self._config = services.links, services.config
        self._pending: dict[str, Summary] = {}
        self._pushed_at: deque[float] = deque(maxlen=MOST_PUSHES)
        self._alarm = Alarm(self._sweep)
        self._alarm.start()
        services.tasks.on_cancel(self._alarm.stop)
        services.outbox.add_sender(self.name, lambda delivery: send(delivery, self._config.current), at_once=2)

    @property
    def available(self) -> bool:
        return bool(self._config.current.push_urls)

    def show(self, ask: Ask) -> asyncio.Future[bool]:
        if not self._shown.messages(ask.id, self.name):
            self._pending[ask.id] = ask.summary
            self._alarm.ring_within(GATHER_SECONDS)
        return self._shown.first_attempt(ask.id, self.name)

    def withdraw(self, ask: Ask) -> None:
        self._shown.withdraw_unsent(ask.id, self.name)

    def _sweep(self) -> float | None:
        """Asks that are due together, as after a long sleep, share one push."""
        self._pending = {ask_id: ask for ask_id, ask in self._pending.items() if self._asks.is_open(ask_id)}
        if not self._pending:
            return None
        now = self._asks.clock()
        if len(self._pushed_at) == MOST_PUSHES and (pause := self._pushed_at[0] + WINDOW_SECONDS - now) > 0:
            return pause
        asks = sorted(self._pending.values(), key=lambda ask: ask.seq)
        payload, topic = self._payload(asks), topic_of(asks[0]) if len(asks) == 1 else f"asks:{asks[0].id}"
        urls = dict.fromkeys(self._config.current.push_urls)
        self._shown.send(
            asks, self.name, *(Message("push", url, url.partition("://")[0], topic, payload, True) for url in urls)
        )
        self._pending.clear()
        self._pushed_at.append(now)
        return None

    def _payload(self, asks: Sequence[Summary]) -> dict[str, str]:
        settings = self._config.current
        t = translator(settings.language)
        title = (
            t("notify.one", agent=agent_label(asks[0].agent)) if len(asks) == 1 else t("notify.many", count=len(asks))
        )
        paragraphs = []
        for ask in asks[:MOST_LISTED]:
            text = inert(shorten(ask.title, 300 // len(asks[:MOST_LISTED])))
            text = f"{inert(agent_label(ask.agent, 24))}: {text}" if len(asks) > 1 else text
            text += "" if ask.agent.verified else f" ({t('delivery.unverified')})"
            paragraphs.append(f"{text}\n{self._links.personal(ask.id, OWNER)}" if settings.reachable else text)
        if len(asks) > MOST_LISTED:
            paragraphs.append(t("delivery.more", count=len(asks) - MOST_LISTED))
        if not settings.reachable:
            paragraphs.append(t("delivery.no_link"))
        return {"title": inert(shorten(title, 250)), "text": "\n\n".join(paragraphs)}


create = PushSurface


async def send(delivery: Delivery, settings: Settings) -> None:
    # Apprise connects wherever it is told to, so it is told only what the settings say now.
    if delivery.message.destination not in settings.push_urls:
        raise Undeliverable("This URL is no longer in pushUrls.")
    await asyncio.to_thread(_notify, delivery.message)


def is_understood(url: str) -> bool:
    import apprise

    return apprise.Apprise.instantiate(url) is not None


def _notify(message: Message) -> None:
    import apprise

    asset = apprise.AppriseAsset(app_id="askd", app_desc="askd", async_mode=False)
    service = apprise.Apprise.instantiate(message.destination, asset=asset)  # add() would split it at commas
    if service is None:
        raise Undeliverable("Apprise does not understand this URL. Check pushUrls.")
    services = apprise.Apprise(asset=asset)
    services.add(service)
    text, title = message.payload["text"], message.payload["title"]
    with services.notify(text, title, body_format=apprise.NotifyFormat.TEXT, timeout=LONGEST_SECONDS) as result:
        if not result:
            status = re.search(r"error=(\d{3})\b", " ".join(entry.message for entry in result.logs()))
            raise TryLater(f"The push service answered {status[1]}." if status else "The push did not get through.")
