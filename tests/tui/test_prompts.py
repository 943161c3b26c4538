"""Permission prompts in the terminal inbox."""

import pytest

from tests.rules.calls import request_for
from tests.support.agents import FakeAgent
from tests.support.prompts import QUESTION, HookedAgent, bash, decision, make_project, patterns
from tests.support.waiting import PATIENCE, until
from tests.tui.driving import answering


@pytest.fixture
def raise_prompt(askd, tmp_path):
    shop = make_project(tmp_path / "shop")
    agent = FakeAgent(askd.start(), "one", folder=str(shop)).report("working")

    def post(tool, given, **accepts):
        return agent.post("/api/v1/prompts", request_for(shop, given, tool).model_dump() | {"accepts": accepts})["id"]

    return post


def answer(askd, ask_id):
    return askd.result(ask_id, wait=PATIENCE // 4)["answers"][0]


def test_two_keys_decide_a_prompt(askd, raise_prompt):
    test = raise_prompt(*bash("npm test", description="Run the tests"), edit="command")
    raise_prompt(*bash("npm test -- cart"))
    clean = raise_prompt(*bash("make clean", dangerouslyDisableSandbox=True))
    plan = raise_prompt("ExitPlanMode", {"plan": "# Add tax"}, modes=["default", "acceptEdits"])
    with answering(askd, columns=80, rows=24) as terminal:
        terminal.sees("Run this command?", "Run the tests", "“npm test” with any arguments", "P ( ) Allow in this")
        terminal.press("p", "Enter")
        terminal.sees("make clean", "outside the sandbox", "P ( ) Allow in this")
        assert "also allowed 1 other" in terminal.screen or "cart — Allowed by a rule" in terminal.screen
        assert (answer(askd, test)["approved"], patterns(askd)) == (True, [("project", "npm test *")])
        terminal.press("Tab", "Friday", "Escape")
        terminal.sees("Note: Friday")
        terminal.press("1", "Enter")
        terminal.sees("takes no note")
        terminal.press("Escape")
        terminal.sees("Note: Friday")
        terminal.press("2", "Enter")
        assert (answer(askd, clean)["approved"], answer(askd, clean)["note"]) == (False, "Friday")
        terminal.sees("Go ahead with this plan?")
        terminal.press("a", "Enter")
        assert answer(askd, plan)["mode"] == "acceptEdits"


def test_a_typed_pattern_is_explained_and_what_may_be_unseen_stops_at_the_review(askd, raise_prompt):
    remove, long = raise_prompt(*bash("rm -rf tmp")), raise_prompt(*bash("echo step\n" * 60 + "rm -rf ~"))
    with answering(askd) as terminal:
        terminal.sees("Exactly this command")
        terminal.press("r", "C-u", "rm *", "Enter")
        terminal.sees("rm * —", "delete or overwrite", "r Pattern")
        terminal.press("pa", "Enter")
        terminal.sees("Check your answers", "delete or overwrite", "Allow for this agent")
        terminal.press("y")
        assert (answer(askd, remove)["approved"], patterns(askd)) == (True, [("agent", "rm *")])
        terminal.sees("echo step")
        terminal.press("1", "Enter")
        terminal.sees("Check your answers")
        assert askd.details(long)["status"] == "open"


def test_an_edit_that_outgrows_the_offered_rule_says_so_and_takes_another_pattern(askd, raise_prompt):
    fits, outgrows = (raise_prompt(*bash(command), edit="command") for command in ("npm test", "rm -rf tmp"))
    with answering(askd, columns=140) as terminal:
        terminal.sees("“npm test” with any arguments")
        terminal.press("e", " -- cart", "Enter")
        terminal.sees("npm test -- cart", "“npm test” with any arguments", "r Pattern")
        terminal.press("p", "Enter")
        terminal.sees("Check your answers")
        terminal.press("y")
        assert answer(askd, fits)["text"] == "npm test -- cart"
        terminal.sees("Exactly this command")
        terminal.press("e", "/cache", "Enter")
        terminal.sees("does not cover your edit", "r Pattern")
        terminal.press("p", "Enter")
        until(lambda: terminal.screen.count("does not cover your edit") == 2, "the refusal")
        terminal.press("r", "/cache", "Enter")  # the box starts with the first offer, as on the page
        terminal.sees("rm -rf tmp/cache — Exactly this command")
        terminal.press("p", "Enter")
        terminal.sees("Check your answers")
        terminal.press("y")
        assert answer(askd, outgrows)["text"] == "rm -rf tmp/cache"
    assert patterns(askd) == [("project", "npm test *"), ("project", "rm -rf tmp/cache")]


def test_a_drafted_edit_leaves_the_pattern_within_reach(askd, raise_prompt):
    ask_id = raise_prompt(*bash("rm -rf tmp"), edit="command")
    askd.owner("PUT", f"/ui/asks/{ask_id}/draft", {"picks": {}, "texts": {"q0.text": "rm -rf tmp/cache"}, "at": 1})
    with answering(askd, columns=140) as terminal:
        terminal.sees("does not cover your edit", "P ( ) Allow in this", "r Pattern")


def test_plain_prompts_make_a_rule_too(askd, raise_prompt):
    ask_id = raise_prompt(*bash("npm test -- cart"))
    with answering(askd, "--plain") as terminal:
        terminal.sees("1>")
        terminal.press("/pattern npm test -- cart", "Enter")
        terminal.sees("Exactly this command")
        terminal.press("p", "Enter")
        assert (answer(askd, ask_id)["approved"], patterns(askd)) == (True, [("project", "npm test -- cart")])


@pytest.mark.parametrize(("flags", "keys"), [((), ["C-d"]), (("--plain",), ["/decline", "Enter"])])
def test_handing_back_is_named_and_asks_for_no_reason(askd, tmp_path, flags, keys):
    hook, _ = HookedAgent(askd.start(), tmp_path).ask(*QUESTION)
    with answering(askd, *flags) as terminal:
        terminal.sees("Answer in Claude Code", *(["1>"] if flags else []))
        terminal.press(*keys)
        terminal.sees("Left for you to answer in Claude Code")
        assert decision(hook) is None


def test_a_y_in_a_sentence_does_not_send_from_the_review(askd, raise_prompt):
    ask_id = raise_prompt(*bash("make deploy"))
    with answering(askd) as terminal:
        terminal.sees("make deploy")
        terminal.press("do 1", "Enter")
        terminal.sees("Check your answers")
        terminal.press("not today")
        terminal.sees("not a shortcut")
        assert askd.details(ask_id)["status"] == "open"
        terminal.press("Escape")
        terminal.sees("1 (*) Allow once")
        terminal.press("Enter")
        terminal.sees("Check your answers")
        terminal.press("y")
        assert answer(askd, ask_id)["approved"] is True
