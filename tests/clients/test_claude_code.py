"""Claude Code in its terminal interface, followed by the hooks that `askd install --hooks` wrote."""

import json
import re
from pathlib import Path

import psutil
import pytest

from tests.clients.conversation import Call, Stall
from tests.clients.model import Refusal
from tests.clients.terminal import PATIENCE, Terminal
from tests.support.agents import listed
from tests.support.waiting import until

pytestmark = pytest.mark.timeout(600)


@pytest.fixture
def claude(askd):
    with Terminal(askd, "claude-code") as terminal:
        yield terminal.start()


def test_its_state_never_sticks(askd, claude):
    claude.agent("idle", canReply=True)
    claude.enter("Tidy the shop", "Which shelf?")
    agent = claude.agent("idle", title="Tidy the shop", lastMessage="Which shelf?", project="shop")
    assert f"tmux {claude.pane}" in agent["terminal"]

    claude.enter("Think hard", Stall())
    claude.agent("working")
    claude.press("Escape")
    claude.agent("idle", canReply=True)
    claude.press("C-u")

    claude.enter("Try this", *[Refusal("No credit")] * 10)  # it tries again with fewer features
    until(lambda: "No credit" in (claude.agent("idle")["lastMessage"] or ""), "the error")
    claude.agent("idle", messageNote="error")
    claude.model.steps.clear()

    claude.enter("Serve it", Call("Bash", {"command": "sleep 600", "run_in_background": True}), "It is up.")
    claude.agent("idle", lastMessage="It is up.", canReply=True)

    claude.enter("/rename Shelves")
    claude.agent("idle", title="Shelves")
    until(lambda: len(claude.hooks()) == 1, "one listener to be left")


def test_a_dialog_that_reaches_no_hook_is_a_wait(askd):
    with Terminal(askd, "claude-code") as claude:
        claude.start("--permission-mode", "auto")
        claude.enter("Rebuild", claude.shell("npm run build"), "Built.")
        claude.see("Auto mode can't check actions")  # since the scripted model has no safety check
        claude.agent("waiting", asks=[])
        claude.press("Escape")
        claude.agent("idle")


def test_a_reply_behind_a_panel_is_a_wait_until_that_is_closed(askd, claude):
    claude.enter("Tidy the shop", "Which shelf?", busy := Stall())
    claude.agent("idle", lastMessage="Which shelf?")
    claude.enter("/model")
    claude.see("Select model")
    claude.tell("The top one")
    claude.agent("waiting", asks=[])
    claude.press("Escape")
    claude.heard("The top one")
    claude.agent("working", messageNote="earlier")
    busy.set()
    claude.agent("idle")


def test_a_subagents_end_is_not_the_turns(askd, claude):
    slow, last = Stall(), Stall()
    claude.model.aside["Look around"] = [slow]
    task = {"description": "Look", "prompt": "Look around", "subagent_type": "general-purpose"}
    claude.enter("Delegate", Call("Agent", task), "I will wait.", last)
    claude.agent("working", lastMessage="I will wait.")
    slow.set()
    claude.heard("task-notification")
    assert claude.agent("working", seconds=0)["title"] == "Delegate"
    last.set()
    claude.agent("idle", lastMessage="Finished.")


def test_a_question_is_answered_while_a_subagent_runs(askd, claude):
    claude.model.aside["Look around"] = [slow := Stall()]
    task = {"description": "Look", "prompt": "Look around", "subagent_type": "general-purpose"}
    claude.enter("Delegate", Call("Agent", task), "Meanwhile, oak or pine?", "Pine it is.", "All done.")
    claude.agent("idle", lastMessage="Meanwhile, oak or pine?")
    claude.tell("Pine")
    claude.agent("working", lastMessage="Pine it is.")
    slow.set()
    claude.agent("idle", lastMessage="All done.")


