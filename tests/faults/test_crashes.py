"""The daemon dies, is stopped or is replaced while agents depend on it."""

import shutil
import signal
import sys
import time

import psutil
import pytest

from tests.support.sandbox import ROOT, is_alive, python_of
from tests.support.shim import ERAS
from tests.support.waiting import PATIENCE, until

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")


def test_blocked_calls_ride_through_a_kill(askd):
    shims = [askd.shim(era=era) for era in ERAS]
    calls = [shim.begin("ask_user", {"question": "Same words?", "timeoutSeconds": 900}) for shim in shims]
    until(lambda: sum(ask["waiting"] for ask in askd.asks()) == 2, "both calls")
    before, url = askd.asks(), askd.url

    askd.await_successor(askd.kill())
    until(lambda: askd.asks() == before, "the same asks, with the same deadlines, waited for again")
    assert askd.url == url
    for ask in before:
        askd.answer(ask["id"], freeText=ask["id"])
    results = [shim.result(call) for shim, call in zip(shims, calls, strict=True)]
    assert {result["answers"][0]["freeText"] for result in results} == {ask["id"] for ask in before}
    assert not any("replayed" in result for result in results)


@posix_only
def test_a_kill_between_commit_and_delivery(askd):
    shim = askd.shim()
    call = shim.ask("Drop it?", kind="approve")
    ask_id = askd.waiting()
    # Frozen, the shim cannot reconnect until the daemon that stores the answer is dead too.
    shim.process.send_signal(signal.SIGSTOP)
    until(lambda: psutil.Process(shim.process.pid).status() == psutil.STATUS_STOPPED)
    askd.kill()
    askd.start().answer(ask_id, approved=True)
    assert askd.details(ask_id)["deliveredAt"] is None
    askd.kill()
    shim.process.send_signal(signal.SIGCONT)

    assert shim.result(call)["approved"] is True
    until(lambda: askd.details(ask_id)["deliveredAt"], "the delivery to be recorded")
    assert len(askd.asks()) == 1
    assert [message["id"] for message in shim.messages].count(call) == 1


@posix_only
def test_a_result_written_just_before_a_kill_is_not_given_again(askd):
    shim = askd.shim()
    call = shim.ask("Deploy?", kind="approve")
    ask_id = askd.waiting()
    shim.process.send_signal(signal.SIGSTOP)
    until(lambda: psutil.Process(shim.process.pid).status() == psutil.STATUS_STOPPED)
    askd.answer(ask_id, approved=True)
    askd.details(ask_id)  # by now the result is in the shim's socket, and no receipt can have come
    pid = askd.kill()
    shim.process.send_signal(signal.SIGCONT)
    assert shim.result(call)["approved"] is True

    shim.ask("Deploy?", kind="approve")
    askd.await_successor(pid)
    assert askd.waiting() != ask_id


def test_a_replay_does_not_restart_the_wait_budget(askd):
    shim = askd.shim("--wait-budget", "600")
    shim.begin("ask_user", {"question": "How long?"}, progress=True)
    shim.message("notifications/progress")
    lost_at = time.time()
    askd.kill()
    until(lambda: is_alive(askd.runtime["pid"]), "a new daemon")
    down_for = (askd.home / "runtime.json").stat().st_mtime - lost_at
    reports = shim.expect(lambda: [m["params"]["progress"] for m in shim.messages if "params" in m][1:])
    assert reports[0] > down_for / 2  # progress counts the seconds of the budget that are spent


def test_an_idle_shim_brings_back_a_crashed_daemon_with_its_flags(askd):
    served = askd.begin("serve", "--data-dir", askd.root / "elsewhere")
    served.stdout.readline()
    ask_id = askd.shim().call("ask_user", {"question": "Later?", "wait": False})["id"]
    askd.await_successor(askd.kill())
    assert askd.result(ask_id)["status"] == "open"


def test_after_a_stop_idle_shims_leave_it_stopped_until_something_is_asked(askd):
    shims = [askd.shim(era=era) for era in ERAS]
    tools = [shim.tools() for shim in shims]
    for shim in shims:  # it can answer all the above by itself, and would start a daemon by connecting late
        shim.refusal("ask_status", {"id": "none"})
    stopped = askd.run("stop")
    assert stopped.stdout == "Stopped.\n" and "prompts stay in their own terminals" in stopped.stderr
    for shim in shims:
        until(lambda shim=shim: not python_of(shim.process).net_connections(), "the shim to let go")
    assert shims[0].reply(shims[0].request("ping"))["result"] == {}
    assert [shim.tools() for shim in shims] == tools
    assert askd.run("status").stdout == f"askd is not running. {stopped.stderr}"
    assert not askd.daemons()

    for shim in shims:
        assert shim.call("ask_user", {"question": "Awake?", "wait": False})["status"] == "open"


@posix_only
def test_stop_kills_a_daemon_that_hangs(askd):
    hangs = "import filelock, signal, sys; signal.signal(signal.SIGTERM, signal.SIG_IGN)\n"
    hangs += "with filelock.FileLock(sys.argv[1]): print(flush=True); signal.pause()"
    process = askd.spawn(sys.executable, "-c", hangs, askd.home / "daemon.lock", "ask_daemon")
    process.stdout.readline()
    pid = process.pid
    assert "killed" in askd.run("stop").stdout
    assert not is_alive(pid)


def test_an_upgrade_while_asks_are_open(askd):
    newer = askd.root / "newer"
    for package in ("ask_shim", "ask_daemon", "webapp"):
        # Another process's half-written bytecode can vanish during the copy.
        shutil.copytree(ROOT / package, newer / package, ignore=shutil.ignore_patterns("*.pyc.*"))
    (newer / "ask_shim/__init__.py").write_text('__version__ = "99.0.0"\n')
    with (newer / "ask_daemon/store/migrations.py").open("a") as migrations:
        migrations.write('MIGRATIONS += ("CREATE TABLE from_the_future (x)",)\n')

    old_shim = askd.shim()
    call = old_shim.ask("Through the upgrade?")
    ask_id, old_pid = askd.waiting(), askd.runtime["pid"]
    askd.shim(env={"PYTHONPATH": str(newer)}).call("ask_status", {"id": ask_id, "wait": False})
    assert askd.http("GET", "/healthz").json["version"] == "99.0.0"
    assert not is_alive(old_pid)

    new_pid = askd.runtime["pid"]
    askd.shim().call("ask_status", {"id": ask_id, "wait": False})
    askd.answer(askd.waiting(), freeText="yes")
    assert old_shim.result(call)["id"] == ask_id
    assert askd.runtime["pid"] == new_pid


def test_the_command_line_waits_through_a_kill(askd):
    command = askd.begin("ask", "--approve", "Deploy?")
    ask_id = askd.waiting()
    askd.await_successor(askd.kill())
    askd.answer(ask_id, approved=True)
    assert command.communicate(timeout=PATIENCE)[0] == "approved\n"
    assert command.returncode == 0
