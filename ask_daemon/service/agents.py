"""Following agents: who is calling, what each is doing, and when it has gone."""

import contextlib
import json
import secrets
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from ask_daemon.model.agents import AgentRecord, AgentState, Process, Report, title_from
from ask_daemon.model.ask import Agent
from ask_daemon.model.errors import NotFound, StorageFailed, TooMany
from ask_daemon.model.events import AgentChanged, AgentEnded, AskSettled, TurnFinished
from ask_daemon.model.lifecycle import Status
from ask_daemon.model.limits import LIVE_AGENTS
from ask_daemon.service import processes
from ask_daemon.service.alarm import Alarm
from ask_daemon.service.events import Events
from ask_daemon.store.agents import AgentTable

CHECK_SECONDS = 2
SILENCE_SECONDS = 2  # for an agent whose process cannot be watched, after its last connection
RETURN_SECONDS = 15  # after a restart, for shims and hooks to find the daemon again
ENDED_KEPT_SECONDS = 7 * 86400


@dataclass(frozen=True)
class Sighting:
    """What one request shows of the agent that made it. It has a `session`, a `shim`, or both."""

    agent: Agent  # its name is the client's
    scope: str
    is_local: bool  # so its process ids are this machine's
    session: str | None = None
    client_pid: int | None = None
    shim: str | None = None
    shim_pid: int | None = None
    in_other_worktree: bool = False
    keeps_branch: bool = False


def _key(scope: str, host: str | None, client: str, session: str | None, shim: str | None) -> str:
    return json.dumps([scope, host, client, session, None if session else shim])


