"""Talking to the daemon, which is started when there is none."""

import contextlib
import json
import math
import os
import re
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

from ask_shim import desktop, discovery, project, runtime
from ask_shim.connection import Connection, DaemonError, Refused, Unreachable
from ask_shim.places import Places

WAIT_SECONDS = 50
RETRY_SECONDS = 60

# Given each result that is still open; true ends the wait.
GiveUp = Callable[[Mapping[str, Any]], bool | None]


def warn_if_unseen(result: Mapping[str, Any]) -> None:
    if result.get("unseen"):
        print("No browser could be opened. To answer, run `askd answer` or `askd open` elsewhere.", file=sys.stderr)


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
    """Reconnects after a crash of the daemon. With ASKD_URL it uses the daemon there, and ASKD_TOKEN.

    With `lease`, the daemon cancels an ask soon after this client stops waiting for it, as when it is killed.
    """

    def __init__(self, *, owner: bool, url: str | None = None, token: str | None = None, lease: bool = False) -> None:
        self._lease = lease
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
        # UTF-8, since escapes would triple the size of most languages. Half an emoji still needs its escape.
        data = None if body is None else json.dumps(dict(body), ensure_ascii=False).encode(errors="backslashreplace")
        try:
            return self.connection.request(method, path, data, timeout=WAIT_SECONDS + 15, headers=headers)
        except Unreachable:
            self.close()
            raise

    def request_with_retry(
        self, method: str, path: str, body: Mapping[str, Any] | None = None, headers: Mapping[str, str] | None = None
    ) -> Any:
        """For requests that are safe to repeat."""
        self.connection.connect()  # a daemon that is not there at all fails at once
        deadline = None
        while True:
            try:
                return self.request(method, path, body, headers)
            except Unreachable:
                deadline = deadline or time.monotonic() + RETRY_SECONDS
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.2)

    def ask(self, arguments: Mapping[str, Any], name: str, *, will_wait: bool) -> dict[str, Any]:
        """Open an ask; its result object, at once."""
        introduction: dict[str, Any] = {"name": name, "folder": project.folder(), "branch": project.branch()}
        introduction |= {"keepsId": not will_wait, "timeoutMs": os.environ.get("ASKD_TIMEOUT_MS") or None}
        introduction["lease"] = self._lease
        if not self._url:
            introduction["desktop"] = desktop.variables()
        # With a key, a request that is repeated after a crash finds its own ask.
        has_key = arguments.get("idempotencyKey") or arguments.get("idempotency_key")
        body = arguments if has_key else {**arguments, "idempotencyKey": os.urandom(16).hex()}
        return dict(self.request_with_retry("POST", "/api/v1/asks", body, {"Askd-Agent": json.dumps(introduction)}))

    def wait(
        self,
        ask_id: str,
        *,
        give_up: GiveUp = warn_if_unseen,
        interval: float = WAIT_SECONDS,
        timeout: float = math.inf,
    ) -> dict[str, Any]:
        """The ask's result; still open if `timeout` passes or `give_up`, called at least each `interval`, says so."""
        deadline = time.monotonic() + timeout
        while True:
            seconds = max(0, min(interval, deadline - time.monotonic()))
            try:
                result = self.request_with_retry("GET", ask_path(ask_id, f"?wait={seconds:.3f}"))
            except DaemonError as error:
                if self._lease or isinstance(error, Refused):
                    raise
                raise DaemonError(f"{error} The ask is kept: `askd wait {ask_id}` waits again.") from error
            if result["status"] != "open" or give_up(result) or time.monotonic() >= deadline:
                return dict(result)

    def wait_or_cancel(
        self,
        opened: dict[str, Any],
        *,
        give_up: GiveUp = warn_if_unseen,
        interval: float = WAIT_SECONDS,
        timeout: float = math.inf,
    ) -> dict[str, Any]:
        """Wait for an ask just made. Giving up, or an interruption, withdraws it unless it joined another caller's."""
        result, joined = opened, {"replayed": True} if opened.get("replayed") else {}
        try:
            if opened["status"] == "open" and not give_up(opened):
                result = self.wait(opened["id"], give_up=give_up, interval=interval, timeout=timeout)
        except KeyboardInterrupt:
            if not joined:
                self._cancel(opened)
            raise
        return self._cancel(result) if result["status"] == "open" and not joined else result | joined

    def _cancel(self, result: dict[str, Any]) -> dict[str, Any]:
        """The newer result, which holds the answer if one came first."""
        self.close()  # it may be in the middle of a poll
        with contextlib.suppress(DaemonError):
            return dict(self.request("POST", ask_path(result["id"], "/cancel")))
        return result


def all_asks(client: Client, status: str = "") -> list[dict[str, Any]]:
    asks, cursor = [], ""
    while cursor is not None:
        page = client.request("GET", f"/api/v1/asks?status={status}&limit=500&cursor={cursor}")
        asks += page["asks"]
        cursor = page["next"]
    return asks
