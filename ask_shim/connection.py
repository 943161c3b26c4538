"""HTTP to the daemon, with the standard library alone."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping

from ask_shim import __version__
from ask_shim.local_http import LocalHttp
from ask_shim.runtime import Runtime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ask_shim.remote_http import RemoteHttp

CHALLENGE_SECONDS = 3


class DaemonError(Exception):
    """The daemon cannot be used; the message says why."""


class Unreachable(DaemonError):
    """Nothing answered, or not the daemon. Trying again may help."""


class Refused(DaemonError):
    def __init__(self, status: int, body: Mapping[str, Any]) -> None:
        super().__init__(body["error"])
        self.status, self.body = status, body


class Connection:
    """One kept-alive connection, for one thread at a time.

    With a `runtime`, whatever listens must prove to be that daemon each time the socket is opened, before it is sent
    a token or a question.
    """

    def __init__(self, url: str, token: str | None, runtime: Runtime | None = None) -> None:
        self.url, self.token, self.runtime = url, token, runtime
        self._http: LocalHttp | RemoteHttp | None = None

    @property
    def is_outdated(self) -> bool:
        """Whether it leads to a daemon on this machine that is older than this code."""
        return bool(self.runtime and self.runtime.older_than(__version__))

    def clone(self) -> Connection:
        return Connection(self.url, self.token, self.runtime)

    def close(self) -> None:
        if self._http:
            self._http.close()
            self._http = None

    def connect(self) -> LocalHttp | RemoteHttp:
        if self._http is None or self._http.sock.fileno() < 0:
            try:
                if self.runtime:
                    self._http = LocalHttp(self.url, CHALLENGE_SECONDS)
                    _challenge(self._http, self.runtime)
                else:
                    from ask_shim.remote_http import RemoteHttp

                    self._http = RemoteHttp(self.url, CHALLENGE_SECONDS)
            except (OSError, ValueError) as error:
                raise self._unreachable(error) from error
        return self._http

    def request(
        self,
        method: str,
        path: str,
        body: bytes | Mapping[str, Any] | None = None,
        *,
        timeout: float = 30,
        headers: Mapping[str, str] | None = None,
    ) -> Any:
        """The JSON that the daemon answers with."""
        data = json.dumps(body).encode() if isinstance(body, Mapping) else body
        sent = {"Content-Type": "application/json", **(headers or {})}
        if self.token:
            sent["Authorization"] = f"Bearer {self.token}"
        if self._was_dropped():
            self.close()
        connection = self.connect()
        try:
            connection.sock.settimeout(timeout)
            status, text = connection.exchange(method, path, data or b"", sent)
        except (OSError, ValueError) as error:
            raise self._unreachable(error) from error
        try:
            answer = json.loads(text)
        except ValueError:
            raise self._unreachable(f"HTTP {status}, and the answer is not askd's") from None
        if status < 300:
            return answer
        if isinstance(answer, dict) and "error" in answer and "code" in answer:
            raise Refused(status, answer)
        raise self._unreachable(f"HTTP {status}")

    def _was_dropped(self) -> bool:
        """aiohttp closes an idle connection after an hour, proxies sooner, and what is then sent on it is lost."""
        if self._http is None or self._http.sock.fileno() < 0:
            return False
        try:
            self._http.sock.settimeout(0)
            self._http.sock.recv(1)
        except OSError as error:  # with nothing to read, as it should be, the kind of error depends on TLS
            return isinstance(error, ConnectionError | TimeoutError)
        return True

    def _unreachable(self, cause: object) -> Unreachable:
        self.close()
        return Unreachable(f"Cannot reach askd at {self.url}: {cause}.")


def _challenge(http: LocalHttp, runtime: Runtime) -> None:
    import hmac  # not before `openssl.block` has had its turn

    nonce = os.urandom(16).hex()
    _, proof = http.exchange("GET", f"/link/challenge?nonce={nonce}", b"", {}, max_bytes=256)
    if not hmac.compare_digest(proof, runtime.proof(nonce).encode()):
        raise ValueError("something else is listening there")
