"""HTTP to the daemon, with the standard library alone."""

from __future__ import annotations

import hmac
import http.client
import json
import os
from collections.abc import Mapping
from urllib.parse import urlsplit

from ask_shim import __version__
from ask_shim.runtime import Runtime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CHALLENGE_SECONDS = 3
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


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
        self._http: http.client.HTTPConnection | None = None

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

    def connect(self) -> http.client.HTTPConnection:
        if self._http is None or self._http.sock is None:
            try:
                self._http = _http_to(self.url)
                self._http.connect()
                self._http.auto_open = 0  # a silent reconnect would skip the challenge
                if self.runtime:
                    _challenge(self._http, self.runtime)
            except (OSError, ValueError, http.client.HTTPException) as error:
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
            connection.request(method, path, data, sent)
            response = connection.getresponse()
            text = response.read()
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise self._unreachable(error) from error
        try:
            answer = json.loads(text)
        except ValueError:
            raise self._unreachable(f"HTTP {response.status}, and the answer is not askd's") from None
        if response.status < 300:
            return answer
        if isinstance(answer, dict) and "error" in answer and "code" in answer:
            raise Refused(response.status, answer)
        raise self._unreachable(f"HTTP {response.status}")

    def _was_dropped(self) -> bool:
        """aiohttp closes an idle connection after an hour, proxies sooner, and what is then sent on it is lost."""
        if self._http is None or self._http.sock is None:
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


def _http_to(url: str) -> http.client.HTTPConnection:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("the address must begin with http:// or https://")
    if parts.scheme == "http":
        return http.client.HTTPConnection(parts.hostname, parts.port, timeout=CHALLENGE_SECONDS)
    from urllib.request import getproxies, proxy_bypass

    proxy = None if parts.hostname in _LOOPBACK or proxy_bypass(parts.hostname) else getproxies().get("https")
    if not proxy:
        return http.client.HTTPSConnection(parts.hostname, parts.port, timeout=10)
    through = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
    tunnel = http.client.HTTPSConnection(through.hostname or "", through.port or 80, timeout=10)
    tunnel.set_tunnel(parts.hostname, parts.port or 443)
    return tunnel


def _challenge(connection: http.client.HTTPConnection, runtime: Runtime) -> None:
    nonce = os.urandom(16).hex()
    connection.request("GET", f"/link/challenge?nonce={nonce}")
    if not hmac.compare_digest(connection.getresponse().read(256), runtime.proof(nonce).encode()):
        raise ValueError("something else is listening there")
