import codecs
import json
import os
import sys
import tomllib
from pathlib import Path

import pytest

from ask_daemon.cli import install as command
from ask_daemon.install.checks import check_clients
from ask_daemon.integrations import all_clients
from ask_daemon.model.errors import Invalid, NotFound
from ask_daemon.tools.catalog import Toolbox

CLIENTS = all_clients()
THEIRS = """\
// my SECRET notes
{
    "%s": {
        "other": {"command": "SECRET", "env": {"KEY": "SECRET"}} /* SECRET */
    },
    "apiKey": "SECRET"
}
"""
THEIR_TOML = "# SECRET\nmodel = 'SECRET'\n\n[mcp_servers.other]\ncommand = \"SECRET\"\n\n# SECRET\n[tui]\nx = 1\n"
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs file modes and symbolic links")


def their_file(client):
    return THEIR_TOML if client.name == "codex" else THEIRS % client.servers_key


def read(path):
    return json.loads(path.read_bytes())


@pytest.mark.parametrize(
    ("mark", "encoding", "newline"),
    [(b"", "utf-8", "\n"), (codecs.BOM_UTF8, "utf-8", "\r\n"), (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n")],
)
def test_every_client_is_found_changed_once_and_restored(machine, mark, encoding, newline):
    paths = [
        machine.write(client.file(None), mark + their_file(client).replace("\n", newline).encode(encoding))
        for client in CLIENTS.values()
    ]
    original = machine.files()
    assert "SECRET" not in machine.change("install", "--hooks")
    installed = machine.files()
    for path in paths:
        text = installed[path].removeprefix(mark).decode(encoding)
        assert installed[path].startswith(mark) and "askd" in text
        assert text.count("\n") == text.count(newline)
    assert {finding.level for finding in check_clients()} == {"ok"}
    assert {path.read_bytes() for path in machine.home.glob(".askd/*/backups/*")} == set(original.values())

    assert machine.change("install", "--hooks").count("up to date") == len(CLIENTS)
    assert machine.files() == installed
    assert "SECRET" not in machine.change("uninstall")
    assert machine.files() == original


def test_a_project_gets_its_own_files_and_loses_them_again(machine):
    names = [client.name for client in CLIENTS.values() if client.has_projects]
    (machine.project / "AGENTS.md").write_bytes(b"# Rules\r\n")
    original = machine.files()
    for _ in range(2):
        machine.change("install", *names, "--project", "--hooks", "--agents-md")
    assert all(machine.project in path.parents for path in machine.files())
    assert (machine.project / "AGENTS.md").read_bytes().count(b"## Asking me\r\n") == 1
    machine.change("uninstall", "--project", "--agents-md")
    assert machine.files() == original


def test_only_tools_that_reach_the_owner_are_approved(machine):
    machine.change("install", "claude", "codex", "gemini", "opencode")
    core = list(Toolbox(["core"]).tools)
    assert read(machine.home / ".claude/settings.json") == {"permissions": {"allow": [f"mcp__askd__{n}" for n in core]}}
    codex = tomllib.loads(CLIENTS["codex"].file(None).read_text(encoding="utf-8"))["mcp_servers"]["askd"]
    assert list(codex["tools"]) == core and "default_tools_approval_mode" not in codex
    gemini = read(CLIENTS["gemini"].file(None))
    assert gemini["tools"]["allowed"] == [f"mcp_askd_{name}" for name in Toolbox(["gemini"]).tools]
    assert "trust" not in gemini["mcpServers"]["askd"]
    assert list(read(CLIENTS["opencode"].file(None))["permission"]) == [f"askd_{name}" for name in core]


def test_the_gemini_toolset_replaces_core_and_is_not_in_all():
    assert "askd_ask_user" not in Toolbox(["all"]).tools
    assert "ask_user" not in Toolbox(["gemini", "all"]).tools
    assert Toolbox(["people", "gemini"]).instructions.startswith("Call askd_ask_user ")


def test_an_entry_made_by_hand_keeps_its_flags_and_its_tokens_are_not_shown(machine, monkeypatch):
    monkeypatch.setenv("ASKD_HOME", str(machine.home / ".askd"))
    flags = ["--tools=core,people", "--wait-budget", "900", "--auth-token", "SECRET"]
    entry = {"command": "askd-mcp", "args": flags, "env": {"ASKD_TOKEN": "SECRET"}, "cwd": "/x"}
    path = machine.write(".gemini/settings.json", json.dumps({"mcpServers": {"askd": entry}}))
    assert "SECRET" not in machine.change("install")
    entry = read(path)["mcpServers"]["askd"]
    assert os.path.isabs(entry.pop("command"))
    assert entry == {
        "args": [*flags[1:], "--tools", "gemini,people"],
        "env": {"ASKD_TOKEN": "SECRET", "ASKD_HOME": str(machine.home / ".askd")},
        "cwd": "/x",
        "timeout": 960_000,
    }
    assert "SECRET" not in machine.change("uninstall")


def test_hooks_keep_the_home_that_the_entry_has(machine, monkeypatch):
    monkeypatch.setenv("ASKD_HOME", str(machine.home / ".askd"))
    machine.change("install", "claude", "--hooks")
    monkeypatch.delenv("ASKD_HOME")
    assert "up to date" in machine.change("install", "claude")


def test_other_hooks_stay_and_hooks_can_go_alone(machine):
    theirs = {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}]}}
    path = machine.write(".claude/settings.json", json.dumps(theirs, indent=2))
    machine.change("install", "claude-code", "--hooks")
    assert [entry["matcher"] for entry in read(path)["hooks"]["PreToolUse"]] == ["Bash", "AskUserQuestion"]
    machine.change("uninstall", "--hooks")
    assert read(path)["hooks"] == theirs["hooks"]
    assert "askd" in read(machine.home / ".claude.json")["mcpServers"]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        (".claude/settings.json", '{\n"a": }', "line 2"),
        (".claude/settings.json", '{"permissions": {"allow": "all"}}', "permissions.allow should be a list"),
        (".claude.json", '{"mcpServers": []}', "mcpServers should be an object"),
        (".claude.json", '{"mcpServers": {"askd": {"command": "ssh"}}}', "does not run askd-mcp directly"),
        (".claude.json", b'{"a": "\xe9"}', "not UTF-8"),
        (".codex/config.toml", "a = 1\nb =\n", "line 2"),
    ],
)
def test_a_client_with_a_bad_file_is_left_alone_and_the_others_go_on(machine, name, content, reason):
    machine.write(name, content)
    original = machine.files()
    cursor = machine.write(".cursor/mcp.json", "")
    result = machine.run("install", "--yes")
    assert result.return_value == 5 and reason in result.stderr
    assert "askd" in read(cursor)["mcpServers"]
    assert machine.files() == original | {cursor: cursor.read_bytes()}


