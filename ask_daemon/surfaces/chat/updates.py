"""What comes from the chat: pairing, commands, taps and replies. Each takes effect once, and only from the owner."""

import asyncio
import re
from collections.abc import Callable
from typing import Any

from ask_daemon.model import limits
from ask_daemon.model.actor import Actor
from ask_daemon.model.ask import Ask
from ask_daemon.model.chat import ChatError, Line, Post, Tap, Text, Update
from ask_daemon.model.errors import AskdError, StorageFailed
from ask_daemon.model.lifecycle import Status
from ask_daemon.model.parsing import storable
from ask_daemon.render.chat_questions import outcome
from ask_daemon.render.chat_text import one_line
from ask_daemon.service.chats import Chat
from ask_daemon.service.services import Services
from ask_daemon.surfaces.chat.answering import Answering
from ask_daemon.surfaces.chat.connectors import Connector
from ask_daemon.surfaces.chat.posts import Posts

_COMMAND = re.compile(r"/(agents|away|back|help|start)(?:@\w+)?(?:\s+(\S+))?", re.IGNORECASE)


class Updates:
    def __init__(
        self, services: Services, connector: Connector, chat: Chat, posts: Posts, actor: Actor, sending: asyncio.Lock
    ) -> None:
        self._services, self._connector, self._chat, self._posts = services, connector, chat, posts
        self._sending = sending
        self._answering = Answering(services, chat, posts, actor)

    def is_from_owner(self, update: Update) -> bool:
        owner = self._chat.pairing.account
        return owner is not None and (owner.id, owner.chat) == (update.account.id, update.account.chat)

    async def handle(self, update: Update) -> str | None:
        if isinstance(update, Text) and self._pairs(update):
            return None
        if not self.is_from_owner(update):
            return None
        if self._chat.was_handled(update.id):
            return self._posts.t("chat.repeated")
        if not self._chat.by_message(update.message_id if isinstance(update, Tap) else update.reply_to):
            async with self._sending:  # it may be about a message whose id is yet to be stored
                pass
        if isinstance(update, Tap):
            return self._once(update, lambda: self._tap(update))
        try:
            attachments = await self._download(update)
        except (ChatError, AskdError) as error:
            said = self._posts.t("chat.upload_failed", cause=one_line(str(error), 200))
            return self._once(update, lambda: said)
        return self._once(update, lambda: self._text(update, attachments))

    def _once(self, update: Update, work: Callable[[], str | None]) -> str | None:
        """The effect, what is said of it and the record that it was handled are stored together."""

        def commit(step: Callable[[], str | None]) -> str | None:
            with self._chat.transaction():
                self._chat.mark_handled(update.id)
                said = step()
                if said and isinstance(update, Text):
                    self._say(update, said)
            return said

        if not self.is_from_owner(update):  # any longer
            return None
        try:
            return commit(work)
        except StorageFailed:
            raise
        except AskdError as error:
            refusal = self._posts.t("chat.refused", cause=one_line(str(error), 300))
            return commit(lambda: refusal)

    def _say(self, update: Text, text: str) -> None:
        """A reply to this counts as one to the question that it is about."""
        post = self._chat.by_message(update.reply_to)
        about: dict[str, Any] = (
            {"ask_id": post.ask_id, "index": post.index} if post and post.kind in ("question", "notice") else {}
        )
        self._chat.add(kind="notice", lines=(Line(text),), reply_to=update.message_id, **about)

    def _help(self, key: str) -> None:
        t = self._posts.t
        commands = t("chat.help", prefix=self._connector.command_prefix)
        self._chat.add(kind="notice", lines=(Line(t(key), "heading"), Line(commands, "help")))

    def _pairs(self, update: Text) -> bool:
        command = _COMMAND.fullmatch(update.text.strip())
        if not self._chat.is_code((command[2] or "") if command else update.text):
            return False
        with self._chat.transaction():
            self._chat.pair(update.account)
            self._chat.mark_handled(update.id)
        self._help("chat.connected")
        return True

    def _tap(self, tap: Tap) -> str | None:
        t, post = self._posts.t, self._chat.find(storable(tap.data.partition(":")[0]))
        if tap.message_id and not self._chat.by_message(tap.message_id):
            # askd was killed between sending it and storing its id, or its ask has been deleted.
            if post and not post.message_id:
                self._chat.change(post.id, message_id=tap.message_id)
                post = self._chat.find(post.id)
            else:
                self._posts.replace(tap.message_id, "chat.copy" if post else "chat.gone")
        if not post or not (drawing := self._posts.draw(post)):
            return t("chat.gone")
        action, ask = drawing.actions.get(tap.data), self._ask(post)
        if ask and ask.status is not Status.OPEN:
            return t("chat.too_late", outcome=outcome(ask, t))
        if action is None:
            self._chat.redraw("id", post.id)
            return t("chat.question_done" if post.done else "chat.outdated")
        if ask:
            return self._as_away(self._answering.tap(ask, post, action))
        agent = self._services.agents.get(action.value)
        self._chat.add(kind="turn", agent_id=agent.id, index=1, lines=(Line(agent.last_message or ""),))
        return None

    def _ask(self, post: Post) -> Ask | None:
        return self._services.asks.get(post.ask_id) if post.ask_id else None

    def _question(self, post: Post | None) -> Post | None:
        """The question that a reply to `post` is for."""
        if post and post.ask_id and post.kind in ("question", "note", "notice"):
            return next((each for each in self._chat.questions(post.ask_id) if each.index == post.index), None)
        return None

    async def _download(self, update: Text) -> tuple[str, ...]:
        question = self._question(self._chat.by_message(update.reply_to))
        ask = self._ask(question) if question and not question.done else None
        if not (ask and ask.status is Status.OPEN and ask.takes_extras):
            return ()
        stored = []
        for upload in update.uploads:
            if upload.size > limits.ATTACHMENT_BYTES:
                raise ChatError("refused", self._posts.t("chat.too_large", size=limits.ATTACHMENT_BYTES // 2**20))
            data = await self._connector.download(upload)
            stored.append((await self._services.attachments.add(ask.id, upload.name, data)).id)
        return tuple(stored)

    def _text(self, update: Text, attachments: tuple[str, ...]) -> str | None:
        t, text, post = self._posts.t, storable(update.text), self._chat.by_message(update.reply_to)
        if (command := _COMMAND.fullmatch(text.strip())) and not (post and command[2]):
            return self._command(command[1].lower())
        if not post or not (post.ask_id or post.agent_id):
            self._help("chat.not_a_reply")
            return None
        ask, question = self._ask(post), self._question(post)
        if ask and ask.status is not Status.OPEN:
            return t("chat.too_late", outcome=outcome(ask, t))
        if question and question.done:
            return t("chat.question_done")
        if len(attachments) < len(update.uploads):
            return t("chat.no_uploads")
        if not text.strip() and not attachments:
            return t("chat.only_text")
        return self._as_away(self._reply(post, ask, question, update, attachments))

    def _as_away(self, said: str | None) -> str | None:
        """For after a step that could have been refused: a rollback would not undo this."""
        self._services.presence.set_away(True)
        return said

    def _reply(
        self, post: Post, ask: Ask | None, question: Post | None, update: Text, attachments: tuple[str, ...]
    ) -> str | None:
        text = storable(update.text)
        if ask and question:
            drawing = self._posts.draw(question)
            assert drawing
            as_note, may_complete = post.kind == "note" or drawing.titles_only, drawing.is_whole and not update.has_more
            return self._answering.reply(ask, question, text, attachments, as_note=as_note, may_complete=may_complete)
        if ask:
            self._services.asks.add_message(ask.id, "person", text, None)
            return self._posts.t("chat.asked_back")
        return self._tell(post, text)

    def _tell(self, post: Post, text: str) -> str | None:
        messages, agent_id = self._services.agent_messages, post.agent_id or ""
        if reason := messages.status(agent_id).no_reply:
            return self._posts.t("chat.refused", cause=self._posts.t(f"agent.no_reply.{reason}"))
        self._chat.change(post.id, told=messages.send(agent_id, text).id)
        return None

    def _command(self, name: str) -> str | None:
        if name in ("away", "back"):
            self._services.presence.set_away(name == "away")
            return self._posts.t(f"chat.{name}")
        if name == "agents":
            self._chat.add(kind="agents")
        else:
            self._help("chat.connected")
        return None
