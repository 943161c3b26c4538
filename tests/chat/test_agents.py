"""Permission prompts, finished turns and commands, on every service."""

import json

from tests.chat.driver import is_away, is_open, new_agent, prompt, settled
from tests.support.waiting import PATIENCE, until


def rules(askd, root):
    return [rule for rule in askd.owner("GET", "/api/v1/rules").json["rules"] if rule["project"] == str(root)]


def test_a_hooks_prompt_is_allowed_by_a_button(askd, phone, tmp_path):
    event = {"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {"command": "make  `all`"}}
    (tmp_path / "event.json").write_text(json.dumps(event | {"cwd": str(tmp_path)}))
    with (tmp_path / "event.json").open() as given:
        hook = askd.begin("hook", "claude-code", stdin=given)
    assert not [label for label in phone.shown("make  `all`").buttons if label.startswith("Allow")]
    phone.press("make  `all`", "Approve")
    assert json.loads(hook.communicate(timeout=PATIENCE)[0])["hookSpecificOutput"]["decision"]["behavior"] == "allow"


def test_a_rule_is_made_as_shown_and_settles_what_it_covers(askd, phone, tmp_path):
    agent = new_agent(askd)
    prompt(agent, tmp_path, "git status --short && rm -rf tmp")
    other = prompt(agent, tmp_path, "git status -b")
    message = phone.shown("git status * — ", "rm -rf tmp — ", str(tmp_path), "Until this conversation ends")
    phone.shown("git status -b")
    phone.tap(message, "Allow in this project")
    assert settled(askd, other)["via"] == "rule"
    assert {rule["pattern"] for rule in rules(askd, tmp_path)} == {"git status *", "rm -rf tmp"}
    assert not phone.shown("Allowed by a rule").buttons
    assert not phone.shown("remembered").buttons


def test_a_button_makes_no_rule_whose_reach_has_changed(askd, phone, tmp_path):
    agent = new_agent(askd)
    prompt(agent, tmp_path, "git status")
    phone.press("git status", "Allow in this project")
    asked = prompt(agent, tmp_path, "git status && git log")
    message = phone.shown("git log * — ")
    assert "git status * — " not in message.text
    askd.owner("DELETE", f"/api/v1/rules/{rules(askd, tmp_path)[0]['id']}")
    assert "Read it again" in phone.toast(phone.tap(message, "Allow in this project"))
    assert is_open(askd, asked) and not rules(askd, tmp_path)
    phone.shown("git log * — ", "git status * — ")


def test_an_approval_drops_a_note_only_after_saying_so(askd, phone, tmp_path):
    asked = prompt(new_agent(askd), tmp_path, "make clean")
    before = phone.shown("make clean")
    phone.say("only after the backup", before)
    assert "Read it again" in phone.toast(phone.tap(before, "Approve"))
    phone.press("Approving drops it", "Reject")
    assert settled(askd, asked)["answers"][0].items() >= {"approved": False, "note": "only after the backup"}.items()


def test_a_prompt_says_where_it_runs_and_that_it_leaves_the_sandbox(askd, phone, tmp_path):
    call = {"command": "make deploy", "description": "Ship it", "dangerouslyDisableSandbox": True}
    prompt(new_agent(askd), tmp_path, call)
    phone.shown("Run this command?", "outside the sandbox", f"In {tmp_path}", "Ship it", "make deploy")


def test_a_plan_can_be_approved_with_a_mode(askd, phone, tmp_path):
    accepts = {"modes": ["default", "acceptEdits"]}
    asked = prompt(new_agent(askd), tmp_path, {"plan": "# Move the cart"}, "ExitPlanMode", accepts=accepts)
    phone.press("Move the cart", "Approve, and accept edits")
    assert settled(askd, asked)["answers"][0]["mode"] == "acceptEdits"


def test_a_finished_turn_arrives_while_away_and_a_reply_goes_to_its_agent_once(askd, phone):
    phone.command("away")
    phone.shown("Away is on")
    agent = new_agent(askd, prompt="Fix the cart").finish("word " * 2000 + "Shall I push?")
    message = phone.shown("Fix the cart", "Shall I push?")
    assert phone.file().file.decode() == "word " * 2000 + "Shall I push?\n"
    phone.deliver(phone.say("Yes, push", message))
    phone.shown("You: Yes, push", "Queued")
    phone.sync()
    assert agent.listen()["messages"] == ["Yes, push"]
    phone.shown("You: Yes, push", "Handed over, not confirmed")  # as it stays if the hook is killed now
    agent.receipt()
    phone.shown("You: Yes, push", "Delivered")
    agent.report("ended")
    phone.say("And tag it", message)
    phone.shown("not sent", "has ended")
    phone.command("back")
    until(lambda: not is_away(askd))


def test_a_wait_in_a_terminal_arrives_while_away(askd, phone):
    phone.command("away")
    phone.shown("Away is on")
    agent = new_agent(askd, prompt="Rebuild dist").report("waiting")
    assert not phone.shown("Rebuild dist", "is waiting in its terminal").buttons
    agent.report("ended")


def test_agents_are_listed_and_can_be_written_to(askd, phone):
    agent = new_agent(askd, prompt="Tidy the docs").finish("All tidy.")
    phone.command("agents")
    listing = phone.shown("Tidy the docs", "Idle: All tidy.")
    phone.tap(listing, next(label for label in listing.buttons if "Tidy the docs" in label))
    phone.say("Thanks", phone.shown("Last message", "All tidy."))
    assert agent.listen(wait=30)["messages"] == ["Thanks"]
    agent.report("ended")


def test_a_reply_that_is_withdrawn_says_so(askd, phone):
    agent = new_agent(askd, prompt="Sort the shelf", takesMessages=True)
    phone.command("agents")
    listing = phone.shown("Sort the shelf")
    phone.tap(listing, next(label for label in listing.buttons if "Sort the shelf" in label))
    phone.say("By colour", phone.shown("Last message", "Sort the shelf"))
    phone.shown("You: By colour", "Queued")
    askd.owner("POST", f"/api/v1/agents/{agent.id}/messages/{agent.shown['messages'][0]['id']}/withdraw", {})
    phone.shown("You: By colour", "Withdrawn")
    agent.report("ended")


def test_only_a_reply_that_woke_its_agent_is_said_to_be_marked(askd, phone):
    phone.command("away")
    phone.shown("Away is on")
    agent = new_agent(askd)
    for question, is_held in (("Merge it?", True), ("Tag it?", False)):
        agent.finish(question)
        phone.say("Do", phone.shown(question))
        assert agent.listen(question, wait=30, holdsTurn=is_held)["messages"] == ["Do"]
        agent.receipt(question)
        assert ("not your input" in phone.shown(question, "Delivered").text) is not is_held
    agent.finish("Ship it?")
    phone.say("Ship", phone.shown("Ship it?"))
    assert agent.listen("last", wait=30, holdsTurn=True)["messages"] == ["Ship"]
    agent.report("ended").receipt("last")  # the post is drawn again after the agent has gone
    assert "not your input" not in phone.shown("Ship it?", "Delivered").text
    phone.command("back")
    until(lambda: not is_away(askd))
