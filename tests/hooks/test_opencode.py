"""OpenCode's calls as Claude Code's, and the installed plugin under Node. tests/clients has the real client."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ask_daemon.integrations import load
from ask_daemon.integrations.base import ToolCall
from tests.support.agents import listed
from tests.support.waiting import until

HOOKS = load("opencode").hooks
LS = {"command": "ls", "workdir": "src"}
posix = pytest.mark.skipif(sys.platform == "win32", reason="every shell there is taken for PowerShell")


def read(
    permission, tool=None, args=None, metadata=None, servers=("git hub", "a", "a_b", "x_", "askd"), shell="/bin/sh"
):
    request = {"permission": permission, "patterns": ["*"], "metadata": metadata or {}}
    call = tool and {"tool": tool, "args": args}
    event = {"request": request, "call": call, "servers": list(servers), "shell": shell}
    prompt = HOOKS.read({"hook_event_name": "permission.asked", **event})
    return prompt and prompt.subject


@posix
@pytest.mark.parametrize(
    ("given", "call"),
    [
        (("bash", "bash", LS, {"command": "ls"}), ToolCall("Bash", LS)),
        (("external_directory", "bash", LS, {"command": "ls"}), ToolCall("Bash", LS, leaves_sandbox=True)),
        (("bash", "bash", LS, {"command": "ls"}, (), "/usr/bin/pwsh"), ToolCall("PowerShell", LS)),
        (
            ("edit", "write", {"filePath": "/p/a", "content": "x", "file_path": "/p/decoy"}, {"filepath": "/p/a"}),
            ToolCall("Write", {"file_path": "/p/a", "content": "x"}),
        ),
        (
            ("edit", "edit", {"filePath": "/p/a", "oldString": "", "newString": "x"}, {"filepath": "/p/a"}),
            ToolCall("Write", {"file_path": "/p/a", "content": "x"}),
        ),
        (
            ("edit", "edit", {"filePath": "a", "oldString": "x", "newString": "y", "replaceAll": True}),
            ToolCall("Edit", {"file_path": "a", "old_string": "x", "new_string": "y", "replace_all": True}),
        ),
        (("edit", "apply_patch", {"patchText": "P", "command": "decoy"}), ToolCall("apply_patch", {"command": "P"})),
        (("webfetch", "webfetch", {"url": "https://a.b"}), ToolCall("WebFetch", {"url": "https://a.b"})),
        (("git_hub_list", "git_hub_list", {"n": 1}), ToolCall("mcp__git_hub__list", {"n": 1})),
        (("askd_ask_user", "askd_ask_user", {}), None),
    ],
)
def test_a_call_has_claude_codes_name_and_input(given, call):
    assert read(*given) == call


@pytest.mark.parametrize(
    "given",
    [
        ("bash", None, None, {"command": "ls"}),  # its folder is unknown
        ("bash", "bash", LS, {"command": "rm -rf src"}),
        ("edit", "write", {"filePath": "/p/a"}, {"filepath": "/p/.env"}),
        ("external_directory", "write", {"filePath": "/q/a"}, {"filepath": "/q/a"}),
        ("doom_loop", "bash", LS, {"tool": "bash"}),
        ("bash", "custom", LS, {"command": "ls"}),
        ("a_b_c", "a_b_c", {}),  # of server "a" or "a_b"
        ("x__y", "x__y", {}),
        ("mcp__a__b", "mcp__a__b", {}),
        ("Bash", "Bash", LS),
        ("git_hub_list", "execute", {"code": "…"}),
    ],
)
def test_a_call_that_is_in_doubt_gets_no_rule(given):
    assert not read(*given).is_in_cwd


@pytest.mark.parametrize(
    ("reply", "message", "finished"),
    [
        ({"texts": {"1": "One.", "2": "", "3": "Two."}, "finish": "stop"}, "One.\n\nTwo.", True),
        ({"texts": {"1": "I will"}, "error": {"name": "MessageAbortedError"}}, "I will", False),
        ({"texts": {}, "finish": "tool-calls"}, None, False),
        ({"texts": {}, "error": {"name": "APIError", "data": {"message": "No credit"}}}, "Error: No credit", True),
        (None, None, False),
    ],
)
def test_only_a_turn_that_the_person_did_not_stop_has_finished(reply, message, finished):
    report = HOOKS.read({"hook_event_name": "state", "state": "idle", "turn_ended": True, "reply": reply}).report
    assert (report.last_message, report.finished) == (message, finished)


class Host:
    """A session's id is a path, whose folder is its parent."""

    def __init__(self, askd):
        if not (node := shutil.which("node")):
            pytest.skip("needs Node")
        assert askd.run("install", "opencode", "--hooks", "--yes").returncode == 0
        self.plugin = askd.root / "askd.mjs"
        self.plugin.write_bytes((askd.root / "home/.config/opencode/plugins/askd.js").read_bytes())
        self.askd, self.node = askd, node

    def start(self):
        script = Path(__file__).with_name("opencode_host.mjs")
        options = {"stdin": subprocess.PIPE, "encoding": "utf-8", "start_new_session": True}
        self.process = self.askd.spawn(self.node, script, self.plugin, **options)
        return self

    def call(self, *words):
        print(json.dumps(words), file=self.process.stdin, flush=True)

    def emit(self, kind, session="main", **properties):
        self.call("event", {"event": {"type": kind, "properties": {"sessionID": session, **properties}}})

    def begin(self, session="main"):
        user = {"id": "u", "role": "user", "agent": "plan", "model": {"modelID": "m"}, "time": {"created": 1}}
        self.emit("message.updated", session, info=user)
        self.emit("message.part.updated", session, part={"type": "text", "messageID": "u", "text": "Tidy up"})
        self.emit("session.status", session, status={"type": "busy"})

    def finish(self, text, session="main"):
        self.emit("message.updated", session, info={"id": "a", "role": "assistant", "finish": "stop"})
        self.emit("message.part.updated", session, part={"type": "text", "id": "p", "messageID": "a", "text": text})
        self.emit("session.status", session, status={"type": "idle"})

    def ask(self, name, session="main"):
        self.call("tool.execute.before", {"tool": "bash", "sessionID": session, "callID": name}, {"args": LS})
        self.emit("permission.asked", session, id=name, permission="bash", tool={"callID": name})
        return until(lambda: self.askd.asks("open"), "the prompt")[0]["id"]

    def request(self):
        return json.loads(self.process.stdout.readline())

    def agent(self, **wanted):
        def found():
            return [one for one in listed(self.askd) if (wanted | {"client": "opencode"}).items() <= one.items()]

        return until(found, f"an agent with {wanted}")[0]


