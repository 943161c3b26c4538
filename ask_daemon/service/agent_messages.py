"""The person's messages to agents. Each is stored, then handed once to a hook or plugin that listens for it."""

import asyncio
import contextlib
import secrets
from collections import defaultdict
from dataclasses import dataclass, field, replace

from ask_daemon import integrations
from ask_daemon.model import limits
from ask_daemon.model.agents import AgentMessage, AgentRecord, AgentState, AgentStatus, NoReply
from ask_daemon.model.errors import AskdError, Conflict, Invalid, NotFound
from ask_daemon.model.events import AgentChanged, AgentEnded, AskSettled, ListenerLost, PresenceChanged
from ask_daemon.model.lifecycle import Status
from ask_daemon.service.agents import RETURN_SECONDS, Agents
from ask_daemon.service.asks import Asks
from ask_daemon.service.events import Events
from ask_daemon.service.presence import Presence
from ask_daemon.service.tasks import BackgroundTasks
from ask_daemon.store.agents import AgentMessageTable

GRACE_SECONDS = 3  # for a listener to arrive after a turn has ended, or to begin its next poll
HOLDER_SECONDS = 1.5  # for a hook that holds the turn to arrive, or to begin its next poll
ENDED_LISTED = 200

REFUSALS: dict[NoReply, str] = {
    "ended": "This agent has ended.",
    "unsupported": "This agent has no way to take a message from askd. Reply in its terminal.",
    "not_listening": "This agent is not listening, as after a turn that was interrupted. Reply in its terminal.",
}


def _rank(status: AgentStatus) -> tuple[int, bool, float]:
    is_only_connected = status.state is AgentState.WORKING and status.record.reported_at is None
    return list(AgentState).index(status.state), is_only_connected, status.since


def _drops_late_results(record: AgentRecord) -> bool:
    return bool((client := integrations.find(record.client)) and client.drops_late_results)


@dataclass(eq=False)
class _Listener:
    id: str
    woken: asyncio.Event = field(default_factory=asyncio.Event)
    polls: int = 0
    last_polled: float = 0


