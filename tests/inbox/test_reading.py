"""Reading a long context: scrolling it, finding one's way in it, and never losing sight of the question."""

import io
import json

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.inbox.driving import answers, armed, assert_not_submitted, press
from tests.inbox.samples import APPROVAL, asking, choice
from tests.inbox.test_every_page import faults_on

PHONE = {"viewport": {"width": 390, "height": 800}}
PLAN = "\n\n".join(f"Step {number}" for number in range(400))
HUNK = "".join(f' keep({n})\n-pay(a < {n}, "old")  # was\n+pay(a < {n}, "new")  # now\n' for n in range(20))
FILES = "```diff\n" + "".join(f"--- a/m{n}.py\n+++ b/m{n}.py\n@@ -1,40 +1,40 @@\n{HUNK}" for n in range(5)) + "```"
FRAME = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def scrolled(page):
    return page.evaluate("document.querySelector('.reading').scrollTop + document.querySelector('main').scrollTop")


@pytest.mark.parametrize("device", [{}, PHONE], ids=["desktop", "phone"])
def test_keys_scroll_a_plan_and_never_approve_it(daemon, show, device):
    page, ask_id = show(APPROVAL | {"context": PLAN}, **device)
    armed(page)
    for key, sign in (("ArrowDown", 1), ("Space", 1), ("PageDown", 1), ("Shift+Space", -1), ("PageUp", -1), ("End", 1)):
        before = scrolled(page)
        press(page, key)
        assert (scrolled(page) - before) * sign > 0, key
    expect(page.get_by_text("Step 399")).to_be_in_viewport()
    press(page, "ArrowDown", "Space", "Enter", "Home")
    assert scrolled(page) == 0
    press(page, "1", "Space")
    assert_not_submitted(page, daemon, ask_id)
    press(page, "ArrowDown", "Enter")
    assert answers(daemon, ask_id) == [{"approved": False}]


def test_controls_keep_the_keys_that_they_use(daemon, show):
    page, ask_id = show(asking(choice("Which?", "A", "B"), {"question": "Why?"}, context=PLAN))
    press(armed(page), "ArrowDown", "ArrowDown", "Space", "Tab", "b", "Space", "Home", "a", "End", "c")
    assert scrolled(page) == 0
    press(page, "PageDown")
    assert scrolled(page) > 0
    press(page, "Control+Enter", "Control+Enter")
    assert answers(daemon, ask_id) == [{"selected": ["B"]}, {"freeText": "ab c"}]


def test_a_key_in_a_comment_restyles_and_lays_out_little(daemon, show):
    page, ask_id = show(APPROVAL | {"context": f"{PLAN}\n{FILES}"})
    press(armed(page), "c")
    page.wait_for_selector(".picker-hint")
    press(page, "PageDown", "PageDown", "PageDown", "Enter", "a")
    page.evaluate(FRAME)
    page.context.browser.start_tracing(page=page, categories=["devtools.timeline"])
    press(page, "b")
    page.evaluate(FRAME)
    events = json.loads(page.context.browser.stop_tracing())["traceEvents"]
    assert 0 < sum(event["args"]["elementCount"] for event in events if event["name"] == "UpdateLayoutTree") < 100
    assert max(event["args"]["beginData"]["totalObjects"] for event in events if event["name"] == "Layout") < 1000
    expect(page.locator("p:text-is('Step 60') + .comment textarea")).to_have_value("ab")
    press(page, "Escape", "1", "Enter")
    assert daemon.result(ask_id, wait=15)["comments"][0]["quote"] == "Step 60"


@pytest.mark.parametrize("device", [{}, PHONE | {"color_scheme": "dark"}], ids=["desktop", "phone"])
def test_finding_the_way_in_a_diff_of_many_files(daemon, show, device):
    page, ask_id = show(APPROVAL | {"context": FILES}, **device)
    other = daemon.ask(APPROVAL)
    expect(page.locator(".row.pending")).to_have_count(2)
    expect(page.locator(".contents summary")).to_have_text("5 files")
    page.locator(".contents").get_by_role("button", name="m3.py").click()
    file = page.locator("[data-path='m3.py']")
    row = file.locator(".added[data-new='30']")
    row.evaluate("(row) => row.scrollIntoView({block: 'center'})")
    expect(file.locator("summary")).to_be_in_viewport(ratio=0.9)
    expect(row.locator(".word")).to_have_text(["new", "now"])

    page.evaluate(FRAME)
    top = row.bounding_box()["y"]
    press(page, "j")
    page.wait_for_selector(f"[data-id='{other}']")
    press(page, "k")
    expect(row).to_be_in_viewport()
    page.evaluate(FRAME)
    assert row.bounding_box()["y"] == pytest.approx(top, abs=2)

    row.click(position={"x": 20, "y": 8})
    page.locator(".comment textarea").fill("Why?")
    file.locator("summary").click()
    expect(file.locator("summary")).to_be_in_viewport()
    if device:
        page.get_by_role("button", name="Go to the question").click()
    expect(page.locator(".wording")).to_be_in_viewport()
    expect(page.locator(".jump button")).to_be_hidden()
    page.get_by_role("button", name="Reject").click()
    assert daemon.result(ask_id, wait=15)["comments"][0]["quote"] == 'pay(a < 14, "new")  # now'


def test_a_question_that_is_off_screen_is_named_beside_its_buttons(daemon, shim, call):
    page, ask_id, request_id = call(APPROVAL)
    reminder = page.locator(".reminder")
    expect(reminder).to_be_hidden()
    daemon.owner("POST", f"/api/v1/asks/{ask_id}/messages", {"text": "Why?"})
    shim.result(request_id)
    request_id = shim.begin("ask_status", {"id": ask_id, "reply": "Because.\n\n" * 40})
    expect(page.locator(".thread-message")).to_have_count(2)
    expect(reminder).to_be_in_viewport()
    expect(reminder).to_have_text("Deploy to production?")
    assert faults_on(page) == []
    reminder.click()
    expect(page.locator(".wording")).to_be_in_viewport()
    expect(reminder).to_be_hidden()
    page.get_by_role("button", name="Approve").click()
    assert shim.result(request_id)["answers"][0]["approved"]


def test_a_phone_in_russian_has_one_row_of_links_and_shades_a_wide_table(show):
    table = "|" + " Column_name |" * 9 + "\n|" + "-|" * 9 + "\n|" + " |" * 9
    page, _ = show(APPROVAL | {"context": table}, locale="ru", **PHONE)
    expect(page.locator("#count")).to_have_text("1")
    assert page.locator(".bar").bounding_box()["height"] < 55
    expect(page.get_by_role("link", name="Админ")).to_be_in_viewport(ratio=0.99)

    def shaded_edges():
        picture = Image.open(io.BytesIO(page.locator(".table").screenshot())).convert("L")
        return [picture.getpixel((x, picture.height - 8)) < 240 for x in (4, picture.width - 5)]

    assert shaded_edges() == [False, True]
    page.locator(".table").evaluate("(table) => table.scrollTo(9999, 0)")
    assert shaded_edges() == [True, False]
