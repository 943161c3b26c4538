"""Answering without the mouse, and the keys that must do nothing."""

from playwright.sync_api import expect

from tests.inbox.driving import answers, armed, assert_not_submitted, press
from tests.inbox.samples import APPROVAL, SIX_KINDS, THREE_CHOICES, asking, choice


def test_three_choices_take_four_keys_from_page_load(daemon, show):
    page, ask_id = show(THREE_CHOICES)
    press(page, "2", "1", "3", "Enter")
    assert answers(daemon, ask_id) == [{"selected": ["PostgreSQL"]}, {"selected": ["None"]}, {"selected": ["EU"]}]


def test_one_key_takes_the_recommendations_and_keeps_what_was_chosen(daemon, show):
    page, ask_id = show(THREE_CHOICES)
    press(armed(page), "1", "r")
    expect(page.locator(".review [data-answer]")).to_have_text(["SQLite", "None", "EU"])
    assert_not_submitted(page, daemon, ask_id)


def test_arrows_move_without_selecting_and_tab_changes_question(daemon, show):
    page, ask_id = show(THREE_CHOICES)
    step = page.locator(".tabs [aria-current]")
    press(armed(page), "ArrowDown", "ArrowDown")
    expect(page.get_by_label("PostgreSQL")).to_be_focused()
    expect(page.locator("input:checked")).to_have_count(0)
    press(page, "ArrowUp", "Space")
    for key, header in (("Tab", "Cache"), ("ArrowRight", "Region"), ("Shift+Tab", "Cache"), ("ArrowLeft", "Database")):
        press(page, key)
        expect(step).to_have_text(header)
    press(page, "Control+Enter")
    expect(step).to_have_text("Review")
    press(page, "Control+Enter")
    expect(step).to_have_text("Cache")  # the first that lacks an answer
    press(page, "ArrowDown", "Enter", "ArrowUp")
    page.keyboard.type("dr Mars")  # on Other, letters are text and not shortcuts
    press(page, "Meta+Enter", "Meta+Enter")
    assert answers(daemon, ask_id) == [{"selected": ["SQLite"]}, {"selected": ["None"]}, {"freeText": "dr Mars"}]


def test_all_six_kinds_by_keyboard(daemon, show):
    page, ask_id = show(SIX_KINDS)
    press(armed(page), "n", "o", "k", "Escape", "1")
    press(page, "1", "3", "Tab")
    press(page, "a", "Enter", "b", "Tab")
    press(page, "4", "Enter", "1", "1", "Enter")
    assert answers(daemon, ask_id) == [
        {"selected": ["SQLite"], "note": "ok"},
        {"selected": ["Lint", "Tests"]},
        {"freeText": "a\nb"},
        {"value": 4},
        {"value": True},
        {"approved": True},
    ]


def test_keys_pressed_as_the_page_appears_approve_nothing(daemon, open_page):
    ask_id = daemon.ask(APPROVAL)
    page = open_page("about:blank")
    page.clock.install(time=0)
    page.clock.pause_at(3600)  # it runs until then, and cannot be turned back
    page.goto(daemon.link(ask_id))
    page.wait_for_selector(".form")
    press(page, "Enter", "Space", "1", "Enter", "Control+Enter")
    for key in "so far":  # typing that goes on keeps the page unarmed
        page.clock.run_for(400)
        press(page, key, "1", "Enter")
    assert_not_submitted(page, daemon, ask_id)

    page.clock.run_for(1000)
    press(page, "Enter", "Control+Enter", "1")
    assert_not_submitted(page, daemon, ask_id)
    press(page, "Enter")
    assert answers(daemon, ask_id) == [{"approved": True}]


def test_enter_that_ends_a_composition_submits_nothing(daemon, show):
    page, ask_id = show(asking(choice("Where?", "Here", "There")))
    press(armed(page), "o")
    keyboard = page.context.new_cdp_session(page)
    enter = {"type": "rawKeyDown", "key": "Enter", "code": "Enter"}
    keyboard.send("Input.imeSetComposition", {"text": "とうきょう", "selectionStart": 5, "selectionEnd": 5})
    keyboard.send("Input.dispatchKeyEvent", enter | {"windowsVirtualKeyCode": 13})
    keyboard.send("Input.insertText", {"text": "東京"})
    keyboard.send("Input.dispatchKeyEvent", enter | {"windowsVirtualKeyCode": 229})  # Safari's order
    assert_not_submitted(page, daemon, ask_id)
    press(page, "Enter")
    assert answers(daemon, ask_id) == [{"freeText": "東京"}]


