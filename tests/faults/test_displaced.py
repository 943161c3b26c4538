"""A running daemon's files are moved, deleted or reinstalled, or its process is suspended."""

import contextlib
import io
import json
import shutil
import sys
from pathlib import Path

import psutil
import pytest

import ask_daemon
from ask_daemon.client.api import Client
from ask_daemon.daemon.watchdog import Watchdog
from ask_daemon.model.errors import Reinstalled, StorageFailed
from ask_daemon.store.database import Database
from ask_shim import discovery, launch
from ask_shim.connection import DaemonError
from ask_shim.places import Places
from ask_shim.runtime import Runtime
from ask_shim.tracker import Outgoing, RequestTracker
from tests.support.sandbox import is_alive
from tests.support.waiting import until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows lets nobody move an open file")


@pytest.fixture
def places(askd, monkeypatch):
    monkeypatch.setenv("ASKD_HOME", str(askd.home))
    return Places()


@pytest.mark.parametrize("moved", ["data", "data/askd.db", "data/askd.db-wal"])
def test_nothing_is_stored_in_files_that_were_moved_and_what_they_had_is_kept(tmp_path, moved):
    (tmp_path / "data").mkdir()
    with contextlib.closing(Database(tmp_path / "data/askd.db")) as database:
        database.set_note("before", "kept")
        (tmp_path / moved).rename(tmp_path / "away")
        with pytest.raises(StorageFailed, match=r"Nothing was stored.*moved or deleted"):
            database.set_note("after", "lost")
    now_at = {"data": "away/askd.db", "data/askd.db": "away"}.get(moved, "data/askd.db")
    with contextlib.closing(Database(tmp_path / now_at)) as database:
        assert (database.note("before"), database.note("after")) == ("kept", None)


def test_a_folder_that_is_reached_again_through_a_link_is_in_place(tmp_path):
    (tmp_path / "data").mkdir()
    with contextlib.closing(Database(tmp_path / "data/askd.db")) as database:
        (tmp_path / "data").rename(tmp_path / "away")
        (tmp_path / "data").symlink_to(tmp_path / "away")
        database.set_note("after", "kept")
        assert database.note("after") == "kept"


def test_a_waiting_call_is_asked_again_after_the_data_folder_is_deleted(askd):
    data = askd.root / "data"
    shim = askd.configure(dataDir=str(data)).shim()
    call = shim.ask("Still there?")
    ask_id, pid = askd.waiting(), askd.runtime["pid"]
    until(lambda: list(data.glob(f"*/{ask_id}/render.html")), "the audit trail")
    shutil.rmtree(data)
    askd.await_successor(pid)
    askd.answer(askd.waiting("Still there?"), freeText="yes")
    assert shim.result(call)["answers"][0]["freeText"] == "yes"
    assert "was moved or deleted" in askd.log and (data / "askd.db").exists()


def test_the_watchdog_writes_the_runtime_file_again_and_waits_for_an_installer(places, tmp_path):
    code, lock = tmp_path / "code.py", Path(places.daemon_lock)
    code.touch()
    lock.touch()
    with contextlib.closing(Database(tmp_path / "askd.db")) as database:
        watchdog = Watchdog(places, Runtime(pid=7), database, [str(code)])
        for _ in range(5):
            watchdog.check()
        assert json.loads(Path(places.runtime_file).read_text()) == {"pid": 7}
        code.unlink()
        watchdog.check()
        code.write_text("new")
        watchdog.check()
        watchdog.check()
        with pytest.raises(Reinstalled):
            watchdog.check()
        lock.unlink()
        with pytest.raises(StorageFailed, match=r"daemon\.lock was moved or deleted"):
            watchdog.check()


def test_a_reinstalled_daemon_replaces_itself(askd):
    package = askd.root / "site/ask_daemon"
    package.mkdir(parents=True)
    for entry in Path(ask_daemon.__file__).parent.iterdir():
        if entry.name != "__pycache__":
            (package / entry.name).symlink_to(entry)
    (package.parent / "webapp").symlink_to(Path(ask_daemon.__file__).parents[1] / "webapp")
    askd.env["PYTHONPATH"] = str(package.parent)
    ask_id = askd.ask("Kept?")
    pid, url = askd.runtime["pid"], askd.url
    (package / "__init__.py").unlink()
    shutil.copy(ask_daemon.__file__, package)
    askd.await_successor(pid)
    assert (askd.url, askd.details(ask_id)["status"]) == (url, "open")
    until(lambda: not is_alive(pid), "the old daemon to end")


def test_a_suspended_daemon_is_named_and_stops_even_without_its_runtime_file(askd, places, monkeypatch):
    ask_id = askd.ask("Kept?")
    pid = askd.runtime["pid"]
    psutil.Process(pid).suspend()
    monkeypatch.setattr("ask_shim.connection.CHALLENGE_SECONDS", 0.05)
    monkeypatch.setattr(launch, "UNRESPONSIVE_SECONDS", 0)
    with pytest.raises(DaemonError, match=rf"not answering.*kill -CONT {pid}.*askd wait {ask_id}"):
        Client(owner=False).wait(ask_id)

    Path(places.runtime_file).unlink()
    assert f"(pid {pid}) but not answering" in askd.run("status").stdout
    status = json.loads(askd.run("status", "--json").stdout)
    assert (status["running"], status["answering"], status["pid"]) == (True, False, pid)
    assert askd.run("stop").stdout == "Stopped.\n"
    assert not is_alive(pid) and not askd.runtime


def test_stopping_waits_for_the_daemon_though_the_clock_was_stepped(askd, places):
    found = askd.start().runtime
    Path(places.runtime_file).write_text(json.dumps(found | {"started": found["started"] - 3600}))
    assert launch.stop(places, discovery.find(places)) == "stopped"
    assert not is_alive(found["pid"])


def test_a_failed_ask_status_names_its_ask_though_no_daemon_saw_the_call():
    written = io.BytesIO()
    tracker = RequestTracker(written)
    call = Outgoing(b"", {"id": 1, "method": "tools/call", "params": {"name": "ask_status", "arguments": {"id": "a1"}}})
    tracker.expect_reply(call)
    tracker.fail(call, "Not answering.")
    assert 'ask_status with id "a1"' in json.loads(written.getvalue())["result"]["content"][0]["text"]
