"""Floods and rate limits, with a stand-in for a push service and a clock that the test moves."""

import asyncio
import re

import pytest

from ask_daemon.model.agents import AgentState, Report
from ask_daemon.model.ask import Agent
from ask_daemon.service.agents import Sighting
from tests.delivery.test_outbox import on_a_loop, open_ask, push_due

pytestmark = pytest.mark.filterwarnings("ignore:'imghdr' is deprecated")  # Apprise imports it


@pytest.fixture
def away(parts, receiver):
    settings = {"pushUrls": f"ntfy://127.0.0.1:{receiver.port}/topic?mode=private", "autoOpenBrowser": True}
    return lambda: parts(baseUrl="http://ask.example.com", **settings)


async def send_due(daemon, after=0):
    daemon.now += after
    push_due(daemon)
    await daemon.work()
    for _ in range(10):  # for the router to hear of the outcome
        await asyncio.sleep(0)


def present(daemon, text):
    ask = open_ask(daemon, text)
    daemon.router.present(ask)
    return ask


def report(daemon, session, **said):
    return daemon.agents.report(Sighting(Agent(name="tester"), "agent", False, session), Report(**said))


@on_a_loop
async def test_a_flood_waits_is_never_unseen_and_is_all_counted(away, receiver):
    with away() as daemon:
        daemon.presence.set_away(True)
        asks = []
        for number in range(30):
            asks.append(present(daemon, f"Number {number}?"))
            await send_due(daemon, after=1)
        for number in range(6):
            report(daemon, f"s{number}", finished=True, last_message=f"Turn {number}")
        report(daemon, "s0", state=AgentState.WORKING)
        await send_due(daemon, after=25)
        assert len(receiver.requests) == 4 and not daemon.router._unreported[asks[-1].id].done()

        await send_due(daemon, after=10)
        questions, turns = (request.json for request in receiver.requests[4:])
        assert "26" in questions["title"] and questions["message"].endswith("More in your inbox: 22")
        assert re.findall(r"Turn (\d)", turns["message"]) == list("1234") and turns["title"].endswith(": 5")
        assert all(daemon.router._unreported[ask.id].result() for ask in asks)


@on_a_loop
async def test_a_service_that_limits_is_left_alone_and_what_waits_is_not_unseen(away, receiver):
    with away() as daemon:
        receiver.replies.append((429, {}))
        limited = present(daemon, "Limited?")
        await send_due(daemon)
        behind = present(daemon, "Behind it?")
        await send_due(daemon, after=50)
        assert len(receiver.requests) == 1 and "limiting" in daemon.phone_health.statuses()[0].problems[0]
        assert not any(daemon.router.is_unseen(ask.id) for ask in (limited, behind))
        await send_due(daemon, after=11)
        assert len(receiver.requests) == 3 and daemon.phone_health.statuses()[0].problems == ()


@on_a_loop
async def test_an_ask_that_waits_for_a_service_that_is_removed_is_unseen(away):
    with away() as daemon:
        ask = present(daemon, "Stranded?")
        daemon.config.update({"pushUrls": []})
        assert daemon.router.is_unseen(ask.id)


@on_a_loop
async def test_a_turn_is_not_retried_once_its_agent_has_gone_on(away, receiver):
    with away() as daemon:
        daemon.presence.set_away(True)
        receiver.replies.append((500, {}))
        report(daemon, "s", finished=True, last_message="Done")
        await send_due(daemon)
        report(daemon, "s", state=AgentState.WORKING)
        assert [delivery.status for delivery in daemon.outbox.recent(9)] == ["withdrawn"]
