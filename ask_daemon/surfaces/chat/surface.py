"""A chat service as a surface. Until it is connected, this is all of the chat code that is loaded."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any

from ask_daemon.model.actor import Actor
from ask_daemon.model.agents import AgentRecord, AgentState
from ask_daemon.model.ask import Ask
from ask_daemon.model.base import iso_time
from ask_daemon.model.chat import Bot, ChatError, Content, Line
from ask_daemon.model.errors import Conflict
from ask_daemon.model.events import AgentChanged, AskRan, ChatChanged, MessageAdded, RulesChanged, SettingsChanged
from ask_daemon.render.agents import stop_heading, stop_text
from ask_daemon.render.i18n import Translator
from ask_daemon.render.plain import inert
from ask_daemon.service.alarm import Alarm
from ask_daemon.service.services import Services
from ask_daemon.service.surface import Surface
from ask_daemon.service.tasks import resolved
from ask_daemon.surfaces.chat.connectors import SERVICES, ChatService, Connector

if TYPE_CHECKING:
    from ask_daemon.surfaces.chat.connection import Connection, Direction

BRIEF_PAUSE_SECONDS = 30  # a rate limit that ends within this is no problem to report


class ChatFailed(Conflict):
    def __init__(self, message: str, error: ChatError) -> None:
        super().__init__(message)
        self.error = error

    def details(self) -> dict[str, object]:
        return {"problem": self.error.problem}


class ChatSurface(Surface):
    def __init__(self, services: Services, service: ChatService) -> None:
        self.name, self.service = service.name, service
        self._services, self._config, self._chat = services, services.config, services.open_chat(service.name)
        self._connection: Connection | None = None
        self._task: asyncio.Task[None] | None = None
        self._running_with: list[str | None] | None = None
        self._errors: dict[Direction, ChatError] = {}
        self._next_attempt: asyncio.Future[bool] | None = None
        self._alarm = Alarm(self._follow_settings)
        self._alarm.start()
        services.tasks.on_cancel(self._alarm.stop)
        events = services.events
        self._chat.on_pairing = lambda: events.notify(SettingsChanged())  # so the router looks again at what is set up
        events.subscribe(SettingsChanged, lambda _: self._alarm.ring_within(0))
        for kind in (SettingsChanged, RulesChanged):
            events.subscribe(kind, lambda _: self._chat.redraw_open())
        events.subscribe(AgentChanged, lambda event: self._chat.redraw("told_agent_id", event.agent_id))
        events.subscribe_in_transaction(AskRan, lambda event: self._chat.redraw("ask_id", event.ask_id))
        events.subscribe_in_transaction(MessageAdded, lambda event: self._add_replies(event.ask_id))

    @property
    def available(self) -> bool:
        return self._chat.pairing.account is not None and not self.service.missing_tokens(self._config.current)

    def show(self, ask: Ask) -> asyncio.Future[bool]:
        """An ask that is queued has got there once any message has: the person has been reached, and it follows."""
        if not (posts := self._chat.questions(ask.id)):
            posts = [self._chat.add(kind="question", ask_id=ask.id, urgent=False)]
            self._add_replies(ask.id)
        if posts[0].message_id:
            return resolved(True)
        self._chat.redraw("id", posts[0].id)
        if self._connection:
            self._connection.sender.retry_now()
        elif self._errors:
            return resolved(False)
        self._next_attempt = self._next_attempt or asyncio.get_running_loop().create_future()
        return self._next_attempt

    def show_turn(self, agent: AgentRecord) -> None:
        if agent.state is AgentState.WAITING:
            lines = Line(inert(stop_heading(agent, self._t)), "heading"), Line(inert(stop_text(agent, self._t)))
            self._chat.add(kind="notice", lines=lines, urgent=False)
        else:
            self._chat.add(kind="turn", agent_id=agent.id, lines=(Line(agent.last_message or ""),), urgent=False)

    def withdraw(self, ask: Ask) -> None:
        self._chat.redraw("ask_id", ask.id)

    def _add_replies(self, ask_id: str) -> None:
        if posts := self._chat.of_ask(ask_id):
            replies = sum(message.author == "agent" for message in self._services.asks.get(ask_id).thread)
            for index in range(sum(post.kind == "reply" for post in posts), replies):
                sent = posts[0].message_id
                self._chat.add(kind="reply", ask_id=ask_id, index=index, reply_to=sent, urgent=sent is not None)

    def status(self, t: Translator) -> dict[str, Any]:
        account, error = self._chat.pairing.account, self._error
        return {
            "name": self.name,
            "title": self.service.title,
            "missingTokens": self.service.missing_tokens(self._config.current),
            "paired": account is not None,
            "account": account and account.name,
            "bot": self._chat.pairing.bot_name or None,
            "pairing": self._chat.is_pairing,
            "queued": len(self._chat.queue()),
            "problem": error and {"code": error.problem, "message": self._explain(error, t)},
        }

    async def start_pairing(self, t: Translator) -> dict[str, Any]:
        async with self._checked(t, is_setup=True) as (connector, bot):
            code = self._chat.new_code(bot)
            link, expires_at = connector.pairing_link(bot, code), iso_time(self._chat.pairing.code_expires_at)
        if self._errors:
            self._stop()  # and start again, without waiting out its pause
        return {"code": code, "link": link, "bot": bot.name, "expiresAt": expires_at}

    def cancel_pairing(self) -> None:
        self._chat.cancel_code()

    async def test(self, t: Translator) -> None:
        if not (account := self._chat.pairing.account):
            raise Conflict(t("chat.not_paired", service=self.service.title, name=self.name))
        async with self._checked(t) as (connector, bot):
            if bot.id != self._chat.pairing.bot:
                raise ChatError("other_bot")
            await connector.send(account, Content((Line(self._t("chat.test")),)), None)
        self._report("sending", None)
        if self._connection:
            self._connection.sender.retry_now()

    async def send_test(self) -> dict[str, str | None]:
        try:
            await self.test(self._t)
        except Conflict as error:
            return {self.service.title: str(error)}
        return {self.service.title: None}

    def disconnect(self) -> None:
        self._stop()
        self._chat.unpair()
        self._config.update(dict.fromkeys(self.service.tokens))

    @property
    def _t(self) -> Translator:
        return self._chat.translator(self._config.current.language)

    @property
    def _error(self) -> ChatError | None:
        return self._errors.get("listening") or self._errors.get("sending")

    def _explain(self, error: ChatError, t: Translator, *, is_setup: bool = False) -> str:
        group = "connect" if is_setup and error.problem == "unauthorized" else "chat.problem"
        sentence = t(f"{group}.{error.problem}", service=self.service.title, name=self.name)
        return f"{sentence} ({error.detail})" if error.detail else sentence

    @contextlib.asynccontextmanager
    async def _connector(self) -> AsyncIterator[Connector]:
        create = await asyncio.to_thread(self.service.load)
        connector = create(self._config.current)
        try:
            yield connector
        finally:
            await connector.close()

    @contextlib.asynccontextmanager
    async def _checked(self, t: Translator, *, is_setup: bool = False) -> AsyncIterator[tuple[Connector, Bot]]:
        if missing := self.service.missing_tokens(self._config.current):
            raise Conflict(t("chat.missing_tokens", keys=", ".join(missing)))
        try:
            async with self._connector() as connector:
                yield connector, await connector.identify()
        except ChatError as error:
            raise ChatFailed(self._explain(error, t, is_setup=is_setup), error) from None

    def _follow_settings(self) -> float | None:
        """Run a connection while there are tokens, and somebody is paired or about to be."""
        settings, pairing = self._config.current, self._chat.pairing
        is_wanted = (pairing.account or self._chat.is_pairing) and not self.service.missing_tokens(settings)
        wanted = self.service.values(settings) if is_wanted else None
        if wanted != self._running_with:
            self._stop()
            if wanted:
                self._running_with, self._task = wanted, self._services.tasks.start(self._run())
        if not wanted:
            self._resolve(False)
        return pairing.code_expires_at - self._services.asks.clock() if self._chat.is_pairing else None

    def _stop(self) -> None:
        if self._task:
            self._task.cancel()
        self._task = self._connection = self._running_with = None
        self._errors.clear()
        self._publish_problem()

    async def _run(self) -> None:
        from ask_daemon.surfaces.chat.connection import Connection

        actor, task = Actor.owner(self.service.via), asyncio.current_task()

        # Once cancelled, its own tasks can still take a step, and tell of an error that was the old token's.
        def report(direction: "Direction", error: ChatError | None) -> None:
            if self._task is task:
                self._report(direction, error)

        def on_attempt(error: ChatError | None, was_new: bool) -> None:
            if self._task is task:
                self._on_attempt(error, was_new)

        async with self._connector() as connector:
            connection = Connection(self._services, connector, self._chat, actor, report, on_attempt)
            await connection.identify()
            self._connection = connection
            await connection.run()

    def _on_attempt(self, error: ChatError | None, was_new: bool) -> None:
        is_reached = error is None or error.problem == "rate_limited"
        if is_reached or was_new:
            self._resolve(is_reached)
        self._report("sending", error)

    def _report(self, direction: "Direction", error: ChatError | None) -> None:
        before = self._error
        if error and not (error.problem == "rate_limited" and error.retry_after <= BRIEF_PAUSE_SECONDS):
            self._errors[direction] = error
        elif not error:
            self._errors.pop(direction, None)
        if repr(before) != repr(self._error):
            self._publish_problem()

    def _resolve(self, reached: bool) -> None:
        if (attempt := self._next_attempt) and not attempt.done():
            attempt.set_result(reached)
        self._next_attempt = None

    def _publish_problem(self) -> None:
        self._services.phone_health.report(self.name, self._explain(self._error, self._t) if self._error else None)
        self._services.events.notify(ChatChanged())


def chat_surfaces(services: Services) -> dict[str, ChatSurface]:
    return {service.name: ChatSurface(services, service) for service in SERVICES}
