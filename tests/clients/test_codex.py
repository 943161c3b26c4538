"""Codex in its terminal interface, followed by the hooks that `askd install --hooks` wrote."""

import json
import re
import subprocess
import sys

import psutil
import pytest

from tests.clients import form_server
from tests.clients.conversation import Call, Stall
from tests.clients.model import Refusal
from tests.clients.terminal import Terminal
from tests.support.agents import listed
from tests.support.waiting import until

pytestmark = pytest.mark.timeout(600)


@pytest.fixture
def codex(askd):
    with Terminal(askd, "codex") as terminal:
        yield terminal.start()


def test_its_state_never_sticks_and_a_reply_reaches_the_model(askd, codex):
    codex.enter("Tidy the shop", "Which shelf?", "Done.")
    first = codex.agent("idle", title="Tidy the shop", lastMessage="Which shelf?", canReply=True)
    assert len(listed(askd)) == 1  # its shim has joined it
    codex.tell("--the top one")
    codex.heard("--the top one")
    codex.agent("idle", lastMessage="Done.")

    codex.enter("Think hard", Stall())
    codex.agent("working")
    codex.press("Escape")
    codex.agent("idle", canReply=False, messageNote="interrupted")
    refused = askd.run("tell", first["id"], "Think less")
    assert refused.returncode == 5 and "was interrupted" in refused.stderr
    codex.agent("idle")

    codex.enter("Try this", Refusal("No credit"))
    until(lambda: "No credit" in (codex.agent("idle")["lastMessage"] or ""), "the error")
    codex.agent("idle", messageNote="error")

    askd.await_successor(askd.kill())
    codex.tell("After the crash")
    codex.heard("After the crash")
    assert not codex.model.has_heard("Think less")
    codex.agent("idle", lastMessage="Finished.")
    until(lambda: len(codex.hooks()) == 1, "one listener to be left")

    codex.enter("/new")
    until(lambda: "Tidy the shop" not in codex.screen, "the new conversation")
    codex.enter("Something else")
    codex.agent("idle", title="Something else")
    assert codex.tell("Too late", first).status == 409


def test_each_conversation_ends_with_its_own_terminal(askd, codex):
    def panes():
        return {agent["title"]: agent["terminal"].split()[1] for agent in codex.agents if agent["lastMessage"]}

    first_pane, first = codex.pane, codex.process
    codex.enter("First")
    until(lambda: panes() == {"First": first_pane}, "the first agent")
    codex.start().enter("Second")
    until(lambda: panes() == {"First": first_pane, "Second": codex.pane}, "both agents")
    (ending,) = [agent for agent in codex.agents if agent["title"] == "First"]
    first.kill()
    until(lambda: panes() == {"Second": codex.pane}, "its end", seconds=5)
    assert codex.tell("Too late", ending).status == 409

    codex.start("resume", askd.sql(f"SELECT body ->> 'session' FROM agents WHERE id = '{ending['id']}'")[0][0])
    codex.enter("Back again")
    until(lambda: panes().get("First") == codex.pane, "the resumed agent")


def test_a_note_goes_with_an_approval_and_a_prompt_can_be_handed_back(askd, codex):
    codex.enter("Make it", codex.shell("touch one"))
    askd.answer(askd.waiting(), approved=True, note="Keep it small")
    codex.heard("Keep it small")
    codex.agent("idle")

    codex.enter("Make another", codex.shell("touch two"))
    ask_id = askd.waiting()
    codex.see("askd answer")
    askd.owner("POST", f"/api/v1/asks/{ask_id}/decline", {})
    codex.see("Would you like to run")
    codex.agent("waiting", asks=[])
    codex.answer_dialog("Enter")
    until(lambda: askd.details(ask_id).get("ran"), "the record of the run")
    codex.agent("idle")

    codex.enter("Make a third", codex.shell("touch three"))
    askd.waiting()
    codex.press("Escape")
    codex.agent("idle", asks=[])

    codex.enter("Make the wrong one", codex.shell("touch wrong"))
    askd.owner("POST", f"/api/v1/asks/{askd.waiting()}/decline", {})
    codex.agent("waiting", asks=[])
    codex.answer_dialog("Escape")
    codex.agent("idle")

    askd.run("stop")
    codex.enter("Make a fourth", codex.shell("touch four"), "All made.")
    codex.answer_dialog("Enter")
    codex.see("All made.")
    assert not askd.runtime
    assert sorted(path.name for path in askd.project.iterdir()) == ["four", "one", "two"]


