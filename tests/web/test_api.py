import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from ask_shim import __version__
from tests.support.waiting import until


def test_health(shared):
    assert shared.http("GET", "/healthz").json == {"ok": True, "version": __version__}


def test_a_long_poll_returns_the_answer(shared):
    ask_id = shared.ask("Long poll?")
    assert shared.result(ask_id, wait=0.05)["status"] == "open"
    with ThreadPoolExecutor() as pool:
        result = pool.submit(shared.result, ask_id, 60)
        shared.answer(shared.waiting("Long poll?"), freeText="here")
        assert result.result()["answers"][0]["freeText"] == "here"


def test_of_answers_that_race_one_wins(shared):
    ask_id = shared.ask("Race?")

    def submit(text):
        return shared.owner("POST", f"/api/v1/asks/{ask_id}/answer", {"answers": [{"id": "q1", "freeText": text}]})

    with ThreadPoolExecutor(8) as pool:
        statuses = [reply.status for reply in pool.map(submit, "abcdefgh")]
    assert sorted(statuses) == [200] + [409] * 7
    assert shared.result(ask_id)["answers"][0]["freeText"] == "abcdefgh"[statuses.index(200)]


def test_the_list_is_newest_first_filtered_and_paged(askd):
    ids = [askd.ask("Same?") for _ in range(5)]
    assert askd.agent("POST", f"/api/v1/asks/{ids[2]}/cancel").json["status"] == "cancelled"
    first = askd.owner("GET", "/api/v1/asks?status=open&limit=3").json
    rest = askd.owner("GET", f"/api/v1/asks?status=open&limit=3&cursor={first['next']}").json
    assert [ask["id"] for ask in first["asks"] + rest["asks"]] == [ids[4], ids[3], ids[1], ids[0]]
    assert rest["next"] is None
    (cancelled,) = askd.asks("cancelled")
    assert (cancelled["title"], cancelled["waiting"], cancelled["agent"]["project"]) == ("Same?", False, "shop")
    assert [(question["id"], question["question"]) for question in cancelled["questions"]] == [("q1", "Same?")]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "not valid JSON"),
        (b"[]", 400, "JSON object"),
        (b'{"question": "\xff"}', 400, "not valid JSON"),
        (b'{"question": "?", "minimum": NaN}', 400, "finite"),
        (b'{"x":' + b"[" * 40 + b"]" * 40 + b"}", 400, "32 levels"),
        (b"[" * 100_000, 400, "32 levels"),
        (b'{"question": "' + b"x" * 4 * 2**20 + b'"}', 413, "4 MiB"),
    ],
    ids=range(7),
)
def test_a_bad_body_is_refused_with_its_cause(shared, body, status, cause):
    reply = shared.agent("POST", "/api/v1/asks", body)
    assert reply.status == status
    assert cause in reply.json["error"]


def test_half_an_emoji_and_a_nul_are_stored(shared):
    ask_id = shared.ask("Cut \ud83d here\0?")
    assert shared.answer(ask_id, freeText="\udc00")["answers"][0] == {
        "id": "q1",
        "question": "Cut \ufffd here\0?",
        "selected": [],
        "freeText": "\ufffd",
    }


def test_the_list_marks_a_reply_and_puts_the_latest_answer_first(askd):
    shim, older, newer = askd.shim(), askd.ask("Older?"), askd.ask("Newer?")
    askd.answer(newer, freeText="1")
    askd.answer(older, freeText="2")
    ask_id = shim.call("ask_user", {"question": "Which?", "wait": False})["id"]
    askd.owner("POST", f"/api/v1/asks/{ask_id}/messages", {"text": "Why?"})
    assert "Replied" not in askd.owner("GET", "/ui/list").text
    # A reply cannot be to a message that the agent has not been given.
    assert shim.call("ask_status", {"id": ask_id, "reply": "Still here", "wait": False})["userMessage"] == "Why?"
    shim.call("ask_status", {"id": ask_id, "reply": "Because", "wait": False})
    assert re.findall(r"Replied|\w+\?", askd.owner("GET", "/ui/list").text) == ["Replied", "Which?", "Older?", "Newer?"]


def test_a_leased_ask_outlives_the_gap_between_polls_and_not_its_caller(shared):
    headers = {"Askd-Agent": '{"lease": true}'}
    ask_id = shared.agent("POST", "/api/v1/asks", {"question": "Leased?"}, headers=headers).json["id"]
    assert [shared.result(ask_id, wait=0.6)["status"] for _ in range(3)] == ["open"] * 3
    until(lambda: shared.details(ask_id)["status"] == "cancelled", "the lease to lapse")


def test_a_long_poll_hears_that_its_ask_is_unseen_as_soon_as_the_browser_has_failed(askd):
    browser, _ = askd.fake_program("browser")
    askd.env["BROWSER"] = browser
    ask_id = askd.configure(autoOpenBrowser=True, tabWaitSeconds=1).ask("Seen?")
    assert askd.result(ask_id, wait=3600)["unseen"]
    assert "unseen" not in askd.result(ask_id, wait=0.1)
