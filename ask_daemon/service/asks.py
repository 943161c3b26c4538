"""Opening and settling asks."""

import dataclasses
import logging
import secrets
import time
from collections.abc import Callable, Sequence
from typing import Literal

from ask_daemon.config.sources import Config
from ask_daemon.model import limits
from ask_daemon.model.answers import Answer, Response, check_answers
from ask_daemon.model.ask import Ask, Caller, Proposal
from ask_daemon.model.errors import Invalid, NotFound, StorageFailed, TooMany
from ask_daemon.model.extras import Comment, ThreadMessage
from ask_daemon.model.lifecycle import Event, Status, next_status
from ask_daemon.service.events import Change, Events
from ask_daemon.service.joining import Joining, Keys
from ask_daemon.service.waiters import Waiters
from ask_daemon.store.asks import AskTable
from ask_daemon.store.attachments import AttachmentTable

log = logging.getLogger(__name__)

Mark = Literal["delivered", "id_shared"]


class Asks:
    """No method awaits, so each runs whole: nothing can come between a check and its commit."""

    def __init__(self, table: AskTable, config: Config, clock: Callable[[], float] = time.time) -> None:
        self.table = table
        self.clock = clock
        self.events = Events()
        self.waiters = Waiters(self._waiting_changed)
        self.joining = Joining(table, self.waiters, clock())
        self.unstored_marks: set[tuple[str, Mark]] = set()
        # These run inside the transaction that opens or settles an ask, so that what they store cannot be lost.
        self.on_opening: list[Callable[[Ask], None]] = []
        self.on_settling: list[Callable[[Ask], None]] = []
        self._told: dict[str, int] = {}  # how much of an ask's thread its agent has been given
        self._config = config
        self._stays = table.open_ids()  # for each open ask, whether it stays when its agent goes away
        # When each ask that its agent cannot come back to by id was last waited for or typed in.
        self.unattended_since = {ask_id: clock() for ask_id, stays in self._stays.items() if not stays}

    @property
    def open_count(self) -> int:
        return len(self._stays)

    def is_open(self, ask_id: str) -> bool:
        return ask_id in self._stays

    def get(self, ask_id: str) -> Ask:
        ask = self.table.get(ask_id)
        if ask is None:
            raise NotFound("There is no ask with this id. It may have been deleted from the history.")
        return self._expired_if_due(ask)

    def open(self, proposal: Proposal, caller: Caller) -> tuple[Ask, bool]:
        """The ask for this call, new or continued, and whether its result counts as replayed."""
        self._store_marks()  # or this call could collect an answer that another has already had
        now = self.clock()
        keys = Keys.of(proposal, caller)
        if joined := self.joining.find(keys, caller, now):
            ask, replayed = joined
            return self._expired_if_due(ask), replayed
        if self.open_count >= limits.OPEN_ASKS:
            raise TooMany(f"{limits.OPEN_ASKS:,} asks are open, which is the limit. Settle or cancel some first.")

        settings = self._config.current
        timeout_ms = caller.timeout_ms if caller.timeout_ms is not None else settings.timeout_ms
        lifetime, typing_grace = proposal.timeout_seconds, None
        if lifetime is None and timeout_ms is not None:
            lifetime = timeout_ms / 1000
        elif lifetime is None:
            lifetime = typing_grace = proposal.default_timeout_seconds
        surface = caller.surface or settings.surface

        ask = Ask(
            seq=0,
            id=secrets.token_hex(16),
            title=proposal.form.headline,
            question_count=len(proposal.form.questions),
            agent=caller.agent,
            status=Status.OPEN,
            created_at=now,
            deadline=now + lifetime if lifetime else None,
            settled_at=None,
            delivered_at=None,
            form=proposal.form,
            response=None,
            dialect=proposal.dialect,
            surface=proposal.default_surface if surface == "auto" else surface,
            auto_open=caller.auto_open,
            typing_grace=typing_grace,
            id_shared=caller.keeps_id,
            call_key=caller.call_key,
            shim=caller.shim,
            shim_pid=caller.shim_pid,
            fingerprint=keys.fingerprint,
            routing=proposal.routing,
            takes_extras=proposal.takes_extras,
            can_reply=proposal.takes_extras and caller.can_reply,
            thread=(),
        )
        return self._insert(ask, proposal, keys), False

    def _insert(self, ask: Ask, proposal: Proposal, keys: Keys) -> Ask:
        def opened() -> None:
            self._stays[ask.id] = ask.id_shared or ask.routing is not None
            self._attended(ask.id)
            self.events.publish(Change("opened", ask.id))

        with self.table.database.transaction():
            ask = dataclasses.replace(ask, seq=self.table.insert(ask, proposal.arguments, dataclasses.asdict(keys)))
            self.table.database.after_commit(opened)
            for step in self.on_opening:
                step(ask)
        return self._reread(ask)

    def _reread(self, ask: Ask) -> Ask:
        """Only its routing can be changed by the steps of a transaction."""
        return (ask.routing and self.table.get(ask.id)) or ask

    def announce(self, change: Change) -> None:
        self.table.database.after_commit(lambda: self.events.publish(change))

    def answer(
        self, ask_id: str, answers: Sequence[Answer], *, by: str, via: str, comments: Sequence[Comment] = ()
    ) -> Ask:
        ask = self.get(ask_id)
        next_status(ask.status, Event.ANSWER)  # being too late matters more than being wrong
        checked = check_answers(ask.form, answers)
        response = Response(answers=checked, by=by, via=via, comments=_checked_comments(ask, comments))
        if wanted := list(dict.fromkeys(file_id for answer in checked for file_id in answer.attachments)):
            uploaded = AttachmentTable(self.table.database).of(ask)
            if not uploaded.keys() >= set(wanted):
                raise Invalid("attachments: one of them has not been uploaded to this ask, or has been removed.")
            response = response.model_copy(update={"attachments": tuple(uploaded[file_id] for file_id in wanted)})
        return self._settle(ask, Event.ANSWER, response)

    def decline(self, ask_id: str, reason: str | None, *, by: str, via: str, comments: Sequence[Comment] = ()) -> Ask:
        ask = self.get(ask_id)
        reason = _checked_text(reason, "reason") if reason and reason.strip() else None
        response = Response(by=by, via=via, reason=reason, comments=_checked_comments(ask, comments))
        return self._settle(ask, Event.DECLINE, response)

    def add_message(self, ask_id: str, author: Literal["person", "agent"], text: str, key: str | None) -> Ask:
        """Add to the exchange on an open ask. The person's words end the agent's wait, and settle nothing."""
        ask = self.get(ask_id)
        if key and any(message.key == key for message in ask.thread):
            return ask
        next_status(ask.status, Event.ANSWER)
        if not ask.can_reply:
            raise Invalid("Whatever asked this has no way to talk with the person. Answer with a note, or decline.")
        if len(ask.thread) >= limits.THREAD_MESSAGES and not (author == "agent" and ask.awaiting_reply):
            raise TooMany(f"An ask takes at most {limits.THREAD_MESSAGES} messages.")
        text = _checked_text(text, "text" if author == "person" else "reply")
        # A reply goes after what the agent has been told. Whatever the person added meanwhile still awaits one.
        place = self._told.pop(ask.id, len(ask.thread)) if author == "agent" else len(ask.thread)
        message = ThreadMessage(author=author, text=text, at=self.clock(), key=key)
        ask = dataclasses.replace(ask, thread=(*ask.thread[:place], message, *ask.thread[place:]))
        self.table.save_thread(ask)
        self._attended(ask.id)
        self.waiters.nudge(ask.id)
        self.events.publish(Change("remarked", ask.id))
        return ask

    def telling(self, ask: Ask) -> None:
        """`ask` is being returned to its agent."""
        if ask.awaiting_reply:
            self._told[ask.id] = len(ask.thread)

    def cancel(self, ask_id: str, *, by: str | None, via: str | None = None) -> Ask:
        """Withdraw an ask. One that is already settled is returned as it is."""
        ask = self.get(ask_id)
        return self._settle(ask, Event.WITHDRAW, Response(by=by, via=via)) if ask.status is Status.OPEN else ask

    def mark_delivered(self, ask_id: str) -> None:
        self._owe(ask_id, "delivered")

    def mark_id_shared(self, ask_id: str) -> None:
        self._owe(ask_id, "id_shared")

    def _owe(self, ask_id: str, mark: Mark) -> None:
        """The agent has its result whether or not that can be stored now, so a failed write is kept for later."""
        self.unstored_marks.add((ask_id, mark))
        try:
            self._store_marks()
        except StorageFailed as error:
            log.error("%s", error)

    def _store_marks(self) -> None:
        for ask_id, mark in list(self.unstored_marks):
            if mark == "id_shared":
                self.table.mark_id_shared(ask_id)
                if ask_id in self._stays:
                    self._stays[ask_id] = True
                    self._attended(ask_id)
            elif self.table.mark_delivered(ask_id, self.clock()):
                self.events.publish(Change("delivered", ask_id))
            self.unstored_marks.remove((ask_id, mark))

    def save_draft(self, ask_id: str, draft: object) -> Ask:
        """Keep what the person has typed, even if the ask has just ended: they may want to copy it."""
        ask = self.get(ask_id)
        self.table.save_draft(ask, draft, self.clock())
        self.events.publish(Change("drafted", ask_id))
        return self.typing(ask)

    def typing(self, ask: Ask) -> Ask:
        """The person is at work on this ask."""
        self._attended(ask.id)
        if ask.status is not Status.OPEN or ask.typing_grace is None:
            return ask
        deadline = self.clock() + ask.typing_grace
        self.table.move_deadline(ask, deadline)
        self.events.publish(Change("extended", ask.id))
        return dataclasses.replace(ask, deadline=deadline)

    def _expired_if_due(self, ask: Ask) -> Ask:
        if ask.status is Status.OPEN and ask.deadline is not None and ask.deadline <= self.clock():
            return self._settle(ask, Event.DEADLINE, Response())
        return ask

    def _settle(self, ask: Ask, event: Event, response: Response) -> Ask:
        status, now = next_status(ask.status, event), self.clock()
        settled = dataclasses.replace(ask, status=status, settled_at=now, response=response)

        def announce() -> None:
            del self._stays[ask.id]
            self._told.pop(ask.id, None)
            self._attended(ask.id)
            self.waiters.wake(self._reread(settled))
            self.events.publish(Change("settled", ask.id))

        with self.table.database.transaction():
            self.table.settle(ask, status, response, now)
            self.table.database.after_commit(announce)
            for step in self.on_settling:
                step(settled)
        return self._reread(settled)

    def _attended(self, ask_id: str) -> None:
        """Restart the count toward abandonment, or stop it where it no longer applies."""
        if self._stays.get(ask_id, True) or ask_id in self.waiters:
            self.unattended_since.pop(ask_id, None)
        else:
            self.unattended_since[ask_id] = self.clock()

    def _waiting_changed(self, ask_id: str) -> None:
        self._attended(ask_id)
        if self.is_open(ask_id):
            self.events.publish(Change("waiting", ask_id))


def _checked_text(text: str, field: str) -> str:
    if not text.strip() or len(text) > limits.ANSWER_CHARACTERS:
        raise Invalid(f"{field}: it must have between 1 and {limits.ANSWER_CHARACTERS:,} characters.")
    return text


def _checked_comments(ask: Ask, comments: Sequence[Comment]) -> tuple[Comment, ...]:
    if comments and not ask.takes_extras:
        raise Invalid("comments: the tool that asked this has no way to return them.")
    if len(comments) > limits.COMMENTS:
        raise Invalid(f"comments: an ask takes at most {limits.COMMENTS}.")
    return tuple(comments)
