"""The hooks that report an agent's state and listen for the person, run as Claude Code and Codex run them."""

import json
import os
import subprocess
import sys
import time
import uuid

import psutil
import pytest

from ask_daemon.integrations import load
from ask_daemon.integrations.codex_session import Candidate, Interface, choose
from ask_daemon.integrations.codex_watch import SessionWatch
from ask_daemon.model.agents import AgentRecord, Report
from tests.support.agents import listed
from tests.support.prompts import QUESTION
from tests.support.waiting import PATIENCE, until

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
CALL = {"tool_name": "Bash", "tool_input": {"command": "make clean"}}


class Claude:
    """Stands in for Claude Code: a process, its status file, and the events that it raises."""

    def __init__(self, askd, *flags, **variables):
        self.askd, self.flags, self.session = askd, flags, str(uuid.uuid4())
        self.process = askd.spawn(sys.executable, "-c", "input()", stdin=subprocess.PIPE)
        self.env = {"CLAUDE_PID": str(self.process.pid), **variables}

    def begin(self, event, role=None, **fields):
        path = self.askd.root / f"{uuid.uuid4()}.json"
        path.write_text(json.dumps({"hook_event_name": event, "session_id": self.session, **fields}))
        with path.open() as given:
            flags = (*self.flags, *(("--role", role) if role else ()))
            return self.askd.begin("hook", "claude-code", *flags, stdin=given, env=self.env)

    def run(self, event, role=None, **fields):
        """What it prints."""
        hook = self.begin(event, role, **fields)
        printed, errors = hook.communicate(timeout=PATIENCE)
        assert (hook.returncode, errors) == (0, "")
        return printed

    def set_status(self, status, **more):
        (path := self.askd.root / f"home/.claude/sessions/{self.process.pid}.json").parent.mkdir(0o700, True, True)
        stored = {"sessionId": self.session, "status": status, "statusUpdatedAt": time.time() * 1e3}
        path.write_text(json.dumps(stored | more))

    def agent(self, askd=None, **wanted):
        def found():
            return [agent for agent in listed(askd or self.askd, "?all=true") if wanted.items() <= agent.items()]

        return until(found, f"an agent with {wanted}")[0]

    def tell(self, agent, text):
        assert self.askd.owner("POST", f"/api/v1/agents/{agent['id']}/messages", {"text": text}).status == 201


def test_a_listener_follows_the_status_and_wakes_the_agent_only_when_idle(shared):
    claude = Claude(shared, TMUX="/tmp/tmux,1,0", TMUX_PANE="%7")
    listener = claude.begin("UserPromptSubmit", "listen", prompt="  Убери полку")
    agent = claude.agent(title="Убери полку", state="working")
    assert "%7" in agent["terminal"]
    claude.tell(agent, "Верхнюю")
    claude.set_status("waiting")
    claude.agent(id=agent["id"], state="waiting")
    assert listener.poll() is None
    claude.set_status("idle")
    assert "Верхнюю" in listener.communicate(timeout=PATIENCE)[1]
    assert listener.returncode == 2
    claude.agent(id=agent["id"], state="working")


def test_a_dialog_is_a_wait_during_a_turn_and_a_menu_after_it(shared, tmp_path):
    claude, transcript = Claude(shared), tmp_path / "s.jsonl"
    transcript.touch()
    claude.begin("UserPromptSubmit", "listen", prompt="Rebuild dist", transcript_path=str(transcript))
    agent = claude.agent(title="Rebuild dist", state="working")
    claude.set_status("waiting", waitingFor="dialog open")
    claude.agent(id=agent["id"], state="waiting")
    claude.set_status("idle")
    claude.agent(id=agent["id"], state="idle")
    claude.set_status("waiting", waitingFor="dialog open", statusUpdatedAt=time.time() * 1e3 + 1)
    transcript.write_text('{"type":"custom-title","customTitle":"In a menu"}\n')
    assert claude.agent(title="In a menu")["state"] == "idle"
    claude.run("SessionEnd")


