"""One set of tokens in use: listening and sending side by side, and reconnecting for as long as it takes."""

import asyncio
import logging
import time
import traceback
from collections.abc import Callable
from typing import Literal

from ask_daemon.model.actor import Actor
from ask_daemon.model.chat import ChatError, Update
from ask_daemon.model.errors import StorageFailed
from ask_daemon.service.chats import Chat
from ask_daemon.service.services import Services
from ask_daemon.surfaces.chat.connectors import Connector
from ask_daemon.surfaces.chat.posts import Posts
from ask_daemon.surfaces.chat.sender import LONGEST_BACKOFF, Sender, backoff
from ask_daemon.surfaces.chat.updates import Updates

log = logging.getLogger(__name__)

Direction = Literal["listening", "sending"]


class Connection:
    def __init__(
        self,
        services: Services,
        connector: Connector,
        chat: Chat,
        actor: Actor,
        report: Callable[[Direction, ChatError | None], None],
        on_attempt: Callable[[ChatError | None, bool], None],
    ) -> None:
        self._on_attempt = on_attempt
        self._config, self._connector, self._chat, self._report = services.config, connector, chat, report
        posts = Posts(services, chat, connector.limits)
        self.sender = Sender(connector, chat, posts, services.config, on_attempt)
        self._updates = Updates(services, connector, chat, posts, actor, self.sender.sending)
        self._failures = 0
        self._doubted_until = 0.0

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self.sender.run())
            group.create_task(self._listen())

    async def identify(self) -> None:
        while True:
            try:
                if (await self._connector.identify()).id != self._chat.pairing.bot:
                    raise ChatError("other_bot")
            except ChatError as error:
                self._on_attempt(error, True)
                await self._pause(error)
            else:
                self._report("sending", None)
                return

    async def _listen(self) -> None:
        while True:
            try:
                await self._connector.listen(self._handle, self._on_ready)
                await asyncio.sleep(backoff(1, self._config))
            except Exception as raised:
                error = raised if isinstance(raised, ChatError) else _unexpected(raised)
                if error.problem == "conflict":  # two programs take turns, so one success proves nothing
                    self._doubted_until = time.monotonic() + 2 * LONGEST_BACKOFF * self._config.current.retry_seconds
                if self._failures or error.problem != "unreachable":  # one dropped connection is routine
                    self._report("listening", error)
                await self._pause(error)

    async def _pause(self, error: ChatError) -> None:
        self._failures += 1
        await asyncio.sleep(max(error.retry_after, backoff(self._failures, self._config)))

    def _on_ready(self) -> None:
        if self._failures and time.monotonic() >= self._doubted_until:
            self._failures = 0
            self._report("listening", None)
            self.sender.retry_now()

    async def _handle(self, update: Update) -> str | None:
        if self._updates.is_from_owner(update):  # who may have just unblocked the bot
            self.sender.retry_now()
        try:
            return await self._updates.handle(update)
        except StorageFailed:
            raise
        except Exception as error:  # left unconfirmed, it would hold up every later update
            _unexpected(error)
            return None


def _unexpected(error: Exception) -> ChatError:
    if isinstance(error, StorageFailed):
        return ChatError("unreachable", str(error))
    # Without its message, which could quote a token.
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("Chat failed with %s. Traceback:\n%s", type(error).__name__, frames)
    return ChatError("unreachable", f"askd failed with {type(error).__name__}")