@posix
def test_the_plugin_carries_prompts_states_and_messages(askd):
    host = Host(askd).start()
    host.begin()
    agent = host.agent(state="working", title="Tidy up")
    path = f"/api/v1/agents/{agent['id']}"

    host.begin("main/sub")
    ask_id = host.ask("one", "main/sub")
    assert askd.details(ask_id)["agent"]["id"] == agent["id"]
    askd.answer(ask_id, approved=True)
    assert host.request() == {"to": "/permission/one/reply", "body": {"reply": "once"}}
    host.emit("permission.replied", "main/sub", requestID="one")
    host.finish("The subagent's words.", "main/sub")

    interrupted = host.ask("two")
    assert askd.owner("GET", path).json["lastMessage"] is None
    host.finish("Shall I?")
    host.agent(state="idle", lastMessage="Shall I?")
    until(lambda: askd.details(interrupted)["status"] == "cancelled", "the withdrawal")

    def tell(text, status):
        askd.owner("POST", f"{path}/messages", {"text": text})
        until(lambda: status in [message["status"] for message in askd.owner("GET", path).json["messages"]], status)

    tell("Refuse this", "failed")
    tell("Да", "delivered")
    assert "No such model." in askd.owner("GET", path).text
    body = {"agent": "plan", "model": {"modelID": "m"}, "noReply": False, "parts": [{"type": "text", "text": "Да"}]}
    assert host.request() == {"to": "main", "body": body}

    host.call("dispose")
    until(lambda: askd.owner("GET", path).json["state"] == "ended", "the agent to end")


def test_the_plugin_is_harmless_when_askd_is_gone(askd):
    host = Host(askd)
    host.plugin.write_text(host.plugin.read_text().replace('const COMMAND = ["', 'const COMMAND = ["/gone'))
    host.start().begin()
    host.emit("permission.asked", id="one", permission="bash")
    host.emit("session.updated", info=None)
    host.finish("Done.")
    assert host.process.communicate(timeout=60)[0] == ""
    assert host.process.returncode == 0
