"""Who settles an ask, and through what."""

from dataclasses import dataclass
from enum import StrEnum


class Via(StrEnum):
    """Stored, and returned to agents as `via`."""

    BROWSER = "browser"
    TERMINAL = "terminal"
    API = "api"
    ELICITATION = "elicitation"
    APP = "app"  # the frame that an MCP Apps host draws in its conversation
    LINK = "link"
    CLIENT = "client"  # the person settled a prompt in the client's own interface
    RULE = "rule"
    TELEGRAM = "telegram"
    SLACK = "slack"
    ABANDONED = "abandoned"  # its agent never came back
    WINDOW_CLOSED = "window closed"  # the terminal that popped up for it was closed


@dataclass(frozen=True)
class Actor:
    by: str | None  # "owner", "agent", a recipient's address, or None for askd itself
    via: Via | None = None
    on_phone: bool = False  # a browser is; the other ways say by themselves where they are

    @classmethod
    def owner(cls, via: Via) -> "Actor":
        return cls("owner", via)

    @classmethod
    def link_holder(cls, name: str) -> "Actor":
        return cls(name, Via.LINK)


AGENT = Actor("agent")
ASKD = Actor(None)
ABANDONED = Actor(None, Via.ABANDONED)
