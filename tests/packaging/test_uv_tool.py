"""`uv tool install`, and what each kind of upgrade does to clients' configs and to calls that are waiting."""

import os
import shutil
import subprocess

import pytest

from ask_daemon.install.plugin import command_in
from ask_shim import __version__
from tests.packaging.installing import NEXT_VERSION
from tests.support.sandbox import ROOT, is_alive
from tests.support.waiting import until

FIRST_RELEASE = "76d2976"


class Repository:
    def __init__(self, folder):
        self.folder, self.url = folder, f"git+{folder.as_uri()}"
        subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)

    def publish(self, source):
        git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false"]
        git += [f"--git-dir={self.folder / '.git'}", f"--work-tree={source}"]
        subprocess.run([*git, "add", "--all"], cwd=source, check=True)
        subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Release"], cwd=source, check=True)
        return self.url


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "askd.git")


def check_clients(machine):
    """What was written for Claude Code and Codex, whenever that was."""
    machine.begin_prompt()()
    machine.begin_prompt(".codex/hooks.json")()
    machine.begin_question(machine.claude_code(), "From Claude Code?")()
    codex = machine.connect(machine.config(".codex/config.toml")["mcp_servers"]["askd"])
    machine.begin_question(codex, "From Codex?")()
    machine.check_pages()


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_a_fresh_install_works(machine, origin, wheel, source, repository):
    machine.uv("tool", "install", wheel if origin == "wheel" else repository.publish(source))
    machine.set_up_clients("claude-code", "codex", "opencode")
    check_clients(machine)
    program, *words = command_in(machine.root / "home/.config/opencode/plugins/askd.js")
    assert (os.path.samefile(program, machine.programs / "askd"), words[:2]) == (True, ["hook", "opencode"])


@pytest.mark.parametrize("how", ["reinstall", "upgrade", "other Python"])
def test_an_upgrade_breaks_no_config_and_no_waiting_call(machine, how, source, next_source, repository):
    machine.uv("tool", "install", repository.publish(source))
    machine.set_up_clients("claude-code", "codex")
    shim = machine.claude_code()
    question, prompt = machine.begin_question(shim, "Across the upgrade?"), machine.begin_prompt()
    pid, url = machine.runtime["pid"], machine.url
    machine.await_audit_trail()

    if how == "upgrade":
        repository.publish(next_source)
        machine.uv("tool", "upgrade", "askd")
    else:
        repository.publish(source)  # or uv would link the very same files again, and the daemon rightly run on
        python = ["--python", os.environ["ASKD_TEST_OTHER_PYTHON"]] if how == "other Python" else []
        machine.uv("tool", "install", "--reinstall", *python, repository.url)

    machine.await_successor(pid)
    assert (machine.runtime["version"], machine.url) == (NEXT_VERSION if how == "upgrade" else __version__, url)
    question()
    prompt()
    check_clients(machine)

    # A shim from before the upgrade can still start a daemon, when no other process would.
    for other in machine._shims:
        if other is not shim:
            other.kill()
    machine.await_successor(machine.kill())
    machine.begin_question(shim, "After a crash?")()


def test_an_upgrade_from_the_first_release_while_it_runs(machine, source, repository, tmp_path):
    subprocess.run(["git", "archive", "--output", tmp_path / "old.tar", FIRST_RELEASE], cwd=ROOT, check=True)
    shutil.unpack_archive(tmp_path / "old.tar", tmp_path / "old", filter="data")
    machine.uv("tool", "install", repository.publish(tmp_path / "old"))
    machine.set_up_clients("claude-code", "codex")
    shim = machine.claude_code()
    question, prompt = machine.begin_question(shim, "Across the upgrade?"), machine.begin_prompt()
    pid = machine.runtime["pid"]
    assert machine.runtime["version"] == "0.1.0"
    machine.await_audit_trail()

    repository.publish(source)
    machine.uv("tool", "upgrade", "askd")
    machine.claude_code().call("ask_templates", {})
    assert machine.runtime["version"] == __version__
    until(lambda: not is_alive(pid), "the old daemon to end")
    question()
    prompt()
    check_clients(machine)


def test_installing_from_uvs_cache_is_warned_of(machine, wheel):
    output = machine.uv("tool", "run", "--from", wheel, "askd", "install", "cursor", "--dry-run")
    assert "uv tool install" in output
