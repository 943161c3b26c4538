import json
import sys
import tomllib

import pytest

from ask_daemon.install.hook_entries import command_keys, entries_for, is_ours
from ask_daemon.integrations import all_clients, clients, find, load, wait_budget
from ask_daemon.integrations.base import HOOK_WAIT_SECONDS
from ask_shim import __version__
from tests.support.sandbox import ROOT


@pytest.mark.parametrize("command", [["askd"], ["/a b/askd"], ["/bin/python", "-m", "ask_daemon.cli"]])
def test_entries_are_recognised_and_outlast_the_hook(command):
    entries = entries_for(load("claude-code"), command)
    assert all(is_ours(entry) for listed in entries.values() for entry in listed)
    for event in ("PreToolUse", "PermissionRequest", "Stop"):
        assert all(HOOK_WAIT_SECONDS < entry["hooks"][0]["timeout"] < 2**31 / 1000 for entry in entries[event])
    assert entries_for(load("cursor"), command) == {}


@pytest.mark.parametrize(
    "hooks", [None, [], ["x"], [{"command": "taskd hook codex"}], [{"command": "askd hook codex"}, {"command": "say"}]]
)
def test_entries_with_anything_of_the_users_are_not_ours(hooks):
    assert not is_ours({"hooks": hooks})


@pytest.mark.parametrize(
    ("client", "program", "keys"),
    [
        ("claude-code", r"C:\A & B\askd.exe", {"command": r"C:\A & B\askd.exe", "args": ["hook", "claude-code"]}),
        ("codex", r"C:\Zoë\askd.exe", {"command": r"C:\Zoë\askd.exe hook codex"}),
        ("codex", r"C:\A B\askd.exe", {"command": r"& 'C:\A B\askd.exe' hook codex"}),
        ("gemini", r"C:\O'Neil$&\askd.exe", {"command": r"& 'C:\O''Neil$&\askd.exe' hook gemini"}),
    ],
)
def test_on_windows_a_hook_runs_in_powershell_or_with_no_shell(client, program, keys):
    assert command_keys([program, "hook", client], load(client), "win32") == keys
    assert is_ours({"hooks": [keys]})


@pytest.mark.parametrize("line", ["'C:/A B/askd.exe' hook claude-code", r'"C:\A B\askd.exe" hook codex'])
def test_what_was_written_on_windows_before_is_still_ours(line):
    assert is_ours({"hooks": [{"command": line}]})


def test_the_files_follow_the_clients_own_variables(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    assert load("claude-code").hooks.file(None) == tmp_path / "claude/settings.json"
    assert load("codex").hooks.file(None) == tmp_path / "codex/hooks.json"
    assert load("claude-code").hooks.file(tmp_path) == tmp_path / ".claude/settings.local.json"
    assert load("codex").hooks.file(tmp_path) == tmp_path / ".codex/hooks.json"


def test_a_client_is_added_by_one_module(tmp_path, monkeypatch):
    (tmp_path / "new_editor.py").write_text(
        "from ask_daemon.integrations.base import Integration, WaitBudget\n"
        "CLIENT = Integration('new-editor', 'New Editor', (), None, mcp_name='ne', wait_budget=WaitBudget(90, 90))\n"
    )
    monkeypatch.setattr(clients, "__path__", [*clients.__path__, str(tmp_path)])
    all_clients.cache_clear()
    try:
        assert find("New Editor") is load("new-editor") is all_clients()["new-editor"]
        assert wait_budget("ne", has_progress_token=False) == 90
    finally:
        all_clients.cache_clear()
        sys.modules.pop(f"{clients.__name__}.new_editor", None)


def test_the_plugin_is_this_version_and_has_no_hooks():
    plugin, market = (
        json.loads((ROOT / f".claude-plugin/{name}.json").read_text()) for name in ("plugin", "marketplace")
    )
    assert plugin["version"] == __version__
    assert [entry["name"] for entry in market["plugins"]] == [plugin["name"]]
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    assert plugin["mcpServers"]["askd"]["command"] in scripts
    assert "hooks" not in plugin
    assert not (ROOT / "hooks").exists()  # Claude Code would load it unasked


@pytest.mark.parametrize(
    ("matcher", "command"),
    [(None, "guard.sh && askd hook codex"), (None, "askd hook codex --timeout 60"), ("Bash", "askd hook codex")],
)
def test_an_entry_that_the_user_has_adapted_is_theirs(matcher, command):
    assert not is_ours({"matcher": matcher, "hooks": [{"command": command}]})
