"""Codex's own questions, and what it shows of a turn besides its last message."""

import json
import subprocess
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from ask_daemon.integrations import codex_dialogs, load
from ask_daemon.integrations.codex_turns import PLAN_MODE
from ask_daemon.integrations.codex_watch import TurnWatch
from tests.support.agents import FakeAgent, listed
from tests.support.prompts import HookedAgent, bash, decision
from tests.support.screen import needs
from tests.support.waiting import PATIENCE, until

OPTIONS = [{"label": "Half up (Recommended)", "description": "Usual"}, {"label": "Even", "description": "Fairer"}]
QUESTIONS = [
    {"id": "rounding", "header": "Rounding", "question": "How should we round?", "options": OPTIONS},
    {"id": "name", "header": "Name", "question": "What is it called?", "options": None},
]
CALL = {"session_id": "s", "turn_id": "t", "tool_name": "request_user_input", "tool_input": {"questions": QUESTIONS}}


def begin(askd, event, **fields):
    (path := askd.root / "event.json").write_text(json.dumps(CALL | {"hook_event_name": event, **fields}))
    with path.open() as given:
        return askd.begin("hook", "codex", stdin=given)


def test_its_model_hears_the_answers_to_its_questions(askd):
    hook = begin(askd.start(), "PreToolUse")
    answers = [{"id": "q1", "selected": ["Half up (Recommended)"], "note": "For now"}, {"id": "q2", "freeText": "Café"}]
    assert askd.owner("POST", f"/api/v1/asks/{askd.waiting()}/answer", {"answers": answers}).status == 200
    output = json.loads(hook.communicate(timeout=PATIENCE)[0])["hookSpecificOutput"]
    assert output["permissionDecision"] == "deny"
    assert json.loads(output["permissionDecisionReason"].partition(": ")[2]) == [
        {"question": "How should we round?", "answers": ["Half up (Recommended)"], "note": "For now"},
        {"question": "What is it called?", "answers": ["Café"]},
    ]


def test_a_question_that_is_handed_back_waits_in_the_terminal_until_it_is_answered_there(askd):
    hook = begin(askd.start(), "PreToolUse")
    askd.owner("POST", f"/api/v1/asks/{(ask_id := askd.waiting())}/decline", {})
    assert hook.communicate(timeout=PATIENCE) == ("", "")
    assert [(agent["state"], agent["asks"]) for agent in listed(askd)] == [("waiting", [])]
    assert begin(askd, "PostToolUse").communicate(timeout=PATIENCE) == ("", "")
    until(lambda: listed(askd)[0]["state"] == "working", "it to go on")
    assert not askd.details(ask_id).get("ran")


def test_it_waits_for_a_prompt_that_was_handed_back_though_another_is_answered(askd):
    agent = HookedAgent(askd.start(), askd.project, client="codex", flags=("--role", "ask"))
    (left, left_id), (allowed, allowed_id) = agent.ask(*bash("make one")), agent.ask(*bash("make two"))
    askd.owner("POST", f"/api/v1/asks/{left_id}/decline", {})
    assert decision(left) is None
    askd.answer(allowed_id, approved=True)
    assert decision(allowed) == {"behavior": "allow"}
    assert [(agent["state"], agent["asks"]) for agent in listed(askd)] == [("waiting", [])]


def test_a_prompt_ends_unrun_once_the_person_writes_in_the_terminal(askd):
    typed = json.dumps({"payload": {"type": "item_completed", "item": {"type": "UserMessage"}}}) + "\n"
    (rollout := askd.root / "rollout").write_text(typed)
    call = {"tool_name": "Bash", "tool_input": {"command": "git add -A"}, "transcript_path": str(rollout)}
    hook = begin(askd.start(), "PermissionRequest", **call)
    ask_id = askd.waiting()
    assert askd.result(ask_id, wait=1)["status"] == "open"
    rollout.write_text(typed * 2)
    assert decision(hook)["behavior"] == "deny"
    assert [askd.details(ask_id).get(key) for key in ("status", "via")] == ["cancelled", "client"]


@pytest.mark.parametrize("tool", ["request_user_input", "request_user_input_async"])
def test_a_question_ends_once_the_person_writes_to_that_model(askd, tool):
    def typed(session, text):
        with history.open("a") as file:
            file.write(json.dumps({"session_id": session, "ts": 1, "text": text}) + "\n")

    (history := askd.root / "home/.codex/history.jsonl").parent.mkdir()
    typed("s", "Start")
    hook = begin(askd.start(), "PreToolUse", tool_name=tool)
    ask_id = askd.waiting()
    typed("another", "s")
    typed("s", "!git status")
    assert askd.result(ask_id, wait=1)["status"] == "open"
    typed("s", "Half up")
    output = json.loads(hook.communicate(timeout=PATIENCE)[0])["hookSpecificOutput"]
    assert output["permissionDecision"] == "deny" and "in the terminal" in output["permissionDecisionReason"]
    assert [askd.details(ask_id).get(key) for key in ("status", "via")] == ["cancelled", "client"]


