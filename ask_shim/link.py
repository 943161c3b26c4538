"""Keeping a session with the daemon: send, long-poll, and after a loss find it again and replay."""

from __future__ import annotations

import _socket
import contextlib
import json
import os
import queue
import sys
import threading
import time

from ask_shim import __version__, desktop, discovery, framing, project
from ask_shim.connection import Connection, DaemonError, Refused, Unreachable
from ask_shim.options import Options
from ask_shim.places import Places
from ask_shim.tracker import Outgoing, RequestTracker

POLL_SECONDS = 50  # under the 60 s after which proxies give up
RECONNECT_SECONDS = 60
_SESSION_GONE = 404


class Session:
    def __init__(self, connection: Connection, session_id: str) -> None:
        self.connection = connection
        self.path = f"/link/sessions/{session_id}"
        self.opened = time.monotonic()
        self.lost = False


class Link:
    def __init__(
        self, options: Options, places: Places, tracker: RequestTracker, outbox: queue.SimpleQueue[Outgoing | None]
    ):
        """None in the outbox means: check the session again."""
        self._options, self._places, self._tracker, self._outbox = options, places, tracker, outbox
        self._id = os.urandom(12).hex()
        self._started = time.time()  # not the monotonic clock, which stops while the machine sleeps
        self._session: Session | None = None
        self._was_connected = False
        self._backoff = 0.0

    def run(self) -> None:
        self._connect()
        while True:
            outgoing = self._outbox.get()
            if self._session and self._session.lost:
                self._recover(self._session)
            elif self._session and outgoing:
                self._send(self._session, outgoing)
            elif self._tracker.pending and not self._session:
                self._connect()

    def close(self) -> None:
        """Send the last receipts. Clients kill half a second after their signal, so this is brief."""
        if (session := self._session) and (receipts := self._tracker.receipts()):
            with contextlib.suppress(DaemonError):
                session.connection.clone().request("POST", "/link/receipts", {"receipts": receipts}, timeout=0.3)

    def _recover(self, session: Session) -> None:
        session.connection.close()
        self._session = None
        # A daemon that was stopped on purpose took its runtime file with it, and stays stopped until it is needed.
        crashed = not self._options.url and os.path.exists(self._places.runtime_file)
        if self._tracker.pending or crashed:
            short_lived = time.monotonic() - session.opened < 1
            self._backoff = min(2, self._backoff * 2 + 0.01) if short_lived else 0
            time.sleep(self._backoff)
            self._connect()

    def _connect(self) -> None:
        try:
            session = self._open_with_retries()
        except DaemonError as error:
            print(f"askd-mcp: {error}", file=sys.stderr)
            for request in self._tracker.pending:
                self._tracker.fail(request, str(error))
            return
        if session is None:
            return
        self._session, self._was_connected = session, True
        threading.Thread(target=self._poll, args=(session,), daemon=True).start()
        # Pending first: a handshake that is complete by then is also complete in the line after.
        pending = self._tracker.pending
        for outgoing in (*self._tracker.handshake, *pending):
            self._send(session, outgoing)

    def _open_with_retries(self) -> Session | None:
        """None if the daemon was stopped meanwhile, and no call needs it."""
        timeout = RECONNECT_SECONDS if self._was_connected or not self._options.url else 0
        deadline = time.monotonic() + timeout
        while True:
            try:
                return self._open()
            except Unreachable:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(0.25)
                if not (self._options.url or self._tracker.pending or os.path.exists(self._places.runtime_file)):
                    return None

    def _open(self) -> Session:
        if self._options.url:
            connection = Connection(self._options.url, self._options.token())
        else:
            connection = discovery.find_or_start(self._places, self._options.daemon_flags)
        hello = {
            **self._options.client,
            "shim": self._id,
            "version": __version__,
            "pid": os.getpid(),
            "clientPid": os.getppid() or None,
            "host": _socket.gethostname(),
            "age": time.time() - self._started,
            "folder": project.folder(),
            "desktop": {} if self._options.url else desktop.variables(),
            "flags": {} if self._options.url else self._options.requested_settings,
            "receipts": self._tracker.receipts(),
            "replaying": bool(self._tracker.pending),
        }
        welcome = connection.request("POST", "/link/sessions", hello)
        if not self._was_connected:
            for warning in welcome.get("warnings", ()):
                print(f"askd-mcp: warning: {warning}", file=sys.stderr)
        return Session(connection, welcome["session"])

    def _send(self, session: Session, outgoing: Outgoing) -> None:
        if session.lost or outgoing.sent_on is session:
            return
        line = outgoing.line
        if outgoing.id is not None and not self._tracker.is_pending(outgoing):
            if outgoing.method != "initialize":
                return
            # The client has its reply; the daemon needs the message all the same.
            line = framing.encode(json.loads(line) | {"id": f"replay-{self._id}"})
        outgoing.sent_on = session
        query = f"started={outgoing.started}&age={outgoing.age:.3f}"
        if outgoing.method == "tools/call":
            # Every byte is escaped, since urllib would add 0.4 MB to each shim.
            query += "&branch=" + "".join(f"%{byte:02X}" for byte in (project.branch() or "").encode())
        try:
            session.connection.request("POST", f"{session.path}?{query}", line)
        except Refused as refusal:
            if refusal.status == _SESSION_GONE:
                self._mark_lost(session)
            elif outgoing.id is not None:
                self._tracker.fail(outgoing, str(refusal))
        except Unreachable:
            self._mark_lost(session)

    def _poll(self, session: Session) -> None:
        connection = session.connection.clone()
        try:
            while not session.lost:
                receipts = self._tracker.receipts()
                body = {"receipts": receipts, "wait": POLL_SECONDS}
                batch = connection.request("POST", f"{session.path}/poll", body, timeout=POLL_SECONDS + 15)
                if not batch.get("keepReceipts"):
                    self._tracker.confirm(receipts)
                for entry in batch["messages"]:
                    if "message" in entry:
                        self._tracker.forward(entry["message"], entry.get("receipt"))
                    elif "ask" in entry:
                        self._tracker.set_ask_id(entry["request"], entry["ask"])
                if batch["ended"]:
                    self._mark_lost(session)
        except DaemonError:
            self._mark_lost(session)
        except OSError:
            # The client has closed its end, so nobody is left to relay for.
            self.close()
            os._exit(0)
        finally:
            connection.close()

    def _mark_lost(self, session: Session) -> None:
        session.lost = True
        self._outbox.put(None)
