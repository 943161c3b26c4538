"""One run of a hook. To a client, no output means "prompt as usual" and exit status 2 means "block"."""

import contextlib
import json
import os
import select
import signal
import sys
import threading
from collections.abc import Mapping
from typing import Any

from ask_daemon.client.api import Client
from ask_daemon.client.signals import interrupt_on_termination
from ask_daemon.config import textfile
from ask_daemon.hooks.files import permission_request, project_root
from ask_daemon.integrations.base import HOOK_WAIT_SECONDS, Hooks, Json, Prompt, ToolCall
from ask_daemon.model.errors import AskdError, Invalid
from ask_shim import project
from ask_shim.connection import DaemonError

FAILED = 1  # the client shows the error, and goes on to its own prompt
CHECK_SECONDS = 2  # how often to look whether the prompt was settled in the client


def run(name: str, hooks: Hooks, home: str | None = None, timeout: float = HOOK_WAIT_SECONDS) -> int:
    """Handle the event on standard input for the client called `name`; the exit status."""
    if home := home or os.environ.get("ASKD_HOME"):
        os.environ["ASKD_HOME"] = os.path.abspath(os.path.expanduser(home))  # before the directory changes
    try:
        interrupt_on_termination()
        event = _read_event()
        if isinstance(cwd := event.get("cwd"), str):
            with contextlib.suppress(OSError, ValueError):  # the agent may have deleted it
                os.chdir(cwd)
        else:
            cwd = project.folder() or ""
        if prompt := hooks.read(event):
            result = _ask(name, hooks, prompt, cwd, timeout)
            if result["status"] == "answered":
                print(json.dumps(prompt.decide(result)), flush=True)
    except KeyboardInterrupt:
        pass
    except (AskdError, DaemonError, OSError) as error:
        from ask_daemon.render.plain import inert

        print(inert(f"askd left this prompt to the client: {error}"), file=sys.stderr)
        return FAILED
    return 0


def _read_event() -> Json:
    try:
        event = json.loads(textfile.decode(sys.stdin.buffer.read(), "The hook's input"))
    except (ValueError, RecursionError) as error:
        raise Invalid(f"The hook's input is not JSON: {error}.") from None
    if not isinstance(event, dict):
        raise Invalid("The hook's input must be a JSON object.")
    return event


def _ask(name: str, hooks: Hooks, prompt: Prompt, cwd: str, timeout: float) -> Json:
    """The ask's last result. The ask lasts no longer than this process, however that ends."""
    root = project_root(hooks)
    if isinstance(prompt.subject, ToolCall):
        route, body = "/api/v1/prompts", permission_request(prompt.subject, cwd, root)
    else:
        route, body = "/api/v1/asks", {"questions": prompt.subject.questions}
    if root:
        os.chdir(root)  # an ask is filed under the working directory

    def give_up(result: Mapping[str, Any]) -> bool:
        return bool(result.get("unseen") or (prompt.settled_in_client and prompt.settled_in_client()))

    with contextlib.closing(Client(owner=False, lease=True)) as client:
        opened = client.ask(body, name, will_wait=True, route=route)
        threading.Thread(target=_end_with_the_client, daemon=True).start()
        return client.wait_or_cancel(opened, give_up=give_up, interval=CHECK_SECONDS, timeout=timeout)


def _end_with_the_client() -> None:
    """A client that dies sends no signal, but it stops reading the hook's output."""
    if sys.platform != "win32":
        output = select.poll()
        output.register(sys.stdout, 0)
        if any(events & (select.POLLERR | select.POLLHUP) for _, events in output.poll()):
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
