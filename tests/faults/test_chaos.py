"""Agents ask, prompt and get replies, while the daemon, the shims and the hooks are killed at random.

CHAOS="asks kills seed" sets the size; the seed fixes the plan, though not how the processes interleave.
"""

import contextlib
import os
import time
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.chat.driver import connect
from tests.chat.fake_telegram import FakeTelegram
from tests.faults.chaos.agent import Agent
from tests.faults.chaos.person import Person
from tests.faults.chaos.run import AGENTS, PATIENCE, VICTIMS, Run
from tests.support.prompts import make_project

ASKS, KILLS, SEED = map(int, os.environ.get("CHAOS", "120 15 1").split())
pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")


def report(ledger):
    print(time.strftime("%X"), dict(sorted(ledger.counts.items())), f"{len(ledger.violations)} violations", flush=True)


def play(run, person):
    with ThreadPoolExecutor(AGENTS + 2) as pool:
        people = [pool.submit(person.use_the_api), pool.submit(person.use_the_chat)]
        agents = [pool.submit(agent.work) for agent in run.agents]
        try:
            while wait(agents, 30).not_done:
                report(run.ledger)
        finally:
            run.waiting_jobs.clear()
            run.finish()
    for future in (*people, *agents):
        future.result()


def stored_commands(run):
    cursor = ""
    while cursor is not None:
        page = run.owner("GET", f"/api/v1/asks?limit=500&cursor={cursor}").json
        yield from (ask["action"]["input"]["command"] for ask in page["asks"] if ask["action"])
        cursor = page["next"]


@pytest.mark.timeout(2 * PATIENCE + 10 * KILLS)
def test_nothing_is_lost_delivered_twice_or_allowed_by_nobody(askd):
    with contextlib.closing(FakeTelegram()) as phone:
        connect(askd.configure(retrySeconds=0.5, **phone.settings).start(), phone)
        askd.owner("PUT", "/api/v1/presence", {"away": True})
        run = Run(askd, phone, ASKS, KILLS, SEED)
        projects = [make_project(askd.root / name) for name in ("cart", "search")]
        run.agents = [Agent(run, number, projects[number // 2 % 2]) for number in range(AGENTS)]
        for agent in run.agents:
            agent.introduce()
        play(run, person := Person(run))

        askd.start()
        for agent in run.agents:
            agent.hear_the_rest()
        ledger = run.ledger
        ledger.check_questions(askd.result)
        ledger.check_calls(stored_commands(run))
        ledger.check_rules(person.stored_rules())
        ledger.check_replies(askd.sql("SELECT text, status FROM agent_messages"))

    report(ledger)
    assert not ledger.violations
    assert askd.sql("PRAGMA integrity_check") == [("ok",)]
    assert ledger.counts["questions"] + ledger.counts["prompts"] == ASKS
    assert ledger.counts["prompts answered through the API"] >= ledger.counts["prompts"] // 5
    happened = ["rules made", "rules removed", "prompts allowed by rules", "taps and replies in the chat"]
    happened += [f"kills of {victim}" for victim in VICTIMS]
    assert all(ledger.counts[what] for what in happened) and ledger.heard
