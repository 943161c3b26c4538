"""The frame in Chromium, drawn by the official host bridge."""

import json

import pytest
from playwright.sync_api import expect

from tests.apps.hosting import ready
from tests.inbox.driving import armed, press
from tests.inbox.samples import APPROVAL, DIFF, asking, choice
from tests.inbox.test_every_page import faults_on

NAME = asking({"question": "What is it called?"})
REVIEW = APPROVAL | {"title": "Limits", "context": f"See [the plan](https://example.com/plan).\n```diff\n{DIFF}```"}


def click(frame, name):
    frame.get_by_role("button", name=name).click()


@pytest.mark.parametrize("over", ["stdio", "http"])
def test_the_frame_answers_a_blocked_call(daemon, open_host, over):
    host = open_host(daemon, over=over)
    seats = {"question": "How many seats?", "kind": "number", "maximum": 9}
    frame = host.ask(asking(choice("Which database?", "SQLite", "PostgreSQL"), seats), givesId=over == "stdio")
    frame.get_by_text("PostgreSQL").click()
    click(frame, "Next")
    frame.locator("[name=q1]").fill("12")
    click(frame, "Review")
    click(frame, "Submit")
    expect(frame.locator("#q1-error")).to_contain_text("9")
    frame.locator("[name=q1]").fill("3")
    click(frame, "Review")
    click(frame, "Submit")

    result = host.result()
    assert [(answer["selected"], answer.get("value")) for answer in host.answers()] == [(["PostgreSQL"], None), ([], 3)]
    assert result["structuredContent"]["via"] == "app"
    expect(frame.locator(".banner")).to_contain_text("in the conversation")
    key = host.page.evaluate("host.frameCalls.at(-1).arguments.request.key")
    seen = host.page.evaluate("host.frameCalls.map(({result}) => ({...result, _meta: null}))")
    assert key not in json.dumps([result, seen, host.page.evaluate("host.tools")])


def test_the_inbox_and_the_frame_share_a_draft_and_an_ending(daemon, host, open_page):
    frame = host.ask(NAME)
    inbox = armed(open_page(daemon.link(daemon.waiting())))
    frame.locator("[name=q0]").fill("Begun here")
    expect(inbox.locator("[name=q0]")).to_have_value("Begun here")
    inbox.locator("[name=q0]").fill("Ended there")
    expect(frame.locator("[name=q0]")).to_have_value("Ended there")
    click(inbox, "Submit")
    expect(frame.locator(".banner")).to_contain_text("in the browser")
    expect(frame.locator(".locked")).to_contain_text("Ended there")
    assert frame.locator("form, a").count() == 0


def test_what_is_typed_outlasts_the_frame_and_a_lost_connection(daemon, host):
    frame = host.ask(NAME | {"wait": False})
    ask_id = host.result()["structuredContent"]["id"]
    frame.locator("[name=q0]").fill("Half")
    host.page.evaluate("host.remove(0)")
    frame = ready(host.draw(0))
    expect(frame.locator("[name=q0]")).to_have_value("Half")

    host.page.evaluate("host.isCutOff = true")
    frame.locator("[name=q0]").fill("Half and half")
    click(frame, "Submit")
    expect(frame.locator("#notice")).to_contain_text("askd cannot be reached")
    expect(frame.locator("[data-queued]")).to_be_visible()
    host.page.evaluate("host.isCutOff = false")
    expect(frame.locator(".locked")).to_contain_text("Half and half")
    assert daemon.result(ask_id)["answers"][0]["freeText"] == "Half and half"


def test_only_a_deliberate_act_approves_and_nothing_is_cut_off(daemon, host):
    message = host.page.get_by_label("Message")
    message.focus()
    long = {"question": "Run it?", "kind": "approve", "editable": "\n".join(f"step {n}" for n in range(40))}
    frame = host.ask(asking(long), containerDimensions={"maxHeight": 400})
    press(host.page, "1", "Enter")
    expect(message).to_have_value("1\n")

    assert host.page.locator("#call-0").bounding_box()["height"] == 400
    click(frame, "There is more below")
    expect(frame.get_by_text("There is more below")).to_be_hidden()
    frame.wait_for_selector("[data-armed]")
    press(host.page, "Enter", "Space")
    assert frame.locator("fieldset:enabled").count() == 1 and daemon.asks("open")
    press(host.page, "1", "Enter")
    assert host.result()["structuredContent"]["approved"] is True
    expect(frame.locator(".banner")).to_be_in_viewport()


def test_the_frame_outlives_the_daemon(askd, open_host):
    host = open_host(askd)
    frame = host.ask(NAME)
    askd.kill()
    frame.locator("[name=q0]").fill("Phoenix")
    click(frame, "Submit")
    assert host.answers()[0]["freeText"] == "Phoenix"
    expect(frame.locator(".banner")).to_contain_text("Delivered")
    assert len(askd.asks()) == 1


def test_it_follows_the_host_and_says_what_it_cannot_do(daemon, host):
    frame = host.ask(REVIEW, theme="dark", availableDisplayModes=["inline", "fullscreen"])
    expect(frame.locator("body")).to_have_css("background-color", "rgb(23, 24, 28)")
    assert frame.locator("main").evaluate("(main) => main.scrollHeight - main.clientHeight") == 0
    light = {"theme": "light", "styles": {"variables": {"--color-background-primary": "rgb(255, 253, 250)"}}}
    host.page.evaluate("(changes) => host.calls[0].bridge.sendHostContextChange(changes)", light)
    expect(frame.locator("body")).to_have_css("background-color", "rgb(255, 253, 250)")
    assert faults_on(frame) == []

    frame.get_by_role("link", name="the plan").click()
    click(frame, "Attach")
    expect(frame.locator("#notice")).to_contain_text("only in the inbox")
    click(frame, "Open in the inbox")
    host.until("host.links.length === 2")
    assert host.page.evaluate("host.links") == ["https://example.com/plan", f"{daemon.url}/asks/{daemon.waiting()}"]

    click(frame, "Expand")
    expect(frame.locator(".panes")).to_have_css("display", "grid")
    frame.locator(".line.added").click(position={"x": 10, "y": 10})
    frame.locator(".comment textarea").fill("Why 50?")
    click(frame, "Reject")
    assert [comment["text"] for comment in host.result()["structuredContent"]["comments"]] == ["Why 50?"]


def test_asking_back_in_the_hosts_language(host):
    frame = host.ask(NAME, locale="ru-RU")
    expect(frame.locator("#to-inbox")).to_have_text("Открыть во входящих")
    frame.locator("[data-action=ask-back]").click()
    frame.locator("[name=message]").fill("Для чего?")
    frame.locator(".ask-back > button").click()
    result = host.result()["structuredContent"]
    assert result["userMessage"] == "Для чего?"
    host.call({"id": result["id"], "reply": "For the *logo*"}, "ask_status")
    expect(frame.locator(".thread em")).to_have_text("logo")


def test_a_frame_with_nothing_to_show_points_to_the_inbox(host):
    expect(host.draw(host.call({"questions": []})).locator("#notice")).to_contain_text("There is no question")
    host.page.evaluate("host.dropsMeta = true")
    expect(host.draw(host.call(NAME)).locator("#notice")).to_contain_text("cannot show the question here")
