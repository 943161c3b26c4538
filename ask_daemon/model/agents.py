"""An agent: one conversation of one client, as askd follows it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from pydantic import Field

from ask_daemon.model.ask import Agent
from ask_daemon.model.base import Value, shorten
from ask_daemon.model.tokens import token_name_in

TITLE_CHARACTERS = 80
LAST_MESSAGE_CHARACTERS = 100_000
OUT_OF_ORDER_SECONDS = 60  # a report that seems older than this comes from a clock that was set back


class AgentState(StrEnum):
    """In the order in which agents are listed."""

    WAITING = "waiting"
    IDLE = "idle"
    WORKING = "working"
    ENDED = "ended"


class Process(Value):
    """A process on this machine. Its start time tells it from a later one with the same id."""

    pid: int
    started: float


class Report(Value):
    """What a hook or a plugin says of its agent. Whatever it leaves out stays as it was."""

    state: AgentState | None = None
    at: float | None = None  # when the client raised the event, by its own clock
    last_message: str | None = None
    finished: bool = False  # a turn has ended, and the person may want to know
    title: str | None = None  # the client's own
    prompt: str | None = None  # the person's; the first one stands in for a title
    terminal: dict[str, str] | None = Field(None, max_length=30)  # the variables that say where it runs
    terminal_pid: int | None = Field(None, gt=0, lt=2**31)  # of the process that has its terminal, if not the client's
    takes_messages: bool | None = None  # something will listen for the person's messages when a turn ends
    alone: bool = False  # its process, or its terminal, runs one conversation at a time, so any other there has ended
    failed: bool = False  # `last_message` is an error that ended the turn
    continues: str | None = None  # the session under which this conversation has been known until now
    spare: bool = False  # the client started it ahead of need, so it is not listed until it is used


MessageNote = Literal["earlier", "error", "interrupted"]


class AgentRecord(Value):
    id: str
    client: str
    scope: str  # of its credential; agents are joined only within one
    host: str | None = None  # None for this machine
    session: str | None = None  # the client's id for the conversation; None while only its shim is known
    shim: str | None = None
    client_pid: int | None = None  # on its own host
    process: Process | None = None  # whose end is the agent's end
    terminal_pid: int | None = None
    terminal_process: Process | None = None  # whose end is its end too
    project: str | None = None
    path: str | None = None
    branch: str | None = None
    in_other_worktree: bool = False  # than `path`, and `branch` is that one's
    given_title: str | None = None  # by the person
    client_title: str | None = None
    first_prompt: str | None = None
    state: AgentState = AgentState.WORKING
    since: float
    reported_at: float | None = None  # None if no hook has ever said what it is doing
    finished_at: float = 0  # the `at` of its last finished turn
    # By the daemon's clock, as an ask's times are: when a report last brought a prompt, and a finished turn.
    prompted_at: float = 0
    stopped_at: float = 0
    last_message: str | None = None
    is_message_old: bool = False  # a prompt has been typed since
    is_message_error: bool = False
    terminal: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)
    takes_messages: bool = False
    is_spare: bool = False

    @property
    def title(self) -> str | None:
        return self.given_title or self.client_title or self.first_prompt

    @property
    def has_ended(self) -> bool:
        return self.state is AgentState.ENDED

    @property
    def was_interrupted(self) -> bool:
        return self.state is AgentState.IDLE and self.prompted_at > self.stopped_at

    @property
    def message_note(self) -> MessageNote | None:
        """What to say before its last message, or in its place."""
        if not self.last_message:
            return "interrupted" if self.was_interrupted else None
        return "earlier" if self.is_message_old else "error" if self.is_message_error else None

    @property
    def agent(self) -> Agent:
        """As an ask carries it."""
        where = self.model_dump(include={"id", "host", "project", "path", "branch"})
        return Agent(name=self.client, title=self.title, token_name=token_name_in(self.scope), **where)

    def in_state(self, state: AgentState, now: float) -> "AgentRecord":
        return self if state is self.state else self.model_copy(update={"state": state, "since": now})

    def is_newer_than(self, report: Report) -> bool:
        """Hooks run side by side, so their reports can overtake each other."""
        if report.at is None or self.reported_at is None:
            return False
        if report.finished and self.state is AgentState.IDLE and report.at > self.finished_at:
            return False  # another hook has seen the same turn end, and has less to say of it
        return 0 < self.reported_at - report.at < OUT_OF_ORDER_SECONDS

    def after(self, report: Report, now: float) -> "AgentRecord":
        changes: dict[str, object] = {"first_prompt": self.first_prompt or title_from(report.prompt)}
        if self.is_newer_than(report):
            changes["client_title"] = self.client_title or title_from(report.title)
            changes["terminal"] = self.terminal or report.terminal or {}
            changes["terminal_pid"] = self.terminal_pid or report.terminal_pid
            changes["takes_messages"] = self.takes_messages or bool(report.takes_messages)
            return self.model_copy(update=changes)
        message = report.last_message and report.last_message[-LAST_MESSAGE_CHARACTERS:]
        is_in_use = report.finished or report.state in (AgentState.WORKING, AgentState.WAITING)
        changes |= {
            "client_title": title_from(report.title),
            "last_message": message,
            "is_message_old": False if message else bool(report.prompt) or None,
            "is_message_error": report.failed if message else None,
            "terminal": report.terminal,
            "terminal_pid": report.terminal_pid,
            "finished_at": report.at if report.finished else None,
            "prompted_at": now if report.prompt else None,
            "stopped_at": now if report.finished else None,
            "takes_messages": report.takes_messages,
            "is_spare": report.spare or (False if is_in_use else None),
            "reported_at": report.state and (report.at or now),
        }
        record = self.model_copy(update={name: value for name, value in changes.items() if value is not None})
        if report.finished:  # also when one turn's end follows another's
            state = AgentState.ENDED if report.state is AgentState.ENDED else AgentState.IDLE
            return record.model_copy(update={"state": state, "since": now, "last_message": message})
        if report.state is AgentState.IDLE and record.is_message_old:  # interrupted, so it must not look finished
            record = record.model_copy(update={"last_message": None})
        return record.in_state(report.state or self.state, now)


def title_from(text: str | None) -> str | None:
    return shorten(text or "", TITLE_CHARACTERS) or None


NoReply = Literal["ended", "unsupported", "not_listening"]


@dataclass(frozen=True)
class AgentStatus:
    """An agent as the person sees it now."""

    record: AgentRecord
    state: AgentState
    since: float
    ask_ids: tuple[str, ...]  # the open asks that it is blocked on; none if it waits in its own terminal
    no_reply: NoReply | None  # why it cannot take a message
    is_held: bool = False  # a hook keeps its turn from ending, to continue it with a message


@dataclass(frozen=True)
class AgentMessage:
    """The person's next message to an agent. "taken" is handed to a listener that has not yet said how it went."""

    id: str
    agent_id: str
    text: str
    created_at: float
    status: Literal["queued", "taken", "delivered", "failed", "withdrawn"]
    error: str | None = None
    into_held_turn: bool = False

    @property
    def woke_agent(self) -> bool:
        """Whether it was delivered by starting a turn, and not by continuing a held one."""
        return self.status == "delivered" and not self.into_held_turn
