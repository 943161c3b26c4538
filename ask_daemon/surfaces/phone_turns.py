"""Sending finished turns, and waits in a terminal, to the phone: each once, and only while the owner is away."""

from collections.abc import Sequence

from ask_daemon.model.agents import AgentRecord, AgentState
from ask_daemon.model.events import AgentChanged, PresenceChanged, TurnFinished, WaitsInTerminal
from ask_daemon.service.services import Services
from ask_daemon.service.surface import Surface

RECENT_SECONDS = 3600  # an agent that has been idle for longer is one that the owner has left that way


class PhoneTurns:
    def __init__(self, services: Services) -> None:
        self._services = services
        # Each agent as it was when it stopped. If the owner was away before a restart, they have had these.
        idle = [one for one in services.agents.live() if one.state is AgentState.IDLE and one.last_message]
        self._stopped: dict[str, AgentRecord] = {one.id: one for one in idle}
        self._unsent = set() if services.presence.away else set(self._stopped)
        services.events.subscribe(AgentChanged, self._on_changed)
        services.events.subscribe_in_transaction(TurnFinished, self._on_finishing)
        services.events.subscribe(TurnFinished, self._on_finished)
        services.events.subscribe(WaitsInTerminal, self._on_waiting)
        services.events.subscribe(PresenceChanged, lambda _: self.send_due())

    @property
    def _phones(self) -> Sequence[Surface]:
        """Those that turns go to now."""
        return self._services.phone_health.surfaces if self._services.presence.away else ()

    def send_due(self) -> None:
        if self._phones:
            unsent, self._unsent = self._unsent, set()
            for record in sorted(map(self._services.agents.get, unsent), key=lambda one: one.since):
                self._send(record)

    def _send(self, record: AgentRecord) -> None:
        if record.since > self._services.asks.clock() - RECENT_SECONDS:
            for phone in self._phones:
                phone.show_turn(record)

    def _is_news(self, record: AgentRecord) -> bool:
        """False for the same end, reported again."""
        earlier = self._stopped.get(record.id)
        return not earlier or (earlier.state, earlier.last_message) != (record.state, record.last_message)

    def _on_changed(self, event: AgentChanged) -> None:
        stopped = self._stopped.get(event.agent_id)
        if stopped and self._services.agents.get(event.agent_id).state is not stopped.state:
            del self._stopped[event.agent_id]
            self._unsent.discard(event.agent_id)

    def _on_waiting(self, event: WaitsInTerminal) -> None:
        self._stopped[event.agent_id] = event.record
        self._unsent.add(event.agent_id)
        self.send_due()

    def _on_finishing(self, event: TurnFinished) -> None:
        """Inside the transaction, since after a crash the turn counts as sent."""
        if self._is_news(event.record):
            self._send(event.record)

    def _on_finished(self, event: TurnFinished) -> None:
        if self._is_news(event.record) and not event.record.has_ended:
            self._stopped[event.agent_id] = event.record
            if not self._phones:
                self._unsent.add(event.agent_id)
