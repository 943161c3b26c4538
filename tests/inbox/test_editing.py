"""Edit, then approve."""

from urllib.parse import parse_qs

from playwright.sync_api import expect

from ask_daemon.model.codec import read_answers
from ask_daemon.model.form import Form
from ask_daemon.render.pages import render
from ask_daemon.web.guest.posted import state_in
from tests.inbox.driving import archived, armed, assert_not_submitted, press
from tests.inbox.samples import asking
from tests.inbox.test_every_page import faults_on

COMMAND = asking({"question": "Run this?", "editable": "\nrm -r build\u202e\r\n</textarea>"})


def test_editing_then_approving(daemon, shim, call):
    page, ask_id, request_id = call(COMMAND)
    box = page.get_by_role("textbox", name="Edit before approving")
    expect(box).to_have_value("\nrm -r build\u202e\n</textarea>")
    expect(page.locator(".invisible")).to_have_text(["⟨U+202E⟩"])
    press(page, "e", "Control+a", "Delete", "Escape", "1", "Enter")
    expect(page.get_by_text("There is no text left to approve.")).to_be_visible()
    page.keyboard.type("dir 1\nhj?")
    assert_not_submitted(page, daemon, ask_id)

    page.reload()
    expect(box).to_have_value("dir 1\nhj?")
    assert faults_on(page) == []
    press(armed(page), "1", "Enter")
    (answer,) = shim.result(request_id)["answers"]
    assert (answer["approved"], answer["text"], answer["edited"]) == (True, "dir 1\nhj?", True)
    expect(page.locator(".locked .editable")).to_contain_text("Edited")
    expect(page.locator(".unsent-draft")).to_have_count(0)
    assert "dir 1\nhj?" in archived(daemon, ask_id)
    page.goto(f"{daemon.url}/history")
    expect(page.locator(".answer-summary")).to_have_text("Edited: dir 1 hj?")
    expect(page.locator(".row.settled .title")).to_contain_text("Edited · ")


def test_an_edit_that_is_undone_is_no_edit(daemon, show):
    page, ask_id = show(COMMAND)
    page.get_by_role("textbox", name="Edit before approving").fill("ls")
    page.get_by_role("button", name="Undo edits").click()
    page.get_by_role("button", name="Approve").click()
    expect(page.locator(".locked .editable")).to_contain_text("As proposed")
    assert daemon.result(ask_id)["answers"][0]["edited"] is False
    assert "answer-summary" not in daemon.owner("GET", "/ui/history/rows").text
    assert "Edited" not in daemon.owner("GET", "/ui/list").text


def test_control_enter_leads_from_the_text_to_approve(daemon, show):
    page, ask_id = show(asking({"question": "Commit?", "editable": "Fix"}))
    press(armed(page), "e", "End", "!", "Control+Enter")
    expect(page.get_by_role("button", name="Approve")).to_be_focused()
    expect(page.locator(".question > .error:not(:empty)")).to_have_count(0)
    assert_not_submitted(page, daemon, ask_id)
    press(page, "Enter")
    assert daemon.result(ask_id, wait=15)["answers"][0]["text"] == "Fix!"


def test_the_guest_form_is_edited_with_no_script(daemon, open_page):
    form = Form.model_validate(daemon.details(daemon.ask(COMMAND))["form"])
    html = render(
        "guest/form.html", "en", form=form, lead="", state=None, problems=(), failure=None, own=None, along={}
    )
    page = open_page("about:blank", java_script_enabled=False)
    page.route("**/guest", lambda route: route.fulfill(body=html, content_type="text/html"))
    page.goto(f"{daemon.url}/guest")
    expect(page.locator(".invisible")).to_have_text(["⟨U+202E⟩"])

    def approved_text():
        with page.expect_navigation(), page.expect_request("**/guest") as posted:
            page.get_by_role("button", name="Approve").click()
        return read_answers(form, state_in(form, parse_qs(posted.value.post_data)))[0].text

    assert approved_text() == form.questions[0].editable
    page.get_by_role("textbox", name="Edit before approving").fill("make\nclean")
    assert approved_text() == "make\nclean"
