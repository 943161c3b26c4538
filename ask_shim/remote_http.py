"""HTTP to a daemon at an address that the user gave, which may be behind TLS or a proxy."""

import http.client
from collections.abc import Mapping
from urllib.parse import urlsplit

from ask_shim import openssl

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_TLS_SECONDS = 10


class RemoteHttp:
    """It raises OSError, or ValueError for what is not HTTP."""

    def __init__(self, url: str, timeout: float) -> None:
        try:
            self._http = _http_to(url, timeout)
            self._http.connect()
        except http.client.HTTPException as error:
            raise ValueError(error) from error
        self.sock = self._http.sock

    def close(self) -> None:
        self._http.close()

    def exchange(self, method: str, path: str, body: bytes, headers: Mapping[str, str]) -> tuple[int, bytes]:
        """The response's status and body."""
        try:
            self._http.request(method, path, body or None, dict(headers))
            response = self._http.getresponse()
            return response.status, response.read()
        except http.client.HTTPException as error:
            raise ValueError(error) from error


def _http_to(url: str, timeout: float) -> http.client.HTTPConnection:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("the address must begin with http:// or https://")
    if parts.scheme == "http":
        return http.client.HTTPConnection(parts.hostname, parts.port, timeout=timeout)
    from urllib.request import getproxies, proxy_bypass

    openssl.trust_the_system()
    proxy = None if parts.hostname in _LOOPBACK or proxy_bypass(parts.hostname) else getproxies().get("https")
    if not proxy:
        return http.client.HTTPSConnection(parts.hostname, parts.port, timeout=_TLS_SECONDS)
    through = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
    tunnel = http.client.HTTPSConnection(through.hostname or "", through.port or 80, timeout=_TLS_SECONDS)
    tunnel.set_tunnel(parts.hostname, parts.port or 443)
    return tunnel
