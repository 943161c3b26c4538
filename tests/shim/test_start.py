"""Finding, starting and leaving the daemon."""

import contextlib
import http.server
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import filelock
import psutil
import pytest

from ask_daemon.daemon.ownership import sole_use_of
from ask_daemon.model.errors import Conflict
from ask_daemon.web.ports import candidates
from ask_shim import launch
from tests.support.sandbox import is_alive
from tests.support.shim import ERAS
from tests.support.waiting import PATIENCE, until

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Linux conventions")


def ask_now(shim, text="Now?"):
    return shim.call("ask_user", {"question": text, "wait": False})


@contextlib.contextmanager
def stranger(port=0):
    """A server that says 200 to everything; its port, and all that it was sent."""
    heard = []

    class Agreeable(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(f"{self.requestline} {self.headers}")
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"ok": true, "version": "0.1.0"}')

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", port), Agreeable) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server.server_port, heard
        server.shutdown()


def test_twenty_shims_on_a_cold_machine_start_one_daemon(askd):
    with ThreadPoolExecutor(20) as pool:
        shims = list(pool.map(lambda number: askd.shim(era=ERAS[number % 2]), range(20)))
    ids = {ask_now(shim)["id"] for shim in shims}
    assert ids == {ask["id"] for ask in askd.asks()}
    assert len(ids) == 20
    assert len(askd.daemons()) == askd.log.count("is listening") == 1


def close_input(shim):
    shim.process.stdin.close()


def signal_group(number):
    return lambda shim: os.killpg(shim.process.pid, getattr(signal, number))


def kill_descendants(shim):
    for process in [*psutil.Process(shim.process.pid).children(recursive=True), shim.process]:
        process.kill()


@posix_only
@pytest.mark.parametrize(
    "ending",
    [close_input, signal_group("SIGINT"), signal_group("SIGTERM"), signal_group("SIGKILL"), kill_descendants],
    ids=["EOF", "SIGINT", "SIGTERM", "SIGKILL", "descendants"],
)
def test_the_daemon_outlives_the_client_that_started_it(askd, ending):
    shim = askd.shim()
    shim.ask("Still here?")
    ask_id, pid = askd.waiting(), askd.runtime["pid"]
    ending(shim)
    shim.process.wait(PATIENCE)
    shim.kill()  # returns only when nothing holds the client's pipes
    until(lambda: not askd.details(ask_id)["waiting"], "nobody to be waiting")
    assert (askd.runtime["pid"], askd.details(ask_id)["status"]) == (pid, "open")
    assert psutil.Process(pid).cwd() == "/"


@posix_only
def test_the_shim_exits_with_its_parent_even_if_its_input_stays_open(askd):
    client = "import subprocess, sys; subprocess.run(sys.argv[1:])"
    shim = askd.shim(command=[sys.executable, "-c", client, askd.programs / "askd-mcp"])
    ask_now(shim)
    (child,) = psutil.Process(shim.process.pid).children()
    shim.process.kill()
    until(lambda: not is_alive(child.pid), "the shim to exit")


@pytest.mark.parametrize("era", ERAS)
def test_the_opening_messages_do_not_wait_for_a_cold_daemon(askd, era):
    first = askd.shim(era=era)
    tools = first.tools()
    first.kill()
    askd.run("stop")
    with filelock.FileLock(askd.home / "start.lock"):  # no daemon can start meanwhile
        second = askd.shim(era=era)
        assert (second.greeting, second.tools()) == (first.greeting, tools)
        call = second.ask("After the boot?")
        assert not askd.runtime
    askd.answer(askd.waiting(), freeText="yes")
    assert second.result(call)["status"] == "answered"
    assert [message["id"] for message in second.messages] == [1, 2, 3]


def test_a_stranger_on_the_port_gets_no_token_and_is_left_alone(askd):
    ask_id = askd.ask("Kept?")
    old_port = int(askd.url.rpartition(":")[2])
    askd.kill()
    with stranger(old_port) as (_, heard):
        assert askd.shim().call("ask_status", {"id": ask_id, "wait": False})["status"] == "open"
        assert not askd.url.endswith(f":{old_port}")
        socket.create_connection(("127.0.0.1", old_port)).close()
    assert heard
    assert all(request.startswith("GET /link/challenge") and "askd_" not in request for request in heard)


def test_a_daemon_that_gets_past_the_lock_does_not_share_the_database(shared):
    with (
        pytest.raises(Conflict, match=rf"Another askd \(pid {shared.runtime['pid']}\)"),
        sole_use_of(shared.home / "askd.db"),
    ):
        pass


def test_a_chosen_port_that_is_busy_is_an_error(askd):
    with stranger() as (port, _):
        outcome = askd.run("serve", "--port", port)
    assert outcome.returncode == 5
    assert f"Port {port} is already in use" in outcome.stderr


@pytest.mark.parametrize(
    ("chosen", "last", "tab", "order"),
    [
        (None, None, False, [13390, 0]),
        (None, 4000, False, [13390, 4000, 0]),
        (None, 4000, True, [4000, 13390, 0]),
        (0, 4000, False, [4000, 0]),
        (5000, 4000, True, [5000]),
    ],
)
def test_the_order_of_ports(chosen, last, tab, order):
    assert candidates(chosen, last, tab) == order


