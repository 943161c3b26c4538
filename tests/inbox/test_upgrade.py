"""A tab that is open while askd is replaced by another build."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.inbox.driving import answers, armed, assert_not_submitted, press
from tests.rules.calls import request_for
from tests.support.agents import FakeAgent
from tests.support.prompts import bash, make_project
from tests.support.sandbox import ROOT


@pytest.fixture
def upgrade(askd, tmp_path):
    """Restarts the daemon from a copy of the same version, whose script sets `isNewBuild`."""

    def restart():
        for folder in ("ask_daemon", "webapp"):
            shutil.copytree(ROOT / folder, tmp_path / "new" / folder)
        with (tmp_path / "new/webapp/static/js/main.js").open("a") as script:
            script.write("window.isNewBuild = true;\n")
        askd.kill()
        askd.begin("serve", env={"PYTHONPATH": str(tmp_path / "new")})

    return restart


def reconnects(page, restart):
    """Returns once the tab has heard which build the daemon is, and has had its chance to reload."""
    page.clock.install()
    page.evaluate("""async () => {
        const { listen } = await import("/static/js/connection.js");
        listen(({ type }) => { window.hasReconnected ||= type === "settings"; });
    }""")
    restart()
    page.wait_for_function("() => window.hasReconnected")
    page.clock.run_for(10_000)


def test_it_reloads_for_another_build_alone_and_keeps_what_was_typed(askd, open_page, upgrade):
    ask_id = askd.ask("Why?")
    page = armed(open_page(askd.link(ask_id)))
    page.keyboard.type("Because")
    reconnects(page, lambda: (askd.kill(), askd.start()))
    assert page.evaluate("window.hasReconnected")

    upgrade()
    page.keyboard.type(" of this")
    page.wait_for_function("() => window.isNewBuild")
    expect(armed(page).get_by_role("textbox", name="Why?")).to_have_value("Because of this")
    assert_not_submitted(page, askd, ask_id)
    page.get_by_role("button", name="Submit").click()
    assert answers(askd, ask_id) == [{"freeText": "Because of this"}]


def test_it_waits_while_a_reload_would_lose_text_or_turn_typing_into_shortcuts(askd, open_page, upgrade, tmp_path):
    shop = make_project(tmp_path / "code")
    tool, given = bash("npm test")
    agent = FakeAgent(askd.start(), "one", folder=str(shop)).report("working")
    ask_id = agent.post("/api/v1/prompts", request_for(shop, given, tool).model_dump())["id"]
    page = armed(open_page(askd.link(ask_id)))
    press(page, "n")
    page.keyboard.type("Only step ")
    reconnects(page, upgrade)
    page.keyboard.type("1")
    page.get_by_role("button", name="Change").click()
    page.get_by_role("textbox", name="Pattern").fill("npm test")
    press(page, "Escape")
    page.clock.run_for(10_000)
    assert page.evaluate("window.hasReconnected")

    page.get_by_role("textbox", name="Pattern").fill("npm test *")
    press(page, "Escape", "1")
    page.wait_for_function("() => window.isNewBuild")
    press(armed(page), "Enter")
    expect(page.locator(".note textarea")).to_have_value("Only step 1")
    assert_not_submitted(page, askd, ask_id)
