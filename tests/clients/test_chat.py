"""A real client, answered from a chat alone."""

import contextlib

import pytest

from tests.chat.conftest import FAKES
from tests.chat.driver import connect
from tests.clients.terminal import Terminal

pytestmark = pytest.mark.timeout(600)


@pytest.mark.parametrize("fake", FAKES, ids=lambda fake: fake.name)
@pytest.mark.parametrize("client", ["claude-code", "codex", "opencode"])
def test_a_button_allows_its_prompt_and_a_reply_continues_its_turn(askd, client, fake):
    with contextlib.closing(fake()) as phone, Terminal(askd, client) as terminal:
        askd.configure(**phone.settings)
        terminal.start()
        connect(askd, phone).command("away")
        phone.shown("Away is on")
        terminal.enter("Make it", terminal.shell("touch made"), "Push it?", "Pushed.")
        phone.press("touch made", "Approve")
        turn = phone.shown("Finished its turn", "Push it?")
        assert (askd.project / "made").exists()
        phone.say("Yes, to main", turn)
        terminal.heard("Yes, to main")
        phone.shown("You: Yes, to main", "Delivered")
        phone.shown("Finished its turn", "Pushed.")
