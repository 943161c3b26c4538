"""One module for each chat service, with `create(settings)`. None is imported until its service is connected."""

import importlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import ClassVar, Protocol

from ask_daemon.config.settings import KEYS, Settings
from ask_daemon.model.actor import Via
from ask_daemon.model.chat import Account, Bot, Content, File, Limits, Update, Upload

# Returns, for a tap, a few words to show the person. If it raises, the update was not stored.
Handler = Callable[[Update], Awaitable[str | None]]


class Connector(Protocol):
    """A failure is a `ChatError`. A connector neither retries nor paces: its caller does."""

    limits: ClassVar[Limits]
    command_prefix: ClassVar[str]  # what the person types before "agents", "away" or "back"

    async def identify(self) -> Bot:
        """Check the tokens. It is called before anything else."""

    def pairing_link(self, bot: Bot, code: str) -> str | None:
        """A link that sends the code; None if the person must type it."""

    async def listen(self, handle: Handler, on_ready: Callable[[], None]) -> None:
        """Pass on what comes from private chats, in order, until the connection fails or ends.

        An update is confirmed to the service only after `handle` returns. A command is a `Text` such as "/away".
        `on_ready` is called, any number of times, when updates are known to be getting through.
        """

    async def send(self, account: Account, content: Content, reply_to: str | None) -> str:
        """The new message's id. No line but `help` may format, mention, or become a command or a link."""

    async def edit(self, account: Account, message_id: str, content: Content) -> None:
        """Replace the text and the buttons."""

    async def send_file(self, account: Account, file: File, reply_to: str) -> str | None:
        """Returns once the person can open it, with the id of its message if it can be replied to."""

    async def download(self, upload: Upload) -> bytes: ...

    async def close(self) -> None: ...


@dataclass(frozen=True)
class ChatService:
    via: Via
    title: str
    tokens: tuple[str, ...]  # the keys of its settings
    api_url: str

    @property
    def name(self) -> str:
        return self.via.value

    def missing_tokens(self, settings: Settings) -> list[str]:
        return [key for key in self.tokens if not getattr(settings, KEYS[key])]

    def values(self, settings: Settings) -> list[str | None]:
        return [getattr(settings, KEYS[key]) for key in (*self.tokens, self.api_url)]

    def load(self) -> Callable[[Settings], Connector]:
        create: Callable[[Settings], Connector] = importlib.import_module(f"{__name__}.{self.name}").create
        return create


SERVICES = (
    ChatService(Via.TELEGRAM, "Telegram", ("telegramToken",), "telegramApiUrl"),
    ChatService(Via.SLACK, "Slack", ("slackBotToken", "slackAppToken"), "slackApiUrl"),
)
