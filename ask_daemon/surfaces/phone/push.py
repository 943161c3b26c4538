"""The owner's own push services, through Apprise."""

import asyncio
import logging
import re
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from ask_daemon.model.agents import AgentRecord, AgentState
from ask_daemon.model.ask import Ask, Summary
from ask_daemon.model.base import shorten
from ask_daemon.model.events import AgentChanged
from ask_daemon.model.messages import Delivery, Message, RateLimited, TryLater, Undeliverable
from ask_daemon.render.agents import agent_label, excerpt, news_key, stop_heading, stop_text
from ask_daemon.render.i18n import Translator, translator
from ask_daemon.render.plain import inert
from ask_daemon.service.alarm import Alarm
from ask_daemon.service.links import OWNER
from ask_daemon.service.recipients import topic_of
from ask_daemon.service.services import Services
from ask_daemon.service.surface import Surface

MAX_PUSHES, WINDOW_SECONDS = 4, 60  # what comes beyond that waits, and then shares a push
MAX_LISTED, TEXT_CHARACTERS = 4, 300  # some services take only about 1,000 characters
GATHER_SECONDS = 0.25
LONGEST_SECONDS = 30
LIMITED_PAUSE = 12  # after a 429, in multiples of retrySeconds. Apprise does not pass Retry-After on
TAP_ATTRIBUTES = ("click", "supplemental_url")  # Apprise's names for a push's own link: ntfy's and Bark's, Pushover's

logging.getLogger("apprise").propagate = False  # its warnings can quote a URL


class Entry(NamedTuple):
    """One ask or turn in a push."""

    text: str
    link: str


