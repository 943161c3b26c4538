"""Every kind of question, answered with the mouse."""

from playwright.sync_api import expect

from tests.inbox.driving import answers, armed, assert_not_submitted
from tests.inbox.samples import APPROVAL, EVERYTHING, SIX_KINDS, asking, choice, seed


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_all_six_kinds_reach_the_agent(daemon, show):
    page, ask_id = show(SIX_KINDS)
    page.get_by_label("PostgreSQL").check()
    page.get_by_text("Add a note").first.click()
    page.get_by_role("textbox", name="Note").fill("16 or newer")
    click(page, "Next")
    page.get_by_label("Lint").check()
    page.get_by_role("textbox", name="Your own answer").fill("Fuzzing")
    click(page, "Next")
    page.get_by_role("textbox", name="What is it called?").fill("Vec<String>\n二行目")
    click(page, "Next")
    page.locator("input.number").fill("3")
    click(page, "Next")
    page.get_by_role("radio", name="No", exact=True).check()
    click(page, "Next")
    page.get_by_role("radio", name="Reject").check()
    click(page, "Next")
    said = ["PostgreSQL", "Lint, Fuzzing", "Vec<String>\n二行目", "3", "No", "Reject"]
    expect(page.locator(".review [data-answer]")).to_have_text(said)
    click(page, "Submit")

    expect(page.locator(".banner")).to_contain_text("has not collected it yet")
    assert answers(daemon, ask_id) == [
        {"selected": ["PostgreSQL"], "note": "16 or newer"},
        {"selected": ["Lint"], "freeText": "Fuzzing"},
        {"freeText": "Vec<String>\n二行目"},
        {"value": 3},
        {"value": False},
        {"approved": False},
    ]
    expect(page.locator(".banner")).to_contain_text("Delivered")
    expect(page.locator(".answer :is(input, textarea):enabled")).to_have_count(0)
    expect(page.get_by_label("PostgreSQL")).to_be_checked()
    expect(page.locator(".unsent-draft")).to_have_count(0)


def test_errors_stand_beside_their_field(daemon, show):
    number = {"question": "Seats?", "kind": "number", "maximum": 9, "integer": True}
    page, ask_id = show(asking(choice("Which?", "A", "B"), number))
    error = page.locator(".question:visible .error[id]")
    click(page, "Next")
    expect(error).to_have_text("This needs an answer.")
    page.get_by_role("radio", name="Other").check()
    click(page, "Next")
    expect(error).to_contain_text("Type your own answer")
    page.keyboard.type("C")
    expect(error).to_be_empty()
    click(page, "Next")
    for text, complaint in (("2.5", "Enter a whole number."), ("10", "It must be at most 9.")):
        page.locator("input.number").fill(text)
        click(page, "Next")
        expect(error).to_have_text(complaint)
    assert_not_submitted(page, daemon, ask_id)


def test_a_default_prefills_and_a_recommendation_does_not(daemon, show):
    recommended = choice("Second?", {"label": "C", "recommended": True}, "D", required=False)
    page, ask_id = show(asking(choice("First?", "A", "B", default="B"), recommended))
    expect(page.locator("input:checked")).to_have_count(1)
    assert_not_submitted(page, daemon, ask_id)
    click(page, "Next")
    page.get_by_role("radio", name="D", exact=True).check()
    click(page, "Clear")
    click(page, "Review")
    click(page, "Submit")
    assert answers(daemon, ask_id) == [{"selected": ["B"]}, {"skipped": True}]


def test_option_ids_survive_whatever_they_hold(daemon, show):
    odd = 'other\r\n"<&>'
    page, ask_id = show(asking(choice("Which?", {"id": odd, "label": "Odd"}, {"id": "other", "label": "Plain"})))
    page.get_by_label("Odd").check()
    click(page, "Submit")
    assert answers(daemon, ask_id) == [{"selected": [odd]}]


def test_a_double_click_approves_one_ask_only(daemon, show):
    page, first = show(APPROVAL)
    second = daemon.ask(APPROVAL)
    click(page, "Approve")
    page.wait_for_selector(f"[data-id='{second}']")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert answers(daemon, first) == [{"approved": True}]
    assert_not_submitted(page, daemon, second)


def test_declining_takes_a_reason(daemon, show):
    page, ask_id = show(APPROVAL)
    click(page, "Decline")
    page.keyboard.type("Ask the on-call")
    click(page, "Decline to answer")
    expect(page.locator(".banner")).to_contain_text("Ask the on-call")
    result = daemon.result(ask_id)
    assert (result["status"], result["reason"]) == ("declined", "Ask the on-call")


def test_a_paper_form_with_formats_and_required_notes(askd, open_page):
    ask_id = seed(askd, EVERYTHING)
    reject_id = seed(askd, {"title": "Go?", "questions": [EVERYTHING["questions"][-1]], "allowDecline": False})
    page = open_page(askd.start().link(ask_id))
    expect(page.locator(".status")).to_contain_text("Unverified")
    left, right = (preview.bounding_box() for preview in page.locator(".preview").all())
    assert left["x"] + left["width"] < right["x"]
    page.get_by_label("In rows").check()
    page.get_by_role("textbox", name="Contact").fill("nobody")
    page.get_by_role("radio", name="Ship").check()
    click(page, "Send it")
    expect(page.locator("#q1-error")).to_have_text("Enter an email address.")  # only the daemon checks formats
    page.get_by_role("textbox", name="Contact").fill("ops@example.com")
    click(page, "Send it")
    assert answers(askd, ask_id) == [
        {"selected": ["a"]},
        {"freeText": "ops@example.com"},
        {"skipped": True},
        {"value": 0},
        {"value": False},
        {"approved": True},
    ]

    page.wait_for_selector(f"[data-id='{reject_id}']")
    expect(page.get_by_role("button", name="Decline")).to_have_count(0)
    click(page, "Reject")
    expect(page.locator("#q0-error")).to_have_text("Add a note to say why.")
    page.keyboard.type("Not on a Friday")
    page.get_by_role("button", name="Ship").focus()
    page.get_by_role("textbox", name="Note").focus()
    armed(page).keyboard.press("Control+Enter")
    expect(page.locator("#q0-error")).to_have_text("This needs an answer.")  # having wavered, neither is assumed
    click(page, "Reject")
    assert answers(askd, reject_id) == [{"approved": False, "note": "Not on a Friday"}]


def test_the_largest_ask_can_be_answered(daemon, show):
    diff = "".join(f"+value_{n} = compute({n})\n" for n in range(10_000))
    context = f"```diff\n--- a/big.py\n+++ b/big.py\n@@ -0,0 +1,10000 @@\n{diff}```\n"
    context += "A line of *prose* about the change.\n\n" * ((500_000 - len(context)) // 37)
    page, ask_id = show(asking(choice("Which?", *(f"Option {n}" for n in range(1000))), context=context))
    expect(page.locator(".line.added")).to_have_count(10_000)
    page.locator(".diff summary").click()
    expect(page.locator(".line").first).to_be_hidden()
    page.locator("[data-filter]").fill("987")
    page.locator(".option:not([hidden]) input").first.check()
    page.locator("[data-submit]").click()
    assert answers(daemon, ask_id) == [{"selected": ["Option 987"]}]
