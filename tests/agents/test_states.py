import os
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ask_daemon.model.agents import AgentRecord, AgentState, Report
from tests.support.agents import FakeAgent, listed
from tests.support.shim import ERAS
from tests.support.waiting import until

THE_SHIMS_PARENT = SimpleNamespace(pid=os.getpid())


def test_agents_that_need_the_person_come_first_and_ended_ones_are_left_out(askd):
    working = FakeAgent(askd, "a").report("working", prompt="Fix the\ncart total")
    idle = FakeAgent(askd, "b", "codex").report("working", prompt="First").finish("Shall I push?", title="Release")
    ended = FakeAgent(askd, "c").report("ended")
    asking = FakeAgent(askd, "d").report("working", prompt="Migrate")
    ask_id = asking.post("/api/v1/asks", {"question": "Now?"})["id"]
    with ThreadPoolExecutor() as pool:
        pool.submit(askd.result, ask_id, 60)
        askd.waiting()
        assert [(one["id"], one["state"], one["title"], one["lastMessage"]) for one in listed(askd)] == [
            (asking.id, "waiting", "Migrate", None),
            (idle.id, "idle", "Release", "Shall I push?"),
            (working.id, "working", "Fix the cart total", None),
        ]
        askd.owner("PATCH", f"/api/v1/agents/{asking.id}", {"title": "Orders"})
        assert askd.details(ask_id)["agent"].items() >= {"id": asking.id, "title": "Orders", "host": None}.items()
        askd.answer(ask_id, freeText="Yes")
    assert asking.shown["state"] == "working"
    assert listed(askd, "?all=true")[-1]["id"] == ended.id


def test_an_answer_that_nobody_waits_for_does_not_end_a_wait_in_the_terminal(askd):
    agent = FakeAgent(askd, "a", "codex").report("waiting")
    askd.answer(agent.post("/api/v1/asks", {"question": "Now?"})["id"], freeText="Yes")
    assert agent.shown["state"] == "waiting"


def test_an_agent_outlives_a_crash_of_the_daemon_and_ends_with_its_process(askd):
    survivor, victim = (FakeAgent(askd, name).finish() for name in "ab")
    askd.kill()
    victim.process.kill()
    askd.start()
    victim.await_state("ended")
    assert survivor.shown["state"] == "idle"
    survivor.process.kill()
    survivor.await_state("ended")


def test_a_new_conversation_ends_the_one_that_its_process_had_in_whichever_order_they_report(shared):
    old = FakeAgent(shared, "before clear").report("working", at=100, alone=True)
    new = FakeAgent(shared, "after clear", process=old.process).report("idle", at=102, alone=True)
    old.finish(at=101, alone=True)
    assert (old.shown["state"], new.shown["state"]) == ("ended", "idle")
    old.report("idle", at=103, alone=True)  # resumed
    assert (old.shown["state"], new.shown["state"]) == ("idle", "ended")


def test_an_agent_elsewhere_is_alive_only_while_it_is_connected(shared):
    agent = FakeAgent(shared, "remote", host="build-7").finish()
    assert agent.listen(wait=5) == {"messages": [], "done": False}
    assert (agent.shown["state"], agent.shown["host"]) == ("idle", "build-7")
    agent.await_state("ended")


@pytest.mark.parametrize("era", ERAS)
def test_a_client_with_no_hooks_is_known_by_its_shim(shared, era):
    shim = shared.shim(era=era, name=f"plain {era}")
    [agent] = until(lambda: [one for one in listed(shared) if one["client"] == f"plain {era}"])
    assert (agent["project"], agent["canReply"], agent["reportsState"]) == ("shop", False, False)
    shim.ask(f"Whose, in {era}?")
    assert shared.details(shared.waiting(f"Whose, in {era}?"))["agent"]["id"] == agent["id"]
    shim.kill()
    until(lambda: agent["id"] not in [one["id"] for one in listed(shared)], "the agent to end")


@pytest.mark.parametrize("first", ["shim", "hook"])
def test_hooks_and_shim_of_one_process_are_one_agent_and_follow_a_new_conversation(askd, first):
    agent = FakeAgent(askd, "one", process=THE_SHIMS_PARENT)
    if first == "hook":
        agent.report("working", alone=True)
    shim = askd.shim(name="claude-code")
    shim.reply(shim.request("tools/list"))
    agent.report("working", alone=True)
    assert [one["id"] for one in listed(askd)] == [agent.id]

    cleared = FakeAgent(askd, "two", process=THE_SHIMS_PARENT).report("working", alone=True)
    shim.ask("After the clear?")
    assert askd.details(askd.waiting())["agent"]["id"] == cleared.id
    assert [one["id"] for one in listed(askd)] == [cleared.id]


def test_a_resumed_conversation_takes_the_place_of_the_agent_that_its_new_shim_made(askd):
    before = FakeAgent(askd, "one").report("ended")
    shim = askd.shim(name="claude-code")
    until(lambda: listed(askd), "the shim's agent")
    FakeAgent(askd, "one", process=THE_SHIMS_PARENT).report("working")
    shim.ask("Resumed?")
    assert askd.details(askd.waiting())["agent"]["id"] == before.id
    assert [one["id"] for one in listed(askd)] == [before.id]


def test_a_call_that_names_its_session_joins_that_agent(askd):
    one, _ = (FakeAgent(askd, name, "codex", process=THE_SHIMS_PARENT).report("working") for name in "ab")
    shim = askd.shim(name="codex-mcp-client")
    shim.request("tools/call", {"name": "ask_user", "arguments": {"question": "Mine?"}}, {"sessionId": "a"})
    assert askd.details(askd.waiting())["agent"]["id"] == one.id
    assert len(listed(askd)) == 2


@given(st.lists(st.sampled_from(AgentState), min_size=1, max_size=8), st.randoms())
def test_the_latest_report_decides_whatever_the_order_of_arrival(states, chance):
    reports = [Report(state=state, at=at + 1, finished=state == "idle") for at, state in enumerate(states)]
    chance.shuffle(reports)
    record = AgentRecord(id="a", client="codex", scope="agent", since=0)
    for report in reports:
        record = record.after(report, 100)
    assert record.state is states[-1]
