import asyncio

import pytest

from ask_daemon.model.agents import AgentState, Report
from ask_daemon.model.ask import Agent
from ask_daemon.model.events import AlertRaised
from ask_daemon.service import terminal_waits
from ask_daemon.service.agents import Sighting
from ask_daemon.surfaces import turns
from ask_daemon.surfaces.notifier import Notifier
from ask_daemon.surfaces.windows import BrowserSurface
from tests.support.daemon import unstarted_daemon
from tests.support.waiting import PATIENCE, run_async

SIGHTING = Sighting(Agent(name="codex", project="shop", path="/src/shop"), "agent", False, session="a")
WORK = Report(state=AgentState.WORKING, prompt="Fix login", takes_messages=True)
FINISH = Report(state=AgentState.IDLE, finished=True, last_message="Shall I **push**?")
WAKE, WAIT = Report(state=AgentState.WORKING), Report(state=AgentState.WAITING)
INTERRUPT, END = Report(state=AgentState.IDLE), Report(state=AgentState.ENDED)


def alerts_after(steps, folder, monkeypatch, setting):
    """A step is a report, seconds that pass, or a message from the inbox."""
    monkeypatch.setattr(terminal_waits, "SETTLE_SECONDS", 0)
    monkeypatch.setattr(turns, "SETTLE_SECONDS", 0)

    async def scenario():
        with unstarted_daemon(folder, monkeypatch, turnNotification=setting) as daemon:
            heard = []
            daemon.events.subscribe(AlertRaised, heard.append)
            for step in [*steps, 0]:
                if isinstance(step, Report):
                    agent_id = daemon.agents.report(SIGHTING, step).id
                elif isinstance(step, str):
                    daemon.agent_messages.send(agent_id, step)
                else:
                    daemon.now += step
                    for _ in range(5):  # turns of the loop: a timer, and the task that it starts
                        await asyncio.sleep(0)
            return heard, agent_id

    return run_async(scenario())


@pytest.mark.parametrize(
    ("steps", "setting", "count"),
    [
        ([WORK, 60, FINISH, 1, FINISH], "unwatched", 1),
        ([WORK, 60, FINISH, 1, WORK, 60, FINISH], "unwatched", 2),
        ([WORK, 5, FINISH], "unwatched", 0),
        ([WORK, 5, FINISH, 60, WAKE, 5, FINISH], "unwatched", 1),
        ([WORK, 60, FINISH, WORK, 5, FINISH], "unwatched", 1),
        ([WORK, 5, FINISH, 9, WORK, 5, FINISH], "unwatched", 0),
        ([WAKE, WORK, 5, FINISH], "unwatched", 0),
        ([WORK, 5, FINISH], "always", 1),
        ([WORK, 60, FINISH], "never", 0),
        ([WORK, 5, FINISH, 1, "Yes", WORK, 5, FINISH], "unwatched", 1),
        ([WORK, 60, INTERRUPT, 1, WORK, 5, FINISH], "unwatched", 0),
        ([WORK, 60, FINISH, WORK], "always", 0),
        ([WORK, 60, FINISH, END], "always", 0),
        ([WORK, 5, END, FINISH.model_copy(update={"state": END.state})], "unwatched", 1),
    ],
)
def test_which_turns_notify(tmp_path, monkeypatch, steps, setting, count):
    alerts, agent_id = alerts_after(steps, tmp_path, monkeypatch, setting)
    said = ("Fix login · Codex · shop has finished", "Shall I push?", agent_id)
    assert [(alert.title, alert.body, alert.agent_id) for alert in alerts] == [said] * count


@pytest.mark.parametrize(
    ("steps", "setting", "count"),
    [
        ([WORK, 5, FINISH], "unwatched", 1),
        ([WORK, 5, FINISH], "never", 0),
        ([WORK, 5, FINISH, WORK], "unwatched", 0),
        ([WORK, 5, FINISH.model_copy(update={"last_message": "Pushed."})], "unwatched", 0),
    ],
)
def test_a_quick_turn_notifies_once_its_question_is_left_unanswered(tmp_path, monkeypatch, steps, setting, count):
    monkeypatch.setattr(turns, "UNANSWERED_SECONDS", 0)
    alerts, _ = alerts_after(steps, tmp_path, monkeypatch, setting)
    assert [alert.body for alert in alerts] == ["Shall I push?"] * count


def test_a_quick_turn_that_fails_notifies_of_its_error(tmp_path, monkeypatch):
    monkeypatch.setattr(turns, "UNANSWERED_SECONDS", 0)
    failure = FINISH.model_copy(update={"last_message": "No credit", "failed": True})
    (alert,), _ = alerts_after([WORK, 2, failure], tmp_path, monkeypatch, "unwatched")
    assert (alert.title, alert.body) == ("Fix login · Codex · shop has stopped on an error", "No credit")


@pytest.mark.parametrize(
    ("steps", "count"),
    [
        ([WORK, WAIT, 9, WAIT, 9, Report(last_message="Still here"), 9], 1),
        ([WORK, WAIT, 9, WAKE, WAIT], 2),
        ([WORK, WAIT, WAKE], 0),
        ([WORK, WAIT, END], 0),
    ],
)
def test_each_wait_in_a_terminal_that_lasts_notifies_once(tmp_path, monkeypatch, steps, count):
    alerts, agent_id = alerts_after(steps, tmp_path, monkeypatch, "never")
    said = ("Fix login · Codex · shop is waiting in its terminal", agent_id)
    assert [(alert.title, alert.agent_id) for alert in alerts] == [said] * count


def test_a_click_on_the_desktop_opens_the_agent_and_its_next_turn_withdraws_the_notification(tmp_path, monkeypatch):
    calls = asyncio.Queue()

    async def show(self, title, body, on_click):
        on_click()
        return "n1"

    monkeypatch.setattr(turns, "SETTLE_SECONDS", 0)
    monkeypatch.setattr(Notifier, "show", show)
    monkeypatch.setattr(Notifier, "withdraw", lambda self, identifier: calls.put(identifier))
    monkeypatch.setattr(BrowserSurface, "open_page", lambda self, page: calls.put(page))

    async def scenario():
        with unstarted_daemon(tmp_path, monkeypatch, notification=True) as daemon:
            async with asyncio.timeout(PATIENCE):
                agent_id = daemon.agents.report(SIGHTING, FINISH).id
                assert await calls.get() == f"/agents/{agent_id}"
                daemon.agents.report(SIGHTING, WORK)
                assert await calls.get() == "n1"

    run_async(scenario())
