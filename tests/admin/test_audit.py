"""The files kept for each ask, from a real daemon."""

import json
import os
from datetime import date, timedelta
from pathlib import Path

import pytest

from tests.inbox.samples import APPROVAL, DIFF, THREE_CHOICES
from tests.support.waiting import until


def written(askd, ask_id, name):
    """The file's path, once it is there."""
    return until(lambda: next(Path(askd.runtime["data"]).glob(f"*/{ask_id}/{name}"), None), name)


def document(askd, ask_id, name):
    return json.loads(written(askd, ask_id, name).read_text("utf-8"))


def test_the_files_appear_on_opening_and_are_completed_on_settling(shared):
    ask_id = shared.ask(APPROVAL)
    page = written(shared, ask_id, "render.html")
    created = shared.details(ask_id)["createdAt"]
    assert page.parent.parent.name == created[:10]
    spec = {"requestId": ask_id, "token": ask_id, "savedAt": created, "args": APPROVAL}
    assert document(shared, ask_id, "spec.json") == spec
    assert not page.with_name("response.json").exists()

    result = shared.answer(ask_id, approved=False, note="金曜日 <b>")
    response = {"requestId": ask_id, "token": ask_id, "savedAt": result["answeredAt"], "result": result}
    assert document(shared, ask_id, "response.json") == response
    assert "金曜日 &lt;b&gt;" in page.read_text("utf-8")
    assert sorted(path.name for path in page.parent.iterdir()) == ["render.html", "response.json", "spec.json"]
    if os.name == "posix":
        assert not any(
            path.stat().st_mode & 0o077 for path in (page.parent.parent, page.parent, *page.parent.iterdir())
        )


@pytest.mark.parametrize(
    ("tool", "arguments", "answer", "result"),
    [
        ("ask", {"title": "Ship?"}, {"approved": True}, {"action": "approve"}),
        (
            "user_prompt",
            {"reason": "Naming", "questions": ["Name?"]},
            {"freeText": "Ada"},
            "User responded to 1 question(s):\n\n1. Q: Name?\n   A: Ada",
        ),
    ],
)
def test_the_result_is_in_the_dialect_that_asked(shared, tool, arguments, answer, result):
    before = {ask["id"] for ask in shared.asks()}
    shared.shim("--tools", "all").begin(tool, arguments)
    (ask_id,) = until(lambda: {ask["id"] for ask in shared.asks()} - before)
    shared.answer(ask_id, **answer)
    assert document(shared, ask_id, "response.json")["result"] == result
    assert document(shared, ask_id, "spec.json")["args"] == arguments


def test_the_page_stands_alone(shared, open_page):
    context = f"![x](http://127.0.0.1:1/x.png) </style><script>document.title = 'ran'</script>\n```diff\n{DIFF}```"
    path = written(shared, shared.ask(THREE_CHOICES | {"title": "Plan", "context": context}), "render.html")
    page, requested = open_page("about:blank"), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(path.as_uri())
    assert (requested, page.title(), page.locator("script, link, img").count()) == ([path.as_uri()], "Plan", 0)
    assert page.locator(".question:visible").count() == 3
    assert page.locator(".diff").first.evaluate("(it) => getComputedStyle(it).borderTopWidth") == "1px"


def test_a_failed_write_fails_no_ask_and_a_crash_loses_no_file(askd):
    day = written(askd, askd.ask("First?"), "render.html").parent.parent
    day.rename(day.with_name("aside"))
    days = [day, day.with_name(str(date.fromisoformat(day.name) + timedelta(days=1)))]  # midnight may pass
    for each in days:
        each.write_text("in the way")
    blocked, still_open = askd.ask("Blocked?"), askd.ask("Open?")
    assert askd.answer(blocked, freeText="yes")["status"] == "answered"
    until(lambda: "audit trail is behind" in askd.log)
    askd.owner("GET", "/ui/history/count")  # files it, so that only the audit's own record is left to go by
    crashed = askd.ask("Crashed?")
    askd.answer(crashed, freeText="no")
    pid = askd.kill()
    for each in days:
        each.unlink()
    askd.start().await_successor(pid)
    for ask_id, text in ((blocked, "yes"), (crashed, "no")):
        assert document(askd, ask_id, "response.json")["result"]["answers"][0]["freeText"] == text
    assert "Open?" in written(askd, still_open, "render.html").read_text("utf-8")


def test_deletion_and_retention_take_only_their_own_folders(askd):
    deleted, old, still_open = (askd.ask(text) for text in ("Deleted?", "Old?", "Open?"))
    for ask_id in (deleted, old):
        askd.answer(ask_id, freeText="yes")
    written(askd, old, "response.json")
    pages = [written(askd, ask_id, "render.html") for ask_id in (deleted, old, still_open)]
    days = {page.parent.parent for page in pages}  # two, if midnight has passed
    foreign = Path(askd.runtime["data"], "2001-01-01", "f" * 32)
    foreign.mkdir(parents=True)
    askd.owner("DELETE", f"/ui/asks/{deleted}")
    pid = askd.kill()
    askd.configure(retentionDays=1e-9).start().await_successor(pid)
    until(
        lambda: [path.name for day in days for path in day.glob("*")] == [still_open],
        "only the open ask's folder to be left",
    )
    assert [ask["id"] for ask in askd.asks()] == [still_open]

    askd.answer(still_open, freeText="yes")
    askd.owner("DELETE", "/ui/history")
    until(lambda: not any(day.exists() for day in days), "the empty day to go")
    assert foreign.is_dir()