def test_a_reply_wakes_it_across_a_restart_and_not_after_clear(askd, claude):
    claude.enter("Begin", "Push it?")
    first = claude.agent("idle", lastMessage="Push it?")
    claude.model.steps.append("Pushed.")
    assert claude.tell("Yes, to main").status == 201
    claude.heard("Yes, to main")
    claude.agent("idle", lastMessage="Pushed.", title="Begin")

    askd.run("stop")
    for number in range(2):
        claude.enter(f"While stopped {number}", f"Answer {number}")
        claude.see(f"Answer {number}")
    until(lambda: len(claude.hooks()) == 1, "one listener to be left")
    assert not askd.runtime and "error" not in claude.screen.partition("While stopped")[2]
    askd.start()
    claude.agent("idle", id=first["id"], lastMessage="Answer 1")
    claude.tell("After the restart")
    claude.heard("After the restart")
    claude.agent("idle", lastMessage="Finished.")

    claude.enter("/clear")
    claude.agent("idle", lastMessage=None)
    assert claude.tell("Too late", first).status == 409
    until(lambda: len(claude.hooks()) == 1, "one listener to be left")

    claude.enter("/exit")
    until(lambda: not listed(askd), "its end")
    (session,) = [
        path.stem for path in claude.home.glob(".claude/projects/*/*.jsonl") if "Push it?" in path.read_text()
    ]
    claude.start("--resume", session)
    claude.agent("idle", id=first["id"], title="Begin", canReply=True)

    claude.process.kill()
    until(lambda: not listed(askd), "its end", seconds=5)
    until(lambda: not claude.hooks(), "its hooks to end")


def test_it_stays_one_agent_when_the_agents_view_moves_it_to_the_background(askd, claude):
    claude.enter("Begin", "Push it?", claude.shell("touch pushed"), "Pushed.")
    first = claude.agent("idle", lastMessage="Push it?")
    before = askd.sql(query := f"SELECT key FROM agents WHERE id = '{first['id']}'")
    claude.press("Left")
    until(lambda: askd.sql(query) != before, "its new session", PATIENCE)
    claude.see("describe a task")
    claude.press("Escape")
    claude.tell("Yes, to main")
    claude.see("Do you want to proceed?")
    askd.answer(askd.waiting(), approved=True)
    claude.agent("idle", id=first["id"], lastMessage="Pushed.", terminal=first["terminal"])

    askd.await_successor(askd.kill())
    claude.tell("After the crash")
    claude.agent("idle", id=first["id"], lastMessage="Finished.")
    assert len(listed(askd)) == 1

    claude.press("Left")
    claude.see("describe a task")
    claude.enter("A second task", "Begun.")
    wanted = [("Begin", "Finished.", True), ("A second task", "Begun.", True)]
    until(lambda: [(one["title"], one["lastMessage"], one["canReply"]) for one in listed(askd)] == wanted, "both")


def test_a_turn_is_held_while_the_person_is_away(askd, claude):
    def await_hold(message):
        claude.agent("idle", lastMessage=message, marksMessages=False)

    askd.owner("PUT", "/api/v1/presence", {"away": True})
    claude.enter("Begin", "Push it?", "And tag it?")
    await_hold("Push it?")
    claude.tell("Yes, to main")
    claude.heard("The user replied through askd:\\n\\nYes, to main")
    await_hold("And tag it?")

    claude.enter("Typed at the desk", "Anything else?")
    await_hold("Anything else?")
    askd.owner("PUT", "/api/v1/presence", {"away": False})
    until(lambda: len(claude.hooks()) == 1, "the turn to be let go")
    claude.tell("No, thanks")
    claude.heard("No, thanks")


def test_print_mode_is_not_held_up(askd):
    askd.owner("PUT", "/api/v1/presence", {"away": True})
    with Terminal(askd, "claude-code") as claude:
        claude.open("--print", "Say goodbye")
        until(lambda: claude.model.turns and not claude.is_open, "it to end", PATIENCE)
        until(lambda: not listed(askd), "its end")


