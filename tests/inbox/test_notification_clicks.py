import asyncio
import json

import pytest
from playwright.sync_api import expect

from ask_daemon.surfaces import viewers, windows
from tests.support.daemon import unstarted_daemon
from tests.support.waiting import run_async, until

# Keeps the page's socket, to speak for the daemon, and what the page sends on it.
TAP = """window.sent = [];
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (text) { window.socket = this; sent.push(JSON.parse(text).type); send.call(this, text); };"""  # noqa: E501


def test_a_tab_in_view_goes_to_the_ask_and_says_so(daemon, open_page):
    first, second = daemon.ask("First?"), daemon.ask("Second?")
    page = open_page("about:blank")
    page.add_init_script(TAP)
    page.goto(daemon.link(first))
    expect(page.get_by_role("textbox", name="First?")).to_be_visible()
    message = json.dumps({"type": "show", "path": f"/asks/{second}"})
    page.evaluate("(data) => socket.dispatchEvent(new MessageEvent('message', { data }))", message)
    expect(page.get_by_role("textbox", name="Second?")).to_be_visible()
    until(lambda: "shown" in page.evaluate("sent"), "the tab's reply")


@pytest.mark.parametrize("in_view", [True, False])
def test_a_new_tab_opens_only_if_none_is_in_view(tmp_path, monkeypatch, in_view):
    launched = []

    async def launch(desktop, commands, connection, kind):
        launched.append(kind)
        return await connection

    class Tab:
        kind = "browser"

        def __init__(self, shown):
            self.send = lambda message: in_view and asyncio.get_running_loop().call_soon(shown.set)

    async def scenario():
        with unstarted_daemon(tmp_path, monkeypatch) as daemon, daemon.viewers.watching(Tab(daemon.viewers.shown)):
            assert await daemon.router._windows[-1].open_page("/")

    monkeypatch.setattr(viewers, "SHOW_SECONDS", 0.05)
    monkeypatch.setattr(windows, "_launch", launch)
    run_async(scenario())
    assert launched == ([] if in_view else ["browser"])
