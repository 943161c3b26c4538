"""Notifying the owner that an agent has finished its turn or waits in its terminal: once, and only while it does."""

from collections.abc import Callable

from ask_daemon.model.agents import AgentRecord, AgentState
from ask_daemon.model.base import shorten
from ask_daemon.model.events import AgentChanged, AlertRaised, AskSettled, TurnFinished, WaitsInTerminal
from ask_daemon.model.text import closing_question
from ask_daemon.render.agents import excerpt, stop_heading, stop_text
from ask_daemon.render.plain import inert
from ask_daemon.service.services import Services
from ask_daemon.surfaces.desktop import Desktop
from ask_daemon.surfaces.notifications import TITLE_CHARACTERS, desktop_translator
from ask_daemon.surfaces.notifier import Notifier

WATCHED_SECONDS = 20  # whoever typed a prompt this recently is taken to be still at that terminal
UNANSWERED_SECONDS = 60  # after this, they are taken to have missed the question or error that it ended with
QUEUED_SECONDS = 3  # a prompt that comes this soon after a turn's end was typed during that turn
SETTLE_SECONDS = 1  # for a queued message to start the next turn, or for a run with no terminal to exit


class TurnNotifications:
    def __init__(self, services: Services, desktop: Desktop, on_click: Callable[[str], object]) -> None:
        self._services, self._desktop, self._on_click = services, desktop, on_click
        self._notifier = Notifier(desktop)
        self._started_at: dict[str, float] = {}  # of each turn that a prompt began; 0 if the owner may have left since
        self._stopped: dict[str, AgentRecord] = {}  # as each agent was when it stopped, while it stays so
        self._identifiers: dict[str, str] = {}
        services.events.subscribe(AgentChanged, self._on_changed)
        services.events.subscribe(AskSettled, self._on_settled)
        services.events.subscribe(TurnFinished, self._on_finished)
        services.events.subscribe(WaitsInTerminal, self._on_waiting)

    def _on_changed(self, event: AgentChanged) -> None:
        record = self._services.agents.get(event.agent_id)
        if self._stopped.get(record.id, record).state is not record.state:
            self._withdraw(record.id)
        if record.state is AgentState.IDLE:
            # Not at once: `TurnFinished` follows this event, unless the turn was interrupted.
            self._services.tasks.later(0, lambda: self._forget_start_if_idle(record.id))
        elif record.has_ended:
            self._started_at.pop(record.id, None)
        elif record.is_message_old:  # nobody watches a turn that a background task began
            was_queued = record.since < record.stopped_at + QUEUED_SECONDS
            self._started_at.setdefault(record.id, 0 if was_queued else record.since)

    def _forget_start_if_idle(self, agent_id: str) -> None:
        if self._services.agents.get(agent_id).state is AgentState.IDLE:
            self._started_at.pop(agent_id, None)

    def _on_settled(self, event: AskSettled) -> None:
        agent_id, response = event.ask.agent.id or "", event.ask.response
        if (
            agent_id in self._started_at
            and response
            and response.by == "owner"
            and response.via not in ("rule", "client")
        ):
            self._started_at[agent_id] = 0

    def _on_finished(self, event: TurnFinished) -> None:
        record, earlier = self._services.agents.get(event.agent_id), self._stopped.get(event.agent_id)
        if earlier and earlier.last_message == record.last_message:
            return  # the same end, reported again
        self._withdraw(record.id)
        self._stopped[record.id] = record
        wanted = self._services.config.current.turn_notification
        if wanted == "always" or (wanted == "unwatched" and not self._was_watched(record.id)):
            self._services.tasks.later(SETTLE_SECONDS, lambda: self._raise(record))
        elif wanted == "unwatched" and (record.message_note == "error" or closing_question(record.last_message or "")):
            self._services.tasks.later(UNANSWERED_SECONDS, lambda: self._raise(record))

    def _on_waiting(self, event: WaitsInTerminal) -> None:
        self._stopped[event.agent_id] = event.record
        self._raise(event.record)

    def _was_watched(self, agent_id: str) -> bool:
        recently = self._services.asks.clock() - WATCHED_SECONDS
        was_told = any(one.created_at > recently for one in self._services.agent_messages.of(agent_id, 1))
        return self._started_at.get(agent_id, 0) > recently and not was_told and not self._services.presence.away

    def _raise(self, record: AgentRecord) -> None:
        if self._stopped.get(record.id) is record:
            self._services.tasks.start(self._show(record))

    async def _show(self, record: AgentRecord) -> None:
        settings = self._services.config.current
        t = desktop_translator(settings, self._desktop)
        title = inert(shorten(stop_heading(record, t), TITLE_CHARACTERS))
        body, identifier = inert(excerpt(stop_text(record, t), 200)), None
        if settings.notification:
            identifier = await self._notifier.show(title, body, lambda: self._on_click(record.id))
        if self._stopped.get(record.id) is record:
            self._identifiers |= {record.id: identifier} if identifier else {}
            self._services.events.notify(AlertRaised((), title, body, identifier is not None, record.id))
        elif identifier:  # it went on while that was being shown
            await self._notifier.withdraw(identifier)

    def _withdraw(self, agent_id: str) -> None:
        self._stopped.pop(agent_id, None)
        if identifier := self._identifiers.pop(agent_id, None):
            self._services.tasks.start(self._notifier.withdraw(identifier))
