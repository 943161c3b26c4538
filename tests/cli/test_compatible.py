"""The flags, variables and routes of the servers that askd stands in for."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.waiting import until


def test_the_http_twin_blocks_and_returns_the_bare_result(shared):
    with ThreadPoolExecutor() as pool:
        answered = pool.submit(shared.http, "POST", "/api/ask", {"title": "Twin?", "template": "pick-region"})
        ask_id = shared.waiting("Twin?")
        assert shared.details(ask_id)["agent"]["verified"] is False
        shared.answer(ask_id, selected=["us-west"])
        cancelled = pool.submit(shared.agent, "POST", "/api/ask", {"title": "Twin?"})
        shared.owner("POST", f"/api/v1/asks/{shared.waiting('Twin?')}/cancel")
    assert answered.result()[:2] == (200, {"action": "choose", "optionId": "us-west"})
    assert cancelled.result()[:2] == (200, {"action": "cancel"})
    refused = shared.http("POST", "/api/ask", {})
    assert (refused.status, refused.json["error"]) == (400, "Invalid ask arguments: title: this is required.")
    assert shared.http("GET", "/health").json == {"status": "ok"}


@pytest.mark.parametrize("way", ["serve", "shim", "variables", "file"])
def test_every_daemon_flag_is_also_a_variable_and_a_setting(askd, way):
    values = {
        "base-url": "https://ask.example.com",
        "host": "localhost",
        "retention-days": "7",
        "auth-token": "agent-secret",
        "admin-token": "owner-secret",
        "data-dir": "data",
    }
    config = askd.project / "other.json"
    config.write_text('{"timeoutMs": 1000, "surface": "apps", "noOpen": true}')
    flags = ["--port=0", "--config", "other.json", *(f"--{name}={value}" for name, value in values.items())]
    if way == "serve":
        askd.begin("serve", *flags, "--no-open", "--surface=browser", "--timeout=1000").stdout.readline()
    elif way == "shim":
        askd.shim(*flags, "--stdio")
    elif way == "variables":
        variables = {f"ASK_MCP_{name.upper().replace('-', '_')}": value for name, value in values.items()}
        askd.shim(env=variables | {"ASK_MCP_CONFIG": "other.json"})
    else:
        config.write_text(json.dumps(json.loads(config.read_text()) | values))
        askd.shim("--config", config)

    assert (askd.project / "data/askd.db").exists()
    missing = askd.http("POST", "/api/ask", {"title": "T"})
    assert (missing.status, missing.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert askd.http("POST", "/api/ask", {"title": "T"}, token="agent-secret").json == {"action": "timeout"}
    assert [askd.http("GET", "/api/v1/asks", token=f"{who}-secret").status for who in ("agent", "owner")] == [403, 200]
    settings = json.loads(askd.run("config", "--json").stdout)
    assert [settings[key] for key in ("retentionDays", "autoOpenBrowser", "baseUrl")] == [7, False, values["base-url"]]


def test_the_admin_token_never_falls_back_to_the_agents(askd):
    assert "must differ" in askd.run("serve", "--auth-token=same", "--admin-token=same").stderr
    askd.shim("--auth-token=only")
    assert askd.http("GET", "/api/v1/asks", token="only").status == 403


def test_a_flag_that_the_running_daemon_cannot_honour_gets_a_warning(shared):
    port = shared.url.rpartition(":")[2]
    shim = shared.shim(f"--port={port}", "--host=127.0.0.1", "--auth-token=hush", env={"ASK_MCP_RETENTION_DAYS": "3"})
    assert shim.call("ask_user", {"question": "Still works?", "wait": False})["status"] == "open"
    until(lambda: len(shim.errors) >= 2, "the warnings")
    assert [line.split()[2] for line in shim.errors] == ["--retention-days", "--auth-token"]
    assert "hush" not in "".join(shim.errors)


def test_one_clients_choices_do_not_become_everyones(askd):
    first = askd.shim(env={"ASK_MCP_TIMEOUT_MS": "60000", "ASKD_TOOLS": "ask"})
    assert first.tools()[0]["name"] == "ask"
    assert askd.details(askd.shim().call("ask_user", {"question": "Mine?", "wait": False})["id"])["deadline"] is None


def test_serve_with_stdio_is_the_shim(shared):
    assert (
        shared.shim("serve", "--stdio", "--tools=ask", command=[shared.programs / "askd"]).tools()[0]["name"] == "ask"
    )


def test_install_commands_writes_a_command_that_shows_the_model_no_link(shared):
    path = shared.root / "home/.config/opencode/commands/ask-admin.md"
    assert [shared.run("install-commands").stdout.split()[-1] for _ in range(2)] == [str(path), "date."]
    line = path.read_text().split("`")[1]
    assert subprocess.check_output(line, shell=True, env=shared.environ()) == b"No browser could be opened here.\n"
    path.write_text("mine")
    assert "--force" in shared.run("install-commands").stderr
    assert path.read_text() == "mine"
    shared.run("install-commands", "--force", "--dir", path.parent)
    assert line in path.read_text()
