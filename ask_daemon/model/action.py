"""The tool call that a permission prompt is about."""

from typing import Any, Literal

from pydantic import Field

from ask_daemon.model.base import Value

Mode = Literal["default", "acceptEdits", "previous"]  # the last is the one that the client had before it planned
CallKind = Literal["command", "edit", "fetch", "mcp", "plan", "other"]
Notice = Literal["leaves_sandbox", "background", "unknown_folder", "replaces_file", "unmatched", "every_occurrence"]


class Action(Value):
    tool: str = Field(pattern=r"\S")
    input: Any  # the call's arguments as the client gave them: nearly always an object
    cwd: str


class Checkout(Value):
    """Where a call was made, as far as rules need to know. It is stored with the prompt, for rules made later."""

    repository: str  # the main worktree's folder, or a folder that is in no repository
    root: str  # of this worktree
    real_paths: dict[str, str] = {}  # noqa: RUF012 (where each path leads, unless that is in doubt)
    protected: tuple[str, ...] = ()  # settings and hooks that their names do not give away
    leaves_sandbox: bool = False  # for a client that does not say so in the call's input
    has_cdpath: bool = False
    is_planning: bool = False  # the person has told the client to change nothing yet
    credential: str = ""  # set by the daemon


class Accepts(Value):
    """What the client can take with an approval. A rejection always takes a note."""

    note: bool = False
    edit: str | None = None  # the key of the input whose text may be changed
    modes: tuple[Mode, ...] = ()  # that may follow a plan


class PromptFacts(Value):
    """What a surface says around the blocks that show a call. It is data, so that it can be said in any language."""

    kind: CallKind
    subject: str = ""  # the files, host or tool, for the heading
    folder: str | None = None  # that it runs in
    notices: tuple[Notice, ...] = ()
    takes_note: bool = False  # with an approval
    subagent: str | None = None  # that makes the call


class PermissionRequest(Value):
    """An action, with what its hook saw on the disk. The daemon may be on another machine, and reads no file for it."""

    action: Action
    accepts: Accepts = Accepts()
    project: str | None = None  # the project's folder, with links resolved
    real_paths: dict[str, str] = {}  # noqa: RUF012 (where `cwd` and each path in the input lead)
    file_text: str | None = None  # of the file to edit: empty if it is new, None if it cannot be read
    checkout: Checkout | None = None  # without it, no rule covers the call
    idempotency_key: str | None = None
    subagent: str | None = None