@pytest.mark.parametrize(("said", "prompt"), [("askd: A message sent through askd:\n\nYes\n", "Yes"), ("Done", None)])
def test_of_the_notices_that_start_a_turn_only_a_reply_is_a_prompt(said, prompt):
    notice = f"<task-notification></task-notification>\n<system-reminder>\n{said}\n</system-reminder>"
    assert load("claude-code").hooks.read({"hook_event_name": "UserPromptSubmit", "prompt": notice}).prompt == prompt


def in_background(askd, job):
    return Claude(askd, CLAUDE_JOB_DIR=f"/jobs/{job}", CLAUDE_CODE_ENTRYPOINT="cli", CLAUDE_CODE_SESSION_ATTENDED="0")


def test_a_conversation_that_moves_to_the_background_keeps_its_agent_and_its_queued_reply(askd):
    before, after = Claude(askd.start(), TMUX="/tmp/tmux,1,0", TMUX_PANE="%7"), in_background(askd, "j1")
    left = before.begin("UserPromptSubmit", "listen", prompt="Tidy")
    agent = before.agent(title="Tidy", state="working")
    before.tell(agent, "The top shelf")
    before.set_status("busy", parkedJobId="j1")
    listener = after.begin("SessionStart", "listen", source="fork")
    assert "The top shelf" in listener.communicate(timeout=PATIENCE)[1]
    assert (left.wait(PATIENCE), listener.returncode) == (0, 2)
    before.run("SessionEnd")
    after.run("Stop", last_assistant_message="Done.")
    assert [(one["id"], one["lastMessage"], one["terminal"]) for one in listed(askd)] == [
        (agent["id"], "Done.", agent["terminal"])
    ]

    before.run("SessionStart", source="resume")  # its old self is now another conversation
    after.session = "cleared"
    after.run("SessionStart", source="clear")
    assert len(listed(askd)) == 2


def test_a_reply_fails_while_its_conversation_is_moving(shared):
    claude = Claude(shared)
    listener = claude.begin("Stop", "listen", last_assistant_message="Moving?")
    agent = claude.agent(lastMessage="Moving?")
    claude.set_status("idle", parkedJobId="j2")
    claude.tell(agent, "Too late")
    assert listener.wait(PATIENCE) == 0
    (message,) = shared.owner("GET", f"/api/v1/agents/{agent['id']}").json["messages"]
    assert message["status"] == "failed" and "Send it again" in message["error"]
    claude.run("SessionEnd")


def test_a_spare_background_session_is_listed_once_it_has_a_task(askd):
    spare = in_background(askd.start(), "j3")
    spare.run("SessionStart", source="startup")
    assert listed(askd, "?all=true") == [] and askd.sql("SELECT count(*) FROM agents") == [(1,)]
    spare.run("UserPromptSubmit", prompt="A task")
    assert [(one["title"], one["state"]) for one in listed(askd)] == [("A task", "working")]


def test_a_message_that_a_panel_holds_back_leaves_it_waiting(shared):
    claude = Claude(shared)
    listener = claude.begin("Stop", "listen", last_assistant_message="Behind a panel?")
    agent = claude.agent(lastMessage="Behind a panel?")
    claude.set_status("waiting", waitingFor="dialog open")
    claude.tell(agent, "Go on")
    assert listener.wait(PATIENCE) == 2
    claude.agent(id=agent["id"], state="waiting")
    claude.run("SessionEnd")


def test_the_branch_follows_the_agent_into_a_worktree_of_its_repository(askd):
    shop = askd.start().project
    feat, other, entry = shop / ".claude/worktrees/feat", shop / "vendor", shop / ".git/worktrees/feat"
    for git, branch in ((shop / ".git", "main"), (entry, "feat"), (other / ".git", "theirs")):
        git.mkdir(parents=True, exist_ok=True)
        (git / "HEAD").write_text(f"ref: refs/heads/{branch}\n")
    (entry / "commondir").write_text("../..\n")
    feat.mkdir(parents=True)
    (feat / ".git").write_text(f"gitdir: {entry}\n")
    claude = Claude(askd, CLAUDE_PROJECT_DIR=str(shop))
    claude.begin("UserPromptSubmit", "listen", prompt="Add rates", cwd=str(other))
    assert claude.agent(title="Add rates")["branch"] == "main"

    hook = claude.begin("PermissionRequest", cwd=str(feat), **CALL)
    asked = askd.waiting()
    assert askd.details(asked)["agent"].items() >= {"project": shop.name, "branch": "feat"}.items()
    askd.answer(asked, approved=True)
    hook.communicate(timeout=PATIENCE)
    claude.set_status("idle")  # which the listener reports, from before the move
    assert claude.agent(state="idle")["branch"] == "feat"