@pytest.mark.parametrize(
    ("client", "is_idle", "told"), [("codex", True, 1), ("codex", False, 0), ("claude-code", True, 0)]
)
def test_an_answer_that_comes_after_its_turn_has_ended_wakes_it(askd, client, is_idle, told):
    agent = FakeAgent(askd.start(), "late", client).report("working", takesMessages=True)
    ask_id = agent.post("/api/v1/asks", {"questions": [{"question": "Which wood?"}]})["id"]
    if is_idle:
        agent.finish()
    agent.listen(wait=0)
    askd.answer(ask_id, freeText="Pine")
    messages = askd.owner("GET", f"/api/v1/agents/{agent.id}").json["messages"]
    assert [ask_id in message["text"] for message in messages] == [True] * told


def test_a_call_that_a_prompt_has_overtaken_blocks_nothing_and_its_answer_is_told(askd):
    agent = FakeAgent(askd.start(), "typed", "codex").report("working", prompt="Build it", takesMessages=True)
    ask_id = agent.post("/api/v1/asks", {"questions": [{"question": "Which wood?"}]})["id"]
    with ThreadPoolExecutor() as pool:
        pool.submit(askd.result, ask_id, wait=60)
        agent.await_state("waiting")
        assert agent.report("working", prompt="Sand it meanwhile").shown["state"] == "working"
        askd.answer(ask_id, freeText="Pine")
    assert [ask_id in message["text"] for message in agent.shown["messages"]] == [True]


def test_a_call_from_an_earlier_turn_does_not_hide_its_agents_state(askd):
    agent = FakeAgent(askd.start(), "background").report("working")
    ask_id = agent.post("/api/v1/asks", {"questions": [{"question": "Which wood?"}]})["id"]
    with ThreadPoolExecutor() as pool:
        pool.submit(askd.result, ask_id, wait=60)
        agent.await_state("waiting")
        shown = [agent.finish().shown, agent.report("working").shown, agent.report("waiting").shown]
        agent.report("working")
        pool.submit(askd.result, ask_id, wait=60)
        agent.await_state("waiting")  # it has come back for the answer
        askd.answer(ask_id, freeText="Pine")
    assert [(one["state"], one["asks"]) for one in shown] == [("idle", []), ("working", []), ("waiting", [])]


def test_a_question_that_would_not_block_holds_it_only_for_a_time(askd):
    questions = [{"title": "Which currency?", "options": ["EUR"]}, {"title": "Any deadline?"}]
    call = {"tool_name": "request_user_input_async", "tool_input": {"questions": questions}}
    assert load("codex").hooks.read(CALL | call | {"hook_event_name": "PreToolUse"}).subject.timeout_seconds == 120
    hook = begin(askd.start(), "PreToolUse", **call)
    ask_id = askd.waiting()
    askd.owner("POST", f"/api/v1/asks/{ask_id}/typing", {})
    assert askd.sql("SELECT deadline - created_at FROM asks")[0][0] > 120
    askd.sql("UPDATE asks SET deadline = 1")
    assert askd.details(ask_id)["status"] == "expired"
    output = json.loads(hook.communicate(timeout=PATIENCE)[0])["hookSpecificOutput"]
    assert output["permissionDecision"] == "deny" and "not consent" in output["permissionDecisionReason"]


@pytest.mark.parametrize(
    "given", [{"questions": QUESTIONS, "autoResolutionMs": 60_000}, {"questions": [QUESTIONS[1] | {"isSecret": True}]}]
)
def test_a_question_that_does_not_block_or_is_secret_is_left_to_it(given):
    assert load("codex").hooks.read(CALL | {"hook_event_name": "PreToolUse", "tool_input": given}) is None


@pytest.mark.parametrize(
    ("message", "is_asked"),
    [("It is down. **Use production?**", True), ("用生产环境吗？好", True), ("Half done; see /jobs?id=7.", False)],
)
def test_a_message_in_passing_is_asked_only_if_it_holds_a_question(message, is_asked):
    call = {"tool_name": "send_message_to_user_async", "tool_input": {"message": message}}
    step = load("codex").hooks.read(CALL | call | {"hook_event_name": "PreToolUse"})
    assert (step and step.subject) == (([{"question": message}], 120) if is_asked else None)


@pytest.mark.parametrize(("opening", "name"), [('{"agent_path":"/root/probe"}', "probe"), ("{}", "default")])
def test_a_subagent_is_named_by_its_task(tmp_path, opening, name):
    (rollout := tmp_path / "rollout").write_text(opening)
    call = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "agent_id": "a", "agent_type": "default"}
    prompt = load("codex").hooks.read(call | {"hook_event_name": "PermissionRequest", "transcript_path": rollout})
    assert prompt.subagent == name


