"""Signing in, and who gets to see anything."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import pytest
from playwright.sync_api import expect

from ask_daemon.web.inbox import routes
from ask_daemon.web.routes import Role
from tests.inbox.driving import hold
from tests.inbox.samples import APPROVAL


def test_a_link_signs_in_one_browser_once_and_sets_no_cookie(daemon, open_page):
    ask_id = daemon.ask("A secret question")
    link = daemon.link(ask_id)
    assert "secret" not in daemon.http("GET", link.removeprefix(daemon.url)).text  # fetching it spends nothing
    page = open_page(link)
    expect(page).to_have_url(f"{daemon.url}/asks/{ask_id}")
    assert page.context.cookies() == []
    page.goto(link)
    expect(page.locator(".wording")).to_have_text("A secret question")

    stranger = open_page(link)
    expect(stranger.locator("main")).to_contain_text("has been used")
    stranger.goto(page.url)
    expect(stranger.locator("main")).to_contain_text("askd open")
    assert "secret" not in stranger.content()


def test_a_click_during_the_sign_in_does_not_cut_it_short(daemon, open_page):
    page = open_page("about:blank")
    sign_in = hold(page, "**/ui/signin")
    page.goto(daemon.link())
    route = sign_in()
    page.get_by_role("link", name="Settings").click()
    route.continue_()
    expect(page.get_by_label("Theme")).to_be_visible()


def test_a_list_that_arrives_after_a_sign_out_is_not_shown(daemon, show):
    page, _ = show(APPROVAL)
    listing = hold(page, "**/ui/list")
    daemon.ask("A secret question")
    route = listing()
    response = route.fetch()
    page.evaluate("localStorage.clear(); import('/static/js/connection.js').then(({connect}) => connect())")
    expect(page.locator("main")).to_contain_text("askd open")
    route.fulfill(response=response)
    page.evaluate("import('/static/js/list.js').then(({refreshList}) => refreshList())")  # ends after the held one
    assert "secret" not in page.content()


def test_fragments_are_for_the_owner_alone(daemon):
    ask_id = daemon.ask("A secret question")
    private = [route for route in routes if route.path.startswith("/ui/") and route.path != "/ui/signin"]
    assert private and all(route.role is Role.OWNER for route in private)
    assert daemon.http("GET", f"/ui/asks/{ask_id}").status == 401
    assert daemon.agent("GET", f"/ui/asks/{ask_id}").status == 403
    assert daemon.http("GET", "/static/../locales/en.json").status == 404


def test_a_tab_keeps_its_token_from_a_server_that_cannot_prove_itself(daemon, show):
    page, _ = show(APPROVAL)
    heard = []

    def impostor(socket):
        def reply(message):
            heard.append(json.loads(message))
            socket.send('{"type": "ready"}')

        socket.on_message(reply)

    page.route_web_socket("**/ws", impostor)
    page.reload()
    expect(page.locator("main")).to_contain_text("askd open")
    assert {key for message in heard for key in message} == {"id"}


def converse(daemon, first_message, then=lambda: None):
    """The first two things that the socket says; a close is its code."""

    async def talk():
        async with aiohttp.ClientSession() as session, session.ws_connect(f"{daemon.url}/ws") as socket:
            await socket.send_str(first_message)
            first = await socket.receive()
            if first.type is not aiohttp.WSMsgType.TEXT:
                return [first.data]
            then()
            return [first.json(), await socket.receive_json()]

    with ThreadPoolExecutor() as pool:  # Playwright keeps an event loop running in this thread
        return pool.submit(asyncio.run, talk()).result()


def test_a_terminal_hears_changes_with_no_proof_step(daemon):
    hello = json.dumps({"token": daemon.token("owner"), "viewer": "terminal"})
    heard = converse(daemon, hello, then=lambda: daemon.ask("Hello?"))
    assert heard == [{"type": "ready"}, {"type": "opened", "id": daemon.asks()[0]["id"]}]


@pytest.mark.parametrize("message", ['{"token": "AGENT"}', '{"token": 5}', "[]", "not json"])
def test_the_socket_refuses_everyone_else(daemon, message):
    assert converse(daemon, message.replace("AGENT", daemon.token("agent"))) == [4401]


def test_scripts_are_served_without_their_types_and_only_when_changed(daemon):
    reply = daemon.http("GET", "/static/js/dom.js")
    assert "export function one(" in reply.text
    assert "@param" not in reply.text
    assert daemon.http("GET", "/static/js/dom.js", headers={"If-None-Match": reply.headers["ETag"]}).status == 304
