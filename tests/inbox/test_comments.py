"""Comments on a plan or a diff."""

from playwright.sync_api import expect

from tests.inbox.driving import archived, armed, assert_not_submitted, hold, press
from tests.inbox.samples import APPROVAL
from tests.inbox.test_every_page import faults_on

DIFF = "--- a/app.py\n+++ b/app.py\n@@ -7,3 +7,4 @@\n keep\n-old = 1\n+new = 2\u200b\n+\n end\n"
REVIEW = APPROVAL | {"context": f"First **drop** the table.\n\n- Then build\n- Then ship\n\n```diff\n{DIFF}```"}


def write(page, text, end="Escape"):
    expect(page.locator(".comment textarea:focus")).to_have_value("")
    page.keyboard.type(text)
    press(page, end)


def pick(page, *keys):
    press(page, "c")
    page.wait_for_selector(".picked")
    press(page, *keys, "Enter")


def test_a_review_by_keyboard_alone(daemon, shim, call):
    page, ask_id, request_id = call(REVIEW)
    pick(page, "Home", "ArrowDown", "Shift+ArrowDown")
    write(page, "1 and 2?")
    pick(page, "End", "ArrowUp", "Shift+ArrowUp", "Shift+ArrowUp")
    write(page, "Why", end="Control+Enter")
    assert_not_submitted(page, daemon, ask_id)

    page.reload()
    expect(page.locator(".comment textarea")).to_have_count(2)
    assert faults_on(page) == []
    press(armed(page), "2", "Enter")
    assert shim.result(request_id)["comments"] == [
        {"text": "1 and 2?", "quote": "Then build\nThen ship"},
        {"text": "Why", "quote": "new = 2\u200b\n", "file": "app.py", "side": "new", "startLine": 8, "endLine": 9},
    ]
    expect(page.locator(".comment.user-text")).to_have_text(["1 and 2?", "Why"])
    expect(page.locator(".unsent-draft")).to_have_count(0)
    assert faults_on(page) == []
    assert "app.py:8–9" in archived(daemon, ask_id)
    assert "app.py:8–9" in daemon.owner("GET", "/ui/history/export.csv").text


def test_commenting_by_pointer_then_editing_removing_and_declining(shim, call, device):
    page, _, request_id = call(REVIEW)
    touch = "tap" if device else "click"
    page.get_by_text("drop", exact=True).dblclick()
    getattr(page.locator(".comment-button"), touch)()
    write(page, "Back up")
    for row, text in ((".line.removed", "Keep"), (".line.hunk", "Oops")):
        getattr(page.locator(row), touch)(position={"x": 12, "y": 8})
        write(page, text)
    page.locator(".hunk + .comment").get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="app.py:8 (old)").click()
    press(page, "End", "!")
    page.get_by_role("button", name="Decline", exact=True).click()
    page.get_by_role("button", name="Decline to answer").click()
    assert shim.result(request_id)["comments"] == [
        {"text": "Back up", "quote": "drop"},
        {"text": "Keep!", "quote": "old = 1", "file": "app.py", "side": "old", "startLine": 8, "endLine": 8},
    ]


def test_comments_and_edits_follow_the_draft_and_can_be_copied_when_the_ask_ends(daemon, show, open_page):
    page, ask_id = show(REVIEW | {"questions": [{"question": "Run?", "editable": "make"}]})
    other = open_page(daemon.link(ask_id))
    page.get_by_role("textbox", name="Edit before approving").fill("make test")
    page.locator(".line.added").first.click(position={"x": 12, "y": 8})
    page.wait_for_selector(".comment")
    page.locator(".line.context").last.click(position={"x": 12, "y": 8}, modifiers=["Shift"])
    write(page, "Half a thought")
    expect(other.get_by_role("textbox", name="Comment on app.py:8–10")).to_have_value("Half a thought")
    daemon.agent("POST", f"/api/v1/asks/{ask_id}/cancel")
    expect(page.locator(".unsent-draft .user-text")).to_have_text(["make test", "Half a thought"])
    expect(page.locator(".comment")).to_have_count(0)


def test_a_comment_made_offline_goes_with_the_queued_answer(askd, open_page):
    ask_id = askd.ask(REVIEW)
    page = armed(open_page(askd.link(ask_id)))
    pick(page, "Home")
    write(page, "Online")
    askd.kill()
    pick(page, "End")
    write(page, "Offline")
    page.get_by_role("button", name="Reject").click()
    expect(page.get_by_text("It will be sent as soon as askd is back")).to_be_visible()
    askd.start()
    expect(page.locator(".locked")).to_be_visible()
    assert [comment["text"] for comment in askd.result(ask_id)["comments"]] == ["Online", "Offline"]


def test_commenting_waits_for_its_styles(show):
    page, _ = show(REVIEW)
    styles = hold(page, "**/comments.css")
    press(armed(page), "c")
    route = styles()
    assert page.locator(".picker-hint").count() == 0
    route.continue_()
    expect(page.locator(".picker-hint")).to_be_visible()


def test_a_long_diff_gains_no_tab_stops(show):
    lines = "".join(f"+line {number}\n" for number in range(1, 10_001))
    page, _ = show(APPROVAL | {"context": f"```diff\n@@ -0,0 +1,10000 @@\n{lines}```"})
    pick(armed(page), "End")
    write(page, "Last")
    expect(page.locator(".comments button")).to_have_text("10000")
    assert page.locator(".reading :is([tabindex], button, a, textarea)").count() == 4


def test_a_range_is_extended_after_typing_by_shift_or_by_touch(shim, call, device):
    page, _, request_id = call(REVIEW)
    gutter = {"position": {"x": 12, "y": 8}}

    def extend_to(row):
        if device:
            page.get_by_role("button", name="More lines").tap()
            row.tap()
        else:
            row.click(**gutter, modifiers=["Shift"])

    getattr(page.locator(".line.added").first, "tap" if device else "click")(**gutter)
    write(page, "Too", end="Space")
    extend_to(page.locator(".line.context").last)
    expect(page.get_by_role("textbox", name="Comment on app.py:8–10")).to_be_focused()
    extend_to(page.locator(".line.context").first)
    page.keyboard.type("long")
    page.get_by_role("button", name="Reject").click()
    (comment,) = shim.result(request_id)["comments"]
    assert (comment["text"], comment["startLine"], comment["endLine"]) == ("Too long", 7, 10)


def test_line_numbers_of_any_length_fit_their_columns_on_a_phone(show):
    starts = [7, 1234, 12345, 123456, 1234567, 123456789012]
    context = "".join(f"```diff\n@@ -{start},2 +{start},2 @@\n keep\n-old\n+new\n```\n" for start in starts)
    page, _ = show(APPROVAL | {"context": context}, viewport={"width": 390, "height": 800})
    spare = page.locator(".line.context").evaluate_all("""(rows) => rows.map((row) => {
        const pen = document.createElement("canvas").getContext("2d");
        pen.font = `${getComputedStyle(row).fontSize} ${getComputedStyle(row).fontFamily}`;
        return row.firstElementChild.offsetLeft - 2 * pen.measureText(row.dataset.new).width;
    })""")
    assert len(spare) == len(starts)
    assert min(spare[:-1]) > 10
    assert spare[-1] > -1
