"""One truth, and nothing dropped: late taps, restarts, floods and outages."""

import threading

from tests.chat.driver import approval, await_problem, is_open, new_agent, prompt, settled, status
from tests.support.waiting import PATIENCE, until


def test_a_late_doubled_or_replayed_tap_changes_nothing_and_says_why(askd, phone):
    asked = approval(askd)
    message = phone.shown("Deploy?")
    tapped = phone.tap(message, "Reject")
    assert not phone.toast(tapped)
    phone.deliver(tapped.wire)
    assert "already been counted" in phone.toast(tapped)
    assert "already settled. Rejected" in phone.toast(phone.tap(message, "Approve"))
    phone.say("wait", message)
    phone.shown("Nothing changed", "Rejected")
    assert settled(askd, asked)["answers"][0]["approved"] is False


def test_a_message_says_how_its_ask_ended_elsewhere(askd, phone):
    first, second, third = (approval(askd, f"Deploy {name}?") for name in "abc")
    message = phone.shown("Deploy c?")
    askd.answer(first, approved=True)
    askd.agent("POST", f"/api/v1/asks/{second}/cancel")
    assert not phone.shown("Deploy a?", "Approved · through the API").buttons
    assert not phone.shown("Deploy b?", "Cancelled").buttons
    phone.messages.pop(message.id)  # the person deletes it
    phone.say("a note", message)
    phone.press("Note: a note", "Approve")
    assert settled(askd, third)["answers"][0]["note"] == "a note"


def test_deleting_an_ask_forgets_what_was_typed_and_a_tap_then_removes_the_buttons(askd, phone):
    asked = approval(askd)
    phone.say("hush", phone.shown("Deploy?"))
    message = phone.shown("Note: hush")
    until(lambda: not status(askd, phone)["queued"])
    phone.down = True
    askd.agent("POST", f"/api/v1/asks/{asked}/cancel")
    assert askd.owner("DELETE", f"/ui/asks/{asked}").status == 200
    assert askd.sql("SELECT 1 FROM chat_posts WHERE body LIKE '%hush%'") == []
    phone.down = False
    assert "no longer open" in phone.toast(phone.tap(message, "Approve"))
    assert phone.shown("no longer open").id == message.id


def test_a_restart_keeps_edits_that_are_owed_and_taps_made_meanwhile(askd, phone):
    first, second = approval(askd, "One?"), approval(askd, "Two?")
    one, two = phone.shown("One?"), phone.shown("Two?")
    until(lambda: not status(askd, phone)["queued"])
    phone.down = True
    askd.answer(first, approved=False)
    askd.kill()
    phone.down = False
    late = phone.tap(one, "Approve")
    phone.tap(two, "Approve")
    doubled = phone.tap(two, "Reject")
    askd.start()
    assert "Rejected" in phone.toast(late) and "Approved" in phone.toast(doubled)
    assert [settled(askd, each)["answers"][0]["approved"] for each in (first, second)] == [False, True]
    assert not phone.shown("One?", "Rejected").buttons
    assert len(phone.all("One?")) == len(phone.all("Two?")) == 1


def test_thirty_prompts_and_a_kill_are_each_answered_once(askd, phone, tmp_path):
    killed, queued = threading.Event(), threading.Event()

    def kill_in_mid_send(message):
        if "job-08" in message.text and not killed.is_set():
            queued.wait(PATIENCE)
            askd.kill()
            killed.set()

    phone.on_send = kill_in_mid_send
    agent = new_agent(askd)
    asked = [prompt(agent, tmp_path, f"make job-{number:02}") for number in range(30)]
    labels = ["Approve" if number % 3 else "Reject" for number in range(30)]
    for number in range(4):
        phone.tap(phone.shown(f"job-{number:02}"), labels[number])
    queued.set()
    assert killed.wait(PATIENCE)
    unrecorded = phone.shown("job-08")
    phone.tap(phone.shown("job-04"), labels[4])
    askd.start()
    phone.shown("job-09")
    phone.tap(unrecorded, labels[8])
    for number in range(30):
        message = phone.shown(f"job-{number:02}")
        if labels[number] in message.buttons:
            phone.tap(message, labels[number])
            phone.tap(message, "Reject" if labels[number] == "Approve" else "Approve")
    results = [settled(askd, each) for each in asked]
    assert [result["answers"][0]["approved"] for result in results] == [label == "Approve" for label in labels]
    assert {result["via"] for result in results} == {phone.name}
    phone.wait(lambda: not any(message.buttons for message in phone.all()), "every button to go")
    assert len(phone.all("make job-")) == 30


def test_a_rate_limit_is_waited_out_and_is_not_unseen(askd, phone):
    askd.configure(autoOpenBrowser=True)
    phone.retry_after = [1]
    asked = [approval(askd, f"Deploy {number}?") for number in range(3)]
    phone.shown("Deploy 2?")
    assert [message.text.count(f"Deploy {number}?") for number, message in enumerate(phone.all("Deploy "))] == [1] * 3
    assert not any(askd.result(each).get("unseen") for each in asked)


def test_an_agent_is_told_when_its_ask_cannot_reach_the_phone(askd, phone):
    askd.configure(autoOpenBrowser=True)
    phone.down = True
    assert askd.result(approval(askd), wait=30)["unseen"]


def test_an_outage_and_a_revoked_token_are_reported_and_retried(askd, phone):
    phone.down = True
    asked = approval(askd)
    await_problem(askd, phone, "unreachable")
    phone.down, phone.revoked = False, True
    assert "revoked" in await_problem(askd, phone, "unauthorized")["message"]
    health = askd.owner("GET", "/api/v1/phone").text
    assert "revoked" in health and not any(secret in health for secret in phone.secrets)
    assert "revoked" in askd.run("doctor").stdout
    phone.revoked = False
    phone.press("Deploy?", "Approve")
    assert not is_open(askd, asked)
    await_problem(askd, phone, None)
