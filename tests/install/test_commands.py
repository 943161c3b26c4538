"""The real `askd install`, with its check of the real shim."""

import json
import os

import pytest

from tests.support.shim import ERAS
from tests.support.waiting import PATIENCE


def test_what_it_writes_works_and_opens_without_a_daemon(askd):
    done = askd.run("install", "gemini", "claude-code", "--yes")
    assert done.returncode == 0 and "It reaches the daemon" in done.stdout, done.stderr
    usual, _, for_gemini = " ".join(done.stdout.split()).partition("For Gemini CLI it lists")
    assert "and lists ask_user, ask_status" in usual and for_gemini.startswith(" askd_ask_user, ask_status")
    recorded = json.loads((askd.home / "openings.json").read_text())["replies"]
    for era in ERAS:
        assert {key.rpartition(" ")[2] for key in recorded if key.startswith(f"tools/list {era}")} == {"", "gemini"}

    entry = json.loads((askd.root / "home/.gemini/settings.json").read_text())["mcpServers"]["askd"]
    shim = askd.shim(*entry["args"], command=[entry["command"]], env=entry["env"])
    call = shim.begin("askd_ask_user", {"questions": [{"question": "Which port?"}]})
    askd.answer(askd.waiting(), freeText="8080")
    assert shim.result(call)["answers"][0]["freeText"] == "8080"


def test_a_daemon_that_cannot_start_fails_the_check(askd):
    (askd.home / "config.json").write_text("{\n,broken")
    done = askd.run("install", "cursor", "--yes")
    assert done.returncode == 5 and "does not work" in done.stderr and "line 2" in done.stderr, done.stderr


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("typed", "status"), [(b"\n", 3), (b"y\n", 0)])
def test_in_a_terminal_it_asks_first(askd, typed, status):
    path = askd.root / "home/.cursor/mcp.json"
    path.parent.mkdir()
    path.write_text('{"mcpServers": {"askd": {"command": "askd-mcp"}}}')
    keyboard, terminal = os.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal) as stdin:
        child = askd.begin("uninstall", stdin=stdin)
        keys.write(typed)
        assert "Make these changes?" in child.communicate(timeout=PATIENCE)[0]
    assert (child.returncode, path.exists()) == (status, bool(status))


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_in_a_terminal_it_offers_hooks_for_each_client(askd):
    keyboard, terminal = os.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal) as stdin:
        child = askd.begin("install", "claude", "cursor", "codex", stdin=stdin)
        keys.write(b"n\n\ny\n")
        output = child.communicate(timeout=PATIENCE)[0]
    assert child.returncode == 0 and output.count("Add them to") == 2
    assert "trust" in output.partition("Still to do")[2]
    assert (askd.root / "home/.codex/hooks.json").exists()
    assert "hooks" not in json.loads((askd.root / "home/.claude/settings.json").read_text())


def test_uninstalling_says_what_it_leaves(askd):
    assert "With --hooks" in askd.run("install", "claude", "cursor", "--yes", "--agents-md").stdout
    left = askd.run("uninstall", "claude", "--yes").stdout.partition("Left in place")[2]
    for part in ("Cursor's server", "AGENTS.md", askd.url, f"history and rules, in {askd.home}", "settings", "backups"):
        assert part in left
    assert "Claude" not in left
    askd.run("stop")
    assert "daemon" not in askd.run("uninstall", "--yes").stdout.partition("Left in place")[2]
    assert not askd.runtime
