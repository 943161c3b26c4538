"""Noticing that an agent has stopped at a prompt which askd cannot answer, and so has no ask to tell of it."""

import asyncio

from ask_daemon.model.agents import AgentState
from ask_daemon.model.events import AgentChanged, WaitsInTerminal
from ask_daemon.service.services import Services

SETTLE_SECONDS = 4  # a client also reports the prompts that it puts to askd, and can do so first


class TerminalWaits:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._checks: dict[str, asyncio.TimerHandle] = {}  # one for each wait, kept until that ends
        services.events.subscribe(AgentChanged, self._on_changed)

    def _on_changed(self, event: AgentChanged) -> None:
        agent_id = event.agent_id
        if self._services.agents.get(agent_id).state is not AgentState.WAITING:
            if check := self._checks.pop(agent_id, None):
                check.cancel()
        elif agent_id not in self._checks:
            self._checks[agent_id] = self._services.tasks.later(SETTLE_SECONDS, lambda: self._check(agent_id))

    def _check(self, agent_id: str) -> None:
        status = self._services.agent_messages.status(agent_id)
        if not status.ask_ids and not self._services.agents.was_handed_back(agent_id):
            self._services.events.notify(WaitsInTerminal(agent_id, status.record))
