import json
import signal
import sys

import pytest

from ask_shim import __version__
from tests.support.sandbox import python_of
from tests.support.waiting import PATIENCE, until


def finish(command):
    output, errors = command.communicate(timeout=PATIENCE)
    return command.returncode, output, errors


@pytest.mark.parametrize(
    ("flags", "answer", "expected"),
    [
        ([], {"freeText": "two\nlines"}, (0, "two\nlines\n", "")),
        (["-o", "a", "-o", "b"], {"selected": ["b"], "note": "why"}, (0, "b\n", "Note: why\n")),
        (["-o", "a", "-o", "b", "--multi"], {"selected": ["a", "b"], "freeText": "c"}, (0, "a\nb\nc\n", "")),
        (["--approve"], {"approved": True}, (0, "approved\n", "")),
        (["--approve"], {"approved": False}, (1, "rejected\n", "")),
    ],
)
def test_ask_prints_the_answer_and_exits_by_it(shared, flags, answer, expected):
    command = shared.begin("ask", f"CLI {answer}", *flags)
    shared.answer(shared.waiting(f"CLI {answer}"), **answer)
    assert finish(command) == expected


@pytest.mark.parametrize("action", [["decline", "--reason", "Not today"], ["cancel"]])
def test_declining_or_cancelling_is_status_3(shared, action):
    command = shared.begin("ask", "--approve", f"CLI {action}")
    ask_id = shared.waiting(f"CLI {action}")
    assert shared.run(*action, ask_id).returncode == 0
    assert finish(command) == (3, "", "Declined: Not today\n" if "decline" in action else "Cancelled.\n")


def test_expiry_is_status_4(askd):
    assert askd.run("ask", "--approve", "In time?", env={"ASKD_TIMEOUT_MS": "1000"}).returncode == 4


def test_a_killed_ask_is_abandoned(askd):
    command = askd.begin("ask", "Killed?")
    ask_id = askd.waiting()
    askd.configure(abandonSeconds=0.2)
    command.kill()
    until(lambda: askd.details(ask_id)["status"] == "cancelled", "the cancellation")


def test_no_wait_is_status_6_and_wait_takes_over(shared):
    opened = shared.run("ask", "Later?", "--no-wait", "--timeout", "1h30m", "--context", "-", input="**Why**")
    ask_id = opened.stdout.strip()
    assert opened.returncode == 6
    shown = json.loads(shared.run("show", ask_id, "--json").stdout)
    assert shown["form"]["blocks"][0]["markdown"] == "**Why**"
    assert shown["deadline"] > shown["createdAt"]
    assert (shown["agent"]["name"], shown["agent"]["project"]) == ("askd ask", "shop")
    assert ask_id in shared.run("list").stdout

    shared.answer(ask_id, freeText="now")
    waited = shared.run("wait", ask_id, "--json")
    assert (waited.returncode, json.loads(waited.stdout)) == (0, shared.result(ask_id))
    assert ask_id not in shared.run("list").stdout
    assert ask_id in shared.run("list", "--all").stdout
    assert "already answered" in shared.run("cancel", ask_id).stderr


def test_a_file_from_windows(shared, tmp_path):
    text = '// mine\r\n{"title": "From a file", "questions": [{"question": "Größe?"}, {"question": "B?"},]}'
    (tmp_path / "args.json").write_text(text, encoding="utf-16")
    command = shared.begin("ask", "--file", tmp_path / "args.json")
    shared.answer(shared.waiting("From a file"), {"id": "q1", "freeText": "L"}, {"id": "q2", "freeText": "b"})
    assert finish(command) == (0, "Größe?\n  L\nB?\n  b\n", "")


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["ask"], 2, "TEXT"),
        (["ask", "--approve", "-hotfix?"], 2, "-h"),
        (["ask", "?", "--approve", "-o", "a"], 2, "--approve"),
        (["ask", "?", "--timeout", "soon"], 2, "duration"),
        (["ask", "?", "-o", "a", "-o", "a"], 2, "two options"),
        (["ask", "--file", "missing.json"], 2, "missing.json"),
        (["wait", "no/such"], 5, "no ask with this id"),
        (["config", "set", "theme", "blue"], 2, "'dark'"),
        (["config", "get", "them"], 2, 'Did you mean "theme"'),
    ],
)
def test_failures_never_look_like_an_answer(shared, arguments, status, cause):
    outcome = shared.run(*arguments)
    assert (outcome.returncode, outcome.stdout) == (status, "")
    assert cause in outcome.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_an_interrupted_ask_withdraws_its_question(shared):
    command = shared.begin("ask", "--approve", "Interrupted?")
    ask_id = shared.waiting("Interrupted?")
    command.send_signal(signal.SIGTERM)
    assert finish(command)[0] == 3
    assert shared.details(ask_id)["status"] == "cancelled"


