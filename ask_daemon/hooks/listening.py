"""Waiting for the person's next message to an agent."""

import contextlib
import os
import time

from ask_daemon.hooks.lifetime import end_with_the_client
from ask_daemon.hooks.link import REPLY_SECONDS, Link
from ask_daemon.integrations.base import Listener
from ask_daemon.model.errors import AskdError
from ask_shim.connection import Unreachable

POLL_SECONDS = 50
ABSENT_PAUSE_SECONDS = 1


def listen(link: Link, listener: Listener, timeout: float) -> int:
    """The hook's exit status. Unless it holds a turn, it waits through the daemon's absence."""
    end_with_the_client()
    name, report = listener.name or os.urandom(8).hex(), listener.report
    deadline = time.monotonic() + timeout
    while (left := deadline - time.monotonic()) > 0:
        try:
            if report:
                link.report(report)
                report = None
            wait = min(POLL_SECONDS, left)
            body = {"listener": name, "wait": wait, "holdsTurn": listener.holds_turn}
            reply = link.request("POST", "/api/v1/agent/listen", body, wait + REPLY_SECONDS)
        except Unreachable:
            if listener.holds_turn:
                raise
            time.sleep(ABSENT_PAUSE_SECONDS)
            continue
        if reply["messages"]:
            return _deliver(link, listener, name, "\n\n".join(reply["messages"]))
        if reply["done"]:
            break
    return 0


def _deliver(link: Link, listener: Listener, name: str, text: str) -> int:
    status, failure = 0, None
    try:
        status = listener.deliver(text)
    except (AskdError, OSError) as error:
        failure = str(error)[:2000]
    with contextlib.suppress(Unreachable):
        link.request_with_retry("/api/v1/agent/receipts", {"listener": name, "error": failure}, REPLY_SECONDS)
    return status