def test_it_is_waiting_while_a_dialog_is_up_though_another_prompt_is_answered(shared):
    claude = Claude(shared)
    claude.set_status("waiting")
    listener = claude.begin("Stop", "listen", last_assistant_message="Two run", background_tasks=[{"type": "subagent"}])
    agent = claude.agent(lastMessage="Two run", state="waiting")
    hook = claude.begin("PermissionRequest", agent_id="other", **CALL)
    shared.answer(until(lambda: claude.agent(id=agent["id"])["asks"], "its prompt")[0], approved=True)
    assert "allow" in hook.communicate(timeout=PATIENCE)[0]
    claude.agent(id=agent["id"], state="waiting", asks=[])
    claude.set_status("busy")
    claude.agent(id=agent["id"], state="working")
    claude.run("SessionEnd")
    assert listener.wait(PATIENCE) == 0


@pytest.mark.parametrize(("agent", "is_hidden"), [(None, False), ("unknown", False), ("behind", True)])
def test_only_a_background_subagents_prompt_is_hidden_in_claude_code(tmp_path, monkeypatch, agent, is_hidden):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
    (tmp_path / "s/subagents").mkdir(parents=True)
    (tmp_path / "s/subagents/agent-behind.meta.json").write_text('{"requestShape": "background"}')
    event = {"hook_event_name": "PermissionRequest", "transcript_path": str(tmp_path / "s.jsonl"), "agent_id": agent}
    assert load("claude-code").hooks.read(event | CALL, "ask").hides_own_prompt is is_hidden


def test_a_question_ends_once_the_person_writes_to_the_model(askd):
    def enqueue(content):
        with transcript.open("a") as file:
            file.write(json.dumps({"type": "queue-operation", "operation": "enqueue", "content": content}) + "\n")

    transcript = askd.root / "s.jsonl"
    enqueue("Earlier")
    call = dict(zip(("tool_name", "tool_input"), QUESTION, strict=True))
    hook = Claude(askd.start()).begin("PreToolUse", transcript_path=str(transcript), **call)
    ask_id = askd.waiting()
    for content in ("<task-notification>Done</task-notification>", "/compact", "!ls", None):
        enqueue(content)
    assert askd.result(ask_id, wait=1)["status"] == "open"
    enqueue("Birch")
    output = json.loads(hook.communicate(timeout=PATIENCE)[0])["hookSpecificOutput"]
    assert output["permissionDecision"] == "deny" and "in the terminal" in output["permissionDecisionReason"]
    assert [askd.details(ask_id).get(key) for key in ("status", "via")] == ["cancelled", "client"]


@pytest.mark.parametrize(
    ("role", "has_status", "mode", "asking"),
    [
        ("ask", True, "default", "PermissionRequest"),
        ("ask", True, "dontAsk", "PreToolUse"),
        ("ask", False, "default", "PreToolUse"),
        (None, True, "default", "PreToolUse"),
    ],
)
def test_one_hook_asks_a_question_and_leaves_the_dialog_up_where_it_can(shared, role, has_status, mode, asking):
    claude, call = Claude(shared), {"tool_name": QUESTION[0], "tool_input": QUESTION[1], "permission_mode": mode}
    if has_status:
        claude.set_status("waiting")
    (other,) = {"PreToolUse", "PermissionRequest"} - {asking}
    assert claude.run(other, role, **call) == ""
    hook = claude.begin(asking, role, **call)
    shared.answer(shared.waiting("Which?"), selected=["Pine"])
    output = json.loads(hook.communicate(timeout=PATIENCE)[0])["hookSpecificOutput"]
    decision = output["decision"] if asking == "PermissionRequest" else output
    assert decision["behavior" if asking == "PermissionRequest" else "permissionDecision"] == "allow"
    assert decision["updatedInput"]["answers"] == {"Which?": "Pine"}


