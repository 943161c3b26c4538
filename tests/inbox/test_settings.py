import json

import pytest
from playwright.sync_api import expect

from tests.inbox.driving import hold, second_tab
from tests.inbox.samples import THREE_CHOICES
from tests.support.waiting import until


def open_settings(daemon, open_page):
    page = open_page(daemon.link())
    page.get_by_role("link", name="Settings").click()
    return page


def test_changes_reach_the_file_and_every_tab(daemon, open_page):
    page = open_settings(daemon, open_page)
    other = second_tab(page, f"{daemon.url}/settings")
    page.get_by_label("Play a sound").check()
    page.get_by_label("Time to answer").select_option(label="5 minutes")
    page.get_by_label("Theme").select_option("dark")
    expect(other.locator("body")).to_have_css("background-color", "rgb(23, 24, 28)")
    expect(other.get_by_label("Play a sound")).to_be_checked()
    page.get_by_label("Language").select_option("ja")
    expect(other.get_by_role("heading", level=1)).to_have_text("設定")
    wanted = {"sound": True, "timeoutMs": 300_000, "theme": "dark", "language": "ja"}
    until(lambda: wanted.items() <= json.loads((daemon.home / "config.json").read_text()).items(), "the file")


def test_a_slow_refresh_does_not_undo_a_later_change(daemon, open_page):
    page = open_settings(daemon, open_page)
    sound = page.get_by_label("Play a sound")
    sound.wait_for()
    refreshing = hold(page, "**/ui/settings")
    daemon.owner("PATCH", "/ui/settings", {"closeTab": True})
    route = refreshing()
    stale = route.fetch()
    sound.check()
    expect(page.locator("#toast")).to_have_text("Saved")
    refreshing_again = hold(page, "**/ui/settings")
    route.fulfill(response=stale)
    route = refreshing_again()
    assert sound.is_checked()
    route.continue_()


def test_a_broken_file_is_reported_and_kept(daemon, open_page):
    (daemon.home / "config.json").write_text("{oops")
    page = open_settings(daemon, open_page)
    expect(page.locator(".settings .error")).to_contain_text("line 1")
    page.get_by_label("Play a sound").click()
    expect(page.locator("#toast")).to_contain_text("line 1")
    expect(page.get_by_label("Play a sound")).not_to_be_checked()
    assert (daemon.home / "config.json").read_text() == "{oops"


def test_an_overridden_setting_says_so_and_others_are_out_of_reach(askd, open_page):
    askd.env["ASKD_THEME"] = "dark"
    page = open_settings(askd.start(), open_page)
    expect(page.get_by_label("Theme")).to_be_disabled()
    expect(page.get_by_text("Fixed by the variable ASKD_THEME.")).to_be_visible()
    assert askd.owner("PATCH", "/ui/settings", {"host": "0.0.0.0"}).status == 400


@pytest.mark.parametrize(
    ("locale", "questions", "now", "required"),
    [
        ("de-DE", "3 questions", "now", "This needs an answer."),
        ("zh-CN", "3 个问题", "现在", "此问题必须回答。"),
        ("ko-KR", "질문 3개", "지금", "답변이 필요합니다."),
        ("ja-JP", "3 件の質問", "今", "回答が必要です。"),
        ("ru-RU", "3 вопроса", "сейчас", "Нужен ответ."),
    ],
)
def test_the_page_follows_the_browsers_language(show, locale, questions, now, required):
    page, _ = show(THREE_CHOICES, locale=locale)
    expect(page.locator(".row")).to_contain_text(questions)
    expect(page.locator(".row time")).to_have_text(now)
    page.locator("[data-action=next]").click()
    expect(page.locator("#q0-error")).to_have_text(required)


@pytest.mark.parametrize("path", ["/settings", "/admin/settings"])
@pytest.mark.parametrize("locale", ["en-US", "ru"])
def test_no_choice_is_cut_off_on_a_phone(daemon, open_page, path, locale):
    page = open_page(daemon.link(), viewport={"width": 390, "height": 800}, locale=locale)
    page.wait_for_selector(".state")
    page.goto(daemon.url + path)
    page.wait_for_selector(".setting select")
    is_cut_off = """select => {
        const given = select.offsetWidth;
        Object.assign(select.style, { width: "max-content", maxWidth: "none", flex: "none" });
        return given < select.offsetWidth;
    }"""
    assert [
        each.get_attribute("name") for each in page.locator(".setting select").all() if each.evaluate(is_cut_off)
    ] == []
