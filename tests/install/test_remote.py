"""`askd install --url`, with a second sandbox for the machine that has the daemon."""

import json
import os
import subprocess

import pytest

from ask_daemon.install.remote import address
from ask_daemon.model.errors import Invalid
from tests.support.waiting import PATIENCE


def written(askd):
    return {path: path.read_text() for path in (askd.root / "home").rglob("*") if path.is_file()}


@pytest.mark.skipif(os.name == "nt", reason="runs the hook with sh")
def test_the_shim_and_the_hooks_go_there_and_no_daemon_starts_here(askd, shared):
    token = shared.token("agent")
    flags = ("--hooks", "--yes", "--url", f"{shared.url}/mcp", "--token-file", "-")
    done = askd.run("install", "claude", *flags, input=f"\ufeff{token}\r\n")
    assert done.returncode == 0 and f"reaches the daemon at {shared.url}" in done.stdout, done.stderr
    assert token not in done.stdout + str(written(askd))
    [token_file] = (askd.home / "remote").iterdir()
    assert token_file.stat().st_mode & 0o077 == 0

    entry = json.loads((askd.root / "home/.claude.json").read_text())["mcpServers"]["askd"]
    shim = askd.shim(*entry["args"], command=[entry["command"]], env=entry["env"])
    call = shim.begin("ask_user", {"questions": [{"question": "From afar?"}]})
    shared.answer(shared.waiting("From afar?"), freeText="yes")
    assert shim.result(call)["answers"][0]["freeText"] == "yes"

    [entry] = json.loads((askd.root / "home/.claude/settings.json").read_text())["hooks"]["PermissionRequest"]
    hook = askd.spawn("sh", "-c", entry["hooks"][0]["command"], stdin=subprocess.PIPE)
    event = {"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {"command": "make afar"}}
    with hook.stdin:
        hook.stdin.write(json.dumps(event).encode())
    shared.answer(shared.waiting("Bash: make afar"), approved=True)
    assert hook.wait(PATIENCE) == 0 and b'"allow"' in hook.stdout.read()

    assert "up to date" in askd.run("install", "--url", shared.url, "claude").stdout  # with the saved token
    assert askd.run("doctor").returncode == 0
    token_file.write_text("replaced")
    faults = [one for one in json.loads(askd.run("doctor", "--json").stdout) if one["level"] == "fault"]
    assert [fault["subject"] for fault in faults] == ["askd-mcp", "Claude Code hooks"]
    assert all("token is not valid" in fault["text"] and f"--url {shared.url}" in fault["fix"] for fault in faults)
    assert not askd.runtime and not askd.daemons()


@pytest.mark.parametrize(
    ("token", "cause"),
    [("", "ASKD_TOKEN"), ("wrong", "does not accept"), ("two words", "one word"), ("owner", "owner's token")],
)
def test_nothing_is_written_without_a_fit_token(askd, shared, token, cause):
    token = shared.token("owner") if token == "owner" else token
    done = askd.run("install", "cursor", "--yes", "--url", shared.url, env={"ASKD_TOKEN": token})
    assert done.returncode and cause in done.stderr
    assert written(askd) == {} and not (askd.home / "remote").exists()


def test_hooks_follow_an_entry_made_by_hand(machine):
    entry = {"command": "askd-mcp", "args": ["--url", "http://127.0.0.1:1"], "env": {"ASKD_TOKEN": "SECRET"}}
    machine.write(".claude.json", json.dumps({"mcpServers": {"askd": entry}}))
    assert "SECRET" not in machine.change("install", "--hooks")
    [token_file] = machine.home.glob(".askd/*/remote/*")
    assert token_file.read_text() == "SECRET\n"
    hooks = (machine.home / ".claude/settings.json").read_text()
    assert hooks.count("--url http://127.0.0.1:1 --token-file") == hooks.count(" hook claude-code") > 0


@pytest.mark.parametrize("typed", ["https://h:1", " HTTPS://h:1/ ", "https://h:1/mcp/"])
def test_an_address_as_typed(typed):
    assert address(typed) == "https://h:1"


@pytest.mark.parametrize(
    "typed",
    ["", "h:13390", "ftp://h", "http://", "http://h:x", "http://u:SECRET@h", "http://h/in?SECRET", "http://a b"],
)
def test_what_is_no_address(typed):
    with pytest.raises(Invalid, match="such as http") as refusal:
        address(typed)
    assert "SECRET" not in str(refusal.value)
