"""Agents in `askd answer`."""

from tests.support.agents import FakeAgent
from tests.support.screen import needs
from tests.tui.driving import answering

pytestmark = needs("tmux")


def test_a_reply_is_not_interrupted_by_an_ask(askd):
    askd.start()
    FakeAgent(askd, "a").report("waiting", prompt="Write docs")
    agent = FakeAgent(askd, "b", "codex").report(
        "working", prompt="Fix login", lastMessage="Shall I **push**?", takesMessages=True
    )
    with answering(askd) as terminal:
        terminal.sees(
            "Write docs · Claude Code · shop", "Waiting in its terminal", "Fix login · Codex", "Shall I push?"
        )
        terminal.press("w", "C-w")  # a letter alone may be part of a word
        terminal.sees("askd · Away from the desk")
        terminal.press("Down", "Enter", "Yes, to ")
        terminal.sees("│ Shall I push?", "Reply> Yes, to")
        agent.post("/api/v1/asks", {"question": "Which remote?"})
        terminal.sees("1 ask")
        terminal.press("the fork", "M-Enter", "now", "Enter")
        assert agent.listen()["messages"] == ["Yes, to the fork\nnow"]
        terminal.sees("You · Handed over, not confirmed")
        agent.receipt()
        terminal.sees("askd · Fix login · Codex · shop · main", "Which remote?", "^G Agents")
        terminal.press("half")
        terminal.run("send-keys", "C-g")
        terminal.sees("Write docs")
        terminal.press("Escape")
        terminal.sees("1> half")


def test_the_pointer_goes_to_the_agent_that_needs_you_unless_you_moved_it(askd):
    busy = FakeAgent(askd.start(), "a", "codex").report("working", prompt="Fix login")
    with answering(askd) as terminal:
        terminal.sees("❯ Fix login")
        done = FakeAgent(askd, "b", "codex").report("working", prompt="Write docs")
        done.finish("Shall I commit?")
        terminal.sees("❯ Write docs")
        terminal.press("Down")
        terminal.sees("❯ Fix login")
        busy.report("working", lastMessage="Halfway")
        terminal.sees("Halfway", "❯ Fix login")


def test_at_a_plain_prompt(askd):
    agent = FakeAgent(askd.start(), "a", "codex").report("working", prompt="Fix login")
    with answering(askd, "--plain") as terminal:
        terminal.sees("Nothing is waiting")
        agent.finish("Shall I push?")
        terminal.sees("1. Fix login · Codex", "Shall I push?", "/tell 1")
        terminal.press("/tell 1 Yes,  push", "Enter")
        assert agent.listen()["messages"] == ["Yes,  push"]
