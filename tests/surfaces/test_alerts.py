import asyncio
import dataclasses

from ask_daemon.config.sources import Config
from ask_daemon.service.tasks import BackgroundTasks
from ask_daemon.surfaces.alerts import Alerts
from ask_daemon.surfaces.desktop import Desktop
from tests.support.service import Service, caller, proposal
from tests.support.waiting import PATIENCE, run_async


def test_an_agents_reply_interrupts_and_the_persons_own_message_does_not(tmp_path):
    async def scenario():
        service, heard = Service(tmp_path), asyncio.Queue()
        config = Config(tmp_path / "config.json", {}, {"notification": False})
        Alerts(service.asks, config, Desktop({}), BackgroundTasks(), print).listeners.append(heard.put_nowait)
        ask = service.open(dataclasses.replace(proposal(), takes_extras=True), caller(can_reply=True))
        async with asyncio.timeout(PATIENCE):
            first = await heard.get()
            service.asks.add_message(ask.id, "person", "Why?", None)
            service.asks.add_message(ask.id, "agent", "Because", None)
            second = await heard.get()
        service.database.close()
        return first.title, second.title, heard.qsize()

    assert run_async(scenario()) == ("codex has a question", "codex has replied", 0)
