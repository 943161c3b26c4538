"""Permission prompts, finished turns and commands, on every service."""

import json

from tests.chat.driver import is_away, new_agent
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
    agent.receipt()
    phone.shown("You: Yes, push", "Delivered")
    agent.report("ended")
    phone.say("And tag it", message)
    phone.shown("not sent", "has ended")
    phone.command("back")
    until(lambda: not is_away(askd))


def test_agents_are_listed_and_can_be_written_to(askd, phone):
    agent = new_agent(askd, prompt="Tidy the docs").finish("All tidy.")
    phone.command("agents")
    listing = phone.shown("Tidy the docs", "Idle: All tidy.")
    phone.tap(listing, next(label for label in listing.buttons if "Tidy the docs" in label))
    phone.say("Thanks", phone.shown("Last message", "All tidy."))
    assert agent.listen(wait=30)["messages"] == ["Thanks"]
    agent.report("ended")
