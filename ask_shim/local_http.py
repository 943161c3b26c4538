"""HTTP to the daemon on this machine, in the few forms that it answers in.

`http.client` loads the `email` package, which would be a quarter of a hook's time.
"""

from __future__ import annotations

import _socket
import io

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

_MAX_LINE_BYTES = 8192
_MAX_HEADERS = 100


class _Incoming(io.RawIOBase):
    def __init__(self, sock: _socket.socket) -> None:
        self._sock = sock

    def readinto(self, buffer: Any) -> int:
        return self._sock.recv_into(buffer)

    def readable(self) -> bool:
        return True


class LocalHttp:
    """It raises OSError, or ValueError for what is not HTTP."""

    def __init__(self, url: str, timeout: float) -> None:
        self._address = url.removeprefix("http://")
        host, _, port = self._address.rpartition(":")
        self.sock = _connect(host.strip("[]"), int(port), timeout)
        self._reader = io.BufferedReader(_Incoming(self.sock))

    def close(self) -> None:
        self.sock.close()

    def exchange(
        self, method: str, path: str, body: bytes, headers: Mapping[str, str], max_bytes: int | None = None
    ) -> tuple[int, bytes]:
        """The response's status and body."""
        fields = {"Host": self._address, "Content-Length": len(body), **headers}
        lines = [f"{method} {path} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items())]
        if " " in path or not all(line.isprintable() for line in lines):
            raise ValueError("the request has a character that HTTP does not allow")
        self.sock.sendall("\r\n".join([*lines, "", ""]).encode() + body)

        version, _, status = self._line().partition(b" ")
        if not (version.startswith(b"HTTP/1.") and status[:3].isdigit()):
            raise ValueError("the answer is not HTTP")
        received = self._headers()
        size = int(received.get(b"content-length", 0))
        if max_bytes is not None:  # from something that has yet to prove itself
            content = self._read(min(size, max_bytes))
        else:
            content = self._chunks() if received.get(b"transfer-encoding") == b"chunked" else self._read(size)
        if received.get(b"connection") == b"close":
            self.close()
        return int(status[:3]), content

    def _chunks(self) -> bytes:
        chunks = []
        while size := int(self._line(), 16):
            chunks.append(self._read(size))
            self._line()
        self._headers()
        return b"".join(chunks)

    def _headers(self) -> dict[bytes, bytes]:
        headers: dict[bytes, bytes] = {}
        for _ in range(_MAX_HEADERS):
            name, _colon, value = self._line().lower().partition(b":")
            if not name:
                return headers
            headers[name] = value.strip()
        raise ValueError("the answer has too many headers")

    def _line(self) -> bytes:
        line = self._reader.readline(_MAX_LINE_BYTES)
        if not line.endswith(b"\r\n"):
            raise ValueError("the answer is cut off, or is not HTTP" if line else "it closed the connection")
        return line[:-2]

    def _read(self, size: int) -> bytes:
        if size < 0 or len(data := self._reader.read(size)) < size:
            raise ValueError("the answer is cut off")
        return data


def _connect(host: str, port: int, timeout: float) -> _socket.socket:
    name = host.encode() if host.isascii() else host  # text would load the codec for international names
    failure = OSError(f"{host} has no address")
    for family, kind, protocol, _, address in _socket.getaddrinfo(name, port, 0, _socket.SOCK_STREAM):
        sock = _socket.socket(family, kind, protocol)
        try:
            sock.settimeout(timeout)
            sock.connect(address)
            sock.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
        except OSError as error:
            sock.close()
            failure = error
        else:
            return sock
    raise failure
