import contextlib
import http.server
import select
import socket
import threading

import pytest

from ask_shim.connection import Connection
from ask_shim.local_http import LocalHttp
from tests.support.receivers import certified
from tests.support.waiting import PATIENCE


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_connection_is_kept_until_the_other_end_closes_it_and_no_message_is_lost(scheme, tmp_path, monkeypatch):
    sockets = []

    class KeepingAlive(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            sockets.append(self.connection)
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), KeepingAlive) as server, contextlib.ExitStack() as stack:
        if scheme == "https":
            context, authority = certified(tmp_path)
            monkeypatch.setenv("SSL_CERT_FILE", authority)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        stack.callback(server.shutdown)
        connection = Connection(f"{scheme}://127.0.0.1:{server.server_port}", None)
        stack.callback(connection.close)

        assert [connection.request("GET", "/") for _ in range(2)] == [{}, {}]
        socket.socket.shutdown(sockets[0], socket.SHUT_WR)
        assert select.select([connection.connect().sock], [], [], PATIENCE)[0]
        assert connection.request("GET", "/") == {}
    assert [each is sockets[0] for each in sockets] == [True, True, False]


@contextlib.contextmanager
def answering(answer):
    """A connection to something that has sent these bytes, and has no more."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        local = LocalHttp(f"http://127.0.0.1:{server.getsockname()[1]}", PATIENCE)
        with contextlib.closing(local), server.accept()[0] as peer:
            peer.sendall(answer)
            peer.shutdown(socket.SHUT_WR)
            yield local


OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"


def test_local_answers_are_read_to_their_end_and_no_further():
    chunked = CHUNKED + b"2\r\n\r\n\r\na\r\n0123456789\r\n0\r\n\r\n"
    last = b"HTTP/1.1 404 Not Found\r\ncontent-length: 2\r\nConnection: close\r\n\r\n{}"
    with answering(chunked + OK + b"Content-Length: 0\r\n\r\n" + last) as local:
        answers = [local.exchange("GET", "/", b"", {}) for _ in range(3)]
        assert answers == [(200, b"\r\n0123456789"), (200, b""), (404, b"{}")]
        assert local.sock.fileno() == -1


@pytest.mark.parametrize(
    "answer",
    [
        *(b"", b"SSH-2.0-OpenSSH\r\n", OK, OK + b"Content-Length: 3\r\n\r\n{}", OK + b"Content-Length: -1\r\n\r\n"),
        *(CHUNKED, CHUNKED + b"2\r\n{}\r\n", OK + b"A: b\r\n" * 200 + b"\r\n", OK + b"A" * 9000 + b"\r\n\r\n"),
    ],
    ids=lambda answer: repr(answer[-20:]),
)
def test_a_local_answer_that_is_cut_off_or_malformed_is_an_error(answer):
    with answering(answer) as local, pytest.raises(ValueError, match=r"answer|closed"):
        local.exchange("GET", "/", b"", {})


def test_a_stranger_is_read_only_so_far():
    with answering(OK + b"Content-Length: 999999999999\r\n\r\nabcdef") as local:
        assert local.exchange("GET", "/", b"", {}, max_bytes=3) == (200, b"abc")


@pytest.mark.parametrize(("path", "value"), [("/a b", ""), ("/\r\n", ""), ("/", "a\r\nHost: b")])
def test_nothing_breaks_out_of_its_line_in_a_local_request(path, value):
    with answering(b"") as local, pytest.raises(ValueError, match="does not allow"):
        local.exchange("GET", path, b"", {"Askd-Agent": value})
