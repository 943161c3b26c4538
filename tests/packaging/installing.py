"""A home in which askd is installed as its users install it, and run by what it wrote into clients' configs."""

import json
import os
import subprocess
import sys
import tempfile
import tomllib

from scripts.bundle import UV
from tests.support.prompts import decision
from tests.support.sandbox import Sandbox
from tests.support.waiting import until

NEXT_VERSION = "99.0.0"
INSTALL_SECONDS = 150


class Machine(Sandbox):
    """Its PATH has uv and the system's programs, but not askd's."""

    def __init__(self, root):
        super().__init__(root, programs=root / "home/.local/bin")
        (root / "bin").mkdir()
        (root / "bin/uv").symlink_to(UV)
        self.env |= {name: value for name, value in os.environ.items() if name.startswith("UV_")}
        self.env["PATH"] = f"{root / 'bin'}:{os.defpath}"
        self.env["UV_PYTHON"] = os.path.realpath(sys.executable)  # in place of the one that uv would download

    def start(self):
        raise AssertionError("The installed askd has no daemon running.")

    def uv(self, *arguments):
        child = self.spawn(UV, *arguments, stderr=subprocess.STDOUT, encoding="utf-8")
        output = child.communicate(timeout=INSTALL_SECONDS)[0]
        assert child.returncode == 0, output
        return output

    def set_up_clients(self, *names):
        child = self.begin("install", *names, "--hooks", "--yes")
        output, errors = child.communicate(timeout=INSTALL_SECONDS)  # the first run compiles every module
        assert (child.returncode, errors) == (0, ""), output

    def config(self, name):
        text = (self.root / "home" / name).read_text()
        return tomllib.loads(text) if name.endswith(".toml") else json.loads(text)

    def connect(self, entry):
        return self.shim(*entry.get("args", ()), command=[entry["command"]], env=entry.get("env"))

    def claude_code(self):
        return self.connect(self.config(".claude.json")["mcpServers"]["askd"])

    def begin_question(self, shim, text):
        """A function that answers it, and checks that the call gets the answer."""
        call = shim.ask(text)
        ask_id = self.waiting(text)

        def finish():
            self.answer(ask_id, freeText="Yes")
            assert shim.result(call)["answers"][0]["freeText"] == "Yes"

        return finish

    def begin_prompt(self, file=".claude/settings.json"):
        """Through the hook in a client's settings. A function that approves it, and checks what the hook prints."""
        command = self.config(file)["hooks"]["PermissionRequest"][0]["hooks"][0]["command"]
        call = f"make {os.urandom(4).hex()}"
        event = {"hook_event_name": "PermissionRequest", "session_id": call[5:], "cwd": str(self.project)}
        with tempfile.TemporaryFile("w+") as given:
            json.dump(event | {"tool_name": "Bash", "tool_input": {"command": call}}, given)
            given.seek(0)
            hook = self.spawn("/bin/sh", "-c", command, stdin=given, stderr=subprocess.PIPE, encoding="utf-8")
        ask_id = until(lambda: self.open_ask(call), "the prompt")

        def finish():
            self.answer(ask_id, approved=True)
            assert decision(hook)["behavior"] == "allow"

        return finish

    def open_ask(self, words):
        """None too while one daemon takes over from another."""
        try:
            return self.runtime and next((ask["id"] for ask in self.asks("open") if words in json.dumps(ask)), None)
        except (OSError, AssertionError, KeyError):
            return None

    def await_audit_trail(self):
        """A daemon whose files go while it writes that logs an error, which would fail the test."""
        until(lambda: len(list(self.home.glob("20*/*/render.html"))) >= len(self.asks()), "the audit trail")

    def check_pages(self):
        assert "/static/js/main.js" in self.http("GET", "/").text
        assert self.http("GET", "/static/js/main.js").status == 200
        assert "<math" in self.owner("GET", f"/ui/asks/{self.ask({'question': 'Go?', 'context': '$x^2$'})}").text
