"""The page follows the daemon: new asks, status, attention and other tabs."""

import re

import pytest
from playwright.sync_api import expect

from tests.inbox.driving import answers, armed, second_tab
from tests.inbox.samples import APPROVAL, asking
from tests.support.waiting import until

RECORD_ALERTS = """
    window.chimes = 0;
    window.notes = [];
    window.AudioContext = class extends AudioContext { constructor() { super(); chimes += 1; } };
    window.Notification = class {
        static permission = "granted";
        constructor(title) { this.title = title; this.closed = false; notes.push(this); }
        close() { this.closed = true; }
    };
"""


def test_a_new_ask_fills_an_empty_inbox_but_never_interrupts(daemon, open_page):
    page = open_page(daemon.link())
    expect(page.get_by_role("heading")).to_have_text("Nothing is waiting for you")
    first = daemon.ask("First?")
    expect(page.get_by_role("textbox", name="First?")).to_be_focused()
    page.keyboard.type("one ")
    second = daemon.ask(asking({"question": "Second?"}, timeoutSeconds=600), "codex", "/src/billing", "fix")
    row = page.locator(f".row[data-key='{second}']")
    for fact in ("Codex", "billing", "fix", "now", " left"):
        expect(row).to_contain_text(fact)
    expect(page).to_have_title("(2) First? · askd")
    assert "%3E2%3C" in page.locator("link[rel=icon]").get_attribute("href")
    page.keyboard.type("two")
    page.get_by_role("button", name="Submit").click()
    assert answers(daemon, first) == [{"freeText": "one two"}]

    expect(page).to_have_title("(1) Second? · askd")
    expect(page).to_have_url(f"{daemon.url}/asks/{second}")
    page.go_back()
    expect(page.locator(".answer-text")).to_have_text("one two")


def test_the_page_says_when_nobody_is_waiting(daemon, open_page):
    shim = daemon.shim()
    shim.begin("ask_user", APPROVAL)
    page = open_page(daemon.link(daemon.waiting()))
    expect(page.locator(".status")).to_contain_text("Agent is waiting")
    shim.process.stdin.close()
    expect(page.locator(".status")).to_contain_text("Nobody is waiting")
    page.get_by_role("button", name="Cancel this ask").click()
    expect(page.locator(".banner")).to_contain_text("Cancelled")
    daemon.ask("Next?")
    expect(page.get_by_role("textbox", name="Next?")).to_be_visible()


def test_an_ask_whose_call_was_given_up_makes_way_and_comes_last(daemon, open_page):
    shim = daemon.shim()
    shim.begin("ask_user", APPROVAL)
    deserted = daemon.waiting()
    page = open_page(daemon.link(deserted))
    shim.process.stdin.close()
    expect(page.locator(".status")).to_contain_text("Nobody is waiting")
    daemon.ask("First?")
    expect(page).to_have_title(re.compile(r"^\(2\)"))
    assert deserted in page.url
    page.evaluate("document.hasFocus = () => false")  # under Playwright, every page has it
    daemon.ask("Second?")
    for question in ("First?", "Second?"):
        page.get_by_role("textbox", name=question).fill("That")
        armed(page).get_by_role("button", name="Submit").click()
    expect(page).to_have_url(f"{daemon.url}/asks/{deserted}")


def test_an_expired_ask_locks(daemon, open_page):
    page = open_page(daemon.link())
    ask_id = daemon.configure(timeoutMs=1000).ask(APPROVAL)
    page.locator(f".row[data-key='{ask_id}']").click()
    expect(page.locator(".banner")).to_contain_text("Time ran out. Nothing was answered or approved.")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)


def test_two_tabs_stay_in_step(daemon, show):
    page, _ = show("Name?")
    other = second_tab(page, page.url)
    page.get_by_role("textbox", name="Name?").fill("askd")
    expect(other.get_by_role("textbox", name="Name?")).to_have_value("askd")
    other.get_by_role("button", name="Submit").click()
    expect(page.locator(".answer-text")).to_have_text("askd")


def test_one_tab_chimes_and_notifies_and_withdraws(daemon, open_page):
    daemon.configure(sound=True, notification=True)
    tabs = [open_page("about:blank")]
    tabs[0].context.add_init_script(RECORD_ALERTS)
    tabs[0].goto(daemon.link())
    tabs[0].get_by_role("heading").click()
    tabs.append(second_tab(tabs[0], daemon.url))
    tabs[1].get_by_role("heading").click()
    ids = [daemon.ask(f"Question {n}?") for n in range(3)]
    until(lambda: any(tab.evaluate("notes.length && chimes") for tab in tabs), "a notification and a chime")
    for ask_id in ids:
        daemon.answer(ask_id, freeText="done")
    for tab in tabs:
        expect(tab.locator(".row.settled")).to_have_count(3)
    until(lambda: all(tab.evaluate("notes.every((note) => note.closed)") for tab in tabs), "the withdrawal")
    seen = sorted(tab.evaluate("[chimes, notes.map((note) => note.closed)]") for tab in tabs)
    assert seen == [[0, []], [1, [True]]]


@pytest.mark.parametrize("close_tab", [True, False])
def test_the_tab_closes_after_the_last_answer_if_set_to(daemon, open_page, close_tab):
    first, _ = daemon.configure(closeTab=close_tab).ask(APPROVAL), daemon.ask("Last?")
    page = open_page("about:blank")
    page.add_init_script("window.closes = 0; window.close = () => { closes += 1; }")
    page.goto(daemon.link(first))
    page.get_by_role("button", name="Approve").click()
    page.get_by_role("textbox", name="Last?").fill("yes")
    assert page.evaluate("closes") == 0
    page.get_by_role("button", name="Submit").click()
    page.wait_for_selector(".locked")
    until(lambda: page.evaluate("closes") == close_tab)
