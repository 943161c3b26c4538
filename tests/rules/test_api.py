"""Rules in a real daemon."""

import json

import pytest

from tests.rules.calls import request_for
from tests.support.agents import FakeAgent
from tests.support.waiting import PATIENCE, until


def prompt(agent, root, given, tool="Bash", **more):
    return agent.post("/api/v1/prompts", request_for(root, given, tool).model_dump() | more)


def approve(askd, ask, scope="project", pattern=None, approved=True, **more):
    body = {"answers": [{"id": "q1", "approved": approved}], "remember": {"scope": scope, "pattern": pattern}, **more}
    return askd.owner("POST", f"/api/v1/asks/{ask['id']}/answer", body)


def rules(askd):
    return askd.owner("GET", "/api/v1/rules").json["rules"]


@pytest.fixture
def agent(askd):
    askd.start()
    return FakeAgent(askd, "one").report("working")


def test_a_rule_from_one_client_serves_another_in_a_second_worktree(askd, shop, worktree):
    def hook(client, cwd, command):
        event = {"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {"command": command}}
        (askd.root / "event.json").write_text(json.dumps(event | {"cwd": str(cwd)}))
        with (askd.root / "event.json").open() as given:
            return askd.begin("hook", client, stdin=given)

    def decision(process):
        return json.loads(process.communicate(timeout=PATIENCE)[0])["hookSpecificOutput"]["decision"]

    askd.start()
    first = hook("claude-code", shop, "cd packages/api && npm test")
    assert approve(askd, {"id": askd.waiting()}).status == 200
    assert decision(first) == decision(hook("codex", worktree, "npm test -- cart")) == {"behavior": "allow"}
    (rule,) = json.loads(askd.run("rules", "--json").stdout)["rules"]
    assert rule | {"scope": "project", "project": str(shop), "tool": "Bash", "pattern": "npm test *", "uses": 1} == rule
    assert f"{shop}\n  {rule['id']}  Bash: npm test *  (used once, " in askd.run("rules").stdout

    assert askd.run("rules", "remove", rule["id"]).returncode == 0
    assert "no rule with this id" in askd.run("rules", "remove", rule["id"]).stderr
    again = hook("codex", worktree, "npm test")
    askd.answer(askd.waiting(), approved=False)
    assert decision(again)["behavior"] == "deny"


def test_an_edit_in_plan_mode_is_asked_whatever_the_rules(askd, agent, shop):
    def while_planning(given, tool):
        return prompt(
            agent,
            shop,
            given,
            tool,
            checkout=request_for(shop, given, tool).checkout.model_dump() | {"isPlanning": True},
        )

    write = {"file_path": str(shop / "cart.py"), "content": "x"}
    early = while_planning(write, "Write")
    approve(askd, prompt(agent, shop, write, "Write"))
    approve(askd, prompt(agent, shop, "git status"))
    assert askd.details(early["id"])["status"] == while_planning(write, "Write")["status"] == "open"
    assert approve(askd, early).json["obstacle"] == "planning"
    assert while_planning("git status", "Bash")["via"] == "rule"


def test_a_rule_that_creates_files_says_so(askd, agent, shop):
    approve(askd, prompt(agent, shop, "mkdir docs && touch docs/a.md"))
    assert [rule["risks"] for rule in rules(askd)] == [["creates_files"]] * 2


def test_an_allowed_call_is_recorded_and_hidden(askd, agent, shop):
    approve(askd, prompt(agent, shop, "git status && rm -rf tmp"))
    named = [{"id": rule["id"], "tool": "Bash", "pattern": rule["pattern"]} for rule in reversed(rules(askd))]
    assert [rule["pattern"] for rule in named] == ["git status *", "rm -rf tmp"]
    allowed, repeated = (prompt(agent, shop, "git status -s porcelain; rm -rf tmp", idempotencyKey="k") for _ in "12")
    assert (allowed["approved"], allowed["via"], allowed["rules"]) == (True, "rule", named)
    assert repeated["id"] == allowed["id"] and [rule["uses"] for rule in rules(askd)] == [1, 1]
    (call,) = askd.owner("GET", f"/api/v1/rules/{named[0]['id']}/calls").json["calls"]
    assert call["id"] == allowed["id"]

    for page in ("/ui/list", "/ui/history/rows", "/ui/history/rows?q=porcelain"):
        reply = askd.owner("GET", page)
        assert reply.status == 200 and allowed["id"] not in reply.text
    assert allowed["id"] in askd.owner("GET", "/ui/history/rows?rules=on&q=porcelain").text
    askd.owner("DELETE", f"/api/v1/rules/{named[0]['id']}")
    assert askd.details(allowed["id"])["rules"] == named
    assert askd.owner("DELETE", "/ui/history?rules=on").json == {"deleted": 2}


def test_a_new_rule_settles_the_open_prompts_that_it_covers_after_a_restart(askd, agent, shop, worktree, home):
    namesake = home / "elsewhere/shop"
    namesake.mkdir()
    first, covered = prompt(agent, shop, "npm test"), prompt(agent, worktree, "npm test -- cart")
    others = [
        prompt(agent, shop, "npm test && rm x"),
        prompt(agent, namesake, "npm test"),
        prompt(agent, shop, "npm test", checkout=None),
        prompt(FakeAgent(askd, "two", host="laptop"), shop, "npm test"),
        askd.owner("POST", "/api/v1/prompts", request_for(shop, "npm test").model_dump()).json,
    ]
    askd.kill()
    askd.start()
    approve(askd, first)
    assert askd.result(covered["id"])["via"] == "rule"
    assert {ask["id"] for ask in askd.asks("open")} == {ask["id"] for ask in others}
    offer = askd.owner("POST", f"/api/v1/asks/{others[0]['id']}/offer", {}).json
    assert (offer["pattern"], offer["coversCall"], offer["scopes"]) == ("rm x", True, ["agent", "project"])


def test_an_agents_rule_is_its_own_and_ends_with_it(askd, agent, shop):
    approve(askd, prompt(agent, shop, "npm test"), "agent")
    assert prompt(agent, shop, "npm test")["status"] == "answered"
    assert prompt(FakeAgent(askd, "two"), shop, "npm test")["status"] == "open"
    late = prompt(agent, shop, "pytest")
    agent.report("ended")
    until(lambda: not rules(askd), "the rule to go")
    assert approve(askd, late, "agent").status in (400, 409)
    assert prompt(agent, shop, "npm test")["status"] == "open"


def test_a_refused_rule_leaves_the_prompt_open(askd, agent, shop):
    ask = prompt(agent, shop, "npm test")
    refusals = {
        "only an approval": approve(askd, ask, approved=False),
        "must cover the call": approve(askd, ask, pattern="rm *"),
        "leading words": approve(askd, ask, pattern=""),
        "scope": approve(askd, ask, "everywhere"),
        "cannot be sure": approve(askd, prompt(agent, shop, "npm test $(id)")),
        "cover only commands": approve(askd, prompt(agent, shop, {"plan": "# Go"}, "ExitPlanMode")),
        "Rules cover only": approve(askd, {"id": askd.ask({"questions": [{"question": "Go?", "kind": "approve"}]})}),
    }
    assert {cause: (reply.status, cause in reply.json["error"]) for cause, reply in refusals.items()} == dict.fromkeys(
        refusals, (400, True)
    )
    body = {"answers": [{"id": "q1", "approved": True}], "remember": {"scope": "project"}}
    assert askd.agent("POST", f"/api/v1/asks/{ask['id']}/answer", body).status == 403
    assert not rules(askd) and len(askd.asks("open")) == 4

    preview = askd.owner("POST", f"/api/v1/asks/{ask['id']}/offer", {"pattern": "npm  *"}).json
    assert (preview["pattern"], preview["rules"][0]["risks"]) == ("npm *", ["runs_anything"])
    assert approve(askd, ask, pattern="npm  *", key="k").status == 200
    (rule,) = rules(askd)
    askd.owner("DELETE", f"/api/v1/rules/{rule['id']}")
    assert approve(askd, ask, pattern="npm *", key="k").status == 200 and not rules(askd)
