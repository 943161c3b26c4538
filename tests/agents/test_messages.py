from concurrent.futures import ThreadPoolExecutor

from tests.support.agents import FakeAgent
from tests.support.waiting import until

DONE = {"messages": [], "done": True}


def statuses(agent):
    return [message["status"] for message in agent.shown["messages"]]


def test_a_message_is_stored_first_and_goes_to_one_listener_across_a_crash(askd):
    agent = FakeAgent(askd, "a").report("working", takesMessages=True)
    first, again = (agent.tell("Push it", key="k") for _ in range(2))
    assert (first.status, first.json["status"], again.json["id"]) == (201, "queued", first.json["id"])
    assert agent.tell("Something else", key="k").status == 409
    assert agent.finish().listen()["messages"] == ["Push it"]
    askd.kill()
    askd.start()
    assert agent.listen("another", wait=0)["messages"] == []
    assert agent.listen()["messages"] == ["Push it"]  # its first reply may have been lost
    assert "Handed over, not confirmed" in askd.owner("GET", f"/ui/agents/{agent.id}").text
    agent.receipt()
    assert (statuses(agent), agent.shown["state"], agent.listen(wait=0)["messages"]) == (["delivered"], "working", [])


def test_an_agent_has_one_listener_and_none_once_it_has_ended(shared):
    agent = FakeAgent(shared, "one listener").report("idle")
    assert not agent.shown["canReply"]
    with ThreadPoolExecutor() as pool:
        first = pool.submit(agent.listen, "first")
        until(lambda: agent.shown["canReply"], "the listener")
        second = pool.submit(agent.listen, "second")
        assert first.result() == DONE
        agent.report("ended")
        assert second.result() == DONE


def test_a_turn_is_held_only_while_the_owner_is_away(askd):
    agent = FakeAgent(askd, "held").report("idle")
    askd.owner("PUT", "/api/v1/presence", {"away": True})
    with ThreadPoolExecutor() as pool:
        held = pool.submit(agent.listen, holdsTurn=True)
        until(lambda: agent.shown["canReply"], "the listener")
        assert askd.owner("PUT", "/api/v1/presence", {"away": False}).json == {"away": False}
        assert held.result() == DONE
    assert agent.listen(holdsTurn=True) == DONE


def test_only_codex_refuses_a_message_after_an_interrupted_turn(shared):
    for name, status in (("codex", 409), ("claude-code", 201)):
        agent = FakeAgent(shared, "interrupted", name).report("working", prompt="Think", takesMessages=True)
        assert agent.report("idle").tell("Go on").status == status
        assert (agent.shown["messageNote"], agent.shown["canReply"]) == ("interrupted", status == 201)
        assert agent.report("working", prompt="Again").finish(None).tell("Go on").status == 201


def test_a_refusal_or_a_failure_says_why(shared):
    agent = FakeAgent(shared, "refusing", "gemini").report("idle")
    refusal = agent.tell("Go on")
    assert refusal.status == 409 and "no way to take a message" in refusal.json["error"]
    assert agent.report("working", takesMessages=True).tell(" ").status == 400
    agent.tell("One")
    agent.listen()
    agent.receipt(error="codex queue failed")
    agent.tell("Two")
    assert "ended" in agent.report("ended").tell("Three").json["error"]
    assert [(one["status"], one["error"]) for one in agent.shown["messages"]] == [
        ("failed", "codex queue failed"),
        ("failed", None),
    ]