def test_a_file_that_changes_after_the_diff_is_not_overwritten(machine, monkeypatch):
    path, diff = machine.write(".cursor/mcp.json", "{}"), command.diff

    def diff_and_meddle(change):
        yield from diff(change)
        path.write_text('{"new": 1}')

    monkeypatch.setattr(command, "diff", diff_and_meddle)
    result = machine.run("install", "--yes")
    assert result.return_value == 5 and "changed after the diff" in result.stderr
    assert read(path) == {"new": 1}


def after_each_diff(monkeypatch, path, edit):
    diff = command.diff

    def diff_and_save(change):
        yield from diff(change)
        path.write_text(json.dumps(edit(read(path)), indent=2))

    monkeypatch.setattr(command, "diff", diff_and_save)


def test_what_a_running_client_saves_after_the_diff_is_kept_and_stops_nothing(machine, monkeypatch):
    path = machine.write(".claude.json", json.dumps({"numStartups": 1}, indent=2))
    after_each_diff(monkeypatch, path, lambda saved: saved | {"numStartups": 2, "tips": {"seen": "askd" in str(saved)}})
    assert not machine.run("install", "claude-code", "--hooks", "--yes").return_value
    assert list(read(path).pop("mcpServers")) == ["askd"] and read(path)["numStartups"] == 2
    after_each_diff(monkeypatch, path, lambda saved: saved | {"numStartups": 3})
    assert not machine.run("uninstall", "claude-code", "--yes").return_value
    assert read(path) == {"numStartups": 3, "tips": {"seen": True}}


