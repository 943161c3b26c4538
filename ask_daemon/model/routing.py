"""The part of an ask's policy that reaches beyond the owner: who is asked, in what order, and who is told."""

from typing import Any, Literal

from ask_daemon.model.base import Value
from ask_daemon.model.messages import DeliveryStatus

NoMail = Literal["no_server", "no_base_url"]


class Recipient(Value):
    address: str
    # "later": it is not their turn yet. "unmailed": no mail can go out, so the owner must pass the link on.
    status: Literal["later", "unmailed"] | DeliveryStatus = "later"
    error: str | None = None
    message_id: str | None = None
    stalled: bool = False  # their mail has been failing for long enough to say so, and is still being tried


class Callback(Value):
    """Called when the ask is settled."""

    url: str
    state: Any = None
    status: Literal["later"] | DeliveryStatus = "later"
    error: str | None = None
    message_id: str | None = None


class Routing(Value):
    recipients: tuple[Recipient, ...] = ()
    quiet_seconds: float = 0  # how long each has before the next is asked too
    no_mail: NoMail | None = None
    callback: Callback | None = None

    @property
    def needs_owner(self) -> bool:
        """Whether nobody will see the ask unless the owner does."""
        return bool(self.no_mail) or self.is_stalled or all(person.status == "failed" for person in self.recipients)

    @property
    def is_stalled(self) -> bool:
        """Whether nobody has the ask, because mail is not going out."""
        people = self.recipients
        return any(person.stalled for person in people) and not any(person.status == "sent" for person in people)
