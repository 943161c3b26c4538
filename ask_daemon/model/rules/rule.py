"""A rule, and what it reaches."""

from dataclasses import dataclass
from typing import Literal

from ask_daemon.model.base import Value
from ask_daemon.model.rules.need import Need, Obstacle
from ask_daemon.model.rules.programs import Risk
from ask_daemon.model.tokens import token_name_in

Scope = Literal["agent", "project"]
Kind = Literal["command", "prefix", "edit", "fetch", "mcp"]


class Remember(Value):
    """Sent with an approval."""

    scope: Scope
    pattern: str | None = None  # one a line; None for those that are offered


class Reach(Value):
    """The calls that one rule covers in its project."""

    kind: Kind
    tool: str
    pattern: str
    folder: str | None = None  # the only one that it holds in, from the worktree's root, which is "."
    leaves_sandbox: bool = False  # it also covers calls that ask to
    risks: tuple[Risk, ...] = ()

    def covers(self, need: Need) -> bool:
        return (
            self.tool == need.tool
            and self.pattern in need.patterns
            and self.folder in (None, need.folder)
            and (self.leaves_sandbox or not need.leaves_sandbox)
        )


class NamedRule(Value):
    """In the record of a call that it allowed, which outlasts it."""

    id: str
    tool: str
    pattern: str


@dataclass(frozen=True)
class Project:
    """A repository with all its worktrees, or a plain folder."""

    credential: str
    host: str | None
    path: str

    @property
    def token_name(self) -> str | None:
        return token_name_in(self.credential)


@dataclass(frozen=True)
class Rule:
    id: str
    project: Project
    agent_id: str | None  # None if it is for the whole project
    agent_title: str | None
    reach: Reach
    created_at: float
    uses: int = 0
    last_used_at: float | None = None

    @property
    def scope(self) -> Scope:
        return "project" if self.agent_id is None else "agent"


class Offer(Value):
    """The rules that remembering an approval would make, or why it would make none."""

    scopes: tuple[Scope, ...] = ()
    rules: tuple[Reach, ...] = ()
    pattern: str = ""  # as `remember` takes it to make exactly these
    project: str | None = None  # its folder
    covers_call: bool = False  # with these and the project's other rules, the same call would not be asked again
    obstacle: Obstacle | None = None
