"""Who is offered frames, and that nothing but a frame can answer."""

import json

import pytest

from tests.inbox.samples import APPROVAL, asking
from tests.support.shim import ERAS, MODERN
from tests.support.waiting import until

APPS = {"extensions": {"io.modelcontextprotocol/ui": {"mimeTypes": ["text/html;profile=mcp-app"]}}}
PAGE = {"uri": "ui://askd/ask.html"}
APPROVE = {"picks": {"q0": ["true"]}}


def reply_to(shim, request_id):
    reply = shim.reply(request_id)["result"]["_meta"]["askd/reply"]
    return reply["status"], json.loads(reply["body"])


def claim(shim, **known):
    return reply_to(shim, shim.begin("askd_frame", {"claim": {"frame": "one", **known}}))


def send(shim, grant, route, body=None):
    request = {"ask": grant["ask"], "key": grant["key"], "route": route, "body": body}
    return reply_to(shim, shim.begin("askd_frame", {"request": request}))


def ticket_for(shim, arguments):
    return shim.reply(shim.begin("ask_user", arguments | {"wait": False}))["result"]["_meta"]["askd/ticket"]


def has_frames(shim):
    offered = ["resources" in shim.greeting["result"]["capabilities"], "askd_frame" in json.dumps(shim.tools())]
    assert offered[0] == offered[1]
    return offered[0]


@pytest.fixture(scope="module")
def shim(_running):
    return _running.shim("--tools", "all", capabilities=APPS)


@pytest.mark.parametrize("era", ERAS)
def test_other_clients_see_no_change_even_from_the_recorded_handshake(daemon, era):
    for _ in ("from the daemon", "from its record"):
        assert has_frames(daemon.shim(era=era, capabilities=APPS))
        assert not has_frames(daemon.shim("--surface", "browser", era=era, capabilities=APPS))
        plain = daemon.shim(era=era)
        assert list(plain.greeting["result"]["capabilities"].keys() - {"experimental"}) == ["tools"]
        tools = plain.tools()
        assert len(tools) == 4 and not any("_meta" in tool for tool in tools)
    assert plain.reply(plain.request("resources/read", PAGE))["error"]["code"] == -32601
    assert plain.reply(plain.begin("askd_frame", {}))["error"]["code"] == -32602
    assert "askd/" not in json.dumps(plain.reply(plain.begin("ask_user", APPROVAL | {"wait": False})))


def test_only_the_tools_that_ask_the_owner_have_a_frame(shim):
    ui = {tool["name"]: tool["_meta"]["ui"] for tool in shim.tools() if "_meta" in tool}
    assert ui.pop("askd_frame") == {"visibility": ["app"]}
    assert ui.keys() == {"ask_user", "ask", "ask_user_question_plus", "user_prompt"}
    assert all(entry == {"resourceUri": PAGE["uri"]} for entry in ui.values())


def test_a_key_is_good_for_its_own_ask_alone(daemon, shim):
    tickets = [ticket_for(shim, asking({"question": text, "kind": "approve"})) for text in ("Deploy?", "Drop it?")]
    mine, other = (claim(shim, ticket=ticket)[1] for ticket in tickets)
    for route in ("POST /answer", "POST /decline", "GET ", "GET /draft"):
        assert send(shim, other | {"key": mine["key"]}, route, APPROVE)[0] == 403
    assert send(shim, mine | {"key": tickets[0].partition(".")[2]}, "POST /answer", APPROVE)[0] == 403
    assert send(shim, mine, "DELETE ")[0] == 404

    unframed = daemon.ask(APPROVAL)
    for forged in (unframed, f"{unframed}.{tickets[0].partition('.')[2]}"):
        assert claim(shim, ticket=forged)[0] == 403
    assert len(daemon.asks("open")) == 3
    assert send(shim, mine, "POST /answer", APPROVE) == (200, {})
    assert [ask["id"] for ask in daemon.asks("open")] == [other["ask"], unframed]


