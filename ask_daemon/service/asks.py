"""Opening and settling asks."""

import contextlib
import dataclasses
import logging
import time
from collections.abc import Callable, Sequence
from typing import Any, Literal

from ask_daemon.config.sources import Config
from ask_daemon.model import limits
from ask_daemon.model.actor import ABANDONED, AGENT, ASKD, Actor, Via
from ask_daemon.model.answers import Answer, Response
from ask_daemon.model.ask import Ask, Caller, Proposal, Summary, tenure_of
from ask_daemon.model.errors import Invalid, NotFound, StorageFailed, TooMany
from ask_daemon.model.events import (
    AskDelivered,
    AskOpened,
    AskRan,
    AskSettled,
    DeadlineExtended,
    DraftSaved,
    MessageAdded,
    TokenRevoked,
    WaitingChanged,
)
from ask_daemon.model.extras import Comment, ThreadMessage
from ask_daemon.model.form import Question
from ask_daemon.model.lifecycle import Event, Status, next_status
from ask_daemon.model.routing import Routing
from ask_daemon.model.tokens import may_see
from ask_daemon.model.validation import check_answers
from ask_daemon.service.askers import Askers
from ask_daemon.service.attendance import Attendance
from ask_daemon.service.events import Events
from ask_daemon.service.joining import Joining, Keys
from ask_daemon.service.shims import Connection, Shims
from ask_daemon.service.terms import new_ask
from ask_daemon.service.waiters import Waiter, Waiters
from ask_daemon.store.asks import AskTable
from ask_daemon.store.attachments import AttachmentTable

log = logging.getLogger(__name__)

Mark = Literal["delivered", "id_shared"]
Presence = Literal["waiting", "nobody"] | Connection


