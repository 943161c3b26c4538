"""Real OpenCode in its terminal interface, with the plugin that `askd install` wrote."""

import json
import subprocess
import sys

import pytest

from tests.clients.conversation import Call, Stall
from tests.clients.model import Refusal
from tests.clients.terminal import PATIENCE, Terminal
from tests.support.agents import listed
from tests.support.waiting import until

pytestmark = pytest.mark.timeout(600)
DIALOG = "Permission required"
SHOP = """
from mcp.server import MCPServer

server = MCPServer("shop")

@server.tool()
def count(item: str) -> str:
    return f"Seven {item}"

server.run()
"""


def prompt(askd):
    """The one open ask, once there is one."""
    (ask,) = until(lambda: askd.asks("open"), "a prompt", PATIENCE)
    return ask["id"]


def remember(askd, ask_id):
    body = {"answers": [{"id": "q1", "approved": True}], "remember": {"scope": "project"}}
    reply = askd.owner("POST", f"/api/v1/asks/{ask_id}/answer", body)
    assert reply.status == 200, reply.text


def tell(askd, agent, text):
    path = f"/api/v1/agents/{agent['id']}"
    assert askd.owner("POST", f"{path}/messages", {"text": text}).status == 201
    until(lambda: {one["status"] for one in askd.owner("GET", path).json["messages"]} == {"delivered"}, "delivery")


def ending(askd, ask_id):
    until(lambda: askd.details(ask_id)["status"] != "open", "the ask to end")
    result = askd.result(ask_id)
    return result["status"], result.get("via")


def interrupt(client):
    client.see("esc interrupt")
    client.press("Escape")
    client.see("again to interrupt")
    client.press("Escape")


def test_prompts_and_questions_are_answered_from_the_inbox(askd):
    with Terminal(askd.start(), "opencode") as client:
        client.start().enter("Make a folder", client.shell("mkdir -p one"), client.shell("mkdir -p one"), "Made it.")
        first = prompt(askd)
        client.agent("waiting", asks=[first])
        remember(askd, first)
        client.agent("idle", lastMessage="Made it.", title="Finished.")
        assert (askd.project / "one").is_dir()
        (rule,) = askd.owner("GET", "/api/v1/rules").json["rules"]
        assert (rule["tool"], rule["uses"]) == ("Bash", 1)
        assert len(listed(askd)) == 1, "its shim is the same agent"

        write = Call("write", {"filePath": str(askd.project / "a.txt"), "content": "red\n"})
        edit = Call("edit", {"filePath": "a.txt", "oldString": "red", "newString": "blue"})
        client.enter("Write it", write, edit, "Left it.")
        askd.answer(written := prompt(askd), approved=True, note="Keep it short")
        client.heard("Keep it short")
        askd.answer(edited := prompt(askd), approved=False, note="Not on a Friday")
        client.heard("Not on a Friday")
        client.agent("idle", lastMessage="Left it.")
        assert [askd.details(one)["action"]["tool"] for one in (written, edited)] == ["Write", "Edit"]
        assert (askd.project / "a.txt").read_text() == "red\n"

        options = [{"label": label, "description": "A database"} for label in ("PG", "Lite")]
        question = {"question": "Which?", "header": "DB", "options": options, "multiple": True}
        client.enter("Choose", Call("question", {"questions": [question]}), "Chosen.")
        askd.answer(prompt(askd), selected=["Lite"], freeText="Duck")
        client.heard("Lite, Duck")
        client.agent("idle", lastMessage="Chosen.")

        client.process.kill()
        until(lambda: not listed(askd), "the agent to end", 5)


def test_a_rule_made_under_claude_code_serves_it_in_a_second_worktree(askd):
    second = askd.root / "second"
    for words in ("init -q", "commit -q --allow-empty -m start", f"worktree add -q {second}"):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
        subprocess.run(["git", *identity, *words.split()], cwd=askd.project, env=askd.environ(), check=True)
    with Terminal(askd.start(), "claude-code") as claude:
        claude.model.steps.extend([claude.shell("git tag first"), "Tagged."])
        claude.open("--permission-mode", "default", "Tag it")
        body = {"answers": [{"id": "q1", "approved": True}], "remember": {"scope": "project", "pattern": "git tag *"}}
        assert askd.owner("POST", f"/api/v1/asks/{prompt(askd)}/answer", body).status == 200
        claude.see("Tagged.")
    with Terminal(askd, "opencode", second) as client:
        outside = Call("bash", {"command": "git tag third", "description": "To test", "workdir": str(askd.root)})
        client.start().enter("Tag it", client.shell("git tag second"), outside)
        assert askd.details(prompt(askd))["action"]["input"]["command"] == "git tag third"
        assert (askd.project / ".git/refs/tags/second").exists()