def test_an_approval_takes_a_note_and_an_edit(askd, claude):
    claude.enter("Make it", claude.shell("touch proposed"))
    ask_id = askd.waiting()
    claude.agent("waiting", asks=[ask_id])
    askd.answer(ask_id, approved=True, text="touch edited", note="Keep it small")
    claude.heard("Keep it small")
    assert claude.model.has_heard("touch edited")
    assert [path.name for path in askd.project.iterdir()] == ["edited"]

    claude.enter("Break it", claude.shell("touch failing && false"))
    askd.answer(askd.waiting(), approved=True, note="It may fail")
    claude.heard("It may fail")


def test_the_record_says_what_happened_in_the_terminal(askd, claude):
    def outcome(ask_id):
        details = askd.details(ask_id)
        return details["status"], details.get("via"), details.get("ran", False)

    def prompt(command):
        claude.agent("idle")
        claude.enter(f"Run {command[:9]}", claude.shell(command))
        claude.see("Do you want to proceed?")
        return askd.waiting()

    approved = prompt("touch one; while test -e one; do sleep 0.1; done")
    claude.answer_dialog("Enter")
    until(lambda: outcome(approved) == ("cancelled", "client", False), "its withdrawal while the command runs")
    claude.agent("working")
    (askd.project / "one").unlink()
    until(lambda: outcome(approved) == ("cancelled", "client", True), "the record of the run")

    refused = prompt("touch two")
    claude.answer_dialog("Escape")
    until(lambda: outcome(refused) == ("cancelled", "client", False), "its withdrawal")

    # The hook is suspended, so that both answers are given before it can act on either.
    overruled = prompt("touch three")
    (hook,) = claude.hooks("ask")
    hook.suspend()
    askd.answer(overruled, approved=False)
    claude.answer_dialog("Enter")
    until(lambda: outcome(overruled) == ("answered", "api", True), "the record of the run")
    hook.resume()

    declined = prompt("touch four")
    askd.owner("POST", f"/api/v1/asks/{declined}/decline", {})
    claude.agent("waiting", asks=[])
    claude.answer_dialog("Enter")
    claude.agent("idle")


def test_its_own_prompt_works_while_askd_hangs(askd, claude):
    claude.agent("idle")
    (daemon := psutil.Process(askd.runtime["pid"])).suspend()
    claude.enter("Make it", claude.shell("touch made"), "It is made.")
    claude.answer_dialog("Enter")
    claude.see("It is made.")
    claude.enter("Go on", "Going on.")
    claude.see("Going on.")
    daemon.resume()
    claude.agent("idle", lastMessage="Going on.")
    until(lambda: not askd.asks("open"), "no prompt to be left")


def write_plan(request):
    """Where Claude Code tells the model to."""
    if found := re.search(r"/\S+/plans/[\w-]+\.md", str(request)):
        (path := Path(found[0])).parent.mkdir(exist_ok=True)
        if not path.exists():
            path.write_text("# Tidy\n\nDelete dist.")


def test_an_approved_plan_takes_a_note_and_a_mode(askd):
    with Terminal(askd, "claude-code") as claude:
        claude.model.on_request = write_plan
        claude.start("--permission-mode", "plan").enter("Plan it", Call("ExitPlanMode", {}))
        askd.answer(askd.waiting("Tidy"), approved=True, note="Keep the maps", mode="acceptEdits")
        claude.heard("Keep the maps")
        claude.see("accept edits on")

        claude.agent("idle")
        claude.enter("/plan")
        claude.see("plan mode on")
        claude.enter("Plan more", Call("ExitPlanMode", {}))
        askd.answer(askd.waiting("Tidy"), approved=True, mode="previous")
        claude.see("accept edits on")


WOODS = [{"label": label, "description": label} for label in ("Oak", "Pine")]
QUESTION = Call("AskUserQuestion", {"questions": [{"question": "Which wood?", "header": "Wood", "options": WOODS}]})


