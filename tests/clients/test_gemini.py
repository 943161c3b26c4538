"""Real Gemini CLI in its terminal interface, with the hooks that `askd install` wrote."""

import pytest

from tests.clients.conversation import Stall
from tests.clients.model import Refusal
from tests.clients.terminal import PATIENCE, Terminal
from tests.support.agents import listed
from tests.support.waiting import until

pytestmark = pytest.mark.timeout(600)
MODEL = ("--model", "flash")


def test_no_state_sticks(askd):
    with Terminal(askd.start(), "gemini") as client:
        client.start(*MODEL)
        first = client.agent("idle")
        client.enter("Say hello", "Hello.")
        client.agent("idle", lastMessage="Hello.", title="Say hello")
        assert len(listed(askd)) == 1, "its shim is the same agent"

        client.enter("Run it", client.shell("touch a; tail -f a"))
        client.agent("waiting", asks=[])
        client.see("Allow once")
        client.press("Enter")
        client.agent("working")
        client.press("Escape")
        client.agent("idle")

        client.enter("Run another", client.shell("touch b"))
        client.agent("waiting")
        client.see("Allow once")
        client.press("Escape")
        client.agent("idle")

        client.enter("Think", Stall())
        client.heard("Think")
        client.agent("working")
        client.press("Escape")
        client.agent("idle")

        client.press("C-u")
        client.enter("Fail", Refusal("No credit left"))
        until(lambda: "No credit left" in (client.agent("idle")["lastMessage"] or ""), "the error")
        client.agent("idle", messageNote="error")

        client.enter("/clear")
        until(lambda: client.agent("idle")["id"] != first["id"], "a new agent")
        client.enter("Afresh", "A new one.")
        second = client.agent("idle", lastMessage="A new one.")
        for process in (client.process, *client.process.children()):  # it runs itself as a child
            process.kill()
        until(lambda: not listed(askd), "the agent to end", 5)

        client.start(*MODEL, "--resume")
        client.enter("Go on", "Resumed.")
        client.agent("idle", id=second["id"], lastMessage="Resumed.")


def test_it_takes_a_reply_only_while_the_person_is_away(askd):
    with Terminal(askd.start(), "gemini") as client:
        askd.owner("PUT", "/api/v1/presence", {"away": True})
        client.start(*MODEL)
        client.agent("idle")
        client.enter("Ask me", "Shall I?", "I did.")
        agent = client.agent("idle", lastMessage="Shall I?", canReply=True)
        assert askd.owner("POST", f"/api/v1/agents/{agent['id']}/messages", {"text": "Yes, go"}).status == 201
        client.heard("Yes, go")
        client.agent("idle", lastMessage="I did.", canReply=True)

        askd.owner("PUT", "/api/v1/presence", {"away": False})
        client.agent("idle", canReply=False)
        client.enter("Back again", "Welcome.")
        client.agent("idle", lastMessage="Welcome.")


def test_a_headless_run_is_never_held(askd):
    with Terminal(askd.start(), "gemini") as client:
        askd.owner("PUT", "/api/v1/presence", {"away": True})
        client.open(*MODEL, "--prompt", "Headless")
        until(lambda: not client.tmux("list-panes"), "a headless run to exit", PATIENCE)
        assert client.model.has_heard("Headless")