class AgentMessages:
    def __init__(
        self,
        table: AgentMessageTable,
        events: Events,
        agents: Agents,
        asks: Asks,
        presence: Presence,
        tasks: BackgroundTasks,
    ) -> None:
        self._table, self._events, self._agents, self._asks = table, events, agents, asks
        self._presence, self._tasks, self._clock = presence, tasks, asks.clock
        self._listeners: dict[str, _Listener] = {}  # an agent has one: the latest to arrive
        self._holders: dict[str, _Listener] = {}  # and one that holds its turn, which goes first
        self._started_at = self._clock()
        events.subscribe_in_transaction(AgentEnded, lambda event: table.fail_queued(event.agent_id))
        events.subscribe(AskSettled, self._tell_of_late_answer)
        events.subscribe(AgentChanged, self._on_agent)
        events.subscribe(PresenceChanged, self._on_presence)

    def statuses(self, *, with_ended: bool = False) -> list[AgentStatus]:
        """Those that need the person first, and of those the one that has waited longest."""
        blocking = self._blocking_asks()
        live = [self._status(record, blocking[record.id]) for record in self._agents.live() if not record.is_spare]
        live.sort(key=_rank)
        ended = self._agents.ended(ENDED_LISTED) if with_ended else ()
        return live + [self._status(record, []) for record in ended if not record.is_spare]

    def status(self, agent_id: str) -> AgentStatus:
        return self._status(self._agents.get(agent_id), self._blocking_asks()[agent_id])

    def of(self, agent_id: str, limit: int = 20) -> list[AgentMessage]:
        return self._table.of(agent_id, limit)

    def send(self, agent_id: str, text: str, key: str | None = None) -> AgentMessage:
        record = self._agents.get(agent_id)
        if key and (earlier := self._table.by_key(agent_id, key)):
            if earlier.text != text:
                raise Conflict("key: it was used for another message. Use a new key.")
            return earlier
        if not text.strip() or len(text) > limits.ANSWER_CHARACTERS:
            raise Invalid(f"text: it must have between 1 and {limits.ANSWER_CHARACTERS:,} characters.")
        if reason := self._why_no_reply(record):
            raise Conflict(REFUSALS[reason])
        message = AgentMessage(secrets.token_hex(8), agent_id, text, self._clock(), "queued")
        self._table.add(message, key or None)
        self._events.publish(AgentChanged(agent_id))
        return message

    def _tell_of_late_answer(self, event: AskSettled) -> None:
        """The message is shown as the person's own, so only their own answer sends one."""
        ask = event.ask
        if ask.status is not Status.ANSWERED or not ask.agent.id or ask.form.hands_back or ask.routing:
            return
        with contextlib.suppress(AskdError):  # it cannot take a message, and the answer stays there to be read
            record = self._agents.get(ask.agent.id)
            has_gone_on = record.state is AgentState.IDLE or self._has_left_behind(record, ask.id, ask.created_at)
            if has_gone_on and _drops_late_results(record):
                self.send(ask.agent.id, f"I have answered in askd. Call ask_status with the id {ask.id} to read it.")

    def withdraw(self, agent_id: str, message_id: str) -> AgentMessage:
        message = self._table.get(agent_id, message_id)
        if message is None:
            raise NotFound("This agent has no message with this id.")
        if message.status == "failed":
            raise Conflict("This message was not delivered, so there is nothing to withdraw.")
        if message.status in ("taken", "delivered"):
            raise Conflict("It is too late to withdraw this message: it has been handed to the agent.")
        if message.status == "queued":
            self._table.withdraw(message)
            self._events.publish(AgentChanged(agent_id))
        return replace(message, status="withdrawn")

    async def listen(
        self, agent_id: str, listener_id: str, seconds: float, *, holds_turn: bool, when_idle: bool = False
    ) -> list[AgentMessage] | None:
        """The messages that this listener must deliver; none if `seconds` pass, and None if it is no longer needed.

        A listener that asks again before its receipt gets the same messages, since the first reply may have been lost.
        """
        if taken := self._table.taken_by(agent_id, listener_id):
            return taken
        listeners = self._holders if holds_turn else self._listeners
        listener = self._admit(listeners, agent_id, listener_id)
        listener.polls, session = listener.polls + 1, self._agents.get(agent_id).session
        try:
            with self._agents.connected(agent_id), contextlib.suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    while listeners.get(agent_id) is listener and not (record := self._agents.get(agent_id)).has_ended:
                        if record.session != session:  # the conversation has moved on without this listener
                            break
                        may_take = holds_turn or not when_idle or self._may_wake(record, listener)
                        if may_take and self._table.take(agent_id, listener_id, holds_turn):
                            taken = self._table.taken_by(agent_id, listener_id)
                            self._events.publish(AgentChanged(agent_id))
                            return taken
                        if holds_turn and (not self._presence.away or record.state is AgentState.WORKING):
                            break
                        listener.woken.clear()
                        await listener.woken.wait()
                    return None
            return []
        finally:
            listener.polls, listener.last_polled = listener.polls - 1, self._clock()
            if holds_turn and (other := self._listeners.get(agent_id)):
                other.woken.set()
            self._tell_if_deaf_later(agent_id)

    def _may_wake(self, record: AgentRecord, listener: _Listener) -> bool:
        """A client trusts a message that continues a held turn more than one that starts a new one."""
        holder = self._holders.get(record.id)
        if record.state is not AgentState.IDLE or (holder and holder.polls):
            return False
        left = max(record.since, holder.last_polled if holder else 0) + HOLDER_SECONDS - self._clock()
        if self._presence.away and 0 < left <= HOLDER_SECONDS:
            self._tasks.later(left, listener.woken.set)
            return False
        return True

    def receipt(self, agent_id: str, listener_id: str, error: str | None, at: float | None = None) -> None:
        if self._table.finish(agent_id, listener_id, error):
            if not error:
                self._agents.set_state(agent_id, AgentState.WORKING, at)
            self._events.publish(AgentChanged(agent_id))

    def _admit(self, listeners: dict[str, _Listener], agent_id: str, listener_id: str) -> _Listener:
        earlier = listeners.get(agent_id)
        if earlier and earlier.id == listener_id:
            return earlier
        listener = listeners[agent_id] = _Listener(listener_id)
        if earlier:
            earlier.woken.set()
        self._events.notify(AgentChanged(agent_id))
        return listener

    def _blocking_asks(self) -> defaultdict[str, list[tuple[str, float]]]:
        blocking = defaultdict(list)
        for ask_id, agent_id, created_at in self._agents.open_asks():
            if self._asks.presence(ask_id) == "waiting":
                blocking[agent_id].append((ask_id, created_at))
        return blocking

    def _has_left_behind(self, record: AgentRecord, ask_id: str, created_at: float) -> bool:
        """Whether it has gone on since its last call for this ask, though that call may still be waiting."""
        went_on_at = max(record.stopped_at, record.prompted_at if _drops_late_results(record) else 0)
        return went_on_at > max(created_at, self._asks.last_called_at(ask_id)) and not self._asks.is_leased(ask_id)

    def _status(self, record: AgentRecord, asks: list[tuple[str, float]]) -> AgentStatus:
        asks = [ask for ask in asks if not self._has_left_behind(record, *ask)]
        state, since = (
            (AgentState.WAITING, asks[0][1]) if asks and not record.has_ended else (record.state, record.since)
        )
        holder, ask_ids = self._holders.get(record.id), tuple(ask_id for ask_id, _ in asks)
        is_held = bool(holder and holder.polls)
        return AgentStatus(record, state, since, ask_ids, self._why_no_reply(record), is_held)

    def _why_no_reply(self, record: AgentRecord) -> NoReply | None:
        """A message to an agent that is in a turn waits for that turn's end."""
        if record.has_ended:
            return "ended"
        if record.was_interrupted and (client := integrations.find(record.client)) and client.is_deaf_if_interrupted:
            return "not_listening"
        now = self._clock()
        if any(one.polls or now - one.last_polled < GRACE_SECONDS for one in self._of(record.id)):
            return None
        if not record.takes_messages:
            return "unsupported"
        may_yet_come = now < max(record.since + GRACE_SECONDS, self._started_at + RETURN_SECONDS)
        return "not_listening" if record.state is AgentState.IDLE and not may_yet_come else None

    def _tell_if_deaf_later(self, agent_id: str) -> None:
        def tell() -> None:
            with contextlib.suppress(NotFound):
                if self._why_no_reply(self._agents.get(agent_id)) == "not_listening":
                    self._events.notify(ListenerLost(agent_id))

        self._tasks.later(GRACE_SECONDS + 0.1, tell)

    def _of(self, agent_id: str) -> list[_Listener]:
        return [listeners[agent_id] for listeners in (self._holders, self._listeners) if agent_id in listeners]

    def _on_agent(self, event: AgentChanged) -> None:
        listeners = self._of(event.agent_id)
        for listener in listeners:
            listener.woken.set()
        if isinstance(event, AgentEnded):
            self._holders.pop(event.agent_id, None)
            self._listeners.pop(event.agent_id, None)
        elif not listeners and not isinstance(event, ListenerLost):
            self._tell_if_deaf_later(event.agent_id)

    def _on_presence(self, event: PresenceChanged) -> None:
        for listener in (*self._holders.values(), *self._listeners.values()):
            listener.woken.set()
