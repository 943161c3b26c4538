"""What passes between askd and a chat service, in no service's own format."""

from dataclasses import dataclass
from typing import Literal

from ask_daemon.model.base import Value
from ask_daemon.model.form_state import QuestionState


@dataclass(frozen=True)
class Line:
    """Plain text, perhaps with line breaks. Only `help` is askd's alone: the rest may hold a caller's words."""

    text: str
    style: Literal["heading", "text", "code", "hint", "help"] = "text"


@dataclass(frozen=True)
class Button:
    label: str
    data: str  # ASCII, at most 64 bytes, and unique in its message


@dataclass(frozen=True)
class Content:
    lines: tuple[Line, ...]
    buttons: tuple[tuple[Button, ...], ...] = ()  # in rows
    wants_reply: bool = False  # it has no buttons, and is there to be replied to


@dataclass(frozen=True)
class File:
    name: str
    data: bytes


@dataclass(frozen=True)
class Limits:
    text: int  # of a message's lines with a line break after each, in UTF-16 units; at least 3,000
    buttons: int  # in a message; at least 12
    label: int  # of a button, in UTF-16 units


@dataclass(frozen=True)
class Bot:
    id: str  # stays the same when its token is replaced
    name: str


class Account(Value):
    """A person, in their private chat with the bot."""

    id: str
    chat: str
    name: str = ""
    language: str = ""


@dataclass(frozen=True)
class Tap:
    id: str  # the same if the service delivers it again
    account: Account
    message_id: str | None
    data: str


@dataclass(frozen=True)
class Upload:
    id: str  # whatever its connector needs to download it
    name: str
    size: int


@dataclass(frozen=True)
class Text:
    id: str  # the same if the service delivers it again
    account: Account
    text: str
    message_id: str | None = None
    reply_to: str | None = None
    uploads: tuple[Upload, ...] = ()
    has_more: bool = False  # further uploads may follow in messages of their own


Update = Tap | Text

# Pages show these in the person's language, under the key "chat.problem.<name>".
Problem = Literal["unauthorized", "other_bot", "conflict", "blocked", "unreachable", "rate_limited", "refused"]


class ChatError(Exception):
    """`refused` is about one request, and is not tried again. `detail` never holds a token."""

    def __init__(self, problem: Problem, detail: str = "", retry_after: float = 0) -> None:
        super().__init__(detail or problem)
        self.problem, self.detail, self.retry_after = problem, detail, retry_after


class Pairing(Value):
    bot: str = ""
    bot_name: str = ""
    account: Account | None = None
    code: str | None = None
    code_expires_at: float = 0


class Post(Value):
    """A message of askd's in the chat. It is drawn afresh from this and from its ask whenever either changes."""

    id: str
    # "note" and "ask_back" invite a reply; "reply" is an agent's, in an ask's thread; "turn" is a finished turn.
    kind: Literal["question", "note", "ask_back", "reply", "turn", "agents", "notice"]
    ask_id: str | None = None
    agent_id: str | None = None
    index: int = 0  # of the question, or of the reply among the agent's; 1 for a turn that the person asked for
    lines: tuple[Line, ...] = ()  # of a notice, or a turn's last message
    reply_to: str | None = None
    message_id: str | None = None  # the service's, once it is sent
    digest: str = ""  # of the content that the service has
    files_sent: int = 0
    files_refused: bool = False
    entered: QuestionState = QuestionState()
    page: int = 0  # of the question's options
    done: bool = False  # the question is answered, though others may not be
    told: str | None = None  # the id of the latest message that a reply to it sent to its agent
