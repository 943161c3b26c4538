import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ask_shim import framing
from ask_shim.tracker import Outgoing, RequestTracker

PING = b'{"jsonrpc":"2.0","id":9,"method":"ping"}'


@given(st.binary(max_size=60) | st.text(alphabet='{}[]":,idmethod1 \r\n', max_size=60).map(str.encode))
def test_no_input_stops_the_next_message_from_being_read(noise):
    *earlier, last = framing.read(io.BytesIO(noise + b"\n" + PING))
    assert last == (PING, json.loads(PING))
    assert all("error" in json.loads(framing.encode(item.reply)) for item in earlier if not isinstance(item, tuple))


def test_a_byte_order_mark_blank_lines_and_crlf_are_accepted():
    assert [line for line, _ in framing.read(io.BytesIO(b"\xef\xbb\xbf" + PING + b"\r\n\r\n" + PING))] == [PING] * 2


@pytest.mark.parametrize(
    "shape",
    [
        b'{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"id":1,"x":"%s"}}',
        b'{"method":"tools/call","params":{"id":1,"x":"%s"},"jsonrpc":"2.0","id":7}',
    ],
)
def test_a_message_over_the_limit_is_refused_to_its_own_id_and_the_connection_lives_on(shared, shape):
    shim = shared.shim()
    shim.write(shape % (b"x" * 5 * 2**20) + b"\n")
    assert "4 MiB" in shim.reply(7)["error"]["message"]
    assert shim.call("ask_user", {"question": "After a big one?", "wait": False})["status"] == "open"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"jsonrpc":"2.0","id":7,"method":"tools/call","params":', "not JSON"),
        (b'{"id":7,"method":"tools/call"}', "JSON-RPC 2.0"),
        (b'{"jsonrpc":"2.0","id":7,"method":"tools/list","params":[]}', "JSON-RPC 2.0"),
        (b'{"jsonrpc":"2.0","id":7,"method":5}', "method"),
        (b'{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"a":' + b"[" * 50 + b"]" * 50 + b"}}", "32 levels"),
        (b'{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"a":' + b"[" * 99999 + b"]" * 99999 + b"}}", "32 l"),
    ],
    ids=range(6),
)
def test_a_malformed_request_gets_its_reply(shared, line, cause):
    shim = shared.shim()
    shim.write(line + b"\n")
    assert cause in json.dumps(shim.reply(7))
    assert shim.tools()


@pytest.mark.parametrize("token", [0, "p"])
def test_progress_that_was_on_its_way_is_dropped_once_its_call_is_cancelled(token):
    written = io.BytesIO()
    tracker = RequestTracker(written)
    progress = {"method": "notifications/progress", "params": {"progressToken": token, "progress": 1}}
    tracker.expect_reply(
        Outgoing(b"", {"id": 1, "method": "tools/call", "params": {"_meta": {"progressToken": token}}})
    )
    tracker.expect_reply(Outgoing(b"", {"id": 2, "method": "tools/call", "params": {"_meta": []}}))
    tracker.forward(progress)
    tracker.forget(1)
    tracker.forward(progress)
    assert written.getvalue() == framing.encode(progress)
