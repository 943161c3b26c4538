"""The description of a client: its names, its limits, its config and its hooks."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

SERVER = "askd"
# They reach nobody but the owner. Approving the server as a whole would cover `people` and `forms` too.
OWNER_TOOLS = ("ask_user", "ask_status", "ask_cancel", "ask_templates")
HOURS = 3600
HOOK_WAIT_SECONDS = 1 * HOURS

Json = dict[str, Any]
Location = Callable[[Path | None], Path]  # the user's file, or that of the project whose folder is given


class WaitBudget(NamedTuple):
    """How long a call may block. Most clients stop at 60 s, and progress does not extend that."""

    seconds: float = 50
    with_progress: float = 50  # when the call carries a progress token


class Timeout(NamedTuple):
    """The key of a server's entry that raises the client's limit on a call."""

    key: str
    per_second: int
    default_seconds: float | None  # None if progress keeps a call alive


class AllowList(NamedTuple):
    file: Location
    keys: tuple[str, ...]
    items: tuple[str, ...]
    project_only: bool = False


class Questions(NamedTuple):
    """What a client's own tool for asking wants to know."""

    questions: list[Json]  # as ask_user takes them


class ToolCall(NamedTuple):
    """A call that needs permission."""

    tool: str
    input: Any
    leaves_sandbox: bool = False  # for a client that does not say so in the input


class Prompt(NamedTuple):
    """Something that the client would ask in its own interface."""

    subject: Questions | ToolCall
    decide: Callable[[Json], Json]  # from an answered ask's result to what the hook prints
    settled_in_client: Callable[[], bool] | None = None  # polled, where the client shows its own prompt meanwhile


class Hook(NamedTuple):
    event: str
    read: Callable[[Json], Prompt | None]  # from the hook's input; None leaves the event to the client
    matcher: str | None = None


class Hooks(NamedTuple):
    file: Location  # JSON, whose top-level "hooks" object takes the entries
    events: tuple[Hook, ...]
    note: str  # what the user must do once they are installed
    project_variable: str | None = None  # names the project's folder in a hook's environment
    uses_git_bash: bool = False  # to run hooks on Windows

    def read(self, event: Json) -> Prompt | None:
        hook = next((hook for hook in self.events if hook.event == event.get("hook_event_name")), None)
        return hook.read(event) if hook else None


class Integration(NamedTuple):
    name: str  # on the command line, and its module's name with "-" for "_"
    title: str  # its proper name
    programs: tuple[str, ...]
    file: Location  # where it lists its MCP servers
    aliases: tuple[str, ...] = ()
    mcp_name: str | None = None  # its clientInfo.name
    wait_budget: WaitBudget = WaitBudget()
    timeout: Timeout | None = None
    servers_key: str = "mcpServers"
    env_key: str = "env"
    command_is_list: bool = False
    kind: str | None = None  # the entry's "type"
    defaults: Mapping[str, object] = {}  # for the entry, unless the user has chosen otherwise
    toolset: str | None = None  # in place of core
    allow_lists: tuple[AllowList, ...] = ()
    permissions: tuple[str, ...] = ()  # keys of the file's "permission" object to set to "allow"
    hooks: Hooks | None = None
    has_projects: bool = True
    note: str = ""
    project_note: str = ""

    @property
    def entry_keys(self) -> tuple[str, str]:
        return self.servers_key, SERVER

    def is_present(self) -> bool:
        import shutil

        file = self.file(None)
        has_own_folder = file.parent != Path.home() and os.path.isdir(file.parent)
        files = (file, *(allow.file(None) for allow in self.allow_lists))
        return has_own_folder or any(map(os.path.exists, files)) or any(map(shutil.which, self.programs))
