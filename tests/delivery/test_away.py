"""Away, and what reaches the phone, through a real daemon and a stand-in for ntfy."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.rules.calls import request_for
from tests.support.agents import FakeAgent
from tests.support.prompts import HookedAgent, bash
from tests.support.waiting import until

BASE_URL = "http://ask.example.com"
IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148 Safari/604.1"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@pytest.fixture
def askd(askd, receiver):
    ntfy = f"ntfy://127.0.0.1:{receiver.port}/s3cret?mode=private"
    return askd.configure(pushUrls=ntfy, baseUrl=BASE_URL, forwardMinutes=600, retrySeconds=0.02)


def set_away(askd, away):
    assert askd.start().owner("PUT", "/api/v1/presence", {"away": away}).json == {"away": away}


def is_away(askd):
    return askd.owner("GET", "/api/v1/presence").json["away"]


def open_ask(askd, text):
    return askd.agent("POST", "/api/v1/asks", {"questions": [{"question": text}]}).json


def phone_findings(askd):
    findings = json.loads(askd.run("doctor", "--json").stdout)
    return [(finding["level"], finding["text"]) for finding in findings if finding["subject"] == "Phone"]


def test_away_sends_what_is_waiting_and_then_each_turn_once(askd, receiver):
    ask_id = askd.ask("Waiting?")
    idle, resumed = FakeAgent(askd, "a").finish("Shall I push?"), FakeAgent(askd, "b").finish("Stale")
    resumed.report("working")
    set_away(askd, True)
    pushes = {request.json["message"].splitlines()[0]: request for request in (receiver.next(), receiver.next())}
    assert pushes["Waiting?"].headers["X-Click"].startswith(f"{BASE_URL}/r/{ask_id}/owner/")
    assert pushes["Shall I push?"].headers["X-Click"] == f"{BASE_URL}/agents/{idle.id}"

    idle.finish("Shall I push?")
    set_away(askd, False)
    set_away(askd, True)
    resumed.finish("Fresh")
    push = receiver.next().json
    assert push["message"].startswith("Fresh\n") and push["title"].endswith("has finished")
    assert len(receiver.requests) == 3
    askd.configure(chatDetail="titles")
    resumed.finish("Private")
    assert b"Private" not in receiver.next().body


def test_a_wait_in_a_terminal_is_pushed_but_not_one_that_has_an_ask_or_was_handed_back(askd, receiver):
    handed = FakeAgent(askd.start(), "c", "codex").report("working")
    prompt = handed.post("/api/v1/prompts", request_for(askd.project, "make").model_dump())["id"]
    assert askd.owner("POST", f"/api/v1/asks/{prompt}/decline", {}).status == 200
    set_away(askd, True)
    handed.report("waiting")
    asking = FakeAgent(askd, "a", "opencode")
    ask_id = asking.post("/api/v1/asks", {"question": "Which?"})["id"]
    assert receiver.next().json["message"].startswith("Which?")
    with ThreadPoolExecutor() as pool:
        pool.submit(askd.result, ask_id, wait=60)
        asking.report().await_state("waiting")
        asking.report("waiting")
        FakeAgent(askd, "b", "gemini").report("waiting", lastMessage="Stale")
        push = receiver.next().json
        askd.answer(ask_id, freeText="That")
    assert push["title"] == "Gemini CLI · shop · main is waiting in its terminal"
    assert push["message"].startswith("Gemini CLI shows a prompt that askd cannot answer.")


def test_an_ask_whose_call_was_given_up_is_pushed_only_when_its_agent_asks_again(askd, receiver):
    gone = askd.shim()
    gone.ask("Given up?")
    ask_id = askd.waiting()
    gone.process.stdin.close()
    until(lambda: "Nobody is waiting" in askd.owner("GET", f"/ui/asks/{ask_id}/status").text, "its call to end")
    HookedAgent(askd, askd.project).ask(*bash("make"))
    askd.configure(forwardMinutes=0).asks()
    push = receiver.next().json
    assert push["message"].startswith("Bash: make\n") and push["title"].endswith("needs your approval")
    askd.shim().ask("Given up?")
    assert receiver.next().json["message"].startswith("Given up?\n")


def test_no_tab_opens_until_the_owner_is_back(askd, receiver):
    browser, calls = askd.fake_program("browser")
    askd.env["BROWSER"] = browser
    set_away(askd.configure(autoOpenBrowser=True), True)
    ask = open_ask(askd, "Now?")
    assert receiver.next().json["message"].startswith("Now?")
    assert "unseen" not in askd.result(ask["id"], wait=0.5) and not calls()
    set_away(askd, False)
    until(calls, "a tab to open")


def test_where_the_owner_answers_says_whether_they_are_away(askd, receiver):
    code = askd.start().link().rpartition("/")[2]
    tab = askd.http("POST", "/ui/signin", {"code": code}).json["token"]

    def answer(token, **headers):
        path, body = f"/api/v1/asks/{askd.ask('Which?')}/answer", {"answers": [{"id": "q1", "freeText": "This"}]}
        assert askd.http("POST", path, body, token=token, headers=headers).status == 200
        return is_away(askd)

    script = askd.token("owner")
    assert not answer(script)
    assert answer(tab, **{"User-Agent": IPHONE})
    assert answer(script)
    assert not answer(tab)
    assert answer(tab, **{"Askd-Via": "touch"})
    assert not answer(script, **{"Askd-Via": "terminal"})

    askd.configure(forwardMinutes=0).ask("Pushed?")
    while not (request := receiver.next()).json["message"].startswith("Pushed?"):
        pass
    askd.http("POST", request.headers["X-Click"].removeprefix(BASE_URL), b"q0=Yes", headers=FORM)
    assert is_away(askd)
    agent = FakeAgent(askd, "a").report("working", takesMessages=True)
    assert askd.http("POST", f"/api/v1/agents/{agent.id}/messages", {"text": "Go on"}, token=tab).status == 201
    assert not is_away(askd)


def test_away_with_no_phone_tells_the_agent_the_inbox_and_doctor(askd):
    set_away(askd.configure(pushUrls=[], autoOpenBrowser=True), True)
    assert open_ask(askd, "Anyone?")["unseen"]
    assert askd.agent("GET", "/api/v1/agent/viewers").json == {"present": False}  # so a hook hands its prompt back
    assert "no phone is set up" in askd.owner("GET", "/ui/list").text
    assert [level for level, _ in phone_findings(askd)] == ["fault"]
    assert "No phone is set up" in askd.run("test-phone").stderr


def test_an_outage_is_retried_and_reported_until_a_push_gets_through(askd, receiver):
    set_away(askd.configure(autoOpenBrowser=True, retrySeconds=0.2), True)
    receiver.replies.append((503, {}))
    assert "unseen" not in askd.result(open_ask(askd, "A hiccup?")["id"], wait=2)
    assert [receiver.next().json["message"][:9] for _ in range(2)] == ["A hiccup?"] * 2

    receiver.replies += [(403, {})] * 99
    assert askd.result(open_ask(askd, "Refused?")["id"], wait=30)["unseen"]
    askd.kill()
    cause = "ntfy: The push service answered 403. Check the credentials in pushUrls."
    assert cause in askd.start().owner("GET", "/ui/list").text
    assert phone_findings(askd) == [("fault", f"Not reached by push. {cause}")]
    failed = askd.run("test-phone")
    assert failed.returncode and failed.stderr.strip() == cause

    receiver.replies.clear()
    assert askd.run("test-phone").stdout == "ntfy: sent.\n"
    until(lambda: not askd.sql("SELECT 1 FROM outbox WHERE status != 'sent'"), "the refused push to go")
    assert askd.owner("GET", "/api/v1/phone").json["surfaces"] == [{"name": "push", "problems": []}]
    assert "s3cret" not in askd.log
