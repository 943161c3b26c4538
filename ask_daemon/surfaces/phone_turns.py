"""Sending finished turns to the phone: each once, and only while the owner is away."""

from ask_daemon.model.agents import AgentRecord, AgentState
from ask_daemon.model.events import AgentChanged, PresenceChanged, TurnFinished
from ask_daemon.service.services import Services

RECENT_SECONDS = 3600  # an agent that has been idle for longer is one that the owner has left that way


class PhoneTurns:
    def __init__(self, services: Services) -> None:
        self._services = services
        # Each idle agent as it was at the end of its turn. If the owner was away before a restart, they have had these.
        idle = [one for one in services.agents.live() if one.state is AgentState.IDLE and one.last_message]
        self._finished: dict[str, AgentRecord] = {one.id: one for one in idle}
        self._unsent = set() if services.presence.away else set(self._finished)
        services.events.subscribe(AgentChanged, self._on_changed)
        services.events.subscribe(TurnFinished, self._on_finished)
        services.events.subscribe(PresenceChanged, lambda _: self.send_due())

    def send_due(self) -> None:
        if not (self._services.presence.away and (phones := self._services.phone_health.surfaces)):
            return
        unsent, self._unsent = self._unsent, set()
        recently = self._services.asks.clock() - RECENT_SECONDS
        for record in sorted(map(self._services.agents.get, unsent), key=lambda one: one.since):
            for phone in phones if record.since > recently else ():
                phone.show_turn(record)

    def _on_changed(self, event: AgentChanged) -> None:
        if event.agent_id in self._finished and self._services.agents.get(event.agent_id).state is not AgentState.IDLE:
            del self._finished[event.agent_id]
            self._unsent.discard(event.agent_id)

    def _on_finished(self, event: TurnFinished) -> None:
        record, earlier = self._services.agents.get(event.agent_id), self._finished.get(event.agent_id)
        if earlier and earlier.last_message == record.last_message:
            return  # the same end, reported again
        self._finished[record.id] = record
        self._unsent.add(record.id)
        self.send_due()
