"""`askd hook` as a client runs it, against a real daemon."""

import json
import re
import subprocess
import sys
import time

import psutil
import pytest

from ask_daemon.install.hook_entries import entries_for
from ask_daemon.integrations import load
from tests.support.waiting import PATIENCE, until

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and sh")
BASH = {"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {"command": "make clean"}}
QUESTIONS = [
    {"question": "Which?", "header": "DB", "multiSelect": True, "options": [{"label": "PG"}, {"label": "Lite"}]},
    {"question": "Где?", "options": [{"label": "EU", "description": "near"}, {"label": "US"}]},
]
QUESTION = {"hook_event_name": "PreToolUse", "tool_name": "AskUserQuestion", "tool_input": {"questions": QUESTIONS}}


def begin(askd, event, *flags, client="claude-code"):
    """The running hook, and its ask."""
    known = {ask["id"] for ask in askd.asks()}
    path = askd.root / "event.json"
    path.write_text(json.dumps(event))
    with path.open() as given:
        hook = askd.begin("hook", client, *flags, stdin=given)
    return hook, until(lambda: [ask["id"] for ask in askd.asks() if ask["id"] not in known], "the ask")[0]


def output(hook):
    printed, errors = hook.communicate(timeout=PATIENCE)
    assert (hook.returncode, errors) == (0, "")
    return json.loads(printed)["hookSpecificOutput"] if printed else None


def await_withdrawal(askd, ask_id):
    until(lambda: askd.details(ask_id)["status"] == "cancelled", "the withdrawal")


def test_questions_are_answered_under_their_own_text(shared):
    forged = QUESTION | {"tool_input": {"questions": QUESTIONS, "annotations": {"Где?": {"notes": "by the model"}}}}
    hook, ask_id = begin(shared, forged)
    shared.answer(
        ask_id, {"id": "q1", "selected": ["PG"], "freeText": "Duck", "note": "16"}, {"id": "q2", "selected": ["EU"]}
    )
    filled = {"answers": {"Which?": "PG, Duck", "Где?": "EU"}, "annotations": {"Which?": {"notes": "16"}}}
    assert output(hook) == {
        "hookEventName": "PreToolUse",
        "permissionDecision": "allow",
        "updatedInput": {"questions": QUESTIONS} | filled,
    }


def test_identical_prompts_each_need_their_own_answer(shared, tmp_path):
    for folder in (".git", "src"):
        (tmp_path / folder).mkdir()
    (tmp_path / ".git/HEAD").touch()
    event = BASH | {"cwd": str(tmp_path / "src")}
    (first, allowed), (second, denied) = (begin(shared, event, client="codex") for _ in range(2))
    agent = shared.details(allowed)["agent"]
    assert (agent["name"], agent["project"]) == ("codex", tmp_path.name)
    shared.answer(allowed, approved=True)
    shared.answer(denied, approved=False, note="Friday")
    assert output(first) == {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
    assert output(second)["decision"] == {"behavior": "deny", "message": "The user rejected this. Their note: Friday"}


@pytest.mark.parametrize(("event", "action"), [(BASH, "decline"), (BASH, "cancel"), (QUESTION, "decline")])
def test_an_ask_settled_without_an_answer_decides_nothing(shared, event, action):
    hook, ask_id = begin(shared, event)
    shared.owner("POST", f"/api/v1/asks/{ask_id}/{action}", {})
    assert output(hook) is None


def test_a_wait_stays_open_from_one_poll_to_the_next(shared, tmp_path):
    (event := tmp_path / "event.json").write_text(json.dumps(BASH | {"tool_input": {"command": "steady"}}))
    brisk = "from ask_daemon.hooks import asking; asking.CHECK_SECONDS = 0.4; import ask_daemon.cli.__main__"
    with event.open() as given:
        hook = shared.spawn(sys.executable, "-c", brisk, "hook", "codex", stdin=given)
    ask_id = shared.waiting("Bash: steady")
    end = time.monotonic() + 1.3
    while time.monotonic() < end:
        assert shared.details(ask_id)["waiting"]
    shared.answer(ask_id, approved=True)
    assert b'"allow"' in hook.stdout.read()


def test_comments_reach_the_model_with_the_note_of_a_rejection(shared):
    hook, ask_id = begin(shared, BASH)
    answers, comments = [{"id": "q1", "approved": False, "note": "Friday"}], [{"quote": "clean", "text": "keep dist"}]
    shared.owner("POST", f"/api/v1/asks/{ask_id}/answer", {"answers": answers, "comments": comments})
    decision = output(hook)["decision"]
    assert decision["behavior"] == "deny"
    assert all(words in decision["message"] for words in ("Friday", "clean", "keep dist"))


def plan_event(given):
    return BASH | {"tool_name": "ExitPlanMode", "tool_input": given}


@pytest.mark.parametrize("given", [{}, {"plan": None}, {"plan": " \n"}])
def test_a_plan_missing_from_the_call_is_read_from_its_file(shared, tmp_path, given):
    (path := tmp_path / "plan.md").write_bytes("\ufeff# План\r\n\r\nDrop it.\r\n".encode())
    hook, ask_id = begin(shared, plan_event(given | {"planFilePath": "plan.md"}) | {"cwd": str(tmp_path)})
    form = shared.details(ask_id)["form"]
    assert (form["title"], "Drop it." in form["blocks"][0]["markdown"]) == ("План", True)
    path.write_text("Changed after it was shown.")
    shared.answer(ask_id, approved=True)
    seen = {"plan": "# План\n\nDrop it.\n", "planFilePath": "plan.md"}
    assert output(hook)["decision"] == {"behavior": "allow", "updatedInput": seen}


def test_the_daemon_refuses_a_plan_with_no_text(shared):
    action = {"tool": "ExitPlanMode", "input": {"planFilePath": "plan.md"}, "cwd": "/"}
    reply = shared.agent("POST", "/api/v1/prompts", {"action": action})
    assert (reply.status, "needs its text" in reply.text) == (400, True)


def test_what_is_added_to_an_approved_plan_goes_back_with_it(shared):
    hook, ask_id = begin(shared, plan_event({"plan": "# Tidy\n\nDelete dist.\n"}))
    assert shared.details(ask_id)["form"]["prompt"]["takesNote"]
    answers, comments = [{"id": "q1", "approved": True, "note": "Friday"}], [{"quote": "dist", "text": "keep maps"}]
    shared.owner("POST", f"/api/v1/asks/{ask_id}/answer", {"answers": answers, "comments": comments})
    plan = output(hook)["decision"]["updatedInput"]["plan"]
    assert plan.startswith("# Tidy\n\nDelete dist.\n\n## The user's note on approving this plan\n\nFriday\n")
    assert "keep maps" in plan


def test_a_prompt_carries_its_action_and_is_compared_with_the_file(shared, tmp_path):
    (tmp_path / "a.txt").write_text("один\n" * 100_000 + "two\n", encoding="utf-8")
    edit = {"file_path": "a.txt", "content": "один\n" * 100_000 + "три\n"}
    hook, ask_id = begin(shared, BASH | {"tool_name": "Write", "tool_input": edit, "cwd": str(tmp_path)})
    form = shared.details(ask_id)["form"]
    assert form["action"] == {"tool": "Write", "input": edit, "cwd": str(tmp_path)}
    assert (form["title"], "\n один\n-two\n+три\n" in form["blocks"][0]["markdown"]) == ("Write: a.txt", True)
    shared.answer(ask_id, approved=True)
    assert output(hook)["decision"] == {"behavior": "allow"}


def test_the_daemon_reads_no_file_for_a_prompt(shared, tmp_path):
    (path := tmp_path / "a.txt").write_text("on the daemon's disk\n")
    action = {"tool": "Write", "input": {"file_path": str(path), "content": "new\n"}, "cwd": str(tmp_path)}
    ask_id = shared.agent("POST", "/api/v1/prompts", {"action": action}).json["id"]
    (block,) = shared.details(ask_id)["form"]["blocks"]
    assert "daemon's disk" not in block["markdown"]
    assert shared.details(ask_id)["form"]["prompt"]["notices"] == ["replaces_file"]


def test_an_ordinary_ask_cannot_carry_an_action(shared):
    action = {"tool": "Bash", "input": {"command": "ls"}, "cwd": "/"}
    arguments = {"questions": [{"question": "Drop it?", "kind": "approve"}], "action": action, "wait": False}
    shim = shared.shim()
    posted = shared.agent("POST", "/api/v1/asks", arguments).json
    for result in (posted, shim.result(shim.begin("ask_user", arguments))):
        assert shared.details(result["id"])["form"]["action"] is None


@pytest.mark.parametrize("entry", ["script", "module"])
def test_the_installed_command_loads_no_library(shared, tmp_path, entry):
    (event := tmp_path / "event.json").write_text(json.dumps(BASH | {"tool_input": {"command": entry}}))
    program = [str(shared.programs / "askd")] if entry == "script" else [sys.executable, "-P", "-m", "ask_daemon.cli"]
    with event.open() as given, (tmp_path / "imports").open("w") as log:
        words = [*program, "hook", "claude-code", "--home", str(shared.home)]
        hook = shared.spawn(*words, stdin=given, stderr=log, env={"PYTHONVERBOSE": "1"})
    shared.answer(shared.waiting(f"Bash: {entry}"), approved=True)
    assert b'"allow"' in hook.communicate(timeout=PATIENCE)[0]
    after_start = (tmp_path / "imports").read_text().partition("\nimport 'site'")[2]
    assert set(re.findall(r"(?m)^import '(\w+)", after_start)) - sys.stdlib_module_names == {"ask_daemon", "ask_shim"}


def test_giving_up_withdraws(shared):
    hook, ask_id = begin(shared, BASH, "--timeout", "0.1")
    assert output(hook) is None
    assert shared.details(ask_id)["status"] == "cancelled"


@posix
@pytest.mark.parametrize("ending", ["terminate", "kill", "close"])
def test_a_hook_that_is_ended_withdraws(shared, ending):
    if ending == "close" and sys.platform != "linux":
        pytest.skip("it watches the client's process there")
    hook, ask_id = begin(shared, BASH)
    until(lambda: shared.details(ask_id)["waiting"], "the hook to wait")
    if ending == "close":
        hook.stdout.close()
    else:
        for process in [*psutil.Process(hook.pid).children(recursive=True), hook]:
            getattr(process, ending)()
    await_withdrawal(shared, ask_id)
    assert hook.wait(PATIENCE) == (-9 if ending == "kill" else 0)


def test_a_call_approved_in_claude_code_is_withdrawn(shared, tmp_path):
    transcript = tmp_path / "session.jsonl"
    call = {"type": "tool_use", "id": "t1", "name": "Bash", "input": BASH["tool_input"]}
    transcript.write_text(json.dumps({"message": {"content": [call]}}) + "\n")
    hook, ask_id = begin(shared, BASH | {"transcript_path": str(transcript)})
    until(lambda: shared.waiting() == ask_id, "the hook's first look")  # a result before that is an earlier call's
    with transcript.open("a") as file:
        print(json.dumps({"message": {"content": [{"type": "tool_result", "tool_use_id": "t1"}]}}), file=file)
    assert output(hook) is None
    assert shared.details(ask_id)["status"] == "cancelled"


def test_a_prompt_waits_for_an_inbox_unless_it_hides_the_clients_own(askd):
    askd.configure(autoOpenBrowser=True)
    (event := askd.root / "event.json").write_text(json.dumps(BASH))
    brisk = "from ask_daemon.hooks import asking; asking.UNSEEN_SECONDS = 0; import ask_daemon.cli.__main__"
    with event.open() as one, event.open() as other:
        claude = askd.spawn(sys.executable, "-c", brisk, "hook", "claude-code", stdin=one)
        ask_id = askd.waiting()
        codex = askd.spawn(sys.executable, "-c", brisk, "hook", "codex", stdin=other)
    assert (codex.wait(PATIENCE), codex.stdout.read()) == (0, b"")
    assert [ask["status"] for ask in askd.asks()] == ["open", "cancelled"]
    askd.answer(ask_id, approved=True)
    assert b'"allow"' in claude.stdout.read()


def test_the_hook_rides_through_a_crash(askd):
    hook, ask_id = begin(askd, BASH)
    askd.waiting()
    askd.await_successor(askd.kill())
    askd.answer(ask_id, approved=True)
    assert output(hook)["decision"] == {"behavior": "allow"}


@pytest.mark.parametrize(
    ("arguments", "given", "cause"),
    [
        (["cursor"], "", "cursor"),
        (["codex", "--new-flag"], "", "--new-flag"),
        (["codex"], "{", "not JSON"),
        (["codex"], "[]", "JSON object"),
        (["codex"], json.dumps(BASH | {"tool_input": {"command": "x" * 500_000}}), "too long to show whole"),
        (["claude-code"], json.dumps(QUESTION | {"tool_input": {"questions": QUESTIONS * 2}}), "text of its own"),
        (["claude-code"], json.dumps(QUESTION | {"tool_input": {"questions": []}}), "at least one"),
    ],
    ids=["client", "flag", "broken", "list", "long", "repeated", "refused"],
)
def test_failures_name_their_cause_and_never_block(shared, arguments, given, cause):
    done = shared.run("hook", *arguments, input=given)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr


def test_a_daemon_that_cannot_start_never_blocks(askd):
    (askd.home / "askd.db").write_text("not a database" * 100)
    done = askd.run("hook", "codex", input=json.dumps(BASH))
    assert (done.returncode, done.stdout) == (1, "")
    assert "askd.db" in done.stderr


@posix
def test_the_installed_line_runs_in_a_shell_and_finds_its_home(shared, tmp_path, monkeypatch):
    odd = tmp_path / "it's $HOME"
    odd.mkdir()
    (odd / "askd").symlink_to(shared.programs / "askd")
    (odd / "home").symlink_to(shared.home)
    monkeypatch.setenv("ASKD_HOME", str(odd / "home"))
    line = entries_for(load("codex"), [str(odd / "askd")])["PermissionRequest"][0]["hooks"][0]["command"]
    hook = shared.spawn("sh", "-c", line, env={"ASKD_HOME": None}, stdin=subprocess.PIPE)
    hook.stdin.write(json.dumps(BASH | {"tool_input": {"command": "odd"}}).encode())
    hook.stdin.close()
    shared.answer(shared.waiting("Bash: odd"), approved=True)
    assert b'"allow"' in hook.stdout.read()


def test_an_edit_in_plan_mode_is_asked_whatever_the_rules(askd):
    askd.start()
    write = {"tool_name": "Write", "tool_input": {"file_path": str(askd.project / "a.py"), "content": "x"}}
    event = BASH | write | {"cwd": str(askd.project)}
    begin(askd, event)
    answer = {"answers": [{"id": "q1", "approved": True}], "remember": {"scope": "project"}}
    assert askd.owner("POST", f"/api/v1/asks/{askd.waiting()}/answer", answer).status == 200
    assert '"allow"' in askd.run("hook", "claude-code", input=json.dumps(event)).stdout

    hook, _ = begin(askd, event | {"permission_mode": "plan"})
    askd.answer(askd.waiting(), approved=False)
    assert '"deny"' in hook.communicate(timeout=PATIENCE)[0]
