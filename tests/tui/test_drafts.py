"""One draft for the browser and the terminal."""

from playwright.sync_api import expect

from tests.support.screen import needs
from tests.tui.driving import answering

pytestmark = needs("tmux")

COMMENT = {"text": "Keep it", "quote": "a", "file": "x.py", "side": "old", "startLine": 3, "endLine": 3}
COMMENTS = [COMMENT | {"anchor": [0, 1]}, {"text": " ", "quote": "b", "anchor": [1, 2]}]


def draft(daemon, ask, at, **fields):
    assert daemon.owner("PUT", f"/ui/asks/{ask}/draft", {"picks": {}, "texts": {}, "at": at} | fields).json["saved"]


def test_a_page_and_a_terminal_follow_each_other(shared, open_page):
    questions = [
        {"question": "Which?", "options": ["EU", "US"], "multiSelect": True},
        {"question": "Name?"},
        {"question": "Run?", "editable": "ls"},
    ]
    ask = shared.ask({"questions": questions})
    page = open_page(shared.link(ask))
    page.locator("[name='q0.other']").fill("Mars")
    with answering(shared, ask) as terminal:
        terminal.sees("[x] Other: Mars")
        terminal.press("2", "Tab", "Soon", "Tab", "Enter", "Ada", "Enter", "e", " -l", "Enter", "2", "Enter")
        for name, text in {"q0.other": "Mars", "q0.note": "Soon", "q1": "Ada", "q2.text": "ls -l"}.items():
            expect(page.locator(f"[name='{name}']")).to_have_value(text)
        expect(page.locator("[name=q0][value='1']")).to_be_checked()
        expect(page.locator("[name=q2][value=false]")).to_be_checked()
        page.locator(".tabs button").last.click()
        page.locator("[data-submit]").click()
        terminal.sees("exit 3")  # with no claim that its text was not sent


def test_comments_and_files_go_along_but_only_through_the_review(shared):
    ask = shared.ask({"context": "a b", "questions": [{"question": "Ship?", "kind": "approve", "required": False}]})
    file = shared.owner("POST", f"/api/v1/asks/{ask}/attachments?name=log.txt", b"x").json["id"]
    draft(shared, ask, 1, picks={"q0": ["true"]}, step=1, comments=COMMENTS, attachments={"q0": [file, "removed"]})
    with answering(shared, ask) as terminal:
        terminal.sees("(*) Approve", "Comments: 1, Attachments: 1")
        terminal.press("y", "2", "Enter")
        terminal.sees("Check your answers", "Reject, log.txt", "Keep it")
        draft(shared, ask, 1e15, picks={"q0": ["true"]}, step=1)
        terminal.sees("(*) Approve", "The draft was changed elsewhere.")
        terminal.press("y", "2", "Enter", "y")
        result = shared.result(ask, wait=30)
    (answer,) = result["answers"]
    assert (answer["approved"], answer["attachments"][0]["name"], result["comments"]) == (False, "log.txt", [COMMENT])


def test_typing_survives_leaving_and_comments_go_with_a_decline(shared):
    ask = shared.ask({"context": "a b", "question": "Name?"})
    draft(shared, ask, 1, comments=COMMENTS)
    with answering(shared, ask) as terminal:
        terminal.sees("1>")
        terminal.press("half a", "C-c")
        terminal.sees("exit 6")
    with answering(shared, ask, "--plain") as terminal:
        terminal.sees("[half a]", "Comments: 1")
        terminal.press("Enter")
        terminal.sees("(y/n)>")
        draft(shared, ask, 1e15, texts={"q0": "another", "reason": "Not mine"})
        terminal.sees("The draft was changed elsewhere.")
        terminal.press("y", "Enter")
        terminal.sees("another\nComments")
        terminal.press("/decline", "Enter", "Enter")
        result = shared.result(ask, wait=30)
    assert (result["status"], result["reason"], result["comments"]) == ("declined", "Not mine", [COMMENT])


def test_enter_does_not_undo_a_decision_that_was_changed_elsewhere(shared):
    ask = shared.ask({"questions": [{"question": "Drop?", "kind": "approve"}, {"question": "Why?", "required": False}]})
    with answering(shared, ask) as terminal:
        terminal.sees("Approve")
        terminal.press("1")
        terminal.sees("(*) Approve")
        draft(shared, ask, 1e15, picks={"q0": ["false"]})
        terminal.sees("(*) Reject")
        terminal.press("Enter", "Enter", "y")
        assert shared.result(ask, wait=30)["answers"][0]["approved"] is False


def test_an_empty_line_keeps_a_drafted_note(shared):
    ask = shared.ask({"question": "Drop?", "kind": "approve"})
    draft(shared, ask, 1, texts={"q0.note": "After the backup"})
    with answering(shared, ask, "--plain") as terminal:
        terminal.sees("1>")
        terminal.press("/note", "Enter")
        terminal.sees("[After the backup]")
        terminal.press("Enter", "1", "Enter")
        terminal.sees("Check your answers")
        terminal.press("y", "Enter")
        assert shared.result(ask, wait=30)["answers"][0]["note"] == "After the backup"


def test_an_unsent_message_stops_at_the_review_and_goes_as_a_note(shared):
    shim = shared.shim()
    call = shim.ask("Drop it today?", kind="approve")
    with answering(shared, shared.waiting("Drop it today?")) as terminal:
        terminal.sees("Approve")
        terminal.press("C-r", "only after the backup", "Escape")
        terminal.sees("goes along as a note")
        terminal.press("1", "Enter")
        terminal.sees("Check your answers")
        terminal.press("y")
        assert shim.result(call)["answers"][0]["note"] == "only after the backup"