@pytest.mark.parametrize("damage", ["reused pid", "garbage", "wrong types"])
def test_a_stale_runtime_file_harms_nobody(askd, damage):
    bystander = askd.spawn(sys.executable, "-c", "input()", stdin=subprocess.PIPE)
    stale = askd.start().runtime | {"pid": bystander.pid, "started": 1.0}
    askd.kill()
    text = {"reused pid": json.dumps(stale), "garbage": "\0{", "wrong types": json.dumps(stale | {"url": 1})}[damage]
    (askd.home / "runtime.json").write_text(text)
    assert json.loads(askd.run("status", "--json").stdout)["running"] is False
    assert askd.run("stop").stdout == "askd is not running.\n"
    (askd.home / "runtime.json").write_text(text)
    assert ask_now(askd.shim())["status"] == "open"
    assert bystander.poll() is None


def test_a_dead_proxy_and_an_ascii_locale_change_nothing(askd):
    dead = dict.fromkeys(("HTTP_PROXY", "http_proxy", "ALL_PROXY", "https_proxy"), "http://127.0.0.1:9")
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PYTHONIOENCODING": "ascii"}
    (askd.root / "店").mkdir()
    shim = askd.shim(env=dead | ascii_only, cwd=askd.root / "店")
    call = shim.ask("Удалить таблицу? 🙂")
    ask_id = askd.waiting("Удалить таблицу? 🙂")
    askd.answer(ask_id, freeText="いいえ")
    assert shim.result(call)["answers"][0]["freeText"] == "いいえ"
    assert askd.details(ask_id)["agent"]["project"] == "店"
    assert "いいえ" in askd.run("show", ask_id, env=dead | ascii_only).stdout


@linux_only
def test_clients_that_differ_in_xdg_share_one_daemon_and_one_database(askd):
    stripped = {"ASKD_HOME": None, "ASKD_NOTIFICATION": "false", "ASKD_AUTO_OPEN_BROWSER": "false"}
    full = stripped | {"XDG_DATA_HOME": str(askd.root / "data"), "XDG_CONFIG_HOME": str(askd.root / "config")}
    shims = [askd.shim(env=full), askd.shim(env=stripped)]
    ids = [ask_now(shim)["id"] for shim in shims]
    assert len(askd.daemons()) == 1
    askd.run("stop", env=stripped)
    assert [ask["id"] for ask in json.loads(askd.run("list", "--json", env=stripped).stdout)["asks"]] == ids[::-1]
    assert [path.parent for path in askd.root.rglob("*.db")] == [askd.root / "data/askd"]


@linux_only
def test_desktop_variables_that_a_client_strips_are_recovered(askd):
    browser, calls = askd.fake_program("browser")
    askd.configure(autoOpenBrowser=True).start()
    client = "import os, subprocess, sys; del os.environ['BROWSER']; subprocess.run(sys.argv[1:])"
    askd.shim(command=[sys.executable, "-c", client, askd.programs / "askd-mcp"], env={"BROWSER": browser}).ask("See?")
    assert len(until(calls, "the browser")) == 1


def test_hosts_that_share_a_home_get_their_own_daemon_and_database(askd, monkeypatch):
    from ask_shim import places

    monkeypatch.delenv("ASKD_HOME", raising=False)
    monkeypatch.setenv("HOME", str(askd.root))
    found = []
    for host in ("alpha", "beta"):
        monkeypatch.setattr(places, "host_name", lambda host=host: host)
        found += [places.Places().runtime_file, places.Places().database_name]
    assert len(set(found)) == 4


def test_with_the_daemon_up_the_shim_loads_only_the_standard_library(shared):
    shim = shared.shim(env={"PYTHONPROFILEIMPORTTIME": "1"})
    ask_now(shim)
    shim.kill()
    loaded = [line.rpartition("|")[2].strip().partition(".")[0] for line in shim.errors]
    own = set(loaded[loaded.index("site") + 1 :]) - sys.stdlib_module_names
    assert own - {"org"} == {"ask_shim"}  # the standard library probes for Jython's "org"


def test_on_windows_the_daemon_leaves_the_job_if_it_may_and_shows_no_console(monkeypatch):
    attempts = []

    def popen(command, creationflags):
        attempts.append(creationflags)
        if len(attempts) == 1:
            raise PermissionError

    monkeypatch.setattr(subprocess, "Popen", popen)
    launch.popen_detached(["python"], "win32")
    assert attempts == [0x09000200, 0x08000200]


@pytest.mark.parametrize(
    "call",
    [
        "from ask_shim import launch; connection = launch.start(Places(), flags)",
        "sys.modules['ask_shim.launch'] = None; connection = discovery.find_or_start(Places(), flags)",
    ],
    ids=["as 0.1.0 calls it", "with its modules gone"],
)
def test_a_process_from_before_an_upgrade_can_start_the_daemon(askd, call):
    before = "import sys; from ask_shim import discovery; Places, flags = discovery.Places, {'retentionDays': 7}"
    child = askd.spawn(sys.executable, "-c", f"{before}; {call}; connection.connect(); print(connection.url)")
    assert child.communicate(timeout=PATIENCE)[0].decode().strip() == askd.url
    assert askd.runtime["overrides"]["retentionDays"] == 7