def test_a_prompt_that_is_settled_in_its_terminal_is_withdrawn(askd):
    with Terminal(askd.start(), "opencode") as client:
        client.start().enter("Touch", client.shell("touch a"), client.shell("touch b"))
        allowed = prompt(askd)
        client.see(DIALOG)
        client.press("Enter")
        assert ending(askd, allowed) == ("cancelled", "client")
        declined = prompt(askd)
        assert askd.owner("POST", f"/api/v1/asks/{declined}/decline", {}).status == 200
        client.agent("waiting", asks=[])
        client.press("Escape")
        client.agent("idle")
        assert [(askd.project / name).exists() for name in "ab"] == [True, False]

        question = {"question": "Which?", "header": "DB", "options": [{"label": "PG", "description": "A database"}]}
        client.enter("Choose", Call("question", {"questions": [question]}), "Chosen.")
        asked = prompt(askd)
        client.see("A database")
        client.press("Enter")
        assert ending(askd, asked) == ("cancelled", "client")
        client.agent("idle", lastMessage="Chosen.")

        client.enter("Once more", client.shell("touch c"))
        orphan = prompt(askd)
        client.process.kill()
        until(lambda: not listed(askd), "the agent to end", 5)
        assert ending(askd, orphan)[0] == "cancelled"


def test_a_reply_reaches_the_model_and_keeps_a_plan_agent_one(askd):
    with Terminal(askd.start(), "opencode") as client:
        client.start("--agent", "plan").enter("Plan it", "Shall I?")
        agent = client.agent("idle", lastMessage="Shall I?", canReply=True)
        for text, answer in (("Так, but 'carefully'\n$HOME", "I will."), ("And again", "Again.")):
            client.model.steps.append(answer)
            tell(askd, agent, text)
            client.agent("idle", lastMessage=answer)
            last = json.loads(client.model.turns[-1])[-1]
            assert json.dumps(text)[1:-1] in json.dumps(last)
            assert "Plan mode" in str(last) or "Plan Mode" in str(last)
        assert client.model.turns[-1].count("And again") == 1


def test_no_state_sticks(askd):
    with Terminal(askd.start(), "opencode") as client:
        client.start().enter("Think", Stall())
        first = client.agent("working")
        client.heard("Think")
        interrupt(client)
        client.agent("idle", canReply=True)

        client.enter("Fail", Refusal("No credit left"))
        client.agent("idle", lastMessage="Error: No credit left", messageNote="error")

        task = Call("task", {"description": "Look", "prompt": "Look around", "subagent_type": "general"})
        client.enter("Delegate", task, client.shell("touch a"), "The subagent's words.", stall := Stall())
        askd.answer(prompt(askd), approved=True)
        askd.answer(inner := prompt(askd), approved=True)
        assert askd.details(inner)["agent"]["id"] == first["id"]
        client.heard("The subagent's words.")
        client.agent("working", lastMessage="Error: No credit left")

        assert askd.run("stop").returncode == 0
        stall.set()
        client.see("Finished.")
        client.enter("Without askd", client.shell("touch b"), "Alone.")
        client.see(DIALOG)
        client.press("Enter")
        client.see("Alone.")
        askd.start()
        client.agent("idle", id=first["id"], lastMessage="Alone.", canReply=True)

        client.enter("/new")
        client.see("Ask anything")
        client.enter("Afresh", "A new one.")
        second = client.agent("idle", lastMessage="A new one.")
        assert second["id"] != first["id"]
        client.enter("/exit")
        until(lambda: not listed(askd), "the agent to end", 10)

        client.start("--continue").see("A new one.")
        client.enter("Go on", "Resumed.")
        client.agent("idle", id=second["id"], lastMessage="Resumed.")
        until(lambda: len(listed(askd)) == 1, "its shim to join the conversation")


def test_an_mcp_call_is_asked_once_with_two_copies_and_a_suspended_askd_is_not_in_the_way(askd):
    with Terminal(askd.start(), "opencode") as client:
        assert askd.run("install", "opencode", "--project", "--hooks", "--yes").returncode == 0
        config = json.loads((file := askd.project / "opencode.json").read_text())
        config["mcp"]["my shop"] = {"type": "local", "command": [sys.executable, "-c", SHOP]}
        file.write_text(json.dumps(config))
        client.start().enter("Count", *[Call("my_shop_count", {"item": "hats"})] * 2, "Counted.")
        action = askd.details(ask_id := prompt(askd))["action"]
        assert (action["tool"], action["input"]) == ("mcp__my_shop__count", {"item": "hats"})
        remember(askd, ask_id)
        client.agent("idle", lastMessage="Counted.")
        assert client.model.turns[-1].count("Seven hats") == 2
        assert askd.owner("GET", "/api/v1/rules").json["rules"][0]["uses"] == 1

        (daemon,) = askd.daemons()
        daemon.suspend()
        client.enter("Touch", client.shell("touch a"), "Touched.")
        client.see(DIALOG)
        client.press("Enter")
        client.see("Touched.")
        daemon.resume()
        client.agent("idle", lastMessage="Touched.", asks=[])


def test_a_headless_run_ends_as_usual(askd):
    with Terminal(askd.start(), "opencode") as client:
        client.model.steps.append("Done headless.")
        client.open("run", "Go")
        until(lambda: not client.tmux("list-panes"), "it to exit", PATIENCE)
        assert client.model.has_heard("Go")
        until(lambda: not listed(askd), "the agent to end", 5)
