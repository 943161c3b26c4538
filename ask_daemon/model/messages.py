"""Messages that leave this machine, and what became of each."""

from dataclasses import dataclass
from typing import Any, Literal

Medium = str  # "email", "webhook", "slack", or the name of a phone surface
# "held" is waiting for the owner to allow its address.
DeliveryStatus = Literal["held", "queued", "sent", "failed", "withdrawn"]
RATE_LIMITED = "The service is limiting how often it takes messages."


@dataclass(frozen=True)
class Message:
    medium: Medium
    destination: str  # an address or a URL, which may be a secret
    label: str  # names the destination to agents and in logs, so never a secret
    topic: str  # what it is about: "ask:ID", "form:SLUG"
    # email: subject, text, html. webhook: body, and optionally secret. slack: body. push: title, text, link.
    # It can hold a personal link, so it is erased once it is sent or withdrawn.
    payload: dict[str, Any]
    trusted: bool = False  # the owner named the destination, so it needs no permission and may be a private address
    response_id: str | None = None  # the response to a published form that it tells of, and is deleted with


@dataclass(frozen=True)
class Delivery:
    id: str  # the same for every attempt, so that a receiver can drop a repeat
    message: Message
    status: DeliveryStatus
    attempts: int
    error: str | None  # of the last attempt; never holds a secret
    created_at: float
    due_at: float | None

    @property
    def is_pending(self) -> bool:
        """Whether it is only waiting for its turn: it has yet to be tried, or is behind a rate limit."""
        return self.status == "queued" and self.error in (None, RATE_LIMITED)

    @property
    def can_retry(self) -> bool:
        """Whether an attempt has failed, and the message is still wanted and so has not been erased."""
        return self.status in ("queued", "failed") and bool(self.error and self.message.destination)


@dataclass(frozen=True)
class ShownMessage:
    """A message that shows an ask."""

    delivery_id: str
    message_id: str | None  # the service's own, once it is sent and if the service gives one


class Undeliverable(Exception):
    """Trying again would not help."""


class TryLater(Exception):
    def __init__(self, cause: str, after: float | None = None) -> None:
        super().__init__(cause)
        self.after = after  # the seconds that the receiver asked for


class RateLimited(TryLater):
    """The service works, so what waits for it does not count as unseen."""

    def __init__(self, after: float | None) -> None:
        super().__init__(RATE_LIMITED, after)