def test_a_host_that_keeps_either_rule_gives_the_model_no_key(daemon):
    shim = daemon.shim(era=MODERN, capabilities=APPS)
    call = shim.begin("ask_user", APPROVAL, progress=True)
    claiming = shim.begin("askd_frame", {"claim": {"frame": "one", "arguments": APPROVAL}})
    grant = reply_to(shim, claiming)[1]
    shim.call("ask_status", {"id": grant["ask"], "wait": False})
    shim.tools()
    assert shim.reply(shim.request("resources/list"))["result"]["resources"] == []
    assert "<script" in shim.reply(shim.request("resources/read", PAGE))["result"]["contents"][0]["text"]
    shim.call("ask_cancel", {"id": grant["ask"]})
    shim.reply(call)

    # If it shows `_meta` and hides the frame's tool, the model has every other message, whole.
    assert grant["key"] not in json.dumps([message for message in shim.messages if message.get("id") != claiming])
    # If it offers that tool and hides `_meta`, the model has the rest of the result.
    assert grant["key"] not in json.dumps(shim.reply(claiming)["result"] | {"_meta": None})
    assert grant["key"] not in daemon.log


def test_a_frame_is_never_given_a_guess_between_two_calls(daemon, shim):
    first = shim.begin("ask_user", APPROVAL)
    first_ask = claim(shim, arguments=APPROVAL)[1]["ask"]
    stranger = daemon.shim(capabilities=APPS)
    from_another_client = stranger.begin("askd_frame", {"claim": {"frame": "one", "arguments": APPROVAL}})
    too_early = shim.begin("askd_frame", {"claim": {"frame": "two", "arguments": APPROVAL}})
    second = shim.begin("ask_user", APPROVAL)
    assert claim(shim, frame="three", arguments=APPROVAL, requestId=second)[1]["ask"] != first_ask
    assert claim(shim, frame="four", arguments=APPROVAL, requestId=first)[1]["ask"] == first_ask
    stranger.call("ask_templates", {})
    assert not shim.has_reply(too_early) and not stranger.has_reply(from_another_client)


@pytest.mark.parametrize("arguments", [{}, {"claim": 1}, {"request": {"ask": "é", "key": "é", "route": ""}}])
def test_a_bad_call_is_refused_with_its_cause(shim, arguments):
    status, body = reply_to(shim, shim.begin("askd_frame", arguments))
    assert status in (400, 403) and body["error"]


def test_a_token_needs_the_owners_setting_and_the_inbox_opens_if_no_frame_comes(askd):
    browser, opened = askd.fake_program("browser")
    askd.env["BROWSER"] = browser
    askd.configure(autoOpenBrowser=True, surface="apps").start()

    def is_offered(token):
        """The client asks for it, which is no more than its own word."""
        meta = {"protocolVersion": MODERN, "clientCapabilities": APPS}
        params = {"_meta": {f"io.modelcontextprotocol/{name}": value for name, value in meta.items()}}
        headers = {"Accept": "application/json, text/event-stream", "Mcp-Method": "tools/list"}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": params}
        reply = askd.http(
            "POST", "/mcp?surface=apps", message, token=token, headers=headers | {"MCP-Protocol-Version": MODERN}
        )
        assert "ask_user" in reply.text
        return "askd_frame" in reply.text

    assert not is_offered(askd.token("agent"))
    shim = askd.shim(capabilities=APPS)
    shim.begin("ask_user", APPROVAL)
    grant = claim(shim, arguments=APPROVAL)[1]
    send(shim, grant, "POST /watch")
    shim.ask("Never drawn?")
    undrawn = askd.waiting("Never drawn?")
    until(opened, "the browser")
    assert askd.sql("SELECT target FROM sign_in_codes") == [(f"/asks/{undrawn}",)]

    askd.configure(appsForAgentTokens=True)
    until(lambda: is_offered(askd.token("agent")), "the setting to apply")
    assert not is_offered(None)
