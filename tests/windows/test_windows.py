"""Real programs on Windows. Elsewhere, `python3 scripts/dev.py wine` runs them under Wine."""

import json
import socket
import struct
import subprocess
import sys
from urllib.parse import urlsplit

import psutil
import pytest

from tests.support.agents import listed
from tests.support.prompts import HookedAgent, bash, decision
from tests.support.sandbox import is_alive
from tests.support.waiting import PATIENCE, until

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="for Windows, or Wine")

# It runs a program through cmd, as clients do, and outlives it.
CLIENT = "import subprocess, sys, time; subprocess.run(sys.argv[1:], shell=True, stdin=0, stdout=1); time.sleep(600)"
PYTHON = getattr(sys, "_base_executable", sys.executable)  # with no launcher, whose end would end its child
PROMPT = {"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {"command": "make clean"}}


def hook_under_a_client(askd, event, name="codex"):
    path = askd.root / "event.json"
    path.write_text(json.dumps(event))
    with path.open() as given:
        return askd.spawn(PYTHON, "-c", CLIENT, askd.programs / "askd.exe", "hook", name, stdin=given)


def test_a_question_is_answered_across_a_crash_and_the_clients_exit_spares_the_daemon(askd):
    shim = askd.shim()
    call = shim.ask("Где развернуть?", options=["EU", "US"])
    ask_id = askd.waiting("Где развернуть?")
    askd.await_successor(askd.kill())
    askd.answer(ask_id, selected=["EU"])
    assert shim.result(call)["answers"][0]["selected"] == ["EU"]

    (daemon,) = askd.daemons()
    tree = psutil.Process(shim.process.pid).children(recursive=True)  # what `taskkill /T` ends
    assert daemon.pid == askd.runtime["pid"]
    assert tree
    assert daemon not in tree
    shim.kill()
    until(lambda: not any(is_alive(process.pid) for process in tree), "the shim to end")
    assert askd.details(ask_id)["status"] == "answered"
    assert askd.runtime["pid"] == daemon.pid


def test_connections_that_are_reset_before_they_are_accepted_do_no_harm(shared):
    address, daemon = urlsplit(shared.url), shared.runtime["pid"]
    for _ in range(200):
        with socket.create_connection((address.hostname, address.port)) as connection:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("HH", 1, 0))
    assert shared.details(shared.ask("Still listening?"))["status"] == "open"
    assert shared.runtime["pid"] == daemon
    assert "Traceback" not in shared.log


@pytest.mark.parametrize("text", ["Delete %SANDBOX%?", "~", "*.txt"])
def test_a_scripts_question_and_its_answer_are_not_rewritten(shared, text):
    (shared.project / "notes.txt").touch()
    script = shared.spawn(shared.programs / "askd", "ask", text)
    shared.answer(shared.waiting(text), freeText="да\nyes")
    assert script.communicate(timeout=PATIENCE)[0] == "да\nyes\n".encode()


def test_a_permission_prompt_is_answered(shared):
    hook, ask_id = HookedAgent(shared, shared.project).ask(*bash("make clean"))
    shared.answer(ask_id, approved=True)
    assert decision(hook) == {"behavior": "allow"}


def test_an_agent_lives_as_long_as_its_client_and_not_its_hooks_launcher(shared):
    client = hook_under_a_client(shared, {"hook_event_name": "BeforeAgent", "session_id": "lives"}, "gemini")
    (agent,) = until(lambda: [one for one in listed(shared) if one["client"] == "gemini"], "the agent")
    until(lambda: not psutil.Process(client.pid).children(), "the hook to end")
    assert agent["state"] == "working"
    assert f'"pid":{client.pid},' in str(shared.sql("SELECT * FROM agents"))
    client.kill()
    until(lambda: shared.owner("GET", f"/api/v1/agents/{agent['id']}").json["state"] == "ended", "its end")


def test_a_prompt_is_withdrawn_when_its_client_dies(shared):
    client = hook_under_a_client(shared, PROMPT | {"session_id": "dies"})
    ask_id = shared.waiting()
    launched = psutil.Process(client.pid).children(recursive=True)
    client.kill()
    until(lambda: shared.details(ask_id)["status"] == "cancelled", "the withdrawal")
    until(lambda: not any(is_alive(process.pid) for process in launched), "the hook to end")


def test_a_daemon_rotates_its_open_log_and_is_stopped_though_it_does_not_answer(askd):
    (askd.home / "askd.log").write_text("old\n" * 300_000)
    askd.start()
    assert "is listening" in askd.log
    assert "old" not in askd.log.split()
    assert (askd.home / "askd.log.1").stat().st_size > 1_000_000

    (daemon := psutil.Process(askd.runtime["pid"])).suspend()
    assert askd.run("stop").returncode == 0
    assert not is_alive(daemon.pid)


def test_a_backup_is_restored_under_a_running_daemon(askd):
    kept, backup = askd.ask("Kept?"), askd.root / "100% #1.zip"
    assert askd.run("backup", backup).stdout.startswith("Saved 1 ask")
    askd.ask("Dropped?")
    before = askd.runtime["pid"]
    restored = askd.run("restore", backup)
    assert restored.stdout.endswith("askd is running again.\n"), restored.stderr
    assert [ask["id"] for ask in askd.asks()] == [kept]
    assert not is_alive(before)


def test_data_that_a_packaged_client_stored_is_found_from_outside(askd):
    local = askd.root / "home/AppData/Local"
    private = local / "Packages/Claude_x/LocalCache/Local/askd"
    private.mkdir(parents=True)
    (private / "askd-pc.db").touch()
    record = askd.root / "home/.askd/pc/places.json"
    record.parent.mkdir(parents=True)
    record.write_text(json.dumps(dict.fromkeys(("config", "data"), str(local / "askd"))))
    code = "from ask_shim.places import Places; Places().record(); print(Places().data_folder)"
    env = askd.environ({"ASKD_HOME": None, "COMPUTERNAME": "PC"})
    assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True).strip() == str(private)
    assert json.loads(record.read_text())["config"] == str(askd.root / "home/.config/askd")


def test_installed_hooks_run_as_claude_code_runs_them(shared):
    assert shared.run("install", "claude-code", "--hooks", "--yes").returncode == 0
    hooks = json.loads((shared.root / "home/.claude/settings.json").read_text())["hooks"]
    (command,) = hooks["PermissionRequest"][0]["hooks"]
    hook = shared.spawn(command["command"], *command["args"], stdin=subprocess.PIPE)
    hook.stdin.write(json.dumps(PROMPT | {"session_id": "installed"}).encode())
    hook.stdin.close()
    shared.answer(shared.waiting(), approved=False)
    assert json.loads(hook.stdout.read())["hookSpecificOutput"]["decision"]["behavior"] == "deny"
    assert shared.run("uninstall", "claude-code", "--yes").returncode == 0
    assert not (shared.root / "home/.claude/settings.json").exists()
