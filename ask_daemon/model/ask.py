"""An ask: one request for an answer to a form, with who asks and on what terms."""

import hashlib
import itertools
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from ask_daemon.model.answers import Answer, Response
from ask_daemon.model.base import Value
from ask_daemon.model.extras import ThreadMessage
from ask_daemon.model.form import Form, Question
from ask_daemon.model.lifecycle import Status
from ask_daemon.model.routing import Routing

Surface = Literal["auto", "browser", "terminal", "apps"]
# What becomes of an ask with no waiter. "kept": its agent has the id, or other people have the ask.
Tenure = Literal["kept", "abandoned in time", "leased"]


def tenure_of(*, leased: bool, id_shared: bool, has_routing: bool) -> Tenure:
    return "leased" if leased else "kept" if id_shared or has_routing else "abandoned in time"


class Agent(Value):
    """Who asks, as the person sees it."""

    name: str
    project: str | None = None  # the folder's name
    path: str | None = None
    branch: str | None = None
    verified: bool = True  # false when the call came with no token
    id: str | None = None  # None for a caller that is no conversation, such as a script
    title: str | None = None
    host: str | None = None  # None for this machine
    token_name: str | None = None  # the one thing here that the agent cannot choose

    @property
    def asker(self) -> str:
        """What its asks are counted and grouped under: its conversation, or else its name and place."""
        parts = [self.verified, self.token_name, self.name, self.host, self.path or self.project]
        return self.id or hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Caller:
    """An agent, with what it has chosen for its own asks."""

    agent: Agent
    credential: str = "agent"
    shim: str | None = None  # the id of the shim that relays it
    shim_pid: int | None = None  # known for shims on this machine only
    call_key: str | None = None  # the same when a shim replays this call
    may_rejoin: bool = False  # whether an identical call continues an earlier one that ended with no result
    can_reply: bool = False  # it is a model, which can reply if the person asks back
    project_folder: str | None = None  # known only for a caller on this machine
    keeps_id: bool = False  # it is sure to learn the id, and to keep it
    lease: bool = False  # its ask is cancelled as soon as it stops waiting
    is_hook: bool = False  # it relays a dialog of its client's
    timeout_ms: int | None = None
    surface: Surface | None = None
    auto_open: bool = True


@dataclass(frozen=True)
class Proposal:
    """What a tool makes of its arguments."""

    form: Form
    dialect: str  # the tool that asked; only `tools` looks inside it
    arguments: Mapping[str, Any] = field(default_factory=dict)
    timeout_seconds: float | None = None  # 0 is never; None leaves it to the settings
    default_timeout_seconds: float | None = None
    default_surface: Surface = "browser"
    idempotency_key: str | None = None
    routing: Routing | None = None
    takes_extras: bool = False  # its result has room for attachments and comments


@dataclass(frozen=True)
class Summary:
    """An ask without its form: enough for a list."""

    seq: int  # the order of asking, and the cursor for paging
    id: str
    title: str
    question_count: int
    agent: Agent
    status: Status
    created_at: float
    deadline: float | None
    settled_at: float | None
    delivered_at: float | None


@dataclass(frozen=True)
class Ask(Summary):
    form: Form
    response: Response | None
    dialect: str
    surface: Surface
    auto_open: bool
    typing_grace: float | None  # typing keeps the deadline at least this many seconds away
    id_shared: bool  # the agent has the id, so it can come back at any time
    leased: bool
    call_key: str | None  # of the call that last put the question
    shim: str | None
    shim_pid: int | None
    fingerprint: str
    routing: Routing | None
    takes_extras: bool
    can_reply: bool  # the person can ask back
    thread: tuple[ThreadMessage, ...]
    timeout_seconds: float | None = None  # as its call gave it
    credential: str = "agent"

    @property
    def summary(self) -> Summary:
        return Summary(**{one.name: getattr(self, one.name) for one in fields(Summary)})

    @property
    def awaiting_reply(self) -> list[str]:
        """What the person has said since the agent last did."""
        latest = itertools.takewhile(lambda message: message.author == "person", reversed(self.thread))
        return [message.text for message in latest][::-1] if self.status is Status.OPEN else []

    @property
    def needs_owner(self) -> bool:
        return self.routing is None or self.routing.needs_owner

    @property
    def answered(self) -> list[tuple[Question, Answer]]:
        """Each question with its answer; empty unless the ask is answered."""
        return list(zip(self.form.questions, self.response.answers if self.response else (), strict=False))
