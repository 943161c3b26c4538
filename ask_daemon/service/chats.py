"""What askd keeps of one chat: who is paired, the messages that it has posted, and which of those need sending."""

import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Literal

from ask_daemon.model.chat import Account, Bot, Pairing, Post
from ask_daemon.model.events import ChatChanged
from ask_daemon.render.i18n import Translator, negotiate, translator
from ask_daemon.service.events import Events
from ask_daemon.store.chats import ChatTable

CODE_SECONDS = 600
CODE_LENGTH = 12
REMEMBER_SECONDS = 7 * 24 * 3600  # longer than any service keeps an update
_CODE_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"  # none that is easily misread


class Chat:
    def __init__(self, table: ChatTable, events: Events, clock: Callable[[], float]) -> None:
        self._table, self._events, self._clock = table, events, clock
        self.pairing = table.pairing()
        self.on_work: Callable[[], object] = lambda: None
        self.on_pairing: Callable[[], object] = lambda: None

    def transaction(self) -> AbstractContextManager[object]:
        return self._table.database.transaction()

    @property
    def is_pairing(self) -> bool:
        return self.pairing.code is not None and self._clock() < self.pairing.code_expires_at

    def translator(self, setting: str) -> Translator:
        """In the language that the setting names, or else in the account's."""
        return translator(negotiate(setting, self.pairing.account.language if self.pairing.account else ""))

    def new_code(self, bot: Bot) -> str:
        """It replaces any earlier code. Whoever is paired stays so until it is used, unless the bot is another."""
        if bot.id != self.pairing.bot:
            self.unpair()
        code = "".join(secrets.choice(_CODE_LETTERS) for _ in range(CODE_LENGTH))
        account, expiry = self.pairing.account, self._clock() + CODE_SECONDS
        self._store(Pairing(bot=bot.id, bot_name=bot.name, account=account, code=code, code_expires_at=expiry))
        return code

    def cancel_code(self) -> None:
        self._store(self.pairing.model_copy(update={"code": None}))

    def is_code(self, text: str) -> bool:
        typed = "".join(filter(str.isalnum, text.upper()))
        return self.is_pairing and secrets.compare_digest(typed.encode(), (self.pairing.code or "").encode())

    def pair(self, account: Account) -> None:
        earlier = self.pairing.account
        with self.transaction():
            if not earlier or (earlier.id, earlier.chat) != (account.id, account.chat):
                self._table.delete_all()
            self._store(self.pairing.model_copy(update={"account": account, "code": None}))

    def unpair(self) -> None:
        with self.transaction():
            self._table.delete_all()
            self._store(Pairing())

    def _store(self, pairing: Pairing) -> None:
        with self.transaction():
            self._table.set_pairing(pairing)
            self._table.database.after_commit(lambda: setattr(self, "pairing", pairing))
            self._table.database.after_commit(self.on_pairing)
            self._events.publish(ChatChanged())

    def find(self, post_id: str) -> Post | None:
        return self._table.get(post_id)

    def by_message(self, message_id: str | None) -> Post | None:
        return self._table.by_message(message_id) if message_id else None

    def of_ask(self, ask_id: str) -> list[Post]:
        return self._table.of_ask(ask_id)

    def questions(self, ask_id: str) -> list[Post]:
        return [post for post in self.of_ask(ask_id) if post.kind == "question"]

    def add(self, *, urgent: bool = True, **fields: Any) -> Post:
        """Queue a post. An urgent one follows from what the person did, and goes before new asks."""
        post, now = Post(id=secrets.token_hex(6), **fields), self._clock()
        with self.transaction():
            self._table.forget_before(now - REMEMBER_SECONDS)
            self._table.insert(post, now, urgent=urgent)
            self._table.database.after_commit(self.on_work)
        return post

    def change(self, post_id: str, **fields: Any) -> None:
        """Store the fields, and have its message brought up to date."""
        with self._table.database.transaction(durable=False):
            if post := self.find(post_id):
                self._table.update(post.model_copy(update=fields))
                if message_id := fields.get("message_id"):
                    self._table.add_message_id(post_id, message_id)
                self.redraw("id", post_id)

    def add_message_id(self, post_id: str, message_id: str) -> None:
        """A reply to that message counts as a reply to the post."""
        self._table.add_message_id(post_id, message_id)

    def redraw(self, by: Literal["id", "ask_id", "told_agent_id"], value: str) -> None:
        if self.pairing.account and self._table.mark(by, value):
            self._table.database.after_commit(self.on_work)

    def redraw_open(self) -> None:
        if self.pairing.account:
            self._table.mark_open()
            self._table.database.after_commit(self.on_work)

    def delete(self, post_id: str) -> None:
        self._table.delete(post_id)

    def queue(self) -> list[str]:
        """The posts that may need sending or editing, in order."""
        return self._table.stale_ids()

    def mark_current(self, post_id: str) -> None:
        self._table.unmark(post_id)

    def was_handled(self, update_id: str) -> bool:
        return self._table.has_update(f"{self.pairing.bot}:{update_id}")

    def mark_handled(self, update_id: str) -> None:
        """Call it inside the transaction that stores the update's effect."""
        self._table.add_update(f"{self.pairing.bot}:{update_id}", self._clock())
