"""Code for macOS, as far as any system can run it."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from ask_daemon.surfaces import browser
from ask_daemon.surfaces.desktop import Desktop
from ask_daemon.surfaces.notifier import Notifier, mac_script
from tests.support.sandbox import ROOT, make_program
from tests.support.waiting import PATIENCE, run_async

HOOK = """
import sys, time
dies_at_once = sys.argv[1] == "True"
from ask_daemon.hooks.lifetime import end_with_the_client
from ask_shim import processes

def client_of(process, find=processes.client_of):
    client = find(process)
    print("waiting", flush=True)
    if dies_at_once:
        client.wait()
    return client

processes.client_of = client_of
try:
    end_with_the_client("darwin")
    for _ in range(600):
        time.sleep(0.1)
except KeyboardInterrupt:
    print("withdrawn")
"""


@pytest.mark.skipif(os.name == "nt", reason="needs sh")
@pytest.mark.parametrize("dies_at_once", [False, True])
def test_a_hook_ends_with_its_client_though_its_shell_lives_on(askd, dies_at_once):
    run = "import subprocess, sys; subprocess.run(sys.argv[1:])"
    client = askd.spawn(
        sys.executable, "-c", run, "sh", "-c", '"$@"; true', "sh", sys.executable, "-c", HOOK, dies_at_once, text=True
    )
    assert client.stdout.readline() == "waiting\n"
    client.kill()
    client.wait()
    assert client.communicate(timeout=PATIENCE)[0] == "withdrawn\n"


def test_a_notification_does_not_count_as_shown(tmp_path, monkeypatch):
    """So the tab shows its own."""
    given = tmp_path / "script"
    make_program(tmp_path / "osascript", f"import sys; open({str(given)!r}, 'w').write(sys.stdin.read())")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr("ask_daemon.surfaces.notifier.PATIENCE_SECONDS", PATIENCE)
    assert run_async(Notifier(Desktop({}), "darwin").show("Codex", "Ready?", print)) is None
    assert given.read_text() == mac_script("Codex", "Ready?")


def test_a_link_is_opened_in_the_browser_and_stays_out_of_the_arguments(tmp_path):
    link = "http://127.0.0.1:1/signin/secret"
    ((program, script),) = browser.commands(link, {}, tmp_path, "darwin")
    assert (program, Path(script).read_text()) == ("osascript", f'open location "{link}"')
    assert browser.commands(link, {}, None, "darwin") == [["open", link]]
    ((program, page),) = browser.commands(link, {"BROWSER": "firefox"}, tmp_path, "darwin")
    assert (program, page[:5], page[-5:]) == ("firefox", "file:", ".html")


def test_certificates_are_checked_by_the_system():
    code = "from ask_shim import openssl; openssl.trust_the_system('darwin'); import ssl; "
    code += "print(ssl.create_default_context())"
    assert subprocess.check_output([sys.executable, "-c", code]).startswith(b"<truststore.")


@pytest.mark.parametrize(("machine", "is_held_back"), [("x86_64", True), ("arm64", False)])
def test_an_intel_mac_gets_a_cryptography_that_has_wheels(machine, is_held_back):
    wanted = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    (pin,) = (one for one in wanted if one.name == "cryptography")
    assert pin.marker.evaluate({"sys_platform": "darwin", "platform_machine": machine}) == is_held_back
    assert list(pin.specifier.filter(["48.0.1", "49.0.0"])) == ["48.0.1"]
