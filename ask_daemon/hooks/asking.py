"""Putting a client's prompt to the person. The ask lasts no longer than the hook, however that ends."""

import contextlib
import json
import math
import os
import time
from collections.abc import Callable
from pathlib import Path

from ask_daemon.hooks.files import permission_request
from ask_daemon.hooks.lifetime import Dismissed, defer_dismissal, end_with_the_client
from ask_daemon.hooks.link import REPLY_SECONDS, RETRY_PAUSE_SECONDS, Link
from ask_daemon.integrations.base import Json, Prompt, Report, ToolCall
from ask_daemon.integrations.session_files import SessionFiles
from ask_shim.connection import DaemonError, Unreachable

CHECK_SECONDS = 0.5  # how often to look whether the prompt was settled in the client
OPENING_SECONDS = 15  # comparing a large file is slow
MAX_STARTS = 3  # of the daemon, for one prompt: the one that was started can be killed too
# While the client's own prompt is hidden:
RETURN_SECONDS = 5  # for a daemon that is being restarted
UNSEEN_SECONDS = 30  # for the person to open an inbox, if askd could not


def ask(link: Link, prompt: Prompt, cwd: str, root: Path | None, timeout: float) -> None:
    session_files = SessionFiles(link.origin.session or "")
    was_dismissed = defer_dismissal()
    result = _open(link, prompt, cwd, root)
    if result["status"] == "open":
        if prompt.call_key:  # for the hook that hears of the call, if it runs
            session_files.write(prompt.call_key, {"ask": result["id"]})
        result = _wait(link, prompt, result, timeout, was_dismissed)
    if result["status"] == "answered":
        if prompt.call_key and result["answers"][0].get("approved"):
            session_files.remove(prompt.call_key)
            if note := prompt.note and prompt.note(result):
                session_files.write(note.call_key, {"note": note.text})
        print(json.dumps(prompt.decide(result)), flush=True)
    elif result["status"] == "expired" and prompt.if_expired:
        print(json.dumps(prompt.if_expired), flush=True)
    elif result.get("via") == "client" and prompt.if_settled:
        print(json.dumps(prompt.if_settled), flush=True)
    elif prompt.reports_waiting:
        with contextlib.suppress(DaemonError):
            link.report(Report("waiting", at=time.time()))


def _open(link: Link, prompt: Prompt, cwd: str, root: Path | None) -> Json:
    if isinstance(prompt.subject, ToolCall):
        route, body = "/api/v1/prompts", permission_request(prompt.subject, cwd, root)
        body |= {"accepts": prompt.accepts._asdict(), "subagent": prompt.subagent}
    else:
        route, body = "/api/v1/asks", {"questions": prompt.subject.questions}
        body["timeoutSeconds"] = prompt.subject.timeout_seconds
    body["idempotencyKey"] = os.urandom(16).hex()  # a request that is repeated after a crash finds its own ask
    link.introduction |= {"keepsId": False, "lease": True, "timeoutMs": os.environ.get("ASKD_TIMEOUT_MS") or None}
    if link.is_local:
        from ask_shim import desktop

        link.introduction["desktop"] = desktop.variables()
    for _ in range(MAX_STARTS):
        try:
            return link.request("POST", route, body, OPENING_SECONDS)
        except Unreachable as error:
            if not link.is_local or isinstance(error.__cause__, TimeoutError):  # it is there, and hangs
                raise
            link.start_daemon()
    return link.request("POST", route, body, OPENING_SECONDS)


def _wait(link: Link, prompt: Prompt, result: Json, timeout: float, was_dismissed: Callable[[], bool]) -> Json:
    """The ask's last result. Giving up withdraws it."""
    path, deadline = f"/api/v1/asks/{result['id']}", time.monotonic() + timeout
    withdrawal, heard_at, unseen_until = f"{path}/cancel", time.monotonic(), math.inf
    settling = f"/api/v1/agent/asks/{result['id']}/settled"
    try:
        end_with_the_client()
        if was_dismissed():
            raise Dismissed
        while (now := time.monotonic()) < deadline:
            if prompt.settled_in_client and prompt.settled_in_client():
                withdrawal = settling
                break
            if prompt.hides_own_prompt and result.pop("unseen", False):
                unseen_until = now + UNSEEN_SECONDS
            try:
                if now > unseen_until and not link.request("GET", "/api/v1/agent/viewers")["present"]:
                    break
                seconds = min(CHECK_SECONDS, deadline - now)
                result = link.request("GET", f"{path}?wait={seconds:.3f}", seconds=seconds + REPLY_SECONDS)
            except Unreachable:
                if prompt.hides_own_prompt and time.monotonic() > heard_at + RETURN_SECONDS:
                    raise
                time.sleep(RETRY_PAUSE_SECONDS)
                link.restart_crashed_daemon()
                continue
            if result["status"] != "open":
                return result
            heard_at = time.monotonic()
    except KeyboardInterrupt as interruption:
        is_answer = isinstance(interruption, Dismissed) and not prompt.hides_own_prompt  # No, or Esc
        link.close()  # it may be in the middle of a poll
        with contextlib.suppress(DaemonError):
            link.request("POST", settling if is_answer else withdrawal, {})
        raise
    with contextlib.suppress(DaemonError):
        return link.request("POST", withdrawal, {})  # which holds the answer, if one came first
    return result
