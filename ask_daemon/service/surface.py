"""The interface of every way to reach a person."""

import asyncio
from typing import Protocol

from ask_daemon.model.agents import AgentRecord
from ask_daemon.model.ask import Ask


class Surface(Protocol):
    """The router chooses which surface shows an ask, and when. A surface knows only how."""

    name: str

    @property
    def available(self) -> bool:
        """Whether it is set up."""
        return True

    def show(self, ask: Ask) -> asyncio.Future[bool]:
        """Resolves to whether the ask got there. Showing an ask again does not repeat it."""

    def show_turn(self, agent: AgentRecord) -> None:
        """The owner is away, and this agent has ended its turn or waits in its terminal. Called once for each."""
        return

    def update(self, ask: Ask) -> None:
        """Its agent has replied to the person."""
        return

    def withdraw(self, ask: Ask) -> None:
        """It has been settled, whether or not this surface showed it."""
        return

    async def send_test(self) -> dict[str, str | None]:
        """Send a test message now. By a name for each destination: why it failed, or None."""
        return {}

    def describe_failure(self, destination: str, cause: str) -> str | None:
        """For the owner, when a delivery has failed. None if nothing goes to that destination any more."""
        return cause