def test_a_line_that_the_diff_did_not_show_is_not_removed(machine, monkeypatch):
    path = machine.write(".claude.json", json.dumps({"numStartups": 1}, indent=2))
    machine.run("install", "claude-code", "--yes")
    entry = read(path)["mcpServers"]["askd"] | {"note": "mine"}
    after_each_diff(monkeypatch, path, lambda saved: saved | {"mcpServers": {"askd": entry}})
    result = machine.run("uninstall", "claude-code", "--yes")
    assert result.return_value == 5 and "changed after the diff" in result.stderr
    assert read(path)["mcpServers"] == {"askd": entry}


@posix_only
def test_links_and_modes_stay_and_a_read_only_file_is_refused(machine):
    real, link = machine.write("dotfiles/claude.json", "{}"), machine.home / ".claude.json"
    link.symlink_to(real)
    real.chmod(0o444)
    assert "read-only" in machine.run("install", "--yes").stderr
    real.chmod(0o664)
    machine.change("install")
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o664 and "mcpServers" in read(real)
    machine.change("uninstall")
    assert read(link) == {}


def test_nothing_is_written_without_consent(machine):
    assert machine.run("install", "cursor", "--dry-run", "--yes").return_value == 0
    result = machine.run("install", "cursor")
    assert result.return_value == 2 and '+    "askd": {' in result.stdout and "--yes" in result.stderr
    assert machine.files() == {}


def test_no_client_or_an_unknown_one(machine):
    with pytest.raises(NotFound, match="No client was found"):
        machine.run("install")
    with pytest.raises(Invalid, match='no client "emacs"'):
        machine.run("install", "emacs")


@pytest.mark.parametrize(
    ("system", "folder"),
    [("linux", ".config"), ("darwin", "Library/Application Support"), ("win32", "AppData/Roaming")],
)
def test_each_system_has_its_folders(machine, monkeypatch, system, folder):
    packaged = machine.write("AppData/Local/Packages/Claude_x/LocalCache/Roaming/Claude/log", "").parent
    monkeypatch.setattr(sys, "platform", system)
    assert CLIENTS["vscode"].file(None) == machine.home / folder / "Code/User/mcp.json"
    assert CLIENTS["claude-desktop"].file(None).parent == (
        packaged if system == "win32" else machine.home / folder / "Claude"
    )
    assert CLIENTS["opencode"].file(None) == machine.home / ".config/opencode/opencode.json"


@pytest.mark.parametrize(
    ("entry", "level", "text"),
    [
        ("", "warning", "not installed"),
        ("command =", "fault", "not valid TOML"),
        ("command = '/gone/askd-mcp'", "fault", "missing"),
        ("command = '{shim}'\nargs = ['--wait-budget', '600']", "fault", "after 300 s, but askd waits for 600 s"),
        ("command = '{shim}'\ntool_timeout_sec = 60", "fault", "after 60 s, but askd waits for 280 s"),
        ("command = '{shim}'", "ok", "is installed"),
    ],
)
def test_checking_a_client(machine, entry, level, text):
    shim = Path(sys.executable).with_name("askd-mcp.exe" if os.name == "nt" else "askd-mcp")
    machine.write(".codex/config.toml", "[mcp_servers.askd]\n" + entry.format(shim=shim))
    [finding] = check_clients()
    assert (finding.level, finding.subject) == (level, "Codex") and text in finding.text
