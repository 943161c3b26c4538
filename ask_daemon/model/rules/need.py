"""What a call needs of a rule. Hooks load this, and the modules that read a call, so none of them imports pydantic."""

from typing import Literal, NamedTuple

# Why no rule can cover a call, or why a pattern cannot be used.
Obstacle = Literal["tool", "no_project", "outside", "protected", "planning", "syntax", "folder", "pattern", "mismatch"]

BASH, EDIT, FETCH = "Bash", "Edit", "WebFetch"
SHELLS = (BASH, "PowerShell", "cmd")
ANY_ARGUMENTS = " *"


class NoRule(Exception):
    def __init__(self, obstacle: Obstacle) -> None:
        self.obstacle = obstacle


class Need(NamedTuple):
    """One thing that a call does: a command, or a file that it edits. Some rule must cover each."""

    tool: str
    patterns: tuple[str, ...]  # all that cover it
    folder: str | None = None  # where a command runs, if that is certain
    leaves_sandbox: bool = False
    words: tuple[str, ...] = ()  # of a bash command