class Asks:
    """No method awaits, so each runs whole: nothing can come between a check and its commit."""

    def __init__(self, table: AskTable, events: Events, config: Config, clock: Callable[[], float] = time.time) -> None:
        self.clock = clock
        self._table, self._events, self._config = table, events, config
        self._waiters = Waiters(self._waiting_changed)
        self._attendance = Attendance(table.open_tenures(), self._waiters, clock)
        self.joining = Joining(table, self._waiters, clock())
        self.unstored_marks: set[tuple[str, Mark]] = set()
        self._shims = Shims(table.open_askers())
        self.askers = Askers(table.open_summaries(), table.database, events, clock)
        events.subscribe(TokenRevoked, lambda event: self.cancel_all(table.open_ids_of(event.scope), ASKD))

    @property
    def open_count(self) -> int:
        return len(self._attendance.tenures)

    def is_open(self, ask_id: str) -> bool:
        return ask_id in self._attendance.tenures

    def find(self, ask_id: str) -> Ask | None:
        """As it is stored, even if it is overdue."""
        return self._table.get(ask_id)

    def page(self, status: Status | None, before: int | None, limit: int) -> list[Ask]:
        return self._table.page(status, before, limit)

    def open_summaries(self, limit: int = -1) -> list[Summary]:
        return self._table.open_summaries(limit)

    def summaries(self, ask_ids: Sequence[str]) -> dict[str, Summary]:
        return self._table.summaries(ask_ids)

    def ids_beginning(self, prefix: str) -> list[str]:
        return self._table.ids_beginning(prefix)

    def questions(self, ask: Summary) -> tuple[Question, ...]:
        return self._table.questions(ask)

    def arguments(self, ask_id: str) -> dict[str, Any]:
        return self._table.arguments(ask_id)

    def routing(self, ask_id: str) -> Routing | None:
        return self._table.routing(ask_id)

    def draft(self, ask: Summary) -> Any:
        return self._table.draft(ask)

    def last_to_speak(self, ask_id: str) -> str | None:
        return self._table.last_to_speak(ask_id)

    def asked_back_since(self, ask: Ask) -> Callable[[], bool]:
        """A test of whether the person has added a message to `ask` as it was."""
        return lambda: self.last_to_speak(ask.id) == "person" and len(self.get(ask.id).thread) > len(ask.thread)

    def add_waiter(self, ask_id: str) -> Waiter:
        return self._waiters.add(ask_id, self.clock())

    def last_called_at(self, ask_id: str) -> float:
        """When the latest of the calls that wait for it began; 0 if there is none."""
        return self._waiters.last_began_at(ask_id)

    def nudge(self, ask_id: str) -> None:
        self._waiters.nudge(ask_id)

    def presence(self, ask_id: str) -> Presence:
        """Of its agent."""
        if ask_id in self._waiters:
            return "waiting"
        return "nobody" if self._attendance.is_unattended(ask_id) else self._shims.connection(ask_id)

    def is_deserted(self, ask_id: str) -> bool:
        """Whether its call was given up, as by Esc. It can still be answered, but is worth no interruption."""
        return self._attendance.is_unattended(ask_id) and not self.is_leased(ask_id)

    def is_leased(self, ask_id: str) -> bool:
        return self._attendance.tenures.get(ask_id) == "leased"

    def known_to(self, ask_id: str, shim: str | None) -> None:
        """A caller has come for the ask, through this shim or through none."""
        if self.is_open(ask_id):
            self._shims.add(ask_id, shim)

    def set_linked(self, shim: str, linked: bool) -> None:
        for ask_id in self._shims.set_linked(shim, linked):
            self._events.notify(WaitingChanged(ask_id))

    def get(self, ask_id: str, scope: str = "owner") -> Ask:
        """`scope` is that of the credential which wants it."""
        ask = self._table.get(ask_id)
        if ask is None or not may_see(scope, ask.credential):
            raise NotFound("There is no ask with this id. It may have been deleted from the history.")
        return self._expired_if_due(ask)

    def open(self, proposal: Proposal, caller: Caller, allowed: Response | None = None) -> tuple[Ask, bool]:
        """The ask for this call, new or continued, and whether its result counts as replayed.

        With `allowed`, a new one is stored as answered and delivered, and nothing is published.
        """
        self._store_marks()  # or this call could collect an answer that another has already had
        now = self.clock()
        keys = Keys.of(proposal, caller)
        if joined := self.joining.find(keys, caller, now):
            ask, replayed = joined
            return self._with_timeout(self._expired_if_due(ask), proposal.timeout_seconds), replayed
        if not allowed:
            self.askers.check_room(caller.agent)

        ask = new_ask(proposal, caller, keys, self._config.current, now)
        if allowed:
            ask = dataclasses.replace(ask, status=Status.ANSWERED, settled_at=now, delivered_at=now, response=allowed)
            return self._insert_allowed(ask, allowed, keys), False
        return self._insert(ask, proposal, keys), False

    def _with_timeout(self, ask: Ask, seconds: float | None) -> Ask:
        """A new timeout counts from now. The same one changes nothing, or retries would keep an ask open for ever."""
        if ask.status is not Status.OPEN or seconds in (None, ask.timeout_seconds):
            return ask
        deadline = self.clock() + seconds if seconds else None
        ask = dataclasses.replace(ask, timeout_seconds=seconds, deadline=deadline, typing_grace=None)
        self._table.set_timeout(ask)
        self._events.publish(DeadlineExtended(ask.id))
        return ask

    def _insert_allowed(self, ask: Ask, response: Response, keys: Keys) -> Ask:
        with self._table.database.transaction():
            ask = dataclasses.replace(ask, seq=self._table.insert(ask, {}, dataclasses.asdict(keys)))
            self._table.settle(ask, ask.status, response, ask.created_at)
        return ask

    def _insert(self, ask: Ask, proposal: Proposal, keys: Keys) -> Ask:
        def opened() -> None:
            tenure = tenure_of(leased=ask.leased, id_shared=ask.id_shared, has_routing=ask.routing is not None)
            self._attendance.tenures[ask.id] = tenure
            self._shims.add(ask.id, ask.shim)
            self.askers.add(ask)
            self._attendance.touch(ask.id)

        with self._table.database.transaction():
            ask = dataclasses.replace(ask, seq=self._table.insert(ask, proposal.arguments, dataclasses.asdict(keys)))
            self._table.database.after_commit(opened)
            self._events.publish(AskOpened(ask.id, ask))
        return self._reread(ask)

    def _reread(self, ask: Ask) -> Ask:
        """Only its routing can be changed by the listeners in its transaction."""
        return (ask.routing and self._table.get(ask.id)) or ask

    def was_settled_by(self, ask: Ask, key: str | None) -> bool:
        """A submission that is sent again has the same key, and is not too late for its own result."""
        return bool(key) and ask.status is not Status.OPEN and key == self._table.submission_key(ask)

    def answer(
        self,
        ask_id: str,
        answers: Sequence[Answer],
        actor: Actor,
        comments: Sequence[Comment] = (),
        key: str | None = None,
    ) -> Ask:
        ask = self.get(ask_id)
        if self.was_settled_by(ask, key):
            return ask
        next_status(ask.status, Event.ANSWER)  # being too late matters more than being wrong
        checked = check_answers(ask.form, answers)
        response = Response(answers=checked, by=actor.by, via=actor.via, comments=_checked_comments(ask, comments))
        if wanted := list(dict.fromkeys(file_id for answer in checked for file_id in answer.attachments)):
            uploaded = AttachmentTable(self._table.database).of(ask)
            if not uploaded.keys() >= set(wanted):
                raise Invalid("attachments: one of them has not been uploaded to this ask, or has been removed.")
            response = response.model_copy(update={"attachments": tuple(uploaded[file_id] for file_id in wanted)})
        return self._settle(ask, Event.ANSWER, response, key, actor)

    def allow(self, ask: Ask, response: Response) -> Ask:
        """Settle an open prompt that a new rule covers."""
        return self._settle(ask, Event.ANSWER, response)

    def decline(
        self, ask_id: str, reason: str | None, actor: Actor, comments: Sequence[Comment] = (), key: str | None = None
    ) -> Ask:
        ask = self.get(ask_id)
        if self.was_settled_by(ask, key):
            return ask
        if ask.status is Status.OPEN and not ask.form.allow_decline:
            raise Invalid("This ask cannot be declined: its agent wants an answer. `askd cancel` withdraws it.")
        reason = _checked_text(reason, "reason") if reason and reason.strip() else None
        response = Response(by=actor.by, via=actor.via, reason=reason, comments=_checked_comments(ask, comments))
        return self._settle(ask, Event.DECLINE, response, key, actor)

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
        place = len(ask.thread)
        if author == "agent":
            place = max(self._table.told(ask), place - len(ask.awaiting_reply))
        message = ThreadMessage(author=author, text=text, at=self.clock(), key=key)
        ask = dataclasses.replace(ask, thread=(*ask.thread[:place], message, *ask.thread[place:]))
        self._table.save_thread(ask)
        self._attendance.touch(ask.id)
        self._waiters.nudge(ask.id)
        self._events.publish(MessageAdded(ask.id, author))
        return ask

    def telling(self, ask: Ask) -> None:
        """`ask` is being returned to its agent."""
        if ask.awaiting_reply:
            with contextlib.suppress(StorageFailed):  # the agent is then told once more
                self._table.mark_told(ask)

    def cancel(self, ask_id: str, actor: Actor) -> Ask:
        """Withdraw an ask. One that is already settled is returned as it is."""
        ask = self.get(ask_id)
        return (
            self._settle(ask, Event.WITHDRAW, Response(by=actor.by, via=actor.via), actor=actor)
            if ask.status is Status.OPEN
            else ask
        )

    def cancel_all(self, ask_ids: Sequence[str], actor: Actor) -> None:
        with self._table.database.transaction():
            for ask_id in ask_ids:
                self.cancel(ask_id, actor)

    def settle_in_client(self, ask_id: str, *, ran: bool) -> Ask:
        """The person has answered a hook's prompt in the client. `ran` is recorded even if askd had its own answer."""
        ask = self.get(ask_id)
        if not ask.leased:
            raise Invalid("Only a prompt that a hook has raised can be settled in its client.")
        ran = ran and ask.form.action is not None  # a question's call ends too, but runs nothing
        if ask.status is Status.OPEN:
            return self._settle(ask, Event.WITHDRAW, Response(by="owner", via=Via.CLIENT, ran=ran))
        if not ran or not ask.response or ask.response.ran or ask.response.grants_approval:
            return ask
        was_handed_back = ask.status is Status.CANCELLED and ask.response.by == AGENT.by
        changes = {"by": "owner", "via": Via.CLIENT.value} if was_handed_back else {}
        response = ask.response.model_copy(update={"ran": True, **changes})
        self._table.correct_response(ask, response)
        self._events.publish(AskRan(ask.id))
        return dataclasses.replace(ask, response=response)

    def expire_overdue(self) -> float | None:
        """The next deadline."""
        for ask_id in self._table.overdue_ids(self.clock()):
            self.get(ask_id)  # reading an overdue ask expires it
        return self._table.next_deadline()

    def cancel_abandoned(self, patience: float) -> float | None:
        """When the next is due."""
        now, due_times = self.clock(), self._attendance.due_times(patience)
        for ask_id in [ask_id for ask_id, due in due_times.items() if due <= now]:
            self.cancel(ask_id, AGENT if self.is_leased(ask_id) else ABANDONED)
        return min((due for due in due_times.values() if due > now), default=None)

    def restart_abandonment(self) -> None:
        self._attendance.restart()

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
                self._table.mark_id_shared(ask_id)
                if self._attendance.tenures.get(ask_id) == "abandoned in time":
                    self._attendance.tenures[ask_id] = "kept"
                    self._attendance.touch(ask_id)
            elif self._table.mark_delivered(ask_id, self.clock()):
                self._events.publish(AskDelivered(ask_id))
            self.unstored_marks.remove((ask_id, mark))

    def save_draft(self, ask_id: str, draft: object) -> Ask:
        """Keep what the person has typed, even if the ask has just ended: they may want to copy it."""
        ask = self.get(ask_id)
        self._table.save_draft(ask, draft, self.clock())
        self._events.publish(DraftSaved(ask_id))
        return self.typing(ask)

    def typing(self, ask: Ask) -> Ask:
        """The person is at work on this ask."""
        self._attendance.touch(ask.id)
        if ask.status is not Status.OPEN or ask.typing_grace is None:
            return ask
        deadline = self.clock() + ask.typing_grace
        self._table.move_deadline(ask, deadline)
        self._events.publish(DeadlineExtended(ask.id))
        return dataclasses.replace(ask, deadline=deadline)

    def _expired_if_due(self, ask: Ask) -> Ask:
        if ask.status is Status.OPEN and ask.deadline is not None and ask.deadline <= self.clock():
            return self._settle(ask, Event.DEADLINE, Response())
        return ask

    def _settle(self, ask: Ask, event: Event, response: Response, key: str | None = None, actor: Actor = ASKD) -> Ask:
        status, now = next_status(ask.status, event), self.clock()
        settled = dataclasses.replace(ask, status=status, settled_at=now, response=response)

        def wake() -> None:
            del self._attendance.tenures[ask.id]
            self._shims.forget(ask.id)
            self.askers.forget(ask.id)
            self._attendance.touch(ask.id)
            self._waiters.wake(self._reread(settled))

        with self._table.database.transaction():
            self._table.settle(ask, status, response, now, key)
            self._table.database.after_commit(wake)
            self._events.publish(AskSettled(ask.id, settled, actor, ask.id in self._waiters))
        return self._reread(settled)

    def _waiting_changed(self, ask_id: str) -> None:
        self._attendance.touch(ask_id)
        if self.is_open(ask_id):
            self._events.notify(WaitingChanged(ask_id))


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
