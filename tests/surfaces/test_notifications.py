import asyncio
import dataclasses

from ask_daemon.model.events import AlertRaised
from tests.support.daemon import unstarted_daemon
from tests.support.service import caller, proposal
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
