"""Following an agent between its events, and waiting for the person's next message to it."""

import contextlib
import os
import queue
import sys
import threading
import time
from collections import deque
from collections.abc import Callable

from ask_daemon.hooks.lifetime import briefly, end_with_the_client
from ask_daemon.hooks.link import REPLY_SECONDS, Link
from ask_daemon.integrations.base import Json, Listener, Report
from ask_daemon.integrations.clock import start_time
from ask_daemon.integrations.session_files import SessionFiles
from ask_daemon.model.errors import AskdError
from ask_shim.connection import DaemonError, Unreachable

POLL_SECONDS = 50
HOLDING_POLL_SECONDS = 5  # a daemon that hangs must not keep the terminal for long
HOLDING_REPORT_SECONDS = 1
WATCH_SECONDS = 0.5
ABSENT_PAUSE_SECONDS = 1
UNSENT_REPORTS = 20
RETURN_SECONDS = 45  # the daemon would not see that a much older report is out of order


def listen(link: Link, listener: Listener, timeout: float) -> int:
    """The hook's exit status."""
    listening = _Listening(link, listener)
    if listener.deliver:
        return listening.run(listener.deliver, timeout)
    if sys.platform == "win32":  # the client would wait for the whole watch
        listening.send_reports()
    else:
        briefly(listening.watch_only, seconds=0)
    return 0


class _Request:
    """Made on a thread of its own, so that the hook can do other things meanwhile."""

    def __init__(self, send: Callable[[], Json]) -> None:
        self._outcome: queue.SimpleQueue[Json | Exception] = queue.SimpleQueue()
        threading.Thread(target=self._run, args=(send,), daemon=True).start()

    def _run(self, send: Callable[[], Json]) -> None:
        try:
            self._outcome.put(send())
        except Exception as error:
            self._outcome.put(error)

    def reply(self, seconds: float) -> Json | None:
        """None if it has not come yet."""
        try:
            outcome = self._outcome.get(timeout=seconds)
        except queue.Empty:
            return None
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


class _Listening:
    """Unless it holds a turn, it waits through the daemon's absence, and then reports what the daemon has missed."""

    def __init__(self, link: Link, listener: Listener) -> None:
        self._link, self._polling_link, self._listener = link, link.clone(), listener
        self._name = listener.name or os.urandom(8).hex()
        self._files = SessionFiles(link.origin.session or "")
        self._unsent: deque[Report] = deque(filter(None, [listener.report]), UNSENT_REPORTS)
        self._has_ended = False
        self._poll: _Request | None = None

    def run(self, deliver: Callable[[str], int], timeout: float) -> int:
        end_with_the_client()
        deadline = time.monotonic() + timeout
        if self._listener.holds_turn and _Request(self.send_reports).reply(HOLDING_REPORT_SECONDS) is None:
            return 0
        while (left := deadline - time.monotonic()) > 0:
            self._watch()
            try:
                self.send_reports()
                if self._has_ended:
                    break
                reply = self._next_reply(left)
            except Unreachable:
                if self._listener.holds_turn or self._has_ended or not self._is_latest():
                    break
                time.sleep(ABSENT_PAUSE_SECONDS)
                continue
            if reply and reply["messages"]:
                return self._deliver(deliver, "\n\n".join(reply["messages"]))
            if (reply and reply["done"]) or self._gives_way():
                break
        return 0

    def watch_only(self) -> None:
        while not self._gives_way():
            self._watch()
            with contextlib.suppress(Unreachable):
                self.send_reports()
            time.sleep(WATCH_SECONDS)
        deadline = time.monotonic() + RETURN_SECONDS
        while self._unsent and time.monotonic() < deadline:
            time.sleep(ABSENT_PAUSE_SECONDS)
            with contextlib.suppress(Unreachable):
                self.send_reports()

    def _gives_way(self) -> bool:
        return bool(self._listener.gives_way and self._listener.gives_way())

    def _watch(self) -> None:
        if not self._has_ended and self._listener.watch and (report := self._listener.watch()):
            if not self._unsent or self._unsent[-1] != report:
                self._unsent.append(report)
            self._has_ended = report.state == "ended"

    def send_reports(self) -> Json:
        while self._unsent:
            self._link.report(self._unsent[0])
            self._unsent.popleft()
            self._link.forget_branch()
        return {}

    def _next_reply(self, left: float) -> Json | None:
        holds_turn = self._listener.holds_turn
        wait = min(HOLDING_POLL_SECONDS if holds_turn else POLL_SECONDS, left)
        body = {"listener": self._name, "wait": wait, "holdsTurn": holds_turn, "whenIdle": self._listener.when_idle}
        poll = self._poll or _Request(
            lambda: self._polling_link.request("POST", "/api/v1/agent/listen", body, wait + REPLY_SECONDS)
        )
        self._poll = None
        if (reply := poll.reply(WATCH_SECONDS)) is None:
            self._poll = poll
        return reply

    def _is_latest(self) -> bool:
        """The daemon keeps one listener for an agent. Without it, they settle that among themselves."""
        latest = self._files.read("listener").get("started")
        if isinstance(latest, float) and start_time() < latest < time.time():
            return False
        if latest != start_time():
            self._files.write("listener", {"started": start_time()})
        return True

    def _deliver(self, deliver: Callable[[str], int], text: str) -> int:
        status, receipt = 0, {"listener": self._name, "at": time.time()}
        self._watch()
        try:
            if self._has_ended:
                raise AskdError("The agent had ended.")
            status = deliver(text)
        except (AskdError, OSError) as error:
            receipt["error"] = str(error)[:2000]
        with contextlib.suppress(DaemonError):
            self._link.request_with_retry("/api/v1/agent/receipts", receipt, REPLY_SECONDS)
            if self._listener.after_delivery and (report := self._listener.after_delivery()):
                self._link.report(report)
        return status