def test_a_dialog_is_a_wait_for_as_long_as_it_is_up(askd):
    with Terminal(askd, "codex") as codex:
        with (codex.home / ".codex/config.toml").open("a") as config:
            config.write(f"\n[mcp_servers.release]\ncommand = {json.dumps(sys.executable)}\nrequired = true\n")
            config.write(f"args = {json.dumps([form_server.__file__])}\n")
        codex.start().enter("Ship it", Call("mcp__release__deploy", {}), "Shipped.")
        askd.answer(askd.waiting(), approved=True)
        codex.see("Deploy where?")
        codex.agent("waiting", asks=[])
        codex.answer_dialog("Enter")
        codex.agent("idle", lastMessage="Shipped.")


def test_a_review_ends_though_no_hook_is_told(askd, codex):
    review = {"findings": [], "overall_correctness": "patch is correct", "overall_explanation": "It is sound."}
    codex.enter("Begin", "Begun.")
    codex.agent("idle", lastMessage="Begun.")
    codex.enter("/review the cart", json.dumps(review | {"overall_confidence_score": 0.9}))
    codex.agent("idle", lastMessage="It is sound.")
    codex.tell("Then commit")
    codex.heard("Then commit")
    codex.agent("idle", lastMessage="Finished.")
    codex.enter("/review the rest", Stall())
    codex.agent("working")
    codex.press("Escape")
    codex.agent("idle")


def test_a_side_chat_does_not_end_its_conversation(askd, codex):
    codex.enter("Begin", "Push it?")
    main = codex.agent("idle", lastMessage="Push it?")
    codex.enter("/side what is VAT", "A tax.")
    until(lambda: {agent["lastMessage"] for agent in codex.agents} == {"Push it?", "A tax."}, "both agents")
    codex.model.steps.append("Pushed.")
    codex.tell("Yes", main)
    until(lambda: {agent["lastMessage"] for agent in codex.agents} == {"Pushed.", "A tax."}, "both agents still")


def test_its_model_is_not_called_while_a_prompt_waits(askd, codex):
    codex.enter("Make it", codex.shell("touch late"), "It is made.")
    ask_id = askd.waiting()
    until(lambda: re.search(r"Working \(([45]\ds|1m)", codex.screen), "a script's usual 30 s to be well past", 120)
    assert len(codex.model.turns) == 1
    askd.answer(ask_id, approved=True)
    codex.agent("idle", lastMessage="It is made.")
    assert (askd.project / "late").exists()


def test_typing_in_its_terminal_ends_a_prompt_and_loses_no_answer(askd, codex):
    codex.enter("Make it", codex.shell("touch refused"), "I will not.")
    ask_id = askd.waiting()
    codex.enter("No, leave it")
    codex.agent("idle", lastMessage="I will not.", asks=[])
    assert askd.details(ask_id)["via"] == "client"

    codex.enter("Ask me", Call("mcp__askd__ask_user", {"questions": [{"question": "Which wood?"}]}), busy := Stall())
    ask_id = askd.waiting()
    codex.enter("Take your time")
    codex.agent("working")
    busy.set()
    codex.agent("idle")
    askd.answer(ask_id, freeText="Pine")
    codex.heard(f"ask_status with the id {ask_id}")
    assert not (askd.project / "refused").exists()


def test_the_turns_of_a_goal_are_work_and_a_fork_ends_the_agent_before(askd, codex):
    codex.enter("Begin", "Which shelf?")
    first = codex.agent("idle", lastMessage="Which shelf?")
    codex.enter("/goal Tidy every shelf", "One is tidy.", Stall())
    codex.agent("working", lastMessage="One is tidy.")
    codex.press("Escape")
    codex.agent("idle")

    codex.enter("/goal clear")
    codex.see("Goal cleared")
    codex.enter("/fork")
    codex.see("Fork created")
    codex.enter("Try oak", Stall())
    assert codex.agent("working")["id"] != first["id"]


def test_a_turn_that_runs_on_without_its_terminal_leaves_its_message(askd, codex):
    codex.enter("Tidy the shop", slow := Stall())
    agent = codex.agent("working")
    codex.press("C-c")
    codex.see("Run in background")
    codex.press("2")
    codex.press("Enter")
    until(lambda: not listed(askd), "its end")
    slow.set()
    path = f"/api/v1/agents/{agent['id']}"
    until(lambda: askd.owner("GET", path).json["lastMessage"] == "Finished.", "its last message")
    assert not listed(askd)


def test_a_task_that_is_left_for_another_goes_on_and_takes_its_queued_reply(askd, codex):
    codex.enter("Tidy the shop", slow := Stall(), "Second done.")
    first = codex.agent("working")
    codex.tell("Then the cellar", first)
    codex.press("Left")
    codex.see("Command Center")
    codex.press("n")
    codex.see("Ask Codex to do anything")
    codex.enter("A second task")
    both = [("A second task", "idle"), ("Tidy the shop", "working")]
    until(lambda: [(one["title"], one["state"]) for one in listed(askd)] == both, "both tasks")
    codex.model.steps.append(Stall())
    slow.set()
    codex.heard("Then the cellar")
    until(lambda: askd.owner("GET", f"/api/v1/agents/{first['id']}").json["messageNote"] == "earlier", "its prompt")
    assert [(one["title"], one["state"]) for one in listed(askd)] == both


