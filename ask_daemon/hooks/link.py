"""A hook's requests to the daemon. Each names the agent that it speaks for."""

import _socket
import json
import os
import time

from ask_daemon.hooks.surroundings import terminal
from ask_daemon.integrations.base import Json, Origin, Report
from ask_daemon.integrations.clock import start_time
from ask_shim import __version__, discovery, project, runtime
from ask_shim.connection import Connection, Unreachable
from ask_shim.places import Places

REPLY_SECONDS = 5
LAST_MESSAGE_CHARACTERS, PROMPT_CHARACTERS = 100_000, 1000  # the daemon keeps no more
RETRY_PAUSE_SECONDS = 0.25


class Stopped(Unreachable):
    """No daemon that a hook can use is running."""


class Link:
    def __init__(self, client: str, origin: Origin, url: str | None, token: str | None, cwd: str = "") -> None:
        self.origin, self.is_local = origin, not url
        self.introduction: Json = {
            "name": client,
            "session": origin.session,
            "clientPid": origin.client_pid,
            "host": _socket.gethostname(),
            "folder": project.folder(),
            "branch": project.branch(),
        }
        if cwd and project.is_other_worktree(cwd):  # the client still names the one in which its session began
            self.introduction |= {"branch": project.branch(cwd), "inOtherWorktree": True}
        self._connection = Connection(url.rstrip("/"), token) if url else None

    def clone(self) -> "Link":
        """For another thread."""
        import copy

        other = copy.copy(self)
        other._connection = self._connection and self._connection.clone()
        return other

    def forget_branch(self) -> None:
        """For a hook that lives on, and would undo what later hooks have said."""
        self.introduction = self.introduction | {"keepsBranch": True}

    def start_daemon(self) -> None:
        """Unless the person has stopped it."""
        if os.path.exists((places := Places()).stopped_file) and not runtime.read(places):
            raise Stopped("askd has been stopped.")
        self._connection = discovery.find_or_start(places)

    def restart_crashed_daemon(self) -> None:
        """Only a crash leaves the runtime file behind with nobody holding the lock."""
        try:
            from ask_shim.launch import is_locked
        except ImportError:  # askd was reinstalled under another Python, and the daemon starts its own successor
            return
        if self.is_local and runtime.read(places := Places()) and not is_locked(places):
            self.start_daemon()

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def request(self, method: str, path: str, body: Json | None = None, seconds: float = REPLY_SECONDS) -> Json:
        """It starts no daemon."""
        if self._connection is None:
            if not (found := runtime.read(Places())) or found.older_than(__version__):
                raise Stopped("askd is not running.")
            self._connection = Connection(found.url, found.local_token, found)
        # UTF-8, since escapes would triple the size of most languages. Half an emoji still needs its escape.
        data = None if body is None else json.dumps(body, ensure_ascii=False).encode(errors="backslashreplace")
        headers = {"Askd-Agent": json.dumps(self.introduction)}
        try:
            return dict(self._connection.request(method, path, data, timeout=seconds, headers=headers))
        except Unreachable:
            if self.is_local:
                self._connection = None  # its successor has other tokens
            raise

    def request_with_retry(self, path: str, body: Json, patience: float) -> Json:
        """A POST that is safe to repeat."""
        deadline = time.monotonic() + patience
        while True:
            try:
                return self.request("POST", path, body)
            except Unreachable:
                if time.monotonic() > deadline:
                    raise
                time.sleep(RETRY_PAUSE_SECONDS)

    def report(self, report: Report) -> Json:
        body = {
            "state": report.state,
            "at": report.at or start_time(),
            "lastMessage": report.last_message and report.last_message[-LAST_MESSAGE_CHARACTERS:],
            "finished": report.finished,
            "title": report.title,
            "prompt": report.prompt and report.prompt.strip()[:PROMPT_CHARACTERS],
            "terminal": terminal(self.origin),
            "terminalPid": self.origin.terminal_pid,
            "takesMessages": report.takes_messages,
            "alone": report.alone,
            "failed": report.failed,
            "continues": report.continues,
            "spare": report.spare,
        }
        return self.request("POST", "/api/v1/agent/reports", body)
