import json
import re

import pytest

from tests.support.shim import ERAS
from tests.support.waiting import until

EVERY_KIND = [
    {"question": "Which database?", "options": ["SQLite", {"id": "pg", "label": "PostgreSQL"}]},
    {"question": "Which checks?", "options": ["lint", "tests"], "multiSelect": True},
    {"question": "Name?", "id": "name"},
    {"question": "Seats?", "kind": "number"},
    {"question": "Cache?", "kind": "boolean"},
    {"question": "Migrate?", "kind": "approve"},
    {"question": "Anything else?", "required": False},
]


def entry(number, question, **fields):
    return {"id": number, "question": question, "selected": [], "freeText": None, **fields}


@pytest.mark.parametrize("era", ERAS)
def test_every_kind_comes_back_whole_in_text_and_in_structure(shared, era):
    shim = shared.shim(era=era)
    call = shim.begin("ask_user", {"title": f"Kinds {era}", "questions": EVERY_KIND})
    ask_id = shared.waiting(f"Kinds {era}")
    shared.answer(
        ask_id,
        {"id": "q1", "selected": ["pg"], "note": "16 or newer"},
        {"id": "q2", "selected": ["tests"], "freeText": "fuzz"},
        {"id": "name", "freeText": "名前 🙂\n"},
        {"id": "q4", "value": 3},
        {"id": "q5", "value": False},
        {"id": "q6", "approved": False, "note": "Friday"},
    )
    result = shim.result(call)
    assert json.loads(shim.reply(call)["result"]["content"][0]["text"]) == result
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", result.pop("answeredAt"))
    assert "rejected" in result.pop("message")
    assert result == {
        "id": ask_id,
        "status": "answered",
        "answeredBy": "owner",
        "via": "api",
        "answers": [
            entry("q1", "Which database?", selected=["pg"], note="16 or newer"),
            entry("q2", "Which checks?", selected=["tests"], freeText="fuzz"),
            entry("name", "Name?", freeText="名前 🙂\n"),
            entry("q4", "Seats?", value=3),
            entry("q5", "Cache?", value=False),
            entry("q6", "Migrate?", approved=False, note="Friday"),
            entry("q7", "Anything else?", skipped=True),
        ],
    }
    until(lambda: shared.details(ask_id)["deliveredAt"], "the delivery to be recorded")


def test_only_an_answered_approval_says_approved(shared):
    shim = shared.shim("--timeout-ms", "1000")
    question = {"questions": [{"question": "Drop it?", "kind": "approve"}]}
    expired = shim.call("ask_user", question)
    opened = [shim.call("ask_user", question | {"wait": False, "timeoutSeconds": 0}) for _ in range(3)]
    shared.answer(opened[0]["id"], approved=True)
    shared.owner("POST", f"/api/v1/asks/{opened[1]['id']}/decline", {"reason": "Ask the DBA"})
    cancelled = shim.call("ask_cancel", {"id": opened[2]["id"]})
    approved, declined = (shim.call("ask_status", {"id": ask["id"]}) for ask in opened[:2])

    assert approved["approved"] is True
    assert declined["reason"] == "Ask the DBA"
    assert "in a loop" in expired["message"]
    unanswered = {"open": opened[0], "declined": declined, "expired": expired, "cancelled": cancelled}
    for status, result in unanswered.items():
        assert result["status"] == status
        assert not {"answers", "approved"} & result.keys()


def test_cancelling_an_answered_ask_returns_its_answer(shared):
    ask_id = shared.ask("Too late?")
    shared.answer(ask_id, freeText="yes")
    assert shared.shim().call("ask_cancel", {"id": ask_id})["answers"][0]["freeText"] == "yes"


def test_any_number_may_wait(shared):
    ask_id = shared.ask("Many waiters?")
    shims = [shared.shim(era=era) for era in ERAS]
    calls = [shim.begin("ask_status", {"id": ask_id}, progress=True) for shim in shims]
    for shim in shims:
        assert shim.message("notifications/progress")["params"]["progressToken"] == "progress"
    assert shims[0].call("ask_status", {"id": ask_id, "wait": False})["status"] == "open"
    shared.answer(ask_id, freeText="all of you")
    assert [shim.result(call)["status"] for shim, call in zip(shims, calls, strict=True)] == ["answered"] * 2


def test_a_repeated_key_returns_the_same_ask_marked_replayed(shared):
    shim = shared.shim()
    arguments = {"question": "Once?", "idempotency_key": "once", "wait": False}
    first = shim.call("ask_user", arguments)
    shared.answer(first["id"], freeText="once")
    again = shim.call("ask_user", arguments)
    assert "replayed" not in first
    assert (again["id"], again["status"], again["replayed"]) == (first["id"], "answered", True)
    assert "idempotencyKey" in shim.refusal("ask_user", arguments | {"question": "Twice?"})


def test_mistakes_are_tool_errors_and_the_connection_lives_on(shared):
    shim = shared.shim()
    assert shim.refusal("ask_user", {"questions": [{"kind": "text"}]}).startswith("questions.0.question: ")
    assert "no ask with this id" in shim.refusal("ask_status", {"id": "nothing"})
    assert shim.call("ask_user", {"question": "Still there?", "wait": False})["status"] == "open"


def test_the_inbox_learns_who_asks(askd):
    (askd.project / ".git").mkdir()
    (askd.project / ".git/HEAD").write_text("ref: refs/heads/fix/login\n")
    (askd.project / "api").mkdir()
    askd.shim(name="codex-mcp-client", cwd=askd.project / "api").ask("Who?")
    askd.waiting("Who?")
    askd.shim("--name", "reviewer").ask("And who?")
    askd.waiting("And who?")
    assert [(a["agent"]["name"], a["agent"]["project"], a["agent"]["branch"]) for a in askd.asks()] == [
        ("codex-mcp-client", "api", "fix/login"),
        ("reviewer", "shop", "fix/login"),
    ]
