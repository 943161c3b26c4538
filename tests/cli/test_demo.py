import json
import os
import signal

import pytest

from tests.support.waiting import PATIENCE, until

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal and signals")
ANSWERS = [
    {"id": "index", "selected": ["Concurrently"]},
    {"id": "checks", "selected": ["Unit tests"]},
    {"id": "days", "value": 7},
    {"id": "drop", "approved": True},
]


def listed(askd, what):
    return askd.owner("GET", f"/api/v1/{what}").json[what]


def test_it_shows_an_agent_a_prompt_and_a_rule_and_leaves_none_of_them(askd):
    (askd.project / ".git").mkdir()
    keyboard, terminal = os.openpty()
    with open(keyboard, "wb"), open(terminal) as stdin:
        demo = askd.begin("demo", stdin=stdin, env={"TMPDIR": str(askd.project)})
        result = askd.answer(askd.waiting(), *ANSWERS)
        approval = {"answers": [{"id": "q1", "approved": True}], "remember": {"scope": "project"}}
        assert askd.owner("POST", f"/api/v1/asks/{askd.waiting()}/answer", approval).status == 200
        [agent] = until(lambda: [one for one in listed(askd, "agents") if one["canReply"]], "the turn's end")
        assert (agent["title"], agent["state"]) == ("Speed up the orders page", "idle")
        assert {ask["agent"]["id"] for ask in askd.asks()} == {agent["id"]}
        [rule] = listed(askd, "rules")
        assert rule["uses"] == 2 and rule["project"].endswith("demo-shop")
        askd.owner("POST", f"/api/v1/agents/{agent['id']}/messages", {"text": "Yes, open it"})
        output, errors = demo.communicate(timeout=PATIENCE)
    assert demo.returncode == 0, errors
    assert json.JSONDecoder().raw_decode(output, output.index("{"))[0] == result
    assert output.count("by your rule") == 2 and "receives: Yes, open it" in output
    assert listed(askd, "agents") == listed(askd, "rules") == askd.asks("open") == []
    assert not os.path.exists(rule["project"])


@pytest.mark.parametrize("answered", [False, True])
def test_an_interrupted_demo_leaves_nothing_open(askd, answered):
    demo = askd.begin("demo")
    ask_id = askd.waiting()
    if answered:
        askd.answer(ask_id, *ANSWERS)
        askd.waiting()
    demo.send_signal(signal.SIGTERM)
    assert demo.communicate(timeout=PATIENCE)[1] == ""
    assert listed(askd, "agents") == askd.asks("open") == []
