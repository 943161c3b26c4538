import json

import pytest

from ask_daemon.model.errors import Invalid
from ask_daemon.service.named_tokens import NamedTokens
from tests.support.prompts import HookedAgent, bash, decision, make_project
from tests.support.sdk import SdkClients
from tests.support.waiting import PATIENCE

QUESTION = {"question": "Mine?", "idempotencyKey": "same"}


def named(askd, name, **more):
    return askd.owner("POST", "/api/v1/named-tokens", {"name": name, **more}).json["token"]


def ask_with(askd, token):
    return askd.http("POST", "/api/v1/asks", QUESTION, token=token).json["id"]


def test_a_named_token_sees_only_its_own_asks_and_no_other_agent_does(shared):
    tokens = [named(shared, "one"), named(shared, "two"), shared.token("agent")]
    ids = [ask_with(shared, token) for token in tokens]
    assert len(set(ids)) == 3
    with SdkClients(shared) as sdk:
        for token, own in zip(tokens, ids, strict=True):
            client = sdk.http("legacy", token=token)
            assert sdk.call(client, "ask_status", {"id": own, "wait": False}).structured_content["status"] == "open"
            for other in set(ids) - {own}:
                assert sdk.call(client, "ask_cancel", {"id": other}).is_error
                for path in (f"/api/v1/asks/{other}", f"/api/approvals/{other}"):
                    assert shared.http("GET", path, token=token).status == 404
                for path in (f"/api/v1/asks/{other}/cancel", f"/api/v1/agent/asks/{other}/settled"):
                    assert shared.http("POST", path, {}, token=token).status == 404
    shared.answer(ids[1], freeText="yes")
    shared.http("POST", "/link/receipts", {"receipts": [f"delivered:{ids[1]}"]}, token=tokens[0])
    assert shared.details(ids[1])["deliveredAt"] is None
    assert shared.http("GET", "/api/v1/asks", token=tokens[0]).status == 403
    assert shared.http("POST", "/mcp?tools=forms", {}, token=tokens[0]).status == 403
    assert "<bdi>one</bdi>" in shared.owner("GET", f"/ui/asks/{ids[0]}").text


def test_a_shim_asks_under_its_tokens_name_and_one_session_is_two_agents(shared):
    headers = {"Askd-Agent": json.dumps({"name": "codex", "session": "claimed"})}
    tokens = [named(shared, "left"), named(shared, "right")]
    reports = [shared.http("POST", "/api/v1/agent/reports", {}, token=token, headers=headers) for token in tokens]
    assert [shared.owner("GET", f"/api/v1/agents/{one.json['id']}").json["tokenName"] for one in reports] == [
        "left",
        "right",
    ]
    shim = shared.shim("--url", shared.url, env={"ASKD_TOKEN": tokens[0]})
    shim.begin("ask_user", {"question": "Under which name?"})
    assert shared.details(shared.waiting("Under which name?"))["agent"]["tokenName"] == "left"


def test_a_rule_answers_only_its_own_token_and_goes_with_it(shared, tmp_path):
    project, agents = make_project(tmp_path / "shop"), {}
    for name in ("trusted", "claimant"):
        (tmp_path / name).write_text(named(shared, name))
        agents[name] = HookedAgent(shared, project, flags=("--url", shared.url, "--token-file", str(tmp_path / name)))
    hook, ask_id = agents["trusted"].ask(*bash("make test"))
    approval = {"answers": [{"id": "q1", "approved": True}], "remember": {"scope": "project"}}
    assert shared.owner("POST", f"/api/v1/asks/{ask_id}/answer", approval).status == 200
    assert decision(hook)["behavior"] == decision(agents["trusted"].begin(*bash("make test")))["behavior"] == "allow"
    hook, ask_id = agents["claimant"].ask(*bash("make test"))
    shared.owner("POST", f"/api/v1/asks/{ask_id}/cancel")
    hook.communicate(timeout=PATIENCE)
    assert "<bdi>trusted</bdi>" in shared.owner("GET", "/ui/rules").text
    shared.owner("POST", "/api/v1/named-tokens/revoke", {"name": "trusted"})
    assert all(rule["tokenName"] != "trusted" for rule in shared.owner("GET", "/api/v1/rules").json["rules"])


def test_the_command_makes_lists_and_revokes(shared):
    first = shared.run("token", "--name", "ci-box").stdout.strip()
    ask_id = ask_with(shared, first)
    assert "ci-box" in shared.run("token", "--list").stdout
    second = named(shared, "ci-box", rotate=True)
    assert [shared.http("GET", f"/api/v1/asks/{ask_id}", token=token).status for token in (first, second)] == [401, 200]
    assert shared.run("token", "--revoke", "CI-box").stdout == "Revoked ci-box.\n"
    assert shared.details(ask_id)["status"] == "cancelled"
    third = named(shared, "ci-box")
    assert [shared.http("GET", f"/api/v1/asks/{ask_id}", token=token).status for token in (second, third)] == [401, 404]


def test_a_name_is_the_same_however_it_is_typed_and_outlasts_a_restart(tmp_path):
    token = NamedTokens(tmp_path / "named.json", None).ensure("Caf\u00e9")
    tokens = NamedTokens(tmp_path / "named.json", None)
    assert tokens.identify(token.secret) == tokens.ensure(" cafe\u0301\n") == token
    for name in ("", "a b", "-x", "a:b", "x" * 41, "a\u202eb"):
        with pytest.raises(Invalid, match="name: "):
            tokens.ensure(name)
