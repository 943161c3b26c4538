import os

import pytest

from ask_daemon.model.errors import Conflict, StorageFailed
from tests.support.service import caller, proposal


def test_a_replayed_call_finds_its_own_ask_and_is_no_repeat(service):
    ask = service.open(who=caller(call_key="k"))
    service.answer(ask)
    service.restart()
    again, replayed = service.asks.open(proposal(), caller(call_key="k"))
    assert (again.id, replayed) == (ask.id, False)


def test_an_identical_call_takes_over_an_ask_with_no_waiter(service):
    assert service.open().id == service.open(who=caller("shim-b")).id


@pytest.mark.parametrize(
    "other",
    [
        caller(name="gemini"),
        caller(path="/src/blog"),
        caller(branch="release"),
        caller(credential="owner"),
        caller(verified=False),
        caller(may_rejoin=False),
    ],
)
def test_no_other_caller_takes_it_over(service, other):
    assert service.open().id != service.open(who=other).id


def test_unverified_calls_never_join_even_with_a_key(service):
    ids = {service.open(proposal(idempotency_key=key), caller(verified=False)).id for key in (None, None, "k", "k")}
    assert len(ids) == 4


def test_an_ask_with_a_waiter_or_a_known_id_is_not_taken_over(service):
    waited_for = service.open()
    service.asks.add_waiter(waited_for.id)
    held = service.open()
    service.asks.mark_id_shared(held.id)
    assert len({waited_for.id, held.id, service.open().id}) == 3


def test_an_undelivered_answer_is_collected_for_ten_minutes(service):
    ask = service.answer(service.open())
    service.now += 599
    collected, replayed = service.asks.open(proposal(), caller())
    assert (collected.id, replayed) == (ask.id, True)
    service.now += 2
    assert service.open().id != ask.id


def test_a_delivered_answer_is_never_collected(service):
    ask = service.answer(service.open())
    service.asks.mark_delivered(ask.id)
    assert service.open().status == "open"


@pytest.mark.parametrize(
    ("kind", "answer", "survives_restart"),
    [
        ("approve", {"approved": True}, False),
        ("boolean", {"value": True}, False),
        ("boolean", {"value": False}, False),
        ("approve", {"approved": False}, True),
        ("number", {"value": 1}, True),
        ("text", {"free_text": "Go ahead"}, True),
    ],
)
@pytest.mark.parametrize("shim", ["shim-a", "alongside", "restarted", None])
def test_an_answer_passes_to_its_own_shim_perhaps_to_a_restart_and_never_to_a_second_agent(
    service, kind, answer, survives_restart, shim
):
    joining, deploy = service.asks.joining, proposal("Deploy?", kind)
    joining.shim_connected("shim-a", service.now)
    ask = service.answer(service.open(deploy), **answer)
    joining.shim_connected("alongside", service.now + 1)
    joining.shim_left("shim-a", service.now + 2)
    joining.shim_connected("restarted", service.now + 3)
    service.now += 4
    passes = shim == "shim-a" or (shim == "restarted" and survives_restart)
    assert (service.open(deploy, caller(shim)).id == ask.id) is passes


def test_an_answer_stays_with_a_shim_that_is_connected_or_running(service):
    service.asks.joining.shim_connected("shim-a", service.now)
    connected = service.answer(service.open())
    running = service.answer(service.open(who=caller("idle", shim_pid=os.getpid())))
    service.asks.joining.shim_connected("later", service.now + 1)
    assert service.open(who=caller("later")).id not in (connected.id, running.id)


@pytest.mark.parametrize(("age", "passes"), [(3, True), (100, False)])
def test_after_a_restart_of_the_daemon_only_a_new_shim_collects(service, age, passes):
    ask = service.answer(service.open(who=caller(shim_pid=2**31 - 1)))
    service.now += 200
    service.restart()
    service.asks.joining.shim_connected("shim-b", service.now - age)
    assert (service.open(who=caller("shim-b")).id == ask.id) is passes


def test_an_approval_stays_on_its_branch(service):
    deploy = proposal("Deploy?", "approve")
    ask = service.answer(service.open(deploy, caller(branch="fix")), approved=True)
    assert service.open(deploy, caller(branch="main")).status == "open"
    assert service.open(deploy, caller(branch="fix")).id == ask.id


def test_an_approval_never_passes_between_calls_that_have_no_shim(service):
    deploy = proposal("Deploy?", "approve")
    service.answer(service.open(deploy, caller(None)), approved=True)
    assert service.open(deploy, caller(None)).status == "open"


def test_after_a_restart_a_live_shim_has_time_to_claim_its_ask(service):
    ask = service.open(who=caller(shim_pid=os.getpid()))
    service.now += 1
    service.restart()
    rival = service.open(who=caller("shim-b"))
    service.asks.add_waiter(rival.id)
    assert rival.id != ask.id
    service.asks.joining.heard_from("shim-a", service.now)
    assert service.open(who=caller("shim-c")).id == ask.id


def test_an_idempotency_key_joins_until_a_day_after_delivery(service):
    keyed = proposal(idempotency_key="release-7")
    ask = service.answer(service.open(keyed))
    service.now += 10 * 86400
    service.asks.mark_delivered(ask.id)
    service.now += 86399
    again, replayed = service.asks.open(keyed, caller("shim-b", name="other", may_rejoin=False))
    assert (again.id, replayed) == (ask.id, True)
    assert service.open(keyed, caller(path="/src/blog")).id != ask.id
    with pytest.raises(Conflict, match="idempotencyKey"):
        service.open(proposal("Other?", idempotency_key="release-7"))
    service.now += 2
    assert service.open(keyed).status == "open"


def test_a_delivery_that_could_not_be_stored_still_counts(service):
    deploy = proposal("Deploy?", "approve")
    ask = service.answer(service.open(deploy), approved=True)
    service.database.rows("PRAGMA query_only = ON")
    service.asks.mark_delivered(ask.id)
    with pytest.raises(StorageFailed):
        service.open(deploy)
    service.database.rows("PRAGMA query_only = OFF")
    assert service.open(deploy).status == "open"


@pytest.mark.parametrize("key", [None, "k"])
@pytest.mark.parametrize(
    ("first", "second", "deadline"),
    [(60, 600, 620), (600, 30, 50), (60, 0, None), (0, 60, 80), (None, 60, 80), (60, 60, 60), (60, None, 60)],
)
def test_asking_again_with_a_new_timeout_moves_the_deadline(service, key, first, second, deadline):
    ask = service.open(proposal(timeout_seconds=first, default_timeout_seconds=600, idempotency_key=key))
    service.now += 20
    for _ in range(2):
        assert service.open(proposal(timeout_seconds=second, idempotency_key=key)).id == ask.id
        service.now += 5
    service.asks.typing(service.asks.get(ask.id))
    service.restart()
    assert service.asks.get(ask.id).deadline == (deadline and ask.created_at + deadline)
