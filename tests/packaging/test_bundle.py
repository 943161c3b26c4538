"""The desktop bundle, unpacked and run as its manifest says."""

import json
import os
import shutil

import psutil

from ask_shim import __version__
from scripts.bundle import build_bundle
from tests.packaging.installing import NEXT_VERSION
from tests.support.sandbox import is_alive
from tests.support.waiting import until


class Extension:
    """What Claude Desktop does with a bundle."""

    def __init__(self, machine, bundle=None):
        self.machine, self.folder = machine, machine.root / "Claude Extensions/askd"
        shutil.unpack_archive(bundle or os.environ["ASKD_TEST_BUNDLE"], self.folder, "zip")
        self.manifest = json.loads((self.folder / "manifest.json").read_bytes())

    def start(self):
        entry = self.manifest["server"]["mcp_config"]
        arguments = [word.replace("${__dirname}", str(self.folder)) for word in entry["args"]]
        self.shim = self.machine.connect(entry | {"args": arguments})
        return self.shim

    def remove(self):
        self.machine.await_audit_trail()
        self.shim.process.terminate()
        self.shim.process.wait()
        shutil.rmtree(self.folder)


def program_of_daemon(machine):
    return psutil.Process(machine.runtime["pid"]).cmdline()[0]


def test_it_serves_an_ask_and_its_daemon_ends_when_it_is_removed(machine):
    extension = Extension(machine)
    shim = extension.start()
    assert extension.manifest["version"] == shim.greeting["result"]["serverInfo"]["version"] == __version__
    assert [tool["name"] for tool in shim.tools()] == [tool["name"] for tool in extension.manifest["tools"]]
    machine.begin_question(shim, "Which port?")()
    assert machine.details(machine.asks()[0]["id"])["agent"]["name"] == "Claude Desktop"
    assert str(extension.folder) not in json.dumps(machine.asks())
    machine.check_pages()

    assert program_of_daemon(machine).startswith(str(extension.folder))
    extension.remove()
    until(lambda: not machine.daemons(), "the daemon to end")
    assert "removed" in machine.log
    assert machine.sql("select count(*) from asks") == [(2,)]


def test_an_upgrade_keeps_an_open_ask(machine, next_source, tmp_path):
    newer = build_bundle(next_source, tmp_path)
    extension = Extension(machine)
    ask_id = extension.start().call("ask_user", {"question": "Kept?", "wait": False})["id"]
    pid, url = machine.runtime["pid"], machine.url
    extension.remove()

    shim = Extension(machine, newer).start()
    call = shim.begin("ask_status", {"id": ask_id})
    assert (machine.waiting(), machine.runtime["version"], machine.url) == (ask_id, NEXT_VERSION, url)
    machine.answer(ask_id, freeText="Yes")
    assert shim.result(call)["status"] == "answered"
    assert not is_alive(pid)


def test_other_clients_and_their_hooks_share_its_daemon_and_outlive_it(machine, wheel):
    extension = Extension(machine)
    extension.start()
    pid = machine.runtime["pid"]
    machine.uv("tool", "install", wheel)
    machine.set_up_clients("claude-code")
    question, prompt = machine.begin_question(machine.claude_code(), "Still there?"), machine.begin_prompt()
    assert machine.runtime["pid"] == pid

    extension.remove()
    machine.await_successor(pid)
    assert "uv/tools/askd" in program_of_daemon(machine)
    question()
    prompt()
