"""`askd doctor` on hooks, by their real commands."""

import json
import os
import shutil

import pytest

from tests.cli.test_doctor import examine
from tests.release.fixtures import RELEASES
from tests.support.sandbox import Sandbox

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the commands are for sh")


def test_every_clients_hooks_are_fired_and_nothing_is_left(askd):
    assert askd.run("install", "claude", "codex", "gemini", "opencode", "--hooks", "--yes").returncode == 0
    found = examine(askd)
    for client, event in [
        ("Claude Code", "PermissionRequest"),
        ("Codex", "Stop"),
        ("Gemini CLI", "AfterAgent"),
        ("OpenCode", "permission.asked"),
    ]:
        assert event in found["ok", f"{client} hooks"] and "reached the daemon" in found["ok", f"{client} hooks"]
    assert [key for key in found if key[0] != "ok"] == [("warning", "Codex hooks")]
    assert "Not yet trusted" in found["warning", "Codex hooks"]
    assert askd.owner("GET", "/api/v1/agents?all=true").json["agents"] == askd.asks() == []


def test_each_failure_has_its_cause(askd, tmp_path_factory):
    def program(name, script):
        (path := askd.root / name / "askd").parent.mkdir()
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path

    real, ran = askd.programs / "askd", askd.root / "ran"
    with Sandbox(tmp_path_factory.mktemp("other")) as other:
        causes = {
            "/gone/askd hook claude-code": "not found",
            f"{program('old', 'true')} hook claude-code": "older askd",
            f"""{program("noisy", f'echo Welcome; exec {real} "$@"')} hook claude-code""": "'Welcome",
            f"{real} hook claude-code --home {askd.root}/none": f"{askd.root}/none, and none is running",
            f"{real} hook claude-code --home {other.start().home}": f"the daemon at {other.url}, but",
            f"{real} hook claude-code --url {other.url} --token-file /gone": "/gone",
            f"{real} hook claude-code --role nonsense": "nonsense",
            f"touch {ran}; {real} hook claude-code": "Not fired",
        }
        askd.run("install", "claude", "--yes")
        entries = [{"hooks": [{"type": "command", "command": command}]} for command in causes]
        settings = {"hooks": {"PermissionRequest": entries}, "disableAllHooks": True}
        (askd.root / "home/.claude/settings.json").write_text(json.dumps(settings))
        done = askd.run("doctor", "--json")
    found = [one for one in json.loads(done.stdout) if one["subject"] == "Claude Code hooks"]
    assert [one["level"] for one in found] == [*["fault"] * 7, "ok", "warning"]
    for finding, cause in zip(found, [*causes.values(), "disableAllHooks"], strict=True):
        assert cause in finding["text"]
    assert done.returncode == 1 and not ran.exists() and not (askd.root / "none").exists()


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_releases_hooks_are_upgraded_to_those_of_a_new_installation(askd, release):
    home = askd.root / "home"
    files = [home / ".claude/settings.json", home / ".codex/hooks.json"]
    askd.run("install", "claude", "codex", "--hooks", "--yes")
    new = [json.loads(file.read_text()) for file in files]
    shutil.copytree(release / "home", home, dirs_exist_ok=True)
    for file in (file for file in home.rglob("*") if file.is_file()):
        file.write_text(
            file.read_text().replace("{{programs}}", str(askd.programs)).replace("{{root}}", str(askd.root))
        )
    assert "as this askd writes them" in examine(askd)["warning", "Claude Code hooks"]

    assert "trust" in askd.run("install", "claude", "codex", "--yes").stdout.partition("Still to do")[2]
    assert [json.loads(file.read_text()) for file in files] == new
    again = askd.run("install", "claude", "codex").stdout
    assert again.count("up to date") == 2 and "Still to do" not in again

    trust = "".join(
        f'[hooks.state."{files[1]}:{"".join("_" * c.isupper() + c.lower() for c in event)[1:]}:{index}:0"]\n'
        for event, entries in new[1]["hooks"].items()
        for index in range(len(entries))
    )
    with (home / ".codex/config.toml").open("a") as config:
        config.write(trust)
    assert {level for level, subject in examine(askd) if subject.endswith("hooks")} == {"ok"}
