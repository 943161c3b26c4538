"""Agents in the browser."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.inbox.test_every_page import LONG, faults_on
from tests.support.agents import FakeAgent
from tests.support.waiting import until

NOTIFICATIONS = """window.shown = [];
window.Notification = class { static permission = "granted";
  constructor(title) { this.title = title; shown.push(this); } close() { this.closed = true; } };"""


def open_agent(askd, open_page, agent, **options):
    page = open_page(askd.link(), **options)
    page.locator(f"[href='/agents/{agent.id}']:visible").click()
    page.wait_for_selector("[data-armed] .agent-page")
    return page


@pytest.fixture
def remote(askd):
    agent = FakeAgent(askd.start(), "b", "gemini", host="build")
    with agent.report("working", prompt="Write <b>docs").connected():
        yield


def test_the_home_page_lists_agents_live_and_a_reply_takes_only_keys(askd, remote, open_page):
    first = FakeAgent(askd, "a", "codex").report("working", prompt="Fix login")
    page = open_page(askd.link())
    rows = page.locator(".overview .agent-row")
    expect(rows).to_have_count(2)
    expect(rows.filter(has_text="Write <b>docs")).to_contain_text(
        re.compile(r"Working <1 min\s+Gemini CLI.*build", re.S)
    )
    first.finish("Tests pass.\n\nShall I **push**?")
    expect(rows.first).to_contain_text(re.compile("Fix login.*Idle.*Shall I push", re.S))
    expect(page.locator("main h1")).to_have_text("1 agent is waiting for you")

    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator(".agent-body strong")).to_have_text("push")
    page.keyboard.type("Yes, to the fork")
    page.reload()
    expect(page.get_by_label("Reply")).to_have_value("Yes, to the fork")
    first.finish("Tests pass.")
    expect(page.locator(".agent-body strong")).to_have_count(0)
    expect(page.get_by_role("button", name="Send")).to_be_enabled()
    page.keyboard.press("Control+Enter")
    expect(page.locator("[data-status]")).to_contain_text("Queued")
    assert first.listen()["messages"] == ["Yes, to the fork"]
    first.receipt()
    expect(page.locator("[data-status]")).to_contain_text("Delivered")
    expect(page.get_by_label("Reply")).to_have_value("")
    expect(page.locator("main .agent-state")).to_contain_text("Working")

    ask_id = first.post("/api/v1/asks", {"question": "Which remote?"})["id"]
    expect(page).to_have_url(re.compile(ask_id))
    expect(page.locator(".agent-link")).to_have_text("Fix login Codex")
    expect(page.locator(".row.pending")).to_contain_text(re.compile("Fix login.*Codex.*shop.*main", re.S))
    page.wait_for_selector("[data-armed] .form")
    page.keyboard.press("Escape")
    page.keyboard.press("t")
    expect(page.locator("#toast")).to_contain_text("It runs in /src/shop.")
    page.wait_for_selector("[data-armed] .form")
    page.keyboard.press("g")
    expect(page.locator(".agent-ask")).to_contain_text("Which remote?")


def test_an_old_message_an_error_and_an_interrupted_turn_are_shown_as_such(askd, open_page):
    agent = FakeAgent(askd.start(), "a", "codex").finish("Shall I push?").report("working", prompt="Yes")
    page = open_page(askd.link())
    expect(page.locator(".overview .excerpt")).to_have_text("Before your last prompt: Shall I push?")
    agent.finish("No credit", failed=True)
    expect(page.locator(".overview .excerpt")).to_have_text("It stopped on an error: No credit")
    agent.report("working", prompt="Again").report("idle")
    expect(page.locator(".overview .excerpt")).to_have_text("Its turn was interrupted.")
    expect(page.locator("main h1")).to_have_text("Nothing is waiting for you")
    page.locator(".overview .agent-row").click()
    expect(page.locator(".agent-body")).to_have_text("Its turn was interrupted.")
    expect(page.locator("#reply-note")).to_contain_text("Reply in its terminal.")


def test_shortcuts_work_between_replies_and_typing_that_runs_on_sets_off_none(askd, open_page):
    askd.start()
    agents = {name: FakeAgent(askd, name).report("working", prompt=name, takesMessages=True) for name in ("A", "B")}
    page = open_page(askd.link())
    expect(page.locator(".overview .agent-row")).to_have_count(2)
    for name in agents:
        page.wait_for_selector("[data-armed]")
        page.keyboard.press("g")
        expect(page.locator(".agent-page h1")).to_have_text(name)
        page.keyboard.type(f"rYes, {name}")
        page.keyboard.press("Control+Enter")
        expect(page.locator("[data-status] .user-text")).to_have_text(f"Yes, {name}")
        expect(page.locator("main")).to_be_focused()

    page.keyboard.type("rMore")
    page.wait_for_selector("[data-armed]")
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)  # so that a slow machine makes no pause in the typing
    page.keyboard.press("Control+Enter")
    page.keyboard.type("great, just ship")
    expect(page.locator("[data-status]")).to_have_count(2)
    expect(page.locator(".agent-page h1")).to_have_text("B")
    expect(page.get_by_label("Reply")).to_have_value("")
    assert [agent.listen()["messages"] for agent in agents.values()] == [["Yes, A"], ["Yes, B", "More"]]


def test_enter_opens_an_ask_that_comes_while_the_reply_box_is_empty(askd, open_page):
    agent = FakeAgent(askd.start(), "a", "codex").report("working", takesMessages=True)
    page = open_agent(askd, open_page, agent)
    box = page.get_by_label("Reply")
    expect(box).to_be_focused()
    agent.post("/api/v1/asks", {"question": "Which remote?"})
    expect(page.locator(".agent-ask")).to_be_visible()
    page.keyboard.type("a\n")
    expect(box).to_have_value("a\n")
    box.fill("")
    page.keyboard.press("Enter")
    expect(page.locator(".form")).to_contain_text("Which remote?")


def test_a_reply_whose_answer_was_lost_is_sent_once_and_a_failed_one_is_kept(askd, open_page):
    agent = FakeAgent(askd.start(), "a", "codex").report("working", takesMessages=True)
    page = open_agent(askd, open_page, agent)
    page.route("**/messages", lambda route: (route.fetch(), route.abort("connectionreset")), times=1)
    page.get_by_label("Reply").fill("Go on")
    page.get_by_role("button", name="Send").click()
    expect(page.locator("#reply-error")).not_to_be_empty()
    expect(page.locator("[data-status]")).to_contain_text("Queued until its turn ends")
    expect(page.locator("#offline span")).to_be_hidden()
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_label("Reply")).to_have_value("")
    assert agent.listen()["messages"] == ["Go on"]

    agent.receipt(error="No such thread.")
    expect(page.locator("[data-status]")).to_contain_text("Not delivered. No such thread.")
    page.get_by_role("button", name="Put back").click()
    agent.report("ended")
    expect(page.locator("#reply-note")).to_have_text("This agent has ended.")
    expect(page.get_by_role("button", name="Send")).to_be_disabled()
    expect(page.get_by_label("Reply")).to_have_value("Go on")


def test_a_reply_can_be_withdrawn_until_it_is_taken(askd, open_page):
    agent = FakeAgent(askd.start(), "a", "codex").report("working", takesMessages=True)
    first = agent.tell("Drop it").json["id"]
    page = open_agent(askd, open_page, agent)
    box, withdraw = page.get_by_label("Reply"), page.get_by_role("button", name="Withdraw")
    withdraw.click()
    expect(box).to_have_value("Drop it")
    expect(page.locator("[data-status]")).to_contain_text("Withdrawn")
    path = f"/api/v1/agents/{agent.id}/messages"
    assert [askd.owner("POST", f"{path}/{one}/withdraw", {}).status for one in (first, "unknown")] == [200, 404]
    agent.tell("Drop that too")
    withdraw.click()
    expect(page.locator("[data-status=withdrawn]")).to_have_count(2)
    expect(box).to_have_value("Drop it")

    last = agent.tell("Keep it").json["id"]
    taken = []
    page.route("**/withdraw", lambda route: (taken.extend(agent.listen()["messages"]), route.continue_()))
    withdraw.click()
    expect(page.locator("#reply-error")).to_contain_text("too late")
    expect(withdraw).to_have_count(0)
    assert (taken, askd.owner("POST", f"{path}/{last}/withdraw", {}).status) == (["Keep it"], 409)


def test_the_page_says_when_a_message_is_marked_and_renames_and_switches_away(askd, open_page):
    agent = FakeAgent(askd.start(), "a").report("working", prompt="Fix login", takesMessages=True)
    page = open_agent(askd, open_page, agent)
    note = page.locator("#reply-note")
    expect(note).to_contain_text("Claude Code tells the model that a message from here is not your input or consent")
    page.keyboard.press("Escape")
    page.keyboard.type("w\n")
    expect(page.get_by_role("switch", name="Away")).to_be_checked()
    with ThreadPoolExecutor() as pool:
        held = pool.submit(agent.finish().listen, holdsTurn=True)
        until(lambda: not agent.shown["marksMessages"])
        expect(page.locator("main .agent-state")).to_contain_text("Idle")
        expect(note).to_be_empty()
        page.get_by_role("switch", name="Away").click()
        assert held.result()["done"]
    expect(note).not_to_be_empty()

    page.wait_for_selector("[data-armed] main:focus")
    page.keyboard.type("yes, twice")
    expect(page.get_by_label("Reply")).to_have_value("yes, twice")
    page.keyboard.press("Escape")
    page.keyboard.press("e")
    page.keyboard.type("Login\n")
    expect(page.locator("main h1")).to_have_text("Login")
    assert agent.shown["title"] == "Login"


def test_a_finished_turn_notifies_and_a_click_opens_its_agent(askd, open_page):
    agent = FakeAgent(askd.configure(notification=True, turnNotification="always").start(), "a")
    agent.report("working", prompt="Fix login")
    page = open_page(askd.link())
    page.wait_for_selector(".overview .agent-row")
    page.evaluate(f"() => {{ {NOTIFICATIONS} }}")
    agent.finish()
    assert until(lambda: page.evaluate("shown.map((one) => one.title)")) == [
        "Fix login · Claude Code · shop · main has finished"
    ]
    page.evaluate("shown[0].onclick()")
    expect(page.locator(".agent-page h1")).to_have_text("Fix login")
    agent.report("working")
    until(lambda: page.evaluate("shown[0].closed"))


def test_a_wait_in_a_terminal_notifies_and_is_counted_until_it_ends(askd, open_page):
    agent = FakeAgent(askd.configure(notification=True).start(), "a", "gemini").report("working", lastMessage="Stale")
    page = open_page(askd.link())
    page.wait_for_selector(".overview .agent-row")
    page.evaluate(f"() => {{ {NOTIFICATIONS} }}")
    agent.report("waiting")
    expect(page).to_have_title("(1) askd")
    expect(page.locator(".overview")).not_to_contain_text("Stale")
    assert until(lambda: page.evaluate("shown[0]?.title")).endswith("is waiting in its terminal")
    agent.report("working")
    until(lambda: page.evaluate("shown[0].closed"))
    expect(page).to_have_title("askd")


@pytest.mark.parametrize(("scheme", "width"), [("dark", 1360), ("light", 390)])
def test_no_axe_violations_and_no_sideways_scroll(askd, open_page, scheme, width):
    askd.start().shim(name="cursor")
    agent = FakeAgent(askd, "a", folder=f"/{LONG}", host=None).report(
        "waiting", prompt=LONG, lastMessage=LONG, takesMessages=True
    )
    agent.tell(LONG)
    page = open_page(askd.link(), color_scheme=scheme, viewport={"width": width, "height": 800})
    expect(page.locator(".agent-row:visible .agent-state")).to_contain_text(["Waiting in its terminal", "Connected"])
    assert faults_on(page) == []
    page.locator(".agent-row:visible").first.click()
    expect(page.locator(".agent-body")).to_contain_text("Claude Code shows a prompt that askd cannot answer")
    assert faults_on(page) == []
