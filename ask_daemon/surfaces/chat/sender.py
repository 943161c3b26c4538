"""Bringing each message in the chat up to date with its post. Nothing is given up on while the service is down."""

import asyncio
import contextlib
import hashlib
import logging
import math
import time
from collections.abc import Callable

from ask_daemon.config.sources import Config
from ask_daemon.model.chat import Account, ChatError, Post
from ask_daemon.model.errors import StorageFailed
from ask_daemon.render.chat import Drawing
from ask_daemon.service.chats import Chat
from ask_daemon.surfaces.chat.connectors import Connector
from ask_daemon.surfaces.chat.posts import Posts

log = logging.getLogger(__name__)

BURST, SECONDS_APART = 10, 1.0  # of new messages: the services allow one a second, and short bursts
LONGEST_BACKOFF = 12  # in multiples of retrySeconds
_DRAWN_ONCE = ("note", "ask_back", "notice", "agents")


def backoff(failures: int, config: Config) -> float:
    return float(config.current.retry_seconds * min(2 ** min(failures - 1, 10) / 5, LONGEST_BACKOFF))


class Sender:
    def __init__(
        self,
        connector: Connector,
        chat: Chat,
        posts: Posts,
        config: Config,
        on_attempt: Callable[[ChatError | None, bool], None],
    ) -> None:
        """`on_attempt` is told the error, if any, and whether it was of a new message rather than an edit or a file."""
        self._connector, self._chat, self._posts = connector, chat, posts
        self._config, self._on_attempt = config, on_attempt
        self.sending = asyncio.Lock()  # held until a new message's id is stored
        self._woken = asyncio.Event()
        self._failures: dict[str, tuple[int, float]] = {}  # by post: how many, and when to try again
        self._paused_until = 0.0  # as the service asked
        self._paced_until = 0.0
        self._error: ChatError | None = None
        chat.on_work = self._woken.set

    def retry_now(self) -> None:
        self._failures = {post_id: (count, 0) for post_id, (count, _) in self._failures.items()}
        self._woken.set()

    async def run(self) -> None:
        while True:
            self._woken.clear()
            try:
                wait = await self._work()
            except StorageFailed as error:
                log.error("%s", error)
                wait = self._config.current.retry_seconds
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(None if wait == math.inf else wait):
                    await (self._woken.wait() if wait else asyncio.sleep(0))

    async def _work(self) -> float:
        """Take one step; the seconds until the next. A post that fails holds up no other."""
        now, account, wait = time.monotonic(), self._chat.pairing.account, math.inf
        if now < self._paused_until:
            return self._paused_until - now
        for post_id in self._chat.queue():
            failures, due = self._failures.get(post_id, (0, 0))
            if due > now:
                wait = min(wait, due - now)
            elif account and (post := self._chat.find(post_id)):
                try:
                    wait = await self._step(post, account)
                except StorageFailed:
                    raise
                except Exception as error:
                    self._failed(post, error, failures + 1)
                    return 0
                if not wait:
                    self._failures.pop(post_id, None)
                return wait
        if wait == math.inf and self._error and self._error.problem not in ("blocked", "refused"):
            self._succeeded()  # what failed is no longer wanted, and the listener reports a fault that lasts
        return wait

    async def _step(self, post: Post, account: Account) -> float:
        drawing = None if post.digest and post.kind in _DRAWN_ONCE else self._posts.draw(post)
        if drawing is None:
            (self._chat.mark_current if post.message_id else self._chat.delete)(post.id)
            return 0
        digest = hashlib.sha256(repr(drawing.content).encode()).hexdigest()[:16]
        if post.message_id and digest != post.digest:
            await self._edit(post, account, drawing, digest)
        elif post.message_id and (post.files_refused or post.files_sent >= len(drawing.files)):
            self._chat.mark_current(post.id)
            return 0
        elif wait := self._pace():
            return wait
        else:
            async with self.sending:
                await (
                    self._send_file(post, account, drawing) if post.message_id else self._send(account, drawing, digest)
                )
        self._succeeded()
        return 0

    def _pace(self) -> float:
        now = time.monotonic()
        if (wait := self._paced_until - now - (BURST - 1) * SECONDS_APART) > 0:
            return wait
        self._paced_until = max(self._paced_until, now) + SECONDS_APART
        return 0

    async def _send(self, account: Account, drawing: Drawing, digest: str) -> None:
        message_id = await self._connector.send(account, drawing.content, drawing.post.reply_to)
        self._chat.change(drawing.post.id, message_id=message_id, digest=digest)

    async def _edit(self, post: Post, account: Account, drawing: Drawing, digest: str) -> None:
        try:
            await self._connector.edit(account, post.message_id or "", drawing.content)
        except ChatError as error:
            if error.problem != "refused":
                raise
            if drawing.rows:  # the person has deleted it, and it is still needed
                self._chat.change(post.id, message_id=None, digest="", files_sent=0)
                return
        self._chat.change(post.id, digest=digest)

    async def _send_file(self, post: Post, account: Account, drawing: Drawing) -> None:
        try:
            message_id = await self._connector.send_file(account, drawing.files[post.files_sent], post.message_id or "")
        except ChatError as error:
            if error.problem != "refused":
                raise
            self._chat.change(post.id, files_refused=True)
            return
        self._chat.change(post.id, files_sent=post.files_sent + 1)
        if message_id:
            self._chat.add_message_id(post.id, message_id)

    def _failed(self, post: Post, error: Exception, failures: int) -> None:
        if not isinstance(error, ChatError):
            log.error("A chat message failed with %s", type(error).__name__)  # its text could quote a token
            error = ChatError("refused", f"askd failed with {type(error).__name__}")
        now = time.monotonic()
        if error.problem == "rate_limited" or error.retry_after:
            self._paused_until = now + (error.retry_after or backoff(failures, self._config))
            self._failures[post.id] = (failures, 0)
        elif error.problem == "refused":
            self._chat.mark_current(post.id)
        else:
            self._failures[post.id] = (failures, now + backoff(failures, self._config))
        self._error = error
        self._on_attempt(error, not post.message_id)

    def _succeeded(self) -> None:
        self._error = None
        self._on_attempt(None, False)
