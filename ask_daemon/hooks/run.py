"""One run of a hook. To a client, no output means "go on as usual" and exit status 2 means "block"."""

import contextlib
import json
import os
import sys
from typing import NamedTuple

from ask_daemon.config import textfile
from ask_daemon.hooks.files import project_root
from ask_daemon.hooks.link import Link
from ask_daemon.integrations.base import HOOK_WAIT_SECONDS, Hooks, Json, Listener, Prompt, Report
from ask_daemon.model.errors import AskdError, Invalid
from ask_shim import project
from ask_shim.connection import DaemonError, Unreachable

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
        if isinstance(cwd := event.get("cwd"), str):
            with contextlib.suppress(OSError, ValueError):  # the agent may have deleted it
                os.chdir(cwd)
        else:
            cwd = project.folder() or ""
        if (step := hooks.read(event, flags.role)) is None:
            return 0
        root = project_root(hooks)
        with contextlib.chdir(root) if root else contextlib.nullcontext():  # an agent is filed under its project
            link = Link(name, hooks.origin(event), flags.url or os.environ.get("ASKD_URL"), token)
        with contextlib.closing(link):
            if isinstance(step, Prompt):
                from ask_daemon.hooks.asking import ask

                ask(link, step, cwd, root, timeout)
            elif link.origin.session:
                return _follow(link, step, timeout)
    except KeyboardInterrupt:
        pass
    except (AskdError, DaemonError, OSError) as error:
        from ask_daemon.render.plain import inert

        print(inert(f"askd left this to the client: {error}"), file=sys.stderr)
        return FAILED
    return 0


def _follow(link: Link, step: Report | Listener, timeout: float) -> int:
    """A daemon that is not there is no failure: the client would show it at every turn."""
    with contextlib.suppress(Unreachable):
        if isinstance(step, Listener):
            from ask_daemon.hooks.listening import listen

            return listen(link, step, timeout)
        link.report(step)
    return 0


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
