"""Putting a client's prompt to the person. The ask lasts no longer than the hook, however that ends."""

import contextlib
import json
import os
import time
from pathlib import Path

from ask_daemon.hooks.files import permission_request
from ask_daemon.hooks.link import REPLY_SECONDS, RETRY_PAUSE_SECONDS, Link, Stopped
from ask_daemon.integrations.base import Json, Prompt, ToolCall
from ask_shim import desktop
from ask_shim.connection import DaemonError, Unreachable

CHECK_SECONDS = 1  # how often to look whether the prompt was settled in the client
OPENING_SECONDS = 15  # comparing a large file is slow
RETURN_SECONDS = 15  # for a daemon that is being restarted


def ask(link: Link, prompt: Prompt, cwd: str, root: Path | None, timeout: float) -> None:
    result = _open(link, prompt, cwd, root)
    if result["status"] == "open":
        result = _wait(link, prompt, result, timeout)
    if result["status"] == "answered":
        print(json.dumps(prompt.decide(result)), flush=True)


def _open(link: Link, prompt: Prompt, cwd: str, root: Path | None) -> Json:
    if isinstance(prompt.subject, ToolCall):
        route, body = "/api/v1/prompts", permission_request(prompt.subject, cwd, root)
        body["accepts"] = prompt.accepts._asdict()
    else:
        route, body = "/api/v1/asks", {"questions": prompt.subject.questions}
    body["idempotencyKey"] = os.urandom(16).hex()  # a request that is repeated after a crash finds its own ask
    link.introduction |= {"keepsId": False, "lease": True, "timeoutMs": os.environ.get("ASKD_TIMEOUT_MS") or None}
    if link.is_local:
        link.introduction["desktop"] = desktop.variables()
    link.start_daemon()
    try:
        return link.request("POST", route, body, OPENING_SECONDS)
    except Unreachable:
        link.start_daemon()
        return link.request("POST", route, body, OPENING_SECONDS)


def _wait(link: Link, prompt: Prompt, result: Json, timeout: float) -> Json:
    """The ask's last result. Giving up withdraws it."""
    from ask_daemon.hooks.lifetime import end_with_the_client

    path, deadline = f"/api/v1/asks/{result['id']}", time.monotonic() + timeout
    with contextlib.suppress(KeyboardInterrupt):
        end_with_the_client()
        while (left := deadline - time.monotonic()) > 0:
            if prompt.hides_own_prompt and result.get("unseen"):
                break
            if prompt.settled_in_client and prompt.settled_in_client():
                break
            result = _poll(link, path, min(CHECK_SECONDS, left))
            if result["status"] != "open":
                return result
    link.close()  # it may be in the middle of a poll
    with contextlib.suppress(DaemonError):
        return link.request("POST", f"{path}/cancel")  # which holds the answer, if one came first
    return result


def _poll(link: Link, path: str, seconds: float) -> Json:
    """A daemon that has crashed is started again. One that was stopped is not."""
    deadline = time.monotonic() + RETURN_SECONDS
    while True:
        try:
            return link.request("GET", f"{path}?wait={seconds:.3f}", seconds=seconds + REPLY_SECONDS)
        except Unreachable as error:
            if time.monotonic() > deadline:
                raise
            time.sleep(RETRY_PAUSE_SECONDS)
            if not isinstance(error, Stopped):
                link.restart_crashed_daemon()