PLAN, TYPED = {"type": "Plan", "text": "# Tax\n"}, {"type": "UserMessage"}
ASKED = {"type": "AgentMessage", "delivery": "async", "content": [{"text": "Currency?\n- EUR"}]}


@pytest.mark.parametrize(
    ("items", "said", "shown"),
    [
        ([("t", TYPED), ("t", PLAN)], None, f"# Tax\n\n{PLAN_MODE}"),
        ([("t", PLAN), ("t", PLAN | {"text": "# Later"})], "Here.\n", f"# Later\n\nHere.\n\n{PLAN_MODE}"),
        ([("t", ASKED), ("t", {"type": "AgentMessage"})], "I went on.", "Currency?\n- EUR\n\nI went on."),
        ([("t", ASKED)], "Currency?\n- EUR", "Currency?\n- EUR"),
        ([("t", ASKED), ("t", TYPED)], "In EUR, then. ", "In EUR, then. "),
        ([("earlier", PLAN), ("earlier", ASKED)], None, None),
        ([("t", {"type": "Plan", "text": 7}), ("t", [])], "Done.", "Done."),
    ],
)
def test_its_last_message_holds_its_plan_and_its_open_questions(tmp_path, items, said, shown):
    entries = ({"payload": {"type": "item_completed", "turn_id": turn, "item": item}} for turn, item in items)
    (rollout := tmp_path / "rollout").write_text("".join(f"{json.dumps(entry)}\n" for entry in entries))
    event = {"hook_event_name": "Stop", "turn_id": "t", "transcript_path": rollout, "last_assistant_message": said}
    assert load("codex").hooks.read(event).last_message == shown


@needs("tmux")
@pytest.mark.parametrize(("goes_on", "state"), [(True, "working"), (False, "idle")])
def test_a_dialog_is_read_from_the_title_of_its_pane(goes_on, state):
    def tmux(*words):
        subprocess.run(["tmux", "-f", "/dev/null", "-S", socket, *words], check=True, stdin=subprocess.DEVNULL)

    def after(title, is_in_turn=True):
        tmux("select-pane", "-t", "%0", "-T", title)
        watch._look_at = 0
        return watch.changes(is_in_turn=is_in_turn)

    with tempfile.TemporaryDirectory() as folder:  # short, as a socket's path must be
        socket = f"{folder}/a,b"
        watch = codex_dialogs.DialogWatch({"TMUX": f"{socket},1,0", "TMUX_PANE": "%0"})
        tmux("new-session", "-d", "cat")
        try:
            assert after("Fix the Action Required banner") is None
            assert after("[ ! ] Action Required | shop").state == "waiting"
            assert after("[ . ] Action Required | shop") is None
            answered_at = time.time()
            ended = after("shop", goes_on)
            assert ended.state == state and ended.at <= answered_at
            assert after("[ ! ] Action Required | shop", is_in_turn=False) is None
        finally:
            tmux("kill-server")


def rollout_of(folder, hook, **fields):
    """The event, and a function that adds to its rollout and gives what a watch makes of that."""
    rollout = folder / f"rollout-2026-{uuid.uuid4()}.jsonl"
    event = {"hook_event_name": hook, "session_id": "s", "transcript_path": str(rollout), **fields}
    watch = TurnWatch(event)

    def after(*payloads, turn="next", year=2999):
        with rollout.open("a") as file:
            for payload in payloads:
                entry = {"timestamp": f"{year}-01-01T00:00Z", "payload": {"turn_id": turn} | payload}
                file.write(json.dumps(entry) + "\n")
        return watch.changes()

    return event, after


@pytest.mark.parametrize(("end", "finished"), [("task_complete", True), ("turn_aborted", False)])
def test_a_review_is_followed_in_its_conversations_rollout(tmp_path, end, finished):
    (event, after), entered = rollout_of(tmp_path, "UserPromptSubmit"), {"item": {"type": "EnteredReviewMode"}}
    assert load("codex").hooks.read(event) is None
    assert after(entered, {"type": end}, year=2020) is None
    assert after(entered).state == "working"
    assert after({"type": "task_started"}, {"type": end}, turn="reviewer") is None
    report = after({"item": {"type": "AgentMessage", "content": [{"text": "Sound."}]}}, {"type": end})
    assert (report.state, report.last_message, report.finished) == ("idle", "Sound.", finished)


@pytest.mark.parametrize("error", [None, {"message": "No credit"}])
def test_a_turn_that_begins_with_no_prompt_is_followed(tmp_path, error):
    _, after = rollout_of(tmp_path, "Stop", turn_id="own")
    for turn in ("earlier", "own"):
        assert after({"type": "task_started"}, {"type": "task_complete"}, turn=turn, year=2020) is None
    assert after({"type": "task_started"}, year=2020).state == "working"
    report = after({"type": "task_complete", "error": error})
    assert (report.state, report.finished, report.failed) == ("idle", bool(error), bool(error))
