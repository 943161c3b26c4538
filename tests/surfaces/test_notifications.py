import asyncio
import dataclasses
import itertools

import pytest

from ask_daemon.model.actor import AGENT
from ask_daemon.model.events import AlertRaised
from ask_daemon.surfaces.notifier import Notifier
from tests.support.daemon import unstarted_daemon
from tests.support.service import OWNER, caller, proposal
from tests.support.waiting import PATIENCE, run_async


def test_an_agents_reply_interrupts_and_the_persons_own_message_does_not(tmp_path, monkeypatch):
    async def scenario():
        with unstarted_daemon(tmp_path, monkeypatch) as daemon:
            heard = asyncio.Queue()
            daemon.events.subscribe(AlertRaised, heard.put_nowait)
            ask, _ = daemon.asks.open(dataclasses.replace(proposal(), takes_extras=True), caller(can_reply=True))
            async with asyncio.timeout(PATIENCE):
                first = await heard.get()
                daemon.asks.add_message(ask.id, "person", "Why?", None)
                daemon.asks.add_message(ask.id, "agent", "Because", None)
                second = await heard.get()
        return first.title, second.title, heard.qsize()

    assert run_async(scenario()) == ("Codex has a question", "Codex has replied", 0)


class Desk:
    """The desktop's notifications, on an event loop whose time the test moves."""

    def __init__(self, monkeypatch):
        self.now, self.raised, self.showing = 1000.0, [], {}
        monkeypatch.setattr(asyncio.get_running_loop(), "time", lambda: self.now)
        monkeypatch.setattr(Notifier, "show", self.show)
        monkeypatch.setattr(Notifier, "withdraw", self.withdraw)

    async def show(self, title, body, on_click):
        self.raised.append(self.now)
        self.showing[str(self.now)] = (title, body)
        return str(self.now)

    async def withdraw(self, identifier):
        del self.showing[identifier]

    async def after(self, seconds):
        self.now += seconds
        for _ in range(5):
            await asyncio.sleep(0)
        return list(self.showing.values())


@pytest.mark.parametrize("loop", ["ask and cancel", "reply"])
def test_a_loop_raises_ever_fewer_and_holds_up_no_other_agent(tmp_path, monkeypatch, loop):
    async def scenario():
        with unstarted_daemon(tmp_path, monkeypatch, notification=True, reminderSeconds=0) as daemon:
            desk, asks, looping = Desk(monkeypatch), daemon.asks, caller(can_reply=True, may_rejoin=False)
            ask, _ = asks.open(dataclasses.replace(proposal(), takes_extras=True), looping)
            for _ in range(190):
                assert len(await desk.after(5)) <= 1
                if loop == "reply":
                    asks.add_message(ask.id, "agent", "Well?", None)
                else:
                    asks.cancel(ask.id, AGENT)
                    ask, _ = asks.open(proposal(), looping)
            assert [b - a for a, b in itertools.pairwise(desk.raised)] == [5, 10, 20, 40, 80, 160, 300, 300]
            asks.open(proposal("Which port?"), caller(name="gemini"))
            assert [title for title, _ in await desk.after(1)] == [
                "Codex has replied" if loop == "reply" else "2 asks are waiting for you"
            ]

    run_async(scenario())


def test_its_text_follows_the_asks(tmp_path, monkeypatch):
    async def scenario():
        with unstarted_daemon(tmp_path, monkeypatch, notification=True, reminderSeconds=0) as daemon:
            desk, asks = Desk(monkeypatch), daemon.asks
            first, _ = asks.open(proposal("One?"), caller(keeps_id=True))
            assert await desk.after(1) == [("Codex has a question", "One?")]
            second, _ = asks.open(proposal("Two?"), caller())
            assert await desk.after(5) == [("2 asks are waiting for you", "Two? (Codex)")]
            asks.cancel(second.id, AGENT)
            assert await desk.after(0) == []
            assert await desk.after(10) == [("1 ask is still waiting", "One? (Codex)")]
            asks.cancel(first.id, OWNER)
            asks.open(proposal("Three?"), caller())
            assert await desk.after(1) == [("Codex has a question", "Three?")]

    run_async(scenario())


def test_an_ask_whose_call_was_given_up_raises_no_reminder(tmp_path, monkeypatch):
    async def scenario():
        with unstarted_daemon(tmp_path, monkeypatch, notification=True, reminderSeconds=60) as daemon:
            desk = Desk(monkeypatch)
            daemon.asks.open(proposal("One?"), caller())
            for seconds in (1, 60, 1):
                assert await desk.after(seconds) == [("Codex has a question", "One?")]

    run_async(scenario())
