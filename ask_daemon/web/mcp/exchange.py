"""What a transport knows about one request, and what it must report back."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Annotated

from pydantic import BeforeValidator, Field

from ask_daemon.config.settings import Words
from ask_daemon.integrations.checking import CHECK_CLIENT
from ask_daemon.model.ask import Agent, Ask, Caller, Surface
from ask_daemon.model.lifecycle import Status
from ask_daemon.model.tokens import may_see
from ask_daemon.service.access import Credential
from ask_daemon.service.agents import Sighting
from ask_daemon.service.asks import Asks
from ask_daemon.service.waiters import Waiter
from ask_daemon.web.callers import Introduction, agent_of, identified, sighting_of
from ask_daemon.web.state import Daemon


class Client(Introduction):
    """A client's choices for its own asks: a shim's flags, or the query string of /mcp."""

    tools: Words = ()
    wait_budget: float | None = Field(None, ge=0)
    surface: Annotated[Surface | None, BeforeValidator(lambda value: str(value).lower() if value else None)] = None
    no_open: bool = False


@dataclass
class Exchange:
    client: Client
    credential: Credential
    shim: str | None = None
    shim_pid: int | None = None
    call_key: str | None = None
    branch: str | None = None
    age: float = 0  # seconds since the client made the call; more than a moment only in a replay
    tell_shim: Callable[[str], None] | None = None  # the ask's id, to name if the daemon is lost for good
    scope: str = "agent"
    receipt: str | None = field(default=None, init=False)  # to hand in once the result has been written
    ended: bool = field(default=False, init=False)
    _waiter: Waiter | None = field(default=None, init=False)

    def _agent(self, client_name: str) -> Agent:
        client = self.client
        return agent_of(client.name or client_name, client, self.branch or client.branch, self.credential, self.scope)

    def sighting(self, client_name: str, session: str | None = None) -> Sighting | None:
        """Only a shim shows when its client has gone, so a client of /mcp is not followed."""
        if not self.shim or client_name == CHECK_CLIENT:
            return None
        sighting = sighting_of(client_name, self._agent(client_name), self.client, self.credential, self.scope)
        return replace(sighting, session=session, shim=self.shim, shim_pid=self.shim_pid)

    def caller(self, client_name: str, session: str | None, daemon: Daemon) -> Caller:
        client = self.client
        return Caller(
            agent=identified(self._agent(client_name), self.sighting(client_name, session), daemon),
            credential=self.scope,
            shim=self.shim,
            shim_pid=self.shim_pid,
            call_key=self.call_key,
            may_rejoin=True,
            can_reply=True,
            project_folder=client.folder if self.credential is Credential.LOCAL_AGENT else None,
            timeout_ms=client.timeout_ms,
            surface=None if client.surface == "auto" else client.surface,
            auto_open=not client.no_open,
        )

    def claim(self, waiter: Waiter) -> Waiter:
        """Held until `end`, so that no other call can collect a result that is on its way to this one."""
        self._waiter = waiter
        if self.ended:
            waiter.release()
        return waiter

    @property
    def ask_id(self) -> str | None:
        return self._waiter.ask_id if self._waiter else None

    def returning(self, ask: Ask) -> None:
        self.receipt = f"{'held' if ask.status is Status.OPEN else 'delivered'}:{ask.id}"

    def end(self) -> None:
        self.ended = True
        if self._waiter:
            self._waiter.release()


def hand_in(asks: Asks, receipt: str, scope: str = "owner") -> None:
    """A result has reached its client. Receipts may come twice, or to the next daemon."""
    kind, _, ask_id = receipt.partition(":")
    if not (ask := asks.find(ask_id)) or not may_see(scope, ask.credential):
        return
    if kind == "held":
        asks.mark_id_shared(ask_id)
    elif kind == "delivered":
        asks.mark_delivered(ask_id)
