import asyncio
import contextlib
import http.client
import json
from urllib.parse import urlsplit

import pytest
from aiohttp.test_utils import TestClient, TestServer
from mcp.shared.exceptions import MCPError
from sse_starlette import EventSourceResponse

from ask_daemon.web.app import build_app
from ask_daemon.web.mcp import idle
from ask_daemon.web.mcp.endpoints import forgo_exit_polling
from tests.support.daemon import unstarted_daemon
from tests.support.sdk import SdkClients
from tests.support.shim import MODERN
from tests.support.waiting import PATIENCE, run_async, until
from tests.web.test_trust import INITIALIZE, MCP_HEADERS

MODES = ("legacy", "auto")


@pytest.mark.parametrize("mode", MODES)
def test_without_a_token_an_ask_is_unverified_and_sees_no_verified_one(shared, mode):
    verified = shared.ask("Private?")
    with SdkClients(shared) as sdk:
        client = sdk.http(mode, "/mcp/")
        call = sdk.begin(client, "ask_user", {"question": f"Tokenless {mode}?"})
        ask_id = shared.waiting(f"Tokenless {mode}?")
        assert shared.details(ask_id)["agent"]["verified"] is False
        shared.answer(ask_id, freeText="fine")
        assert call.result(PATIENCE).structured_content["answers"][0]["freeText"] == "fine"
        until(lambda: shared.details(ask_id)["deliveredAt"], "the delivery to be recorded")
        assert sdk.call(client, "ask_cancel", {"id": verified}).is_error
    assert shared.result(verified)["status"] == "open"


@pytest.mark.parametrize("mode", MODES)
def test_a_cancelled_call_leaves_its_ask_to_the_retry(shared, mode):
    arguments = {"question": f"Cancelled over HTTP, {mode}?"}
    with SdkClients(shared) as sdk:
        client = sdk.http(mode, token=shared.token("agent"))
        call = sdk.begin(client, "ask_user", arguments)
        ask_id = shared.waiting(arguments["question"])
        call.cancel()
        until(lambda: not shared.details(ask_id)["waiting"], "nobody to be waiting")
        retry = sdk.begin(client, "ask_user", arguments)
        assert shared.waiting(arguments["question"]) == ask_id
        shared.answer(ask_id, freeText="kept")
        result = retry.result(PATIENCE).structured_content
    assert (result["id"], result["answers"][0]["freeText"]) == (ask_id, "kept")


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_an_unknown_tool_is_a_protocol_error_and_the_session_goes_on(shared, mode, transport):
    with SdkClients(shared) as sdk:
        client = getattr(sdk, transport)(mode)
        with pytest.raises(MCPError, match=r'no tool "ask_usr" here. The tools are ask_user') as refusal:
            sdk.call(client, "ask_usr", {})
        assert refusal.value.code == -32602
        assert sdk.call(client, "ask_user", {}).is_error


def test_the_stream_opens_at_once_and_a_dropped_one_is_nobody_waiting(shared):
    session = shared.agent("POST", "/mcp", INITIALIZE, headers=MCP_HEADERS).headers["Mcp-Session-Id"]
    headers = MCP_HEADERS | {"Mcp-Session-Id": session, "Content-Type": "application/json"}
    params = {"name": "ask_user", "arguments": {"question": "Dropped?"}}
    with contextlib.closing(http.client.HTTPConnection(urlsplit(shared.url).netloc, timeout=PATIENCE)) as connection:
        body = json.dumps({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params})
        connection.request("POST", "/mcp", body, headers)
        with connection.getresponse() as response:
            assert response.headers.get_content_type() == "text/event-stream"
            ask_id = shared.waiting("Dropped?")
    until(lambda: not shared.details(ask_id)["waiting"], "nobody to be waiting")
    shared.answer(ask_id, freeText="kept")
    assert shared.details(ask_id)["deliveredAt"] is None


def test_a_call_that_hangs_up_before_it_has_any_headers_is_nobody_waiting(shared):
    meta = {"io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {}}
    params = {"name": "ask_user", "arguments": {"question": "No progress token?"}, "_meta": meta}
    headers = {"MCP-Protocol-Version": MODERN, "Mcp-Method": "tools/call", "Mcp-Name": "ask_user"}
    with contextlib.closing(http.client.HTTPConnection(urlsplit(shared.url).netloc, timeout=PATIENCE)) as connection:
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        connection.request("POST", "/mcp", body, MCP_HEADERS | headers | {"Content-Type": "application/json"})
        ask_id = shared.waiting("No progress token?")
    assert until(lambda: not shared.details(ask_id)["waiting"], "nobody to be waiting")


def test_an_event_stream_leaves_nothing_running():
    async def scenario():
        forgo_exit_polling()
        await EventSourceResponse(iter(["one"]))(
            {"type": "http", "method": "POST"}, asyncio.Queue().get, asyncio.Queue().put
        )
        return asyncio.all_tasks() - {asyncio.current_task()}

    assert run_async(scenario()) == set()


def test_an_unknown_toolset_is_refused(shared):
    reply = shared.agent("POST", "/mcp?tools=cor", INITIALIZE, headers=MCP_HEADERS)
    assert (reply.status, '"cor"' in reply.json["error"]) == (400, True)


def test_the_longest_idle_sessions_go_first_and_never_one_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr(idle, "MAX_IDLE", 3)

    async def scenario(client):
        async def begin():
            async with client.post("/mcp", json=INITIALIZE) as reply:
                await reply.read()
                return {"Mcp-Session-Id": reply.headers["Mcp-Session-Id"]}

        async def is_alive(session):
            async with client.post(
                "/mcp", json={"jsonrpc": "2.0", "id": 9, "method": "ping"}, headers=session
            ) as reply:
                await reply.read()
                return reply.status == 200

        calling, listening, used = await begin(), await begin(), await begin()
        params = {"name": "ask_user", "arguments": {"question": "Busy?"}}
        call = {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params}
        async with client.post("/mcp", json=call, headers=calling), client.get("/mcp", headers=listening):
            flood = []
            for _ in range(6):
                flood.append(await begin())
                assert await is_alive(used)
            assert [await is_alive(session) for session in flood] == [False] * 4 + [True] * 2
            assert await is_alive(calling)
            assert await is_alive(listening)

    async def served():
        with unstarted_daemon(tmp_path, monkeypatch, autoOpenBrowser=False) as daemon:
            async with TestClient(TestServer(build_app(daemon)), headers=MCP_HEADERS) as client:
                await scenario(client)
            await daemon.tasks.cancel()

    run_async(served())
