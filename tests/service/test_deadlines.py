import pytest

from ask_daemon.model import limits
from ask_daemon.model.errors import AlreadySettled, TooMany
from tests.support.service import caller, proposal


@pytest.mark.parametrize(
    ("call", "flag", "setting", "default", "lifetime"),
    [
        (None, None, None, None, None),
        (None, None, None, 600, 600),
        (None, None, 5000, 600, 5),
        (None, None, 0, 600, None),
        (None, 7000, 5000, 600, 7),
        (45, 7000, 5000, 600, 45),
        (0, 7000, 5000, 600, None),
    ],
)
def test_the_deadline_comes_from_call_then_setting_then_tool(make_service, call, flag, setting, default, lifetime):
    service = make_service(timeoutMs=setting)
    ask = service.open(proposal(timeout_seconds=call, default_timeout_seconds=default), caller(timeout_ms=flag))
    assert ask.deadline == (lifetime and service.now + lifetime)


def test_an_ask_expires_at_its_deadline_even_across_a_restart(service):
    ask = service.open(proposal(timeout_seconds=60), caller(keeps_id=True))
    service.pass_time(59)
    service.restart()
    assert service.status(ask) == "open"
    service.pass_time(1)
    assert service.status(ask) == "expired"


def test_an_answer_after_the_deadline_is_refused_before_any_sweep(service):
    ask = service.open(proposal(timeout_seconds=60))
    service.now += 60
    with pytest.raises(AlreadySettled, match="expired"):
        service.answer(ask)


def test_typing_extends_only_a_tools_default_deadline(service):
    soft = service.open(proposal("A", default_timeout_seconds=600), caller(keeps_id=True))
    hard = service.open(proposal("B", timeout_seconds=600), caller(keeps_id=True))
    service.pass_time(590)
    for ask in (soft, hard):
        service.asks.save_draft(ask.id, {"q1": "half"})
    service.pass_time(500)
    assert (service.status(soft), service.status(hard)) == ("open", "expired")


def test_an_ask_is_cancelled_ten_minutes_after_its_last_waiter_or_keystroke(service):
    ask = service.open()
    waiter = service.asks.add_waiter(ask.id)
    service.pass_time(5000)
    waiter.release()
    service.pass_time(599)
    service.asks.save_draft(ask.id, {})
    service.pass_time(599)
    assert service.status(ask) == "open"
    service.pass_time(1)
    assert service.status(ask) == "cancelled"
    assert service.asks.get(ask.id).response.via == "abandoned"


def test_an_ask_whose_id_the_agent_holds_is_never_abandoned(service):
    ask = service.open()
    service.asks.mark_id_shared(ask.id)
    service.pass_time(100_000)
    service.restart()
    service.pass_time(100_000)
    assert service.status(ask) == "open"


@pytest.mark.parametrize("interruption", ["restart", "sleep"])
def test_the_ten_minutes_start_afresh(service, interruption):
    ask = service.open()
    service.pass_time(590)
    service.now += 8 * 3600
    if interruption == "restart":
        service.restart()
    service.pass_time(599)
    assert service.status(ask) == "open"
    service.pass_time(1)
    assert service.status(ask) == "cancelled"


def test_nothing_is_scheduled_when_nothing_can_end(service):
    service.open(who=caller(keeps_id=True))
    assert service.timekeeper.sweep() is None


def test_the_limit_on_open_asks(service, monkeypatch):
    monkeypatch.setattr(limits, "OPEN_ASKS", 2)
    first, _ = service.open(proposal("A")), service.open(proposal("B"))
    with pytest.raises(TooMany, match="2 asks are open"):
        service.open(proposal("C"))
    service.answer(first)
    assert service.open(proposal("C")).status == "open"


def test_a_lease_lapses_with_its_last_waiter_though_the_agent_has_the_id(service):
    ask = service.open(who=caller(keeps_id=True, lease=True))
    waiter = service.asks.add_waiter(ask.id)
    service.pass_time(100_000)
    assert service.status(ask) == "open"
    waiter.release()
    service.pass_time(1)
    assert (service.status(ask), service.asks.get(ask.id).response.by) == ("cancelled", "agent")


def test_a_lease_waits_for_its_holder_after_a_restart(service):
    ask = service.open(who=caller(lease=True))
    service.restart()
    service.pass_time(14)
    assert service.status(ask) == "open"
    service.pass_time(2)
    assert service.status(ask) == "cancelled"