def test_a_signal_that_comes_before_the_asks_id_still_withdraws_it(shared):
    code = """if True:
        import signal
        from ask_daemon.cli.main import main
        from ask_daemon.client.api import Client
        ask = Client.ask
        Client.ask = lambda *given, **named: (ask(*given, **named), signal.raise_signal(signal.SIGTERM))[0]
        main()
    """
    assert shared.spawn(sys.executable, "-c", code, "ask", "Interrupted early?").wait(PATIENCE) == 3
    assert [ask["status"] for ask in shared.asks() if ask["title"] == "Interrupted early?"] == ["cancelled"]


def test_an_agents_text_cannot_drive_the_terminal(shared):
    hostile = "\x1b]0;title\x07\x9b2J\u202e"
    ask_id = shared.ask({"context": hostile, "question": hostile, "options": [hostile]}, name=hostile)
    for arguments in (["list"], ["show", ask_id], ["show", ask_id, "--json"]):
        output = shared.run(*arguments).stdout
        assert "title" in output
        assert not set(output) & set("\x1b\x07\x9b\u202e")


def test_status_starts_nothing_and_serve_runs_once(askd):
    assert json.loads(askd.run("status", "--json").stdout) == dict.fromkeys(["pid", "url", "version"]) | {
        "running": False,
        "answering": False,
    }
    served = askd.begin("serve")
    assert "listening" in served.stdout.readline()
    status = {"running": True, "answering": True, "pid": python_of(served).pid, "url": askd.url, "version": __version__}
    assert json.loads(askd.run("status", "--json").stdout) == status
    assert "already running" in askd.run("serve").stderr
    tokens = [askd.run("token", *flag).stdout.strip() for flag in ([], ["--owner"])]
    assert [askd.http("GET", "/api/v1/asks", token=token).status for token in tokens] == [403, 200]
    askd.run("stop")
    assert finish(served)[0] == 0
    assert askd.start().token("owner") == tokens[1]


def test_open_prints_a_link_or_opens_the_browser(shared):
    assert shared.run("open", "--print", "--base", "http://localhost:8022/").stdout.startswith(
        "http://localhost:8022/si"
    )
    without_browser = shared.run("open")
    assert without_browser.stdout.startswith(shared.url)
    assert "ssh -L" in without_browser.stderr
    browser, calls = shared.fake_program("browser")
    assert shared.run("open", env={"BROWSER": browser}).stdout == ""
    assert len(until(calls)) == 1


def test_config_applies_to_the_running_daemon(askd):
    askd.start()
    assert askd.run("config", "set", "timeout_ms", "60000").returncode == 0
    assert askd.details(askd.ask("Deadline?"))["deadline"]
    assert askd.run("config", "get", "timeoutMs").stdout == "60000\n"
    askd.run("config", "unset", "timeoutMs")
    assert askd.details(askd.ask("Deadline?"))["deadline"] is None
    assert "a variable overrides port" in askd.run("config", "set", "port", "1").stderr
    askd.run("config", "set", "adminToken", "hunter2")
    assert "hunter2" not in askd.run("config").stdout


def test_the_beginning_of_an_id_is_enough_for_the_owner(shared):
    ask_id = shared.ask({"question": "Shortened?", "kind": "approve"})
    shared.answer(ask_id, approved=False)
    assert "Shortened?" in shared.run("show", ask_id[:12].upper()).stdout
    assert f"{ask_id}  rejected" in shared.run("list", "--all").stdout
    assert shared.owner("GET", f"/api/v1/ids/{ask_id}0").status == 404
    firsts = [shared.ask("One of many?")[0] for _ in range(17)]
    assert "Several" in shared.owner("GET", f"/api/v1/ids/{max(firsts, key=firsts.count)}").json["error"]


def test_a_commands_output_can_be_shown_as_it_is(shared):
    output = "\x1b[31m-\x1b[0m resource a\n+ resource b\n```\n"
    ask_id = shared.run("ask", "Apply?", "--context", "-", "--verbatim", "--no-wait", input=output).stdout.strip()
    assert "<code>- resource a\n+ resource b\n```</code>" in shared.owner("GET", f"/ui/asks/{ask_id}").text
    shared.answer(ask_id, freeText="Yes")
    assert shared.run("wait", ask_id[:12]).stdout == "Yes\n"


def test_the_list_says_whom_a_request_is_for(shared):
    shared.agent("POST", "/api/ask", {"question": "For the lead?", "approvers": ["lead@example.com"]})
    assert "→ lead@example.com: For the lead?" in shared.run("list").stdout
