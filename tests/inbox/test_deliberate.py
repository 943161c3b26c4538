"""Only a deliberate act approves, and only what was seen."""

import pytest
from playwright.sync_api import expect

from ask_daemon.model.form import Form
from ask_daemon.render.pages import render
from tests.inbox.driving import answers, assert_not_submitted, press
from tests.inbox.samples import APPROVAL, asking

HIDDEN_PIXELS = "(box) => (box.style.fieldSizing = 'fixed', box.scrollHeight - box.clientHeight)"


@pytest.fixture
def paused(daemon, open_page):
    """Opens an ask on a page whose time passes only when the test says so, and lets a second pass."""

    def open_ask(ask_id, **options):
        page = open_page("about:blank", **options)
        page.clock.install(time=0)
        page.clock.pause_at(3600)
        page.goto(daemon.link(ask_id))
        page.wait_for_selector(".form")
        page.clock.run_for(1000)
        return page

    return open_ask


def test_a_second_tap_does_not_approve_the_next_ask(daemon, paused, device):
    first, second = (daemon.ask({"question": f"Drop {name}?", "kind": "approve"}) for name in ("tmp", "users"))
    page = paused(first, **device)
    box = page.get_by_role("button", name="Approve").bounding_box()
    tap = page.touchscreen.tap if device else page.mouse.click
    spot = (box["x"] + 20, box["y"] + 10)
    tap(*spot)
    page.wait_for_selector(f"[data-id='{second}'] .form")
    assert answers(daemon, first) == [{"approved": True}]
    for _ in range(3):
        page.clock.run_for(700)
        tap(*spot)
        press(page, "Enter")
        assert_not_submitted(page, daemon, second)
    page.clock.run_for(800)
    page.mouse.click(*spot)  # Chromium counts quick taps by its own clock, and the form ignores all but the first
    assert answers(daemon, second) == [{"approved": True}]


def test_arrows_and_typing_never_leave_enter_on_approve(daemon, paused):
    daemon.answer(daemon.ask(APPROVAL), approved=True)  # so that P has an earlier approval to offer
    ask_id = daemon.ask(APPROVAL)
    page = paused(ask_id)
    arrows = [[f"Arrow{name}"] * times for name in ("Right", "Left", "Down", "Up") for times in (1, 2)]
    for keys in [*arrows, "top", "ply", "port 8081", "81", "10", "1.", ["1", "Backspace"]]:
        for key in keys:
            press(page, key)
            page.clock.run_for(700)
        press(page, "Enter")
        page.clock.run_for(2000)
        press(page, "Enter")
        assert page.locator("form fieldset:enabled").count() == 1, keys
    press(page, "2", "ArrowLeft", "ArrowRight", "ArrowUp")
    expect(page.get_by_role("button", name="Reject")).to_be_focused()
    press(page, "x")
    expect(page.locator("#toast")).to_contain_text("not a shortcut")
    press(page, "Escape", "1", "Enter")
    assert answers(daemon, ask_id) == [{"approved": True}]


def test_a_word_with_an_r_does_not_submit_the_recommendation(daemon, paused):
    options = [{"label": "Approve", "recommended": True}, {"label": "Hold"}]
    ask_id = daemon.ask(asking({"question": "Ship?", "options": options, "allowOther": False}))
    page = paused(ask_id)
    press(page, *"rely", "Enter", "Enter")
    assert_not_submitted(page, daemon, ask_id)


def test_all_of_an_editable_command_shows_without_field_sizing(daemon, show, device):
    command = "make " + " ".join(f"--with-part-{n}\t{'x' * n}" for n in range(50)) + "\n\n&& rm -rf build"
    page, _ = show({"question": "Run?", "editable": command}, **device)
    box = page.get_by_role("textbox", name="Edit before approving")

    assert box.evaluate(HIDDEN_PIXELS) == 0
    box.fill("ls")
    page.get_by_role("button", name="Undo edits").click()
    assert box.evaluate(HIDDEN_PIXELS) == 0
    box.fill(command * 2)
    assert box.evaluate(HIDDEN_PIXELS) == 0
    page.reload()
    expect(box).to_have_value(command * 2)
    assert box.evaluate(HIDDEN_PIXELS) == 0


@pytest.mark.parametrize("field", ["editable", "question"])
def test_approve_says_when_it_covers_the_end_of_what_it_approves(show, device, field):
    page, _ = show({"question": "Run?", "kind": "approve", field: "ls\n\n" * 60 + "rm -rf build"}, **device)
    sign = page.get_by_role("button", name="There is more below")
    expect(sign).to_be_in_viewport()
    sign.click()
    expect(sign).to_be_hidden()
    expect(page.get_by_text("Add a note")).to_be_in_viewport()


def test_a_guest_sees_all_of_an_editable_command_with_no_script(daemon, open_page, device):
    ask_id = daemon.ask({"question": "Run?", "editable": "make " + "--flag value " * 50 + "&& rm -rf build"})
    form = Form.model_validate(daemon.details(ask_id)["form"])
    html = render(
        "guest/form.html", "en", form=form, lead="", state=None, problems=(), failure=None, own=None, along={}
    )
    page = open_page("about:blank", java_script_enabled=False, **device)
    page.route("**/guest", lambda route: route.fulfill(body=html, content_type="text/html"))
    page.goto(f"{daemon.url}/guest")
    assert page.locator("[data-editable]").evaluate(HIDDEN_PIXELS) == 0