class Agents:
    """An agent is alive while its process runs or, where that cannot be watched, while something of it is connected."""

    def __init__(self, table: AgentTable, events: Events, clock: Callable[[], float]) -> None:
        self._table, self._events, self._clock = table, events, clock
        self._live = {record.id: record for record in table.live()}
        self._connections: Counter[str] = Counter()
        self._shims: dict[str, Sighting] = {}  # those that are connected
        self._has_own_dialog: set[str] = set()  # agents that were handed a prompt back, and still wait for it
        self._vouched_until = dict.fromkeys(self._live, clock() + RETURN_SECONDS)
        self._alarm = Alarm(self.sweep)
        self.start, self.stop = self._alarm.start, self._alarm.stop
        events.subscribe(AskSettled, self._on_settled)

    def live(self) -> list[AgentRecord]:
        return list(self._live.values())

    def ended(self, limit: int) -> list[AgentRecord]:
        return self._table.ended(limit)

    def get(self, agent_id: str) -> AgentRecord:
        if record := self._live.get(agent_id) or self._table.get(agent_id):
            return record
        raise NotFound("There is no agent with this id. `askd agents` lists them.")

    def open_asks(self) -> list[tuple[str, str, float]]:
        """Each one's id, its agent's id, and when it was opened."""
        return [(row["id"], row["agent_id"], row["created_at"]) for row in self._table.open_asks()]

    def was_handed_back(self, agent_id: str) -> bool:
        """Whether the person has sent a prompt to its terminal, which is still up."""
        return agent_id in self._has_own_dialog

    def identify(self, sighting: Sighting) -> AgentRecord:
        """The agent behind a call, which shows that it is alive."""
        record = self._updated(self._find(sighting), sighting)
        record = record.in_state(AgentState.WORKING, self._clock()) if record.has_ended else record
        with contextlib.suppress(StorageFailed):  # on a full disk it can still collect its answers
            self._save(record)
        return record

    def find(self, sighting: Sighting) -> AgentRecord | None:
        """By its session, and changing nothing."""
        agent = sighting.agent
        return self._table.by_key(_key(sighting.scope, agent.host, agent.name, sighting.session, sighting.shim))

    def report(self, sighting: Sighting, report: Report) -> AgentRecord:
        found = self._continued(sighting, report.continues) or self._find(sighting)
        known, now = self._updated(found, sighting), self._clock()
        is_news, record = not known.is_newer_than(report), known.after(report, now)
        if sighting.is_local and (pid := record.terminal_pid):
            if pid != known.terminal_pid:
                record = record.model_copy(update={"terminal_process": _watched(pid)})
            if not _has_its_terminal(record):  # the client can go on with a turn that nobody is watching
                record = record.in_state(AgentState.ENDED, now)
        with self._table.database.transaction(durable=False):
            if report.alone and is_news and not record.has_ended:
                for other in self._in_process(sighting, record.client_pid):
                    if other.id != record.id and other.session and other.terminal_pid == record.terminal_pid:
                        # Whichever reported last is the conversation that the process has now.
                        if other.is_newer_than(report):
                            record = record if _runs_off_screen(record) else record.in_state(AgentState.ENDED, now)
                        elif not _runs_off_screen(other):
                            self._save(other.after(Report(state=AgentState.ENDED, at=report.at), now))
            is_resumed = found and found.session and (found.has_ended or found.client_pid != record.client_pid)
            if is_resumed and not record.has_ended and (stand_in := self._known_by_shim(sighting)):
                self._save(stand_in.in_state(AgentState.ENDED, now))  # its shim was seen before its conversation
            self._save(record)
            if report.finished and is_news and (not record.has_ended or report.state is AgentState.ENDED):
                self._events.publish(TurnFinished(record.id, record))
        return record

    def set_state(self, agent_id: str, state: AgentState, at: float | None = None) -> None:
        """For what askd itself has brought about. With `at`, the client's time, later reports are not undone."""
        if record := self._live.get(agent_id):
            now = self._clock()
            self._save(record.after(Report(state=state, at=at), now) if at else record.in_state(state, now))

    def rename(self, agent_id: str, title: str) -> AgentRecord:
        """An empty title brings back the client's own."""
        return self._save(self.get(agent_id).model_copy(update={"given_title": title_from(title)}))

    def shim_connected(self, sighting: Sighting) -> None:
        if sighting.shim and sighting.shim not in self._shims:
            self._shims[sighting.shim] = sighting
            self.identify(sighting)

    def shim_disconnected(self, shim: str) -> None:
        if sighting := self._shims.pop(shim, None):
            for record in self._live.values():
                if _is_of(record, sighting):
                    self._vouch(record.id)

    @contextlib.contextmanager
    def connected(self, agent_id: str) -> Iterator[None]:
        """While a hook of this agent holds a request open."""
        self._connections[agent_id] += 1
        try:
            yield
        finally:
            self._connections -= Counter([agent_id])
            self._vouch(agent_id)

    def sweep(self) -> float | None:
        """End the agents that askd can no longer vouch for."""
        now = self._clock()
        # A shim ends with its client, so its link vouches for both, which spares an idle daemon most of its work.
        linked = {pid for shim in self._shims.values() if shim.is_local for pid in (shim.shim_pid, shim.client_pid)}
        watched = {one.process for one in self._live.values() if one.process}
        running = {process for process in watched if process.pid in linked or processes.is_alive(process)}
        asking = None
        for record in self.live():
            is_there = record.process in running if record.process else self._is_connected(record, now)
            if is_there and _has_its_terminal(record):
                continue
            asking = {agent_id for _, agent_id, _ in self.open_asks()} if asking is None else asking
            if record.process or not record.session or record.id not in asking:  # a hook's ask ends with its hook
                self._save(record.in_state(AgentState.ENDED, now))
                self._table.delete_ended_before(now - ENDED_KEPT_SECONDS)
        if not self._live:  # most agents end by their own report
            self._table.delete_ended_before(now - ENDED_KEPT_SECONDS)
        return CHECK_SECONDS if self._live else None

    def _is_connected(self, record: AgentRecord, now: float) -> bool:
        if self._connections[record.id] or self._vouched_until.get(record.id, 0) > now:
            return True
        return any(_is_of(record, sighting) for sighting in self._shims.values())

    def _vouch(self, agent_id: str) -> None:
        if agent_id in self._live:
            self._vouched_until[agent_id] = max(self._vouched_until.get(agent_id, 0), self._clock() + SILENCE_SECONDS)

    def _find(self, sighting: Sighting) -> AgentRecord | None:
        """A hook knows the conversation, and a shim mostly does not. What they share is the client's process."""
        known = self.find(sighting)
        if sighting.session and known:
            return known
        if sighting.session:  # it takes over the agent that was known only by its shim
            return self._known_by_shim(sighting)
        if known and not known.has_ended:
            return known
        others = self._in_process(sighting, _client_pid(sighting))
        conversations = [one for one in others if one.session and one.shim not in self._shims.keys() - {sighting.shim}]
        return max(conversations, key=lambda one: (one.state is not AgentState.IDLE, one.since), default=known)

    def _continued(self, sighting: Sighting, session: str | None) -> AgentRecord | None:
        """The agent of an earlier session, unless this one has one already."""
        return self.find(replace(sighting, session=session)) if session and not self.find(sighting) else None

    def _known_by_shim(self, sighting: Sighting) -> AgentRecord | None:
        others = self._in_process(sighting, _client_pid(sighting))
        shims = [one for one in others if not one.session and sighting.shim in (None, one.shim)]
        return max(shims, key=lambda one: (one.path == sighting.agent.path, one.since), default=None)

    def _in_process(self, sighting: Sighting, pid: int | None) -> list[AgentRecord]:
        where = (sighting.scope, sighting.agent.host, sighting.agent.name, pid)
        return [
            one for one in self._live.values() if pid and (one.scope, one.host, one.client, one.client_pid) == where
        ]

    def _updated(self, record: AgentRecord | None, sighting: Sighting) -> AgentRecord:
        agent = sighting.agent
        if record is None:
            if len(self._live) >= LIVE_AGENTS:
                raise TooMany(f"{LIVE_AGENTS:,} agents are running, which is the limit.")
            identity = {"client": agent.name, "scope": sighting.scope, "host": agent.host}
            record = AgentRecord.model_validate({"id": secrets.token_hex(8), "since": self._clock(), **identity})
        pid = _client_pid(sighting)
        changes: dict[str, object] = {
            "session": sighting.session or record.session,
            "shim": sighting.shim or record.shim,
        }
        if not (sighting.shim and record.session and record.process and not record.has_ended):  # hooks know better
            changes["client_pid"] = pid or record.client_pid
            if sighting.is_local and (watched := sighting.shim_pid or pid):
                changes["process"] = _watched(watched)
        if agent.path and not (sighting.shim and record.session and record.path):
            changes |= {"project": agent.project, "path": agent.path}
            if not (sighting.keeps_branch and record.path):
                changes |= {"branch": agent.branch, "in_other_worktree": sighting.in_other_worktree}
        return record.model_copy(update=changes)

    def _save(self, record: AgentRecord) -> AgentRecord:
        before = self._live.get(record.id)

        def remember() -> None:
            if record.has_ended:
                self._live.pop(record.id, None)
                self._vouched_until.pop(record.id, None)
            else:
                self._live[record.id] = record
                self._vouch(record.id)
                self._alarm.ring_within(CHECK_SECONDS)

        if record.has_ended or (before and before.state is not record.state and record.state is not AgentState.WAITING):
            self._has_own_dialog.discard(record.id)
        if record == before:
            remember()
            return record
        with self._table.database.transaction(durable=False):
            self._table.save(record, _key(record.scope, record.host, record.client, record.session, record.shim))
            if before is None or before.title != record.title:
                self._table.retitle_asks(record)
            self._table.database.after_commit(remember)
            self._events.publish(AgentEnded(record.id) if record.has_ended else AgentChanged(record.id))
        return record

    def _on_settled(self, event: AskSettled) -> None:
        """A client may also report the prompt that it has put to askd, and does not report its end."""
        record = self._live.get(event.ask.agent.id or "")
        if not record:
            return
        if event.ask.status is Status.DECLINED and event.ask.form.hands_back:
            self._has_own_dialog.add(record.id)
        is_unblocked = event.ask.status is Status.ANSWERED and record.id not in self._has_own_dialog
        if record.state is AgentState.WAITING and is_unblocked and event.was_awaited:
            self.set_state(record.id, AgentState.WORKING)


def _watched(pid: int) -> Process:
    """One that has gone already is never alive."""
    return processes.process_with(pid) or Process(pid=pid, started=0)


def _has_its_terminal(record: AgentRecord) -> bool:
    return record.terminal_process is None or processes.is_alive(record.terminal_process)


def _runs_off_screen(record: AgentRecord) -> bool:
    """A client that is apart from its terminal goes on with a turn while that shows another conversation."""
    return record.terminal_pid is not None and record.state in (AgentState.WORKING, AgentState.WAITING)


def _client_pid(sighting: Sighting) -> int | None:
    pid = sighting.client_pid
    return processes.client_pid(pid) if pid and sighting.is_local else pid


def _is_of(record: AgentRecord, shim: Sighting) -> bool:
    """Whether this shim serves the agent, or its client."""
    where = (shim.scope, shim.agent.host, shim.agent.name, shim.client_pid)
    return record.shim == shim.shim or (
        bool(record.session and record.client_pid)
        and (record.scope, record.host, record.client, record.client_pid) == where
    )
