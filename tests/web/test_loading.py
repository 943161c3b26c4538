"""The daemon listens first, and loads the MCP SDK for the first client that needs it."""

import contextlib
import json
import subprocess
import sys

import filelock
import pytest
from mcp.server.apps import APP_MIME_TYPE, EXTENSION_ID

from ask_daemon.web.mcp.sdk import import_lightly
from ask_shim.handshake_cache import has_apps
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
LOAD = """
import json, sys
from ask_daemon.web.mcp.sdk import import_lightly
import_lightly("ask_daemon.web.mcp.endpoints")
import mcp_types
print(json.dumps({"modules": list(sys.modules), "built": mcp_types.CreateMessageResult.__pydantic_complete__}))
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


def test_the_installed_sdk_loads_without_its_client_or_unused_models():
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", LOAD], timeout=PATIENCE))
    assert "mcp.server.lowlevel.server" in loaded["modules"]
    assert {"mcp.client", "mcp.server.mcpserver"}.isdisjoint(loaded["modules"])
    assert loaded["built"] is False


def test_the_names_of_mcp_apps_are_the_sdks():
    assert has_apps({"extensions": {EXTENSION_ID: {"mimeTypes": [APP_MIME_TYPE]}}})


@pytest.mark.parametrize(
    ("server", "runs_init"),
    [
        ("from kit import types; answer = lambda: types.NUMBER", False),
        ("def answer():\n from kit import NUMBER\n return NUMBER", True),
        ("from kit import NUMBER; answer = lambda: NUMBER", True),  # circular, unless __init__ comes first
    ],
)
def test_a_release_that_needs_its_init_file_gets_it(tmp_path, monkeypatch, server, runs_init):
    (tmp_path / "kit").mkdir()
    (tmp_path / "kit/__init__.py").write_text("from kit.types import NUMBER\nfrom kit.server import answer")
    (tmp_path / "kit/types.py").write_text("NUMBER = 7")
    (tmp_path / "kit/server.py").write_text(server)
    monkeypatch.syspath_prepend(tmp_path)
    try:
        assert import_lightly("kit.server", ["kit"]).answer() == 7
        assert ("answer" in vars(sys.modules["kit"])) == runs_init
    finally:
        for name in ("kit", "kit.types", "kit.server"):
            del sys.modules[name]
