"""The description of a client: its names, its limits, its config and its hooks."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

SERVER = "askd"
# They reach nobody but the owner. Approving the server as a whole would cover `people` and `forms` too.
OWNER_TOOLS = ("ask_user", "ask_status", "ask_cancel", "ask_templates")
HOURS = 3600
HOOK_WAIT_SECONDS = 20 * 24 * HOURS  # clients keep a timeout in milliseconds, in 31 bits

Json = dict[str, Any]
State = Literal["working", "waiting", "idle", "ended"]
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
    timeout_seconds: int | None = None


class ToolCall(NamedTuple):
    """A call that needs permission."""

    tool: str
    input: Any
    leaves_sandbox: bool = False  # for a client that does not say so in the input
    is_in_cwd: bool = True  # false if it may act in a folder that the hook is not told of
    is_planning: bool = False  # the client is in plan mode


class Accepts(NamedTuple):
    """What the client can take with an approval. The daemon reads it as `model.action.Accepts`."""

    note: bool = False
    edit: str | None = None
    modes: tuple[str, ...] = ()


class Note(NamedTuple):
    """For the model, once an approved call has run."""

    call_key: str  # of the call as it was approved
    text: str


class Prompt(NamedTuple):
    """Something that the client would ask in its own interface."""

    subject: Questions | ToolCall
    decide: Callable[[Json], Json]  # from an answered ask's result to what the hook prints
    settled_in_client: Callable[[], bool] | None = None  # polled
    accepts: Accepts = Accepts()
    hides_own_prompt: bool = False  # while the hook waits, so the hook must not wait where nobody can answer
    reports_waiting: bool = False  # when it is left to the client, which does not say that its own prompt is up
    call_key: str | None = None  # the `key` that `CallEnded` will have if the call runs
    note: Callable[[Json], Note | None] | None = None  # from an approval's result
    if_expired: Json | None = None  # what the hook then prints, in place of leaving it to the client
    if_settled: Json | None = None  # the same, once `settled_in_client` is true
    subagent: str | None = None  # the name of the one that makes the call


class Report(NamedTuple):
    """What an event says of its agent. The daemon reads it as `model.agents.Report`."""

    state: State | None = None
    last_message: str | None = None
    finished: bool = False
    title: str | None = None
    prompt: str | None = None
    takes_messages: bool | None = None
    alone: bool = False
    at: float | None = None  # if the event has no time of its own, the hook's start stands in
    failed: bool = False
    continues: str | None = None
    spare: bool = False


class Origin(NamedTuple):
    """Whose event it is."""

    session: str | None
    client_pid: int | None  # of the client, or of a shell that it has started
    environ: Mapping[str, str] = {}  # of the process that has the terminal; empty if that is unknown
    terminal_pid: int | None = None  # of that process, if it is not the client's; the agent ends with it


class Listener(NamedTuple):
    """A wait for the person's next message. It lasts until a later one takes its place, or the agent ends."""

    # Hands the text to the client, and returns the hook's exit status. It raises `AskdError` or `OSError` if it cannot.
    # With None it takes no message, and only watches, in the background.
    deliver: Callable[[str], int] | None
    report: Report | None = None  # sent first
    holds_turn: bool = False  # the client waits for the hook, so it listens only while the person is away
    name: str | None = None  # a later hook with the same name is given the messages that this one did not deliver
    when_idle: bool = False  # it is given no message during a turn
    watch: Callable[[], Report | None] | None = None  # polled, for what the client tells no hook
    after_delivery: Callable[[], Report | None] | None = None  # if the message did not set it working
    gives_way: Callable[[], bool] | None = None  # polled; true ends the wait
    origin: Origin | None = None  # if it knows more than `Hooks.origin`


class CallEnded(NamedTuple):
    """A tool call has run."""

    key: str
    with_note: Callable[[str], Json]  # what the hook prints to give the model a note
    report: Report | None = None  # sent if its prompt was not approved in askd
    ask_id: str | None = None  # of that prompt


Step = Prompt | Report | Listener | CallEnded


def parent_origin(event: Json) -> Origin:
    """For a client that runs its hooks from the process that has its terminal."""
    return Origin(text_in(event, "session_id"), os.getppid(), os.environ)


def text_in(event: Json, key: str) -> str | None:
    return value if isinstance(value := event.get(key), str) and value else None


def subagent_in(event: Json) -> str | None:
    return text_in(event, "agent_id") and (text_in(event, "agent_type") or event["agent_id"])


class Hook(NamedTuple):
    event: str
    read: Callable[[Json], Step | None]  # from the hook's input; None leaves the event to the client
    matcher: str | None = None
    role: str | None = None  # its `--role`, which tells apart the hooks of one event
    timeout: int = HOOK_WAIT_SECONDS + 120  # the client's, in seconds; longer, so that a hook ends by itself
    options: Mapping[str, object] = {}  # more keys for its entry, such as "async"
    is_written: bool = True  # by `askd install`; if not, it serves older entries and the user's own


class Setting(NamedTuple):
    """A table that the hooks need in the user's config. One of the user's own is left as it is."""

    keys: tuple[str, ...]
    value: Json
    is_known: Callable[[], bool]  # to the installed client, which might not start otherwise


class Hooks(NamedTuple):
    file: Location  # JSON, whose top-level "hooks" object takes the entries
    events: tuple[Hook, ...]
    note: str  # what the user must do once they are installed
    project_variable: str | None = None  # names the project's folder in a hook's environment
    # On Windows it runs a line in Git Bash if there is one, and "args" with no shell. The others use PowerShell.
    uses_git_bash: bool = False
    off_switch: tuple[tuple[str, ...], bool] | None = None  # the keys and value in `file` that turn every hook off
    needs_trust: bool = False  # which the user's config records under "hooks.state"
    always_waits: bool = False  # it has no way to run a hook in the background
    timeout_per_second: int = 1
    setting: Setting | None = None
    origin: Callable[[Json], Origin] = parent_origin
    # For a client that has plugins in place of hooks: the script that runs `askd hook`, and is copied to `file`.
    # It sends each event as one line, and leaves the hook's input open.
    plugin: Path | None = None

    def find(self, event: Json, role: str | None = None) -> Hook | None:
        wanted = (event.get("hook_event_name"), role)
        return next((hook for hook in self.events if (hook.event, hook.role) == wanted), None)

    def read(self, event: Json, role: str | None = None) -> Step | None:
        return hook.read(event) if (hook := self.find(event, role)) else None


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
    marks_messages: bool = False  # a message that wakes it is marked as not being the user's input
    drops_late_results: bool = False  # its model never hears of a call that ends after the turn has
    has_projects: bool = True
    note: str = ""
    project_note: str = ""
    is_deaf_if_interrupted: bool = False  # it then takes no message until a prompt is typed in its terminal

    @property
    def entry_keys(self) -> tuple[str, str]:
        return self.servers_key, SERVER

    def is_present(self) -> bool:
        import shutil

        file = self.file(None)
        has_own_folder = file.parent != Path.home() and os.path.isdir(file.parent)
        files = (file, *(allow.file(None) for allow in self.allow_lists))
        return has_own_folder or any(map(os.path.exists, files)) or any(map(shutil.which, self.programs))
