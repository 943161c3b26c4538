"""One run of a hook. To a client, no output means "go on as usual" and exit status 2 means "block"."""

import contextlib
import json
import os
import sys
from typing import NamedTuple

from ask_daemon.config import textfile
from ask_daemon.integrations.base import (
    HOOK_WAIT_SECONDS,
    CallEnded,
    Hooks,
    Json,
    Listener,
    Prompt,
    Report,
    Step,
)
from ask_daemon.integrations.checking import CHECK_KEY
from ask_daemon.integrations.session_files import SessionFiles
from ask_daemon.model.errors import AskdError, Invalid
from ask_shim import project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ask_daemon.hooks.link import Link

FAILED = 1  # the client shows the error, and goes on as usual


class Flags(NamedTuple):
    home: str | None = None
    role: str | None = None
    url: str | None = None
    token_file: str | None = None


def run(name: str, hooks: Hooks, flags: Flags, timeout: float = HOOK_WAIT_SECONDS) -> int:
    """Handle the event on standard input for the client called `name`; the exit status."""
    if home := flags.home or os.environ.get("ASKD_HOME"):
        os.environ["ASKD_HOME"] = os.path.abspath(os.path.expanduser(home))  # before the directory changes
    try:
        event, token = _read_event(hooks), _read_token(flags.token_file)
        url = flags.url or os.environ.get("ASKD_URL")
        if CHECK_KEY in event:
            from ask_daemon.hooks import check

            if not hooks.find(event, flags.role):
                raise Invalid(f"askd has no hook for this event{f' with --role {flags.role}' if flags.role else ''}.")
            check.reply(name, url, token)
            return 0
        if isinstance(cwd := event.get("cwd"), str):
            with contextlib.suppress(OSError, ValueError):  # the agent may have deleted it
                os.chdir(cwd)
        else:
            cwd = project.folder() or ""
        step = hooks.read(event, flags.role)
        if isinstance(step, CallEnded):
            step = _after_call(step, SessionFiles(hooks.origin(event).session or ""))
        if step is None:
            return 0
        return _with_daemon(name, hooks, event, step, cwd, url, token, timeout)
    except KeyboardInterrupt:
        return 0
    except (AskdError, OSError) as error:
        return _failed(error)


def _after_call(call: CallEnded, session_files: SessionFiles) -> CallEnded | None:
    """Give the model the person's note. None unless the daemon must hear of the call, which is seldom."""
    if not (left := session_files.read(call.key)):
        return None
    session_files.remove(call.key)
    if note := left.get("note"):
        print(json.dumps(call.with_note(note)), flush=True)
    return call._replace(ask_id=left["ask"]) if "ask" in left else None


def _with_daemon(
    name: str, hooks: Hooks, event: Json, step: Step, cwd: str, url: str | None, token: str | None, timeout: float
) -> int:
    from ask_daemon.hooks.files import project_root
    from ask_daemon.hooks.link import Link, Stopped
    from ask_shim.connection import DaemonError, Unreachable

    root, origin = project_root(hooks), (step.origin if isinstance(step, Listener) else None) or hooks.origin(event)
    with contextlib.chdir(root) if root else contextlib.nullcontext():  # an agent is filed under its project
        link = Link(name, origin, url, token, cwd)
    try:
        if not isinstance(step, Prompt):
            return _follow(link, step, hooks.always_waits, timeout) if origin.session else 0
        from ask_daemon.hooks.asking import ask

        ask(link, step, cwd, root, timeout)
    except DaemonError as error:
        # The client would show a daemon's absence at every turn.
        if not isinstance(error, Stopped if isinstance(step, Prompt) else Unreachable):
            return _failed(error)
    return 0


def _follow(link: "Link", step: Report | Listener | CallEnded, always_waits: bool, timeout: float) -> int:
    from ask_daemon.hooks.lifetime import briefly

    if isinstance(step, Listener):
        from ask_daemon.hooks.listening import listen

        return listen(link, step, timeout)
    if isinstance(step, CallEnded):
        briefly(lambda: _report_call(link, step))
    elif step.state == "ended":  # every client waits for this hook
        SessionFiles(link.origin.session or "").clear()
        briefly(lambda: link.report(step))
    elif always_waits:
        briefly(lambda: link.report(step))
    else:
        link.report(step)
    return 0


def _report_call(link: "Link", call: CallEnded) -> None:
    if call.report:
        link.report(call.report)
    link.request("POST", f"/api/v1/agent/asks/{call.ask_id}/settled", {"ran": True})


def _failed(error: Exception) -> int:
    from ask_daemon.render.plain import inert

    print(inert(f"askd left this to the client: {error}"), file=sys.stderr)
    return FAILED


def _read_event(hooks: Hooks) -> Json:
    data = sys.stdin.buffer.readline() if hooks.plugin else sys.stdin.buffer.read()
    try:
        event = json.loads(textfile.decode(data, "The hook's input"))
    except (ValueError, RecursionError) as error:
        raise Invalid(f"The hook's input is not JSON: {error}.") from None
    if not isinstance(event, dict):
        raise Invalid("The hook's input must be a JSON object.")
    return event


def _read_token(path: str | None) -> str | None:
    if not path:
        return os.environ.get("ASKD_TOKEN", "").strip() or None
    with open(os.path.expanduser(path), "rb") as file:
        return textfile.decode(file.read(), path).strip()