class PushSurface(Surface):
    name = "push"

    def __init__(self, services: Services) -> None:
        self._asks, self._shown, self._outbox = services.asks, services.shown, services.outbox
        self._links, self._config = services.links, services.config
        self._agents, self._health = services.agents, services.phone_health
        self._pending: dict[str, Summary] = {}
        self._pending_turns: dict[str, AgentRecord] = {}
        self._turn_deliveries: dict[str, tuple[AgentState, list[str]]] = {}  # by agent, for pushes of its stop alone
        self._pushed_at: deque[float] = deque(maxlen=MAX_PUSHES)
        self._alarm = Alarm(self._sweep)
        self._alarm.start()
        services.tasks.on_cancel(self._alarm.stop)
        services.events.subscribe(AgentChanged, self._on_agent)
        services.outbox.add_sender(self.name, self._deliver, at_once=2)

    @property
    def available(self) -> bool:
        return bool(self._config.current.push_urls)

    def show(self, ask: Ask) -> asyncio.Future[bool]:
        if not self._shown.messages(ask.id, self.name):
            self._pending[ask.id] = ask.summary
            self._alarm.ring_within(GATHER_SECONDS)
        return self._shown.first_attempt(ask.id, self.name)

    def show_turn(self, agent: AgentRecord) -> None:
        self._pending_turns[agent.id] = agent
        self._alarm.ring_within(GATHER_SECONDS)

    def withdraw(self, ask: Ask) -> None:
        self._shown.withdraw_unsent(ask.id, self.name)

    async def send_test(self) -> dict[str, str | None]:
        """Past the outbox, so that the owner has the outcome now and a failed test is not retried."""
        t = self._translator()
        payload = self._payload(t("push.test"), [Entry(t("push.test_text"), self._links.url("/"))], 1)

        async def attempt(message: Message) -> tuple[str, str | None]:
            name, error = self._name_of(message.destination), None
            try:
                await self._send(message)
            except (TryLater, Undeliverable) as failure:
                error = str(failure)
            self._health.attempted(self.name, message.destination, error)
            return name, error

        return dict(await asyncio.gather(*map(attempt, self._messages("test", payload))))

    def describe_failure(self, destination: str, cause: str) -> str | None:
        return f"{self._name_of(destination)}: {cause}" if destination in self._config.current.push_urls else None

    def _name_of(self, url: str) -> str:
        """Which of pushUrls it is, without the part that is secret."""
        urls = self._config.current.push_urls
        return _scheme(url) + (f" (URL {urls.index(url) + 1})" if len(urls) > 1 else "")

    def _translator(self) -> Translator:
        return translator(self._config.current.language)

    def _on_agent(self, event: AgentChanged) -> None:
        """A stop is no news once the agent has gone on. A turn's end still is if the agent has exited."""
        agent_id = event.agent_id
        if agent_id not in self._pending_turns and agent_id not in self._turn_deliveries:
            return
        state = self._agents.get(agent_id).state
        still_true = AgentState.IDLE if state is AgentState.ENDED else state
        if (pending := self._pending_turns.get(agent_id)) and pending.state is not still_true:
            del self._pending_turns[agent_id]
        pushed, delivery_ids = self._turn_deliveries.get(agent_id, (state, []))
        if pushed is not state:
            del self._turn_deliveries[agent_id]
        if pushed is not still_true:
            for delivery_id in delivery_ids:
                self._outbox.withdraw(delivery_id)

    def _sweep(self) -> float | None:
        """Asks that are due together, as after a long sleep, share one push. So do turns."""
        self._pending = {ask_id: ask for ask_id, ask in self._pending.items() if self._asks.is_open(ask_id)}
        if not (self._pending or self._pending_turns):
            return None
        now = self._asks.clock()
        if len(self._pushed_at) == MAX_PUSHES and (pause := self._pushed_at[0] + WINDOW_SECONDS - now) > 0:
            return pause
        if self._pending:
            self._push_asks(sorted(self._pending.values(), key=lambda ask: ask.seq))
            self._pending.clear()
            self._pushed_at.append(now)
        if self._pending_turns:
            self._push_turns(list(self._pending_turns.values()))
            self._pending_turns.clear()
            self._pushed_at.append(now)
        return None

    def _push_asks(self, asks: Sequence[Summary]) -> None:
        t, listed, entries = self._translator(), asks[:MAX_LISTED], []
        for ask in listed:
            text = shorten(ask.title, TEXT_CHARACTERS // len(listed))
            text = f"{agent_label(ask.agent, 24)}: {text}" if len(asks) > 1 else text
            text += "" if ask.agent.verified else f" ({t('delivery.unverified')})"
            entries.append(Entry(text, self._links.personal(ask.id, OWNER)))
        if len(asks) == 1:
            title = t(news_key(self._asks.get(asks[0].id)), agent=agent_label(asks[0].agent))
            topic = topic_of(asks[0])
        else:
            title, topic = t("notify.many", count=len(asks)), f"asks:{asks[0].id}"
        self._shown.send(asks, self.name, *self._messages(topic, self._payload(title, entries, len(asks))))

    def _push_turns(self, agents: Sequence[AgentRecord]) -> None:
        """Their links hold no secret: only a browser that is signed in may speak to an agent."""
        t, listed, entries = self._translator(), agents[:MAX_LISTED], []
        is_full = self._config.current.chat_detail == "full"
        for one in listed:
            label = "" if len(agents) == 1 and is_full else agent_label(one.agent, 24)
            said = excerpt(stop_text(one, t), TEXT_CHARACTERS // len(listed)) if is_full else ""
            text = ": ".join(filter(None, [label, said])) or t("push.no_message")
            entries.append(Entry(text, self._links.url(f"/agents/{one.id}")))
        title = stop_heading(agents[0], t) if len(agents) == 1 else t("push.turns", count=len(agents))
        messages = self._messages(f"agent:{agents[0].id}", self._payload(title, entries, len(agents)))
        delivery_ids = [delivery.id for delivery in self._shown.send((), self.name, *messages)]
        if len(agents) == 1 and not self._agents.get(agents[0].id).has_ended:
            self._turn_deliveries[agents[0].id] = (agents[0].state, delivery_ids)

    def _payload(self, title: str, entries: Sequence[Entry], total: int) -> dict[str, str]:
        t, reachable = self._translator(), self._config.current.reachable
        paragraphs = [inert(entry.text) + (f"\n{entry.link}" if reachable else "") for entry in entries]
        if total > len(entries):
            paragraphs.append(t("delivery.more", count=total - len(entries)))
        if not reachable:
            paragraphs.append(t("delivery.no_link"))
        payload = {"title": inert(shorten(title, 250)), "text": "\n\n".join(paragraphs)}
        return payload | ({"link": entries[0].link} if reachable else {})

    def _messages(self, topic: str, payload: dict[str, str]) -> list[Message]:
        urls = dict.fromkeys(self._config.current.push_urls)
        return [Message(self.name, url, _scheme(url), topic, payload, trusted=True) for url in urls]

    async def _deliver(self, delivery: Delivery) -> None:
        await self._send(delivery.message)

    async def _send(self, message: Message) -> None:
        settings = self._config.current
        # Apprise connects wherever it is told to, so it is told only what the settings say now.
        if message.destination not in settings.push_urls:
            raise Undeliverable("This URL is no longer in pushUrls.")
        await asyncio.to_thread(_notify, message, LIMITED_PAUSE * settings.retry_seconds)


create = PushSurface


def _scheme(url: str) -> str:
    return url.partition("://")[0]


def is_understood(url: str) -> bool:
    import apprise

    return apprise.Apprise.instantiate(url) is not None


def _notify(message: Message, pause_if_limited: float) -> None:
    import apprise

    asset = apprise.AppriseAsset(app_id="askd", app_desc="askd", async_mode=False)
    service = apprise.Apprise.instantiate(message.destination, asset=asset)  # add() would split it at commas
    if service is None:
        raise Undeliverable("Apprise does not understand this URL. Check pushUrls.")
    for attribute in TAP_ATTRIBUTES:
        if not getattr(service, attribute, True):  # it has one, and the owner's URL has not set it
            setattr(service, attribute, message.payload.get("link"))
    services = apprise.Apprise(asset=asset)
    services.add(service)
    text, title = message.payload["text"], message.payload["title"]
    with services.notify(text, title, body_format=apprise.NotifyFormat.TEXT, timeout=LONGEST_SECONDS) as result:
        if result:
            return
        # ntfy's codes are the HTTP status and two more digits.
        found = re.search(r"error=(\d{3})(\d\d)?\b", " ".join(entry.message for entry in result.logs()))
    if not found:
        raise TryLater("The push service could not be reached, or refused the push.")
    if found[1] == "429":
        raise RateLimited(pause_if_limited)
    advice = " Check the credentials in pushUrls." if found[1] in ("401", "403") else ""
    raise TryLater(f"The push service answered {found[1]}.{advice}")
