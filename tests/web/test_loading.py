"""The daemon listens first, and loads the MCP SDK for the first client that needs it."""

import contextlib
import sys

import filelock

from tests.support.shim import MODERN
from tests.support.waiting import PATIENCE, until

GATE = """
import pathlib, sys

def hold(event, arguments):
    if event == "import" and arguments[0].partition(".")[0] in ("mcp", "mcp_types"):
        import filelock
        pathlib.Path({reached!r}).touch()
        with filelock.FileLock({lock!r}):
            pass

sys.addaudithook(hold)
"""
CONNECT = """
import queue, sys
from ask_shim import link, options, places, tracker
requests = tracker.RequestTracker(sys.stdout.buffer)
link.Link(options.Options([]), places.Places(), requests, queue.SimpleQueue())._connect()
"""


@contextlib.contextmanager
def sdk_held_up(askd):
    """An import of the SDK waits for the end of this block. The file appears when one has begun."""
    reached, lock = askd.root / "reached", askd.root / "gate"
    (askd.root / "sitecustomize.py").write_text(GATE.format(reached=str(reached), lock=str(lock)))
    askd.env["PYTHONPATH"] = str(askd.root)
    with filelock.FileLock(lock):
        yield reached


def test_nothing_else_waits_for_the_sdk(askd):
    with sdk_held_up(askd) as reached:
        early = askd.ask("Before?")
        assert not reached.exists()
        shims = [askd.shim(era=None) for _ in range(2)]
        until(reached.exists, "the SDK to be wanted")
        askd.answer(early, freeText="yes")
        assert askd.result(early)["status"] == "answered"
    for shim in shims:
        shim.era = MODERN
        assert shim.call("ask_user", {"question": "After?", "wait": False})["status"] == "open"


def test_a_shim_that_waits_for_the_sdk_leaves_a_stopped_daemon_stopped(askd):
    with sdk_held_up(askd) as reached:
        connecting = askd.spawn(sys.executable, "-c", CONNECT)
        until(reached.exists, "the SDK to be wanted")
        stop = askd.begin("stop")
        assert connecting.wait(PATIENCE) == 0
    assert stop.wait(PATIENCE) == 0
    assert not askd.runtime