def test_a_held_turn_gets_the_message_before_the_listener_does(askd):
    askd.owner("PUT", "/api/v1/presence", {"away": True})
    claude = Claude(askd)
    listener, holder = (claude.begin("Stop", role, last_assistant_message="Push?") for role in ("listen", "hold"))
    claude.tell(claude.agent(lastMessage="Push?", marksMessages=False), "Yes")
    printed = json.loads(holder.communicate(timeout=PATIENCE)[0])
    assert (printed["decision"], printed["reason"].endswith("\nYes"), listener.poll()) == ("block", True, None)
    claude.run("SessionEnd")
    assert listener.wait(PATIENCE) == 0


def test_nothing_waits_in_print_mode(shared):
    claude = Claude(shared, CLAUDE_CODE_SESSION_ATTENDED="0")
    assert [claude.run("Stop", role, last_assistant_message="Printed") for role in ("hold", "listen")] == ["", ""]
    assert not claude.agent(lastMessage="Printed")["canReply"]


def test_no_hook_undoes_a_stop_and_one_listener_waits_for_the_next_start(askd):
    askd.run("stop")
    claude = Claude(askd)
    first = claude.begin("Stop", "listen", last_assistant_message="One")
    assert [claude.run(event, **CALL) for event in ("PermissionRequest", "Stop")] == ["", ""]
    claude.begin("Stop", "listen", last_assistant_message="Two")
    assert (first.wait(PATIENCE), askd.runtime) == (0, {})
    assert claude.agent(lastMessage="Two")["canReply"]


@posix
def test_a_daemon_that_hangs_holds_nothing_up(askd):
    claude = Claude(askd.start())
    psutil.Process(askd.runtime["pid"]).suspend()
    prompt = claude.begin("PermissionRequest", **CALL)
    assert [claude.run("Stop", "hold"), claude.run("SessionEnd"), claude.run("PostToolUse", **CALL)] == ["", "", ""]
    assert (prompt.communicate(timeout=PATIENCE)[0], prompt.returncode) == ("", 1)


def test_a_daemon_elsewhere_is_used_and_none_is_started(shared, askd):
    (token := askd.root / "token").write_text(f"\ufeff{shared.token('agent')}\r\n", encoding="utf-8")
    claude = Claude(askd, "--url", shared.url, "--token-file", str(token))
    claude.begin("Stop", "listen", last_assistant_message="From afar")
    prompt = claude.begin("PermissionRequest", **CALL)
    shared.answer(*until(lambda: claude.agent(shared, lastMessage="From afar")["asks"]), approved=True)
    assert ('"allow"' in prompt.communicate(timeout=PATIENCE)[0], askd.runtime) == (True, {})


@posix
@pytest.mark.parametrize(
    ("answer", "ran", "record"),
    [
        ("terminate", False, ("cancelled", "client", None)),
        (None, True, ("cancelled", "client", True)),
        ("reject", True, ("answered", "api", True)),
        ("approve", True, ("answered", "api", None)),
    ],
)
def test_the_record_says_what_the_client_did(shared, answer, ran, record):
    claude, call = Claude(shared), {"tool_name": "Bash", "tool_input": {"command": f"make {answer}"}}
    prompt = claude.begin("PermissionRequest", "ask", **call)
    ask_id = shared.waiting(f"Bash: make {answer}")
    until(lambda: psutil.Process(prompt.pid).num_threads() > 1, "the hook to wait")
    if answer == "terminate":
        prompt.terminate()
    elif answer:
        shared.answer(ask_id, approved=answer == "approve", note="Mind the maps")
    if answer:
        prompt.wait(PATIENCE)
    if ran:
        assert claude.run("PostToolUse", **call, prompt_id="another turn") == ""
        assert ("Mind the maps" in claude.run("PostToolUse", **call)) == (answer == "approve")
    until(lambda: tuple(map(shared.details(ask_id).get, ("status", "via", "ran"))) == record, "the record")


def test_only_a_hooks_ask_can_be_settled_in_a_client(shared):
    assert shared.agent("POST", f"/api/v1/agent/asks/{shared.ask('Which?')}/settled", {"ran": True}).status == 400


