"""The page says only what askd knows."""

from playwright.sync_api import expect

from tests.inbox.driving import armed, hold
from tests.inbox.samples import APPROVAL
from tests.support.waiting import until


def test_an_agent_with_the_id_is_followed_by_its_shim(daemon, open_page):
    shim = daemon.shim()
    ask_id = shim.call("ask_user", APPROVAL | {"wait": False})["id"]
    page = open_page(daemon.link(ask_id))
    presence = page.locator(".status .presence")
    expect(presence).to_have_text("Agent is connected, not waiting")
    shim.kill()
    expect(presence).to_have_text("Agent has disconnected")
    expect(page.locator(".row.pending")).to_contain_text("Agent has disconnected")

    daemon.shim().call("ask_status", {"id": ask_id, "wait": False})
    expect(presence).to_have_text("Agent is connected, not waiting")
    page.goto(f"{daemon.url}/asks/{daemon.ask('From a script?')}")
    expect(presence).to_have_text("Not waiting right now")


def test_a_restart_forgets_neither_what_the_agent_was_told_nor_that_it_died(askd):
    shim = askd.shim("--wait-budget", "3600")
    call = shim.ask("Deploy?")
    ask_id = askd.waiting()
    askd.owner("POST", f"/api/v1/asks/{ask_id}/messages", {"text": "Where?"})
    assert shim.result(call)["userMessage"] == "Where?"
    askd.owner("POST", f"/api/v1/asks/{ask_id}/messages", {"text": "And when?"})
    until(lambda: askd.sql("SELECT held FROM asks") == [(1,)], "the receipt")
    shim.kill()
    askd.kill()
    askd.start()
    assert "Agent has disconnected" in askd.owner("GET", f"/ui/asks/{ask_id}/status").text
    replied = askd.shim().call("ask_status", {"id": ask_id, "reply": "Staging", "wait": False})
    assert replied["userMessage"] == "And when?"


def test_a_frozen_tab_has_not_seen_an_ask(daemon, open_page):
    shim = daemon.configure(autoOpenBrowser=True).shim("--wait-budget", "3600")
    page = open_page(daemon.link())
    expect(page.get_by_role("heading")).to_have_text("Nothing is waiting for you")
    debugger = page.context.new_cdp_session(page)
    debugger.send("Debugger.enable")
    debugger.send("Debugger.pause")
    assert shim.result(shim.ask("Anyone?"))["unseen"]
    debugger.send("Debugger.disable")
    expect(page.get_by_role("textbox", name="Anyone?")).to_be_visible()


def test_a_running_tab_confirms_an_ask(daemon, open_page):
    daemon.configure(autoOpenBrowser=True)
    page, sent = open_page("about:blank"), []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    page.goto(daemon.link())
    expect(page.get_by_role("heading")).to_have_text("Nothing is waiting for you")
    ask_id = daemon.ask("Anyone?")
    until(lambda: page.evaluate("0") or '{"type":"confirm"}' in sent, "the confirmation")
    assert "unseen" not in daemon.result(ask_id)


def test_a_reload_just_after_submitting_is_not_too_late(daemon, show):
    page, ask_id = show(APPROVAL)
    on_its_way = hold(armed(page), "**/answer")
    page.get_by_role("button", name="Approve").click()
    body = on_its_way().request.post_data_json
    path = f"/ui/asks/{ask_id}/answer"
    assert daemon.owner("POST", path, body).status == 200  # it arrives, and the page never hears
    page.reload()
    expect(page.locator("#toast")).to_have_text("Answer submitted")
    assert daemon.owner("POST", path, body | {"key": "another"}).status == 409


def test_keys_leave_a_signed_out_page_as_it_is(daemon, open_page):
    page = open_page(daemon.url)
    page.wait_for_selector("[data-armed] .signed-out")
    page.keyboard.press("h")
    expect(page).to_have_url(f"{daemon.url}/history")
    expect(page.locator("main:not([aria-busy]) .signed-out")).to_be_visible()
