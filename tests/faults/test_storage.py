"""The disk is full, or a file is damaged."""

import shutil
import subprocess
import sys

import psutil
import pytest

from tests.inbox.samples import seed
from tests.support.sandbox import ROOT
from tests.support.shim import ERAS


@pytest.mark.skipif(sys.platform != "linux", reason="changes another process's limits")
def test_on_a_full_disk_nothing_is_acknowledged_and_all_goes_on_afterwards(askd):
    shim = askd.shim()
    call = shim.ask("Room?")
    ask_id = askd.waiting()
    daemon = psutil.Process(askd.runtime["pid"])
    room = daemon.rlimit(psutil.RLIMIT_FSIZE)
    daemon.rlimit(psutil.RLIMIT_FSIZE, (1, room[1]))  # every write to a file now fails

    refused = askd.owner("POST", f"/api/v1/asks/{ask_id}/answer", {"answers": [{"id": "q1", "freeText": "lost"}]})
    assert (refused.status, refused.json["code"]) == (507, "storage_failed")
    assert "disk has space" in shim.refusal("ask_user", {"question": "Another?"})
    assert [ask["status"] for ask in askd.asks()] == ["open"]
    assert not shim.has_reply(call)

    daemon.rlimit(psutil.RLIMIT_FSIZE, room)
    askd.answer(ask_id, freeText="stored")
    assert shim.result(call)["answers"][0]["freeText"] == "stored"


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"x", lambda data: b"\xff" * 100 + data[100:], lambda data: data[:100] + b"\xff" * len(data[100:])],
    ids=["one byte", "header", "pages"],
)
def test_a_damaged_database_is_named_and_never_overwritten(askd, damage):
    seed(askd, {"questions": [{"id": "q1", "kind": "text", "text": "Precious?"}]})
    database = askd.home / "askd.db"
    damaged = damage(database.read_bytes())
    database.write_bytes(damaged)

    shim = askd.shim(era=None)
    message = shim.reply(shim.request("initialize", {"protocolVersion": "2025-11-25"}))["error"]["message"]
    assert f"{database} is damaged" in message
    assert str(askd.home / "askd.log") in message
    assert database.read_bytes() == damaged


@pytest.mark.parametrize("era", ERAS)
def test_a_daemon_that_cannot_start_is_a_tool_error_until_the_cause_is_mended(askd, era):
    shim = askd.shim(era=era)
    askd.run("stop")
    (askd.home / "config.json").write_text('{\n  "theme": dark\n}')
    message = shim.refusal("ask_user", {"question": "Up?"})
    assert "config.json, line 2" in message
    assert "askd.log" in message
    askd.configure()
    assert shim.call("ask_user", {"question": "Up?", "wait": False})["status"] == "open"


def test_it_starts_on_a_full_disk_and_deleting_history_makes_room(tmp_path):
    mounted = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=32m askd "$0" && exec "$@"', tmp_path]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    command = [*mounted, sys.executable, "-m", "tests.faults.full_disk", tmp_path]
    outcome = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stderr