def test_a_long_list_is_filtered_and_its_digits_follow(daemon, show):
    page, ask_id = show(asking(choice("Which?", *(f"zone-{n}" for n in range(40)))))
    press(armed(page), "/", "-", "3", "Enter")
    expect(page.locator(".option:visible")).to_have_count(12)
    press(page, "3", "Enter")
    assert answers(daemon, ask_id) == [{"selected": ["zone-31"]}]


def test_help_and_moving_between_asks(daemon, show):
    page, first = show(APPROVAL)
    second = daemon.ask("A text question")
    expect(page.locator(".row")).to_have_count(2)
    press(page, "?")
    expect(page.get_by_role("dialog")).to_contain_text("Pick an option")
    press(page, "Escape", "j")
    page.wait_for_selector(f"[data-id='{second}']")
    press(page, "k")
    page.wait_for_selector(f"[data-id='{first}']")
    press(armed(page), "d", "x", "Control+Enter")
    assert daemon.result(first, wait=15)["reason"] == "x"


def test_a_skipped_ask_stays_out_of_the_way_until_it_is_wanted(daemon, show):
    page, skipped = show("A question for later")
    second = daemon.ask(APPROVAL)
    expect(page.locator(".row.pending")).to_have_count(2)
    press(page, "Escape", "j")
    page.wait_for_selector(f"[data-id='{second}']")
    press(armed(page), "1", "Enter")
    expect(page.locator(".locked")).to_be_visible()

    third = daemon.ask(APPROVAL)
    page.wait_for_selector(f"[data-id='{third}']")
    press(armed(page), "2", "Enter")
    page.wait_for_selector("[data-armed] .locked")
    press(page, "i")
    page.wait_for_selector(f"[data-id='{skipped}']")


def test_an_ask_that_was_gone_back_to_is_no_longer_skipped(daemon, show):
    page, first = show(APPROVAL)
    second, third = daemon.ask(APPROVAL), daemon.ask(APPROVAL)
    expect(page.locator(".row.pending")).to_have_count(3)
    for key, ask_id in zip("jjkk", (second, third, second, first), strict=True):
        press(page, key)
        page.wait_for_selector(f"[data-id='{ask_id}']")
    press(armed(page), "1", "Enter")
    page.wait_for_selector(f"[data-id='{second}']")


def test_enter_ticks_an_option_and_moves_on_from_a_ticked_one(daemon, show):
    page, ask_id = show(asking(choice("Which checks?", "Lint", "Types", "Tests", multiSelect=True)))
    press(armed(page), "ArrowDown", "Enter", "2", "Space", "3", "Enter")
    expect(page.get_by_role("button", name="Submit")).to_be_focused()
    press(page, "Enter")
    assert answers(daemon, ask_id) == [{"selected": ["Lint", "Tests"]}]


def test_typing_that_outlasts_its_ask_fires_no_shortcut_until_it_pauses(daemon, open_page):
    ask_id = daemon.ask("What is it called?")
    daemon.ask(APPROVAL)
    page = open_page("about:blank")
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.goto(daemon.link(ask_id))
    page.wait_for_selector(".form")
    expect(page.locator(".row.pending")).to_have_count(2)
    page.clock.run_for(1000)
    page.keyboard.type("It i")
    daemon.agent("POST", f"/api/v1/asks/{ask_id}/cancel")
    expect(page.locator(".unsent-draft .user-text")).to_have_text("It i")
    for key in "s kj1hi?":
        page.clock.run_for(1000)
        press(page, key)
        assert page.evaluate("location.pathname") == f"/asks/{ask_id}"
    page.get_by_role("button", name="Delete").focus()
    press(page, "Space", "Enter")
    expect(page.locator("#confirm")).to_be_hidden()
    page.clock.run_for(1600)
    expect(page.locator(".row.pending")).to_have_count(1)
    press(page, "k")
    expect(page).not_to_have_url(f"{daemon.url}/asks/{ask_id}")  # the row above: the other ask, or an agent
    expect(page.locator("#keys")).to_have_count(0)