def test_a_subagents_prompt_names_its_task(askd, codex):
    task = {"task_name": "probe", "message": "Look around", "fork_turns": "none"}
    # The parent and its subagent take these in either order.
    codex.enter("Delegate", Call("collaboration.spawn_agent", task), *[codex.shell("touch found")] * 2)
    until(lambda: any("subagent: probe" in json.dumps(askd.details(ask["id"])) for ask in askd.asks("open")), "its ask")


def test_an_answer_typed_in_its_terminal_ends_its_question_and_reaches_the_model(askd, codex):
    codex.enter("Go on", Call("request_user_input_async", {"questions": [{"title": "Any deadline?"}]}), "Friday it is.")
    ask_id = askd.waiting()
    codex.enter("By Friday")
    codex.agent("idle", lastMessage="Friday it is.", asks=[])
    assert "By Friday" in codex.model.turns[1] and "in the terminal instead" in codex.model.turns[1]
    assert askd.details(ask_id)["via"] == "client"


def test_its_own_questions_and_its_plan_reach_the_inbox(askd, codex):
    passing = Call("request_user_input_async", {"questions": [{"title": "Any deadline?"}]})
    blocker = Call("send_message_to_user_async", {"message": "Staging is down. Use production?"})
    codex.enter("Go on", blocker, passing, passing, "I began.")
    askd.answer(askd.waiting(), freeText="Never that")
    codex.heard("Never that")
    askd.answer(askd.waiting(), freeText="By Friday")
    codex.heard("By Friday")
    askd.owner("POST", f"/api/v1/asks/{askd.waiting()}/decline", {})
    codex.agent("idle", lastMessage="Any deadline?\n\nI began.")

    options = [{"label": label, "description": label} for label in ("Oak", "Pine")]
    question = {"id": "wood", "header": "Wood", "question": "Which wood?", "options": options}
    asking = Call("request_user_input", {"questions": [question]})
    codex.enter("/plan")
    codex.see("Plan mode")
    codex.enter("Plan a shelf", asking, asking, last := Stall())
    askd.answer(askd.waiting(), selected=["Pine"], note="Unvarnished")
    codex.heard("Unvarnished")
    askd.owner("POST", f"/api/v1/asks/{askd.waiting()}/decline", {})
    codex.agent("waiting", asks=[])
    codex.answer_dialog("Enter")
    codex.agent("working")
    last.set()

    codex.agent("idle")
    codex.enter("Write it down", "<proposed_plan>\n# A shelf\n\n1. Saw\n</proposed_plan>")
    until(lambda: (codex.agent("idle")["lastMessage"] or "").startswith("# A shelf\n\n1. Saw"), "the plan")


def test_a_rule_serves_its_repeat_and_claude_code_in_another_worktree(askd):
    other = askd.root / "other"
    git = ["git", "-C", askd.project, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for words in (["init"], ["commit", "--allow-empty", "-m", "First"], ["worktree", "add", other]):
        subprocess.run([*git, *words], env=askd.environ(), check=True, capture_output=True)

    with Terminal(askd, "codex") as codex:
        codex.start().enter("Make them", codex.shell("mkdir one"), codex.shell("mkdir two"), "Made.")
        answer = {"answers": [{"id": "q1", "approved": True}], "remember": {"scope": "project", "pattern": "mkdir *"}}
        assert askd.owner("POST", f"/api/v1/asks/{askd.waiting()}/answer", answer).status == 200
        codex.agent("idle", lastMessage="Made.")
    with Terminal(askd, "claude-code", other) as claude:
        claude.start().enter("Make one more", claude.shell("mkdir three"), "Made.")
        claude.agent("idle", lastMessage="Made.")
    assert all(path.is_dir() for path in (askd.project / "one", askd.project / "two", other / "three"))
    assert [askd.details(ask["id"])["via"] for ask in askd.asks()] == ["api", "rule", "rule"]


def test_its_own_prompt_comes_up_while_askd_hangs(askd, codex):
    (daemon := psutil.Process(askd.runtime["pid"])).suspend()
    codex.enter("Make it", codex.shell("touch made"), "It is made.")
    codex.answer_dialog("Enter")
    codex.see("It is made.")
    daemon.resume()
    codex.agent("idle", lastMessage="It is made.")


def test_a_run_with_no_terminal_takes_no_reply_and_ends(askd, codex):
    codex.model.steps.append(stall := Stall())
    codex.open("exec", "--skip-git-repo-check", "Say goodbye")
    codex.agent("working", title="Say goodbye", canReply=False)
    stall.set()
    until(lambda: not codex.agents, "its end")
