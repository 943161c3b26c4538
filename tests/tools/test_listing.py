"""The rules that real clients impose on tool schemas."""

import json

import pytest

from ask_daemon.integrations import wait_budget
from ask_daemon.tools.catalog import TOOLS, TOOLSETS, Toolbox


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


def check_schema(schema):
    assert isinstance(schema["type"], str)
    assert not {"$ref", "anyOf", "oneOf", "allOf"} & schema.keys()
    assert all(isinstance(value, str) for value in schema.get("enum", ()))
    assert set(schema.get("required", ())) <= schema.get("properties", {}).keys()
    for inner in schema.get("properties", {}).values():
        check_schema(inner)
    if schema["type"] == "array":
        check_schema(schema["items"])


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
def test_every_schema_is_one_that_every_client_takes(tool):
    schema = tool.listing["inputSchema"]
    assert schema["type"] == "object"
    assert len(compact(schema)) < 5000
    assert {"readOnlyHint", "openWorldHint"} <= tool.listing["annotations"].keys()
    check_schema(schema)


def test_the_default_list_is_short(shared):
    shim = shared.shim()
    reply = shim.reply(shim.request("tools/list"))
    assert len(compact(reply)) <= 5000
    assert not any("outputSchema" in tool for tool in reply["result"]["tools"])


@pytest.mark.parametrize("toolset", TOOLSETS)
def test_the_first_250_characters_say_when_to_call_a_listed_tool(toolset):
    toolbox = Toolbox([toolset])
    opening = toolbox.instructions[:250]
    assert opening.split()[1] in toolbox.tools
    # A form goes to whoever has its link, so it is not the way to get leave for something risky.
    assert ("answers from people" if toolset == "forms" else "hard to undo") in opening
    assert "waits for the answer." in opening
    assert "ask_status" in toolbox.tools


@pytest.mark.parametrize(
    ("client", "progress", "seconds"),
    [
        ("cursor", True, 50),
        ("codex-mcp-client", True, 280),
        ("gemini-cli-mcp-client", True, 570),
        ("opencode", False, 50),
        ("opencode", True, 43200),
        ("claude-code", True, 43200),
    ],
)
def test_wait_budgets(client, progress, seconds):
    assert wait_budget(client, progress) == seconds
