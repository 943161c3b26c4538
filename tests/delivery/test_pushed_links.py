"""What a tap on a push opens, in a real browser of a phone's size."""

import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.delivery.test_away import BASE_URL, is_away, set_away

PHONE = {"viewport": {"width": 390, "height": 760}, "is_mobile": True, "has_touch": True}


@pytest.fixture
def askd(askd, receiver):
    ntfy = f"ntfy://127.0.0.1:{receiver.port}/topic?mode=private"
    return askd.configure(pushUrls=ntfy, baseUrl=BASE_URL, forwardMinutes=600).start()


def on_phone(askd, link):
    return f"{BASE_URL}:{urlsplit(askd.url).port}{urlsplit(link).path}"


def prompt(askd, command):
    action = {"tool": "Bash", "input": {"command": command}, "cwd": "/src/shop"}
    return askd.agent("POST", "/api/v1/prompts", {"action": action}).json["id"]


def test_a_phone_that_is_signed_in_gets_the_inbox_with_its_draft_and_then_the_next_ask(askd, receiver, open_page):
    page = open_page(on_phone(askd, askd.link()), **PHONE)
    page.get_by_role("switch", name="Away").wait_for()
    first = askd.ask("Which port?")
    askd.owner("PUT", f"/ui/asks/{first}/draft", {"picks": {}, "texts": {"q0": "8080"}, "at": 1})
    askd.configure(forwardMinutes=0)
    tap = receiver.next().headers["X-Click"]
    second = prompt(askd, "npm test")

    page.goto(on_phone(askd, tap))
    page.wait_for_url(f"**/asks/{first}")
    expect(page.get_by_role("textbox").first).to_have_value("8080")
    page.locator("button.primary").first.tap()
    page.wait_for_url(f"**/asks/{second}")
    assert is_away(askd)
    page.get_by_role("button", name=re.compile("^(Approve|Allow)")).first.tap()
    assert askd.result(second, wait=30)["answers"][0]["approved"]


def test_any_other_browser_gets_only_the_asks_of_that_push(askd, receiver, open_page):
    first, second = prompt(askd, "rm -rf build"), askd.ask("Which port?")
    set_away(askd, True)
    tap = receiver.next().headers["X-Click"]
    later = askd.ask("A later one?")
    receiver.next()

    page = open_page(on_phone(askd, tap), **PHONE)
    expect(page.locator("main")).to_contain_text("rm -rf build")
    page.get_by_role("button", name=re.compile("^(Approve|Allow)")).tap()
    page.get_by_role("button", name="Next question").tap()
    page.get_by_role("textbox").first.fill("8080")
    page.locator("button.primary").first.tap()
    expect(page.get_by_text("askd open --qr")).to_be_visible()
    assert later not in page.content() and page.evaluate("localStorage.length") == 0
    assert askd.result(first)["answers"][0]["approved"] and askd.result(second)["status"] == "answered"


def test_the_settings_page_sends_a_test_and_the_inbox_shows_its_failure(askd, receiver, open_page):
    page = open_page(askd.link())
    page.get_by_role("link", name="Settings").click()
    receiver.replies.append((404, {}))
    page.get_by_role("button", name="Send a test").click()
    expect(page.locator(".list-warning")).to_contain_text("answered 404")
    expect(page.locator("#phone-health .error")).to_contain_text("answered 404")
    page.get_by_role("button", name="Send a test").click()
    expect(page.locator(".list-warning, #phone-health .error")).to_have_count(0)
    assert receiver.next().json["title"] == "askd test"
