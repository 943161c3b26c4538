"""The client gives up, cancels, exits or is killed."""

import pytest

from tests.support.sdk import SdkClients
from tests.support.shim import ERAS
from tests.support.waiting import PATIENCE, until


def nobody_waits_for(sandbox, ask_id):
    until(lambda: not sandbox.details(ask_id)["waiting"], "nobody to be waiting")


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("departure", ["cancel", "exit", "kill"])
@pytest.mark.parametrize("answered_meanwhile", [False, True])
def test_the_retry_gets_the_same_ask(shared, era, departure, answered_meanwhile):
    text = f"Retry {era} {departure} {answered_meanwhile}?"
    first = shared.shim(era=era)
    abandoned = first.ask(text)
    ask_id = shared.waiting(text)
    if departure == "cancel":
        first.cancel(abandoned)
    else:
        first.process.stdin.close() if departure == "exit" else first.process.kill()
        first.process.wait(PATIENCE)
    nobody_waits_for(shared, ask_id)

    if answered_meanwhile:
        shared.answer(ask_id, freeText="kept")
    second = first if departure == "cancel" else shared.shim(era=era)
    retry = second.ask(text)
    if not answered_meanwhile:
        shared.answer(shared.waiting(text), freeText="kept")
    result = second.result(retry)
    assert (result["id"], result["answers"][0]["freeText"]) == (ask_id, "kept")
    assert result.get("replayed", False) is answered_meanwhile
    assert [ask["title"] for ask in shared.asks()].count(text) == 1
    assert not first.has_reply(abandoned)


def test_an_approval_reaches_one_call_and_only_in_the_shim_that_asked(shared):
    shim = shared.shim()
    call = shim.ask("One approval?", kind="approve")
    ask_id = shared.waiting("One approval?")
    shim.cancel(call)
    nobody_waits_for(shared, ask_id)
    shared.answer(ask_id, approved=True)

    shared.shim().ask("One approval?", kind="approve")
    assert shared.waiting("One approval?") != ask_id
    arguments = {"question": "One approval?", "kind": "approve", "wait": False}
    calls = [shim.begin("ask_user", arguments) for _ in range(3)]
    assert [shim.result(call)["status"] for call in calls] == ["answered", "open", "open"]


def test_asking_twice_needs_two_answers_even_if_the_client_cancels_after_success_and_exits(shared):
    ids = set()
    for _ in range(3):
        shim = shared.shim(name="opencode")
        call = shim.ask("Again?")
        shared.answer(shared.waiting("Again?"), freeText="once")
        ids.add(shim.result(call)["id"])
        shim.cancel(call)
        shim.process.stdin.close()
        shim.process.wait(PATIENCE)
    assert len(ids) == 3


def test_an_ask_that_nobody_comes_back_for_is_cancelled(askd):
    askd.configure(abandonSeconds=0.2)
    shim = askd.shim()
    held = shim.call("ask_user", {"question": "Held?", "wait": False})["id"]
    shim.ask("Abandoned?")
    abandoned = askd.waiting("Abandoned?")
    shim.kill()
    until(lambda: askd.details(abandoned)["status"] == "cancelled", "the cancellation")
    assert askd.details(held)["status"] == "open"


def test_a_client_with_a_60_second_limit_gets_a_later_answer_with_no_configuration(askd):
    askd.start()
    watcher = askd.shim(name="opencode")
    with SdkClients(askd) as sdk:
        client = sdk.stdio("legacy", name="cursor", read_timeout_seconds=60)
        call = sdk.begin(client, "ask_user", {"question": "Much later?"})
        ask_id = askd.waiting()
        patient = watcher.begin("ask_status", {"id": ask_id}, progress=True)

        opened = call.result(90).structured_content
        assert (opened["id"], opened["status"]) == (ask_id, "open")
        assert all(words in opened["message"] for words in ("not answered yet", "do not guess", "ask_status"))
        status = sdk.begin(client, "ask_status", {"id": ask_id})
        reports = watcher.expect(lambda: [m for m in watcher.messages if "params" in m][6:])  # past the first minute
        assert reports[0]["params"]["progress"] >= 60
        askd.answer(ask_id, freeText="at last")
        assert status.result(PATIENCE).structured_content["answers"][0]["freeText"] == "at last"
    assert watcher.result(patient)["status"] == "answered"


def test_a_choice_left_by_one_agent_is_not_consent_for_another_that_ran_beside_it(shared):
    first, second = shared.shim(), shared.shim()
    arguments = {"question": "Ship it, asked by two?", "options": ["Approve", "Hold"]}
    second.result(second.begin("ask_templates", {}))  # it is connected
    first.begin("ask_user", arguments)
    ask_id = shared.waiting(arguments["question"])
    first.process.kill()
    first.process.wait(PATIENCE)
    nobody_waits_for(shared, ask_id)
    shared.answer(ask_id, selected=["Approve"])
    assert second.result(second.begin("ask_user", arguments | {"wait": False}))["status"] == "open"
    restarted = shared.shim()
    assert restarted.result(restarted.begin("ask_user", arguments))["id"] == ask_id
