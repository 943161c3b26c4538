import dataclasses

import pytest

from ask_daemon.model import limits
from ask_daemon.model.ask import Agent, Caller
from ask_daemon.model.errors import TooMany
from ask_daemon.service.askers import MUTE_SECONDS
from ask_daemon.web.inbox.asks import pending_values
from tests.support.daemon import unstarted_daemon
from tests.support.service import OWNER, caller, proposal
from tests.support.waiting import run_async

LOOPING = Caller(Agent(name="codex", id="a1"))


def flood(service, count, who=LOOPING):
    with service.database.transaction():
        return [service.open(who=who) for _ in range(count)]


def test_an_agent_at_its_quota_is_told_to_stop_and_the_others_still_ask(service):
    first = service.open(proposal(idempotency_key="k"), LOOPING)
    flood(service, limits.OPEN_ASKS_OF_AN_AGENT - 1)
    service.restart()
    with pytest.raises(TooMany, match=r"1,000 asks open.*Stop asking"):
        service.open(who=LOOPING)
    assert service.open(proposal(idempotency_key="k"), LOOPING).id == first.id
    other = service.open(who=Caller(Agent(name="codex", id="a2")))
    service.answer(first)
    service.open(who=LOOPING)
    service.asks.cancel_all(service.asks.askers.open_ids("a1"), OWNER)
    assert [ask.id for ask in service.asks.open_summaries()] == [other.id]
    assert [group.ask_ids for group in service.asks.askers.groups()] == [[other.id]]


def test_no_flood_keeps_another_agent_from_the_list(service):
    flood(service, 210)
    flood(service, 30, caller(name="script", may_rejoin=False))
    one, two, three = (service.open(who=caller(path=path, may_rejoin=False)) for path in ("/a", "/b", "/a"))
    groups = pending_values(service)["groups"]
    assert [ask.id for _, asks in groups[:2] for ask in asks] == [one.id, three.id, two.id]
    assert [(len(group.ask_ids), len(asks)) for group, asks in groups[2:]] == [(210, 197), (30, 1)]


def test_a_muted_agent_reaches_no_surface_for_a_day(tmp_path, monkeypatch):
    async def scenario():
        with unstarted_daemon(tmp_path, monkeypatch, pushUrls=["json://127.0.0.1:1/"], forwardMinutes=0) as daemon:
            daemon.asks.askers.set_muted("a1", True)
            daemon.restart()
            looping = dataclasses.replace(LOOPING, keeps_id=True)
            muted, other = (daemon.asks.open(proposal(), who)[0] for who in (looping, caller(keeps_id=True)))
            assert not daemon.waiting.begin(muted).unseen
            daemon.router._sweep()
            assert list(daemon.router._forwarded) == [other.id]
            assert [group.is_muted for group in daemon.asks.askers.groups()] == [False, True]
            daemon.now += MUTE_SECONDS
            assert not daemon.asks.askers.is_muted("a1")
            await daemon.tasks.cancel()

    run_async(scenario())