@pytest.mark.parametrize(
    ("event", "state", "finished"),
    [
        ({"hook_event_name": "Stop", "background_tasks": [{"type": "shell"}]}, "idle", True),
        ({"hook_event_name": "Stop", "background_tasks": [{"type": "subagent"}]}, "idle", False),
        (
            {"hook_event_name": "Stop", "background_tasks": [{"type": "subagent"}], "last_assistant_message": "Oak?"},
            "idle",
            True,
        ),
        ({"hook_event_name": "Stop", "background_tasks": None}, "idle", True),
        ({"hook_event_name": "StopFailure", "error": "rate_limit"}, "idle", True),
        ({"hook_event_name": "Notification", "notification_type": "idle_prompt"}, "idle", False),
        ({"hook_event_name": "SessionStart", "source": "compact"}, None, False),
    ],
)
def test_events_where_claude_code_keeps_no_status(monkeypatch, tmp_path, event, state, finished):
    monkeypatch.setattr(os, "environ", {"CLAUDE_CONFIG_DIR": str(tmp_path)})
    report = load("claude-code").hooks.read(event)
    assert (report.state, report.finished) == (state, finished)


def test_a_late_report_of_a_turns_end_counts_once_and_not_after_the_next_has_begun():
    record = AgentRecord(id="a", client="claude-code", scope="agent", since=0)
    end = Report(state="idle", finished=True, last_message="Done", at=10)
    idle, working = (record.after(Report(state=state, at=11), 11) for state in ("idle", "working"))
    assert idle.after(end, 12).last_message == "Done"
    assert idle.after(end, 12).after(Report(state="idle", at=11), 13).is_newer_than(end)
    assert working.after(end, 12).state == "working"


def test_an_interrupted_turn_does_not_show_the_last_ones_message():
    record = AgentRecord(id="a", client="claude-code", scope="agent", since=0)
    done = record.after(Report(state="idle", finished=True, last_message="Done", at=1), 1)
    compacted = done.after(Report(state="working", at=2), 2).after(Report(state="idle", at=3), 3)
    prompted = compacted.after(Report(state="working", prompt="More", at=4), 4)
    interrupted = prompted.after(Report(state="idle", at=6), 6)
    assert [one.last_message for one in (compacted, prompted, interrupted)] == ["Done", "Done", None]
    finished = interrupted.after(Report(state="idle", finished=True, last_message="More done", at=5), 7)
    assert finished.after(Report(state="idle", at=8), 8).last_message == "More done"


def terminal(pid, opened_at=0, typed_at=100, is_in_folder=True, names_session=False):
    return Candidate(Interface(pid, 0, False), opened_at, typed_at, is_in_folder, names_session)


@pytest.mark.parametrize(
    ("other", "is_certain"),
    [
        (terminal(2, typed_at=200, is_in_folder=False), True),
        (terminal(2, opened_at=49, typed_at=60), True),
        (terminal(2, opened_at=70), True),
        (terminal(2, opened_at=47), False),
    ],
)
def test_which_of_two_terminals_has_a_codex_conversation(other, is_certain):
    chosen = choose([other, terminal(1, opened_at=48)], created_at=50)
    assert (chosen.pid, chosen.is_certain) == (1, is_certain)


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ('{"type": "error", "error": {"type": "invalid_request_error", "message": "No such model"}}', "No such model"),
        ('{"detail": "Bad Request"}', "Bad Request"),
        ('{"error": "Out of memory"}', "Out of memory"),
        ('unexpected status 404: {\n  "message": "Gone"\n}, url: /v1', "unexpected status 404: Gone, url: /v1"),
        *((text, text) for text in ("You have hit your limit.", '{"error": {"code": 7}}', '{"error": {"mess')),
    ],
)
def test_a_providers_error_in_codex_is_shown_as_its_message(tmp_path, stored, shown):
    payload = {"type": "task_complete", "turn_id": "t", "error": {"message": stored}}
    (rollout := tmp_path / "rollout").write_text(
        json.dumps({"timestamp": "2026-01-01T00:00Z", "payload": payload}) + "\n"
    )
    started = psutil.Process().create_time() - (psutil.boot_time() if psutil.LINUX else 0)
    watch = SessionWatch({"turn_id": "t", "transcript_path": rollout}, Interface(os.getpid(), started, True), tmp_path)
    assert watch.changes().last_message == shown
