"""Talking to the daemon, which is started when there is none."""

import contextlib
import itertools
import json
import os
import re
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

from ask_shim import desktop, discovery, project, runtime
from ask_shim.connection import Connection, DaemonError, Unreachable
from ask_shim.places import Places

WAIT_SECONDS = 50
PATIENCE_SECONDS = 60


def ask_path(ask_id: str, action: str = "") -> str:
    return f"/api/v1/asks/{quote(ask_id.strip(), safe='', errors='replace') or '-'}{action}"


def local_runtime() -> runtime.Runtime:
    connection = discovery.find_or_start(Places())
    connection.close()
    assert connection.runtime
    return connection.runtime


def whole_id(given: str) -> str:
    """For the owner's commands, which take the beginning of an id as git does."""
    given = given.strip().lower()
    if not re.fullmatch("[0-9a-f]{4,31}", given):
        return given
    with contextlib.closing(Client(owner=True)) as client:
        return str(client.request("GET", f"/api/v1/ids/{given}")["id"])


class Client:
    """Reconnects after a crash of the daemon. With ASKD_URL it uses the daemon there, and ASKD_TOKEN."""

    def __init__(self, *, owner: bool, url: str | None = None, token: str | None = None) -> None:
        self._owner = owner
        self._url = url or os.environ.get("ASKD_URL")
        self._token = token or os.environ.get("ASKD_TOKEN")
        self._connection: Connection | None = None

    @property
    def connection(self) -> Connection:
        if self._connection is None:
            if self._url:
                self._connection = Connection(self._url.rstrip("/"), self._token)
            else:
                self._connection = discovery.find_or_start(Places())
                if self._owner and self._connection.runtime:
                    self._connection.token = self._connection.runtime.owner_token
        return self._connection

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def request(
        self, method: str, path: str, body: Mapping[str, Any] | None = None, headers: Mapping[str, str] | None = None
    ) -> Any:
        try:
            return self.connection.request(method, path, body, timeout=WAIT_SECONDS + 15, headers=headers)
        except Unreachable:
            self.close()
            raise

    def request_with_retry(
        self, method: str, path: str, body: Mapping[str, Any] | None = None, headers: Mapping[str, str] | None = None
    ) -> Any:
        """For requests that are safe to repeat."""
        self.connection.connect()  # a daemon that is not there at all fails at once
        give_up = None
        while True:
            try:
                return self.request(method, path, body, headers)
            except Unreachable:
                give_up = give_up or time.monotonic() + PATIENCE_SECONDS
                if time.monotonic() > give_up:
                    raise
                time.sleep(0.2)

    def ask(self, arguments: Mapping[str, Any], name: str, *, will_wait: bool) -> dict[str, Any]:
        """Open an ask; its result object, at once."""
        introduction: dict[str, Any] = {"name": name, "folder": project.folder(), "branch": project.branch()}
        introduction |= {"keepsId": not will_wait, "timeoutMs": os.environ.get("ASKD_TIMEOUT_MS") or None}
        if not self._url:
            introduction["desktop"] = desktop.variables()
        # With a key, a request that is repeated after a crash finds its own ask.
        has_key = arguments.get("idempotencyKey") or arguments.get("idempotency_key")
        body = arguments if has_key else {**arguments, "idempotencyKey": os.urandom(16).hex()}
        return dict(self.request_with_retry("POST", "/api/v1/asks", body, {"Askd-Agent": json.dumps(introduction)}))

    def wait(self, ask_id: str, on_unseen: Callable[[], None]) -> dict[str, Any]:
        # Short waits at first, to hear soon if the browser has failed.
        for seconds in itertools.chain([2, 20], itertools.repeat(WAIT_SECONDS)):
            try:
                result = self.request_with_retry("GET", ask_path(ask_id, f"?wait={seconds}"))
            except Unreachable as error:
                raise DaemonError(f"{error} The ask is kept: `askd wait {ask_id}` waits again.") from error
            if result["status"] != "open":
                break
            if result.get("unseen"):
                on_unseen()
        return dict(result)

    def wait_or_cancel(self, opened: dict[str, Any]) -> dict[str, Any]:
        """The result of an ask just made. An interruption withdraws it, unless it only joined another caller's."""
        if opened.get("unseen"):
            warn_unseen()
        joined = {"replayed": True} if opened.get("replayed") else {}
        try:
            return self.wait(opened["id"], warn_unseen) | joined if opened["status"] == "open" else opened
        except KeyboardInterrupt:
            self.close()
            if not joined:
                with contextlib.suppress(DaemonError):
                    self.request("POST", ask_path(opened["id"], "/cancel"))
            raise


def all_asks(client: Client, status: str = "") -> list[dict[str, Any]]:
    asks, cursor = [], ""
    while cursor is not None:
        page = client.request("GET", f"/api/v1/asks?status={status}&limit=500&cursor={cursor}")
        asks += page["asks"]
        cursor = page["next"]
    return asks


def warn_unseen() -> None:
    print("No browser could be opened. To answer, run `askd answer` or `askd open` elsewhere.", file=sys.stderr)
