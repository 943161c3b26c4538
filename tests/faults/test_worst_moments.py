"""Deaths of the daemon at moments so brief that the chaos run seldom hits them."""

import contextlib
import http.client

import pytest

from tests.chat.driver import connect, new_agent
from tests.chat.fake_telegram import FakeTelegram
from tests.support.prompts import HookedAgent, bash, decision
from tests.support.waiting import until

# A file that is named after an event makes one daemon die right after that event's commit.
DYING = """
import os, pathlib, sys
if sys.orig_argv[-1] == "ask_daemon":
    from ask_daemon.service.events import Events
    notify = Events.notify
    def notify_or_die(self, event):
        if (mark := pathlib.Path(os.environ["SANDBOX"], type(event).__name__)).exists():
            mark.unlink()
            os._exit(9)
        notify(self, event)
    Events.notify = notify_or_die
"""


@pytest.fixture
def die_after(askd):
    (askd.root / "sitecustomize.py").write_text(DYING)
    askd.env["PYTHONPATH"] = str(askd.root)
    return lambda event: (askd.root / event).touch()


def test_a_finished_turn_reaches_the_chat_though_the_daemon_dies_on_storing_it(askd, die_after):
    with contextlib.closing(FakeTelegram()) as phone:
        connect(askd.configure(**phone.settings).start(), phone)
        askd.owner("PUT", "/api/v1/presence", {"away": True})
        agent = new_agent(askd)
        die_after("TurnFinished")
        with pytest.raises((OSError, http.client.HTTPException)):
            agent.finish("Shall I push?")
        askd.start()
        agent.finish("Shall I push?")
        phone.shown("Shall I push?")
        phone.sync()
        assert len(phone.all("Shall I push?")) == 1


def test_a_prompt_is_asked_once_though_the_daemon_that_its_hook_started_dies_too(askd, die_after):
    die_after("AskOpened")
    hook = HookedAgent(askd, askd.project).begin(*bash("make"))
    until(lambda: askd.log.count("is listening") == 2 or hook.poll(), "two starts")
    assert hook.poll() is None
    askd.answer(askd.start().waiting(), approved=True)
    assert decision(hook) == {"behavior": "allow"} and len(askd.asks()) == 1
