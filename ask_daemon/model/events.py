"""Everything that one part of the daemon tells the others."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from ask_daemon.model.actor import ASKD, Actor
from ask_daemon.model.agents import AgentRecord
from ask_daemon.model.ask import Ask, Summary
from ask_daemon.model.messages import Delivery, DeliveryStatus


@dataclass(frozen=True)
class Event:
    pass


@dataclass(frozen=True)
class AskEvent(Event):
    """A change that viewers are told of."""

    wire_name: ClassVar[str]  # its `type` on the WebSocket
    ask_id: str


@dataclass(frozen=True)
class AskOpened(AskEvent):
    wire_name = "opened"
    ask: Ask


@dataclass(frozen=True)
class AskSettled(AskEvent):
    wire_name = "settled"
    ask: Ask
    actor: Actor = ASKD
    was_awaited: bool = False  # a call was waiting for it


@dataclass(frozen=True)
class AskDelivered(AskEvent):
    wire_name = "delivered"


@dataclass(frozen=True)
class AskRan(AskEvent):
    """The call of a settled prompt has run, though it was not approved here."""

    wire_name = "ran"


@dataclass(frozen=True)
class AskDeleted(AskEvent):
    wire_name = "deleted"
    ask: Summary


@dataclass(frozen=True)
class WaitingChanged(AskEvent):
    """It has gained its first waiter, or lost its last."""

    wire_name = "waiting"


@dataclass(frozen=True)
class DeadlineExtended(AskEvent):
    """By typing. A new timeout can also bring it forward, or remove it."""

    wire_name = "extended"


@dataclass(frozen=True)
class DraftSaved(AskEvent):
    wire_name = "drafted"


@dataclass(frozen=True)
class RoutingChanged(AskEvent):
    wire_name = "errand"


@dataclass(frozen=True)
class MessageAdded(AskEvent):
    wire_name = "remarked"
    author: Literal["person", "agent"]


@dataclass(frozen=True)
class AskFiling(Event):
    """A settled ask is about to be indexed. After a crash, this can come again for the same ask."""

    ask: Ask


@dataclass(frozen=True)
class ShowRequested(Event):
    """An ask needs showing, and no call is there to ask for that."""

    ask: Ask


@dataclass(frozen=True)
class AgentChanged(Event):
    """Its state, its title or its messages. An agent also starts and stops waiting with its asks' own events."""

    agent_id: str


@dataclass(frozen=True)
class AgentEnded(AgentChanged):
    """It can come back, as when its conversation is resumed."""


@dataclass(frozen=True)
class ListenerLost(AgentChanged):
    """It is idle, and can no longer take a message."""


@dataclass(frozen=True)
class TurnFinished(Event):
    agent_id: str
    record: AgentRecord


@dataclass(frozen=True)
class WaitsInTerminal(Event):
    """It has stopped at a prompt that askd cannot answer."""

    agent_id: str
    record: AgentRecord


@dataclass(frozen=True)
class PresenceChanged(Event):
    away: bool


@dataclass(frozen=True)
class MutingChanged(Event):
    pass


@dataclass(frozen=True)
class RulesChanged(Event):
    """One was made or removed. Using one is no event."""


@dataclass(frozen=True)
class ChatChanged(Event):
    """A chat's pairing, or what keeps it from being reached."""


@dataclass(frozen=True)
class AlertRaised(Event):
    ask_ids: tuple[str, ...]
    title: str
    body: str
    on_desktop: bool
    agent_id: str | None = None  # in place of asks, for a finished turn


@dataclass(frozen=True)
class AdminEvent(Event):
    """A change to the deliveries, channels or forms that the admin pages list."""


@dataclass(frozen=True)
class OutboxChanged(AdminEvent):
    """A message was added or erased, or failures were dismissed."""


@dataclass(frozen=True)
class DeliveryUpdated(AdminEvent):
    delivery: Delivery
    message_id: str | None = None  # the receiving service's own, once it is sent
    previous_status: DeliveryStatus | None = None


@dataclass(frozen=True)
class PhoneHealthChanged(AdminEvent):
    pass


@dataclass(frozen=True)
class ChannelsChanged(AdminEvent):
    pass


@dataclass(frozen=True)
class FormChanged(AdminEvent):
    slug: str


@dataclass(frozen=True)
class FormEdited(FormChanged):
    pass


@dataclass(frozen=True)
class ResponsesChanged(FormChanged):
    """Also when the form is closed or deleted, since no more can then come."""


@dataclass(frozen=True)
class SettingsChanged(Event):
    pass


@dataclass(frozen=True)
class AccessRevoked(Event):
    """Connections that are already open must check their credential again."""


@dataclass(frozen=True)
class TokenRevoked(Event):
    scope: str