@pytest.mark.parametrize("mode", ["default", "plan", "auto", "bypassPermissions"])
def test_a_question_is_in_its_terminal_too_and_the_inbox_answers_it(askd, mode):
    with Terminal(askd, "claude-code") as claude:
        settings = claude.home / ".claude/settings.json"
        unasked = {"skipDangerousModePermissionPrompt": True, "env": {"IS_SANDBOX": "1"}}
        settings.write_text(json.dumps(json.loads(settings.read_text()) | unasked))
        claude.start("--permission-mode", mode).enter("Ask me", QUESTION, "Noted.")
        claude.see("esc to cancel")
        claude.agent("waiting", asks=[ask_id := askd.waiting()])
        askd.answer(ask_id, selected=["Pine"], note="Unvarnished")
        claude.heard("Unvarnished")
        claude.see("→ Pine")
        claude.agent("idle", lastMessage="Noted.")


def test_a_question_that_is_answered_or_dismissed_in_its_terminal_ends(askd, claude):
    for key in ("Enter", "Escape"):
        claude.enter(f"Ask me, then {key}", QUESTION, "Noted.")
        ask_id = askd.waiting()
        claude.answer_dialog(key)
        assert askd.result(ask_id, wait=PATIENCE)["via"] == "client"
        claude.agent("idle")


def test_a_subagents_prompt_names_it_and_is_answered(askd, claude):
    claude.model.aside["Look around"] = [claude.shell("touch found")]
    task = {"description": "Look", "prompt": "Look around", "subagent_type": "general-purpose"}
    claude.enter("Delegate", Call("Agent", task), "I will wait.", "All done.")
    ask_id = askd.waiting()
    claude.agent("waiting", asks=[ask_id], lastMessage="I will wait.")
    assert "From a subagent: Look" in json.dumps(askd.details(ask_id))
    askd.answer(ask_id, approved=True, note="Only this one")
    claude.heard("Only this one")
    claude.agent("idle", lastMessage="All done.")


def test_under_an_older_entry_a_typed_answer_ends_its_question_and_reaches_the_model(askd):
    with Terminal(askd, "claude-code") as claude:
        settings = claude.home / ".claude/settings.json"
        settings.write_text(settings.read_text().replace(" --role ask", ""))
        claude.start().enter("Ask me", QUESTION, "Noted.")
        ask_id = askd.waiting()
        claude.enter("Birch, please")
        claude.agent("idle", lastMessage="Noted.")
        assert "Birch, please" in claude.model.turns[-1] and "wrote to you in the terminal" in claude.model.turns[-1]
        assert askd.result(ask_id)["via"] == "client"


def test_a_subagents_prompt_comes_back_to_the_terminal_if_no_inbox_can_open(askd):
    with Terminal(askd.configure(autoOpenBrowser=True), "claude-code") as claude:
        claude.model.aside["Look around"] = [claude.shell("touch found")]
        task = {"description": "Look", "prompt": "Look around", "subagent_type": "general-purpose"}
        claude.start().enter("Delegate", Call("Agent", task), "I will wait.", "All done.")
        askd.waiting()
        claude.see("Do you want to proceed?")
        claude.agent("waiting", asks=[])
        claude.answer_dialog("Enter")
        claude.agent("idle", lastMessage="All done.")
        assert (askd.project / "found").exists()


def test_the_idle_notice_changes_nothing(askd):
    with Terminal(askd, "claude-code") as claude:
        notice = askd.root / "notice"
        state, settings = claude.home / ".claude.json", claude.home / ".claude/settings.json"
        state.write_text(json.dumps(json.loads(state.read_text()) | {"messageIdleNotifThresholdMs": 3000}))
        installed = json.loads(settings.read_text())
        installed["hooks"]["Notification"][0]["hooks"][0]["command"] += f" && touch {notice}"
        settings.write_text(json.dumps(installed))
        claude.start().enter("Begin", "Push it?")
        before = claude.agent("idle", lastMessage="Push it?")
        until(notice.exists, "the notice", 2 * PATIENCE)
        assert claude.agent("idle") == before
