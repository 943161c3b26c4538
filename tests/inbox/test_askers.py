from playwright.sync_api import expect

from tests.inbox.test_every_page import faults_on


def test_one_click_mutes_an_agent_and_one_cancels_its_asks(daemon, open_page):
    for number in range(3):
        daemon.ask(f"Again {number}?", name="looping")
    other = daemon.ask("Which port?")
    page = open_page(daemon.link(other))
    titles = page.locator("#list .pending .title")
    expect(titles).to_have_text(["Again 0?", "Again 1?", "Again 2?", "Which port?"])
    page.get_by_role("button", name="Mute").click()
    expect(titles.first).to_have_text("Which port?")
    assert not faults_on(page)
    page.get_by_role("button", name="Unmute").click()
    expect(titles.last).to_have_text("Which port?")
    page.get_by_role("button", name="Cancel all").click()
    expect(titles).to_have_text(["Which port?"])
    assert [ask["id"] for ask in daemon.asks("open")] == [other]
