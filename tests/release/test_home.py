"""What a release stored opens, whole, in every later one. `expected.json` has the results that it gave then."""

import contextlib
import json
import shutil
import subprocess
import sys
import tomllib

import pytest

from tests.forms.samples import link_in, path_of, respond
from tests.release.fixtures import RELEASES, placeholders, replace_in
from tests.support.receivers import HttpReceiver, MailServer
from tests.support.sandbox import Sandbox
from tests.support.waiting import PATIENCE, until

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name, scope="module")
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@contextlib.contextmanager
def restored(release, root):
    """Today's daemon on a copy of the release's home."""
    with MailServer() as mail, HttpReceiver() as phone, Sandbox(root) as askd:
        shutil.copytree(release, root, dirs_exist_ok=True)
        replace_in(root, placeholders(askd, phone))
        askd.settings = json.loads((askd.home / "config.json").read_bytes())
        askd.configure(smtpPort=mail.port)
        askd.mail, askd.phone, askd.expected = mail, phone, json.loads((root / "expected.json").read_bytes())
        askd.audit_trail = {path: path.read_bytes() for path in askd.home.glob("2*/*/*.*")}
        yield askd.start()


@pytest.fixture(scope="module")
def old(release, tmp_path_factory):
    """For tests that leave the stored asks and forms as they are."""
    with restored(release, tmp_path_factory.mktemp("release")) as askd:
        yield askd


def includes(given, released):
    """Whether `given` is `released`, but for keys that were added."""
    if isinstance(released, dict) and isinstance(given, dict):
        return all(key in given and includes(given[key], value) for key, value in released.items())
    if isinstance(released, list) and isinstance(given, list):
        return len(given) == len(released) and all(map(includes, given, released))
    return (type(given), given) == (type(released), released)


def test_the_tools_give_the_same_results(old):
    shim = old.shim("--tools=all")
    for call in old.expected["calls"]:
        result = shim.reply(shim.begin(call["tool"], call["arguments"]))["result"]
        assert includes(result.get("structuredContent") or result["content"][0], call["result"]), (result, call)


def test_the_inbox_shows_every_ask_with_its_draft_thread_and_attachment(old):
    asks, statuses = old.expected["asks"], old.expected["statuses"]
    assert {ask["id"]: ask["status"] for ask in old.asks()}.items() >= statuses.items()
    assert all(old.owner("GET", f"/ui/asks/{ask_id}").status == 200 for ask_id in statuses)
    assert "Every kind" in old.owner("GET", "/ui/history/rows?q=%E5%90%8D%E5%89%8D").text
    page = old.owner("GET", f"/ui/asks/{asks['drafted']}").text
    assert all(text in page for text in ("Half a thought", "By when?", "Friday"))
    assert old.owner("GET", old.expected["links"]["attachment"]).text == "Größe\n"


def test_the_history_filters_old_decisions_and_indexes_old_editable_text(old):
    def found(query):
        return old.owner("GET", f"/ui/history/rows?{query}").text

    assert "Buy it?" in found("status=approved") and "Buy it?" not in found("status=rejected")
    assert "Every kind" in found("status=rejected&q=make") and "Every kind" not in found("status=approved")
    [(words,)] = old.sql("SELECT words FROM search WHERE search MATCH 'every kind make'")
    assert {"make", "make test"} <= set(words.splitlines())  # as it was offered, and as it was approved


def test_the_settings_tokens_and_template_are_in_force(old):
    assert json.loads(old.run("config", "--json").stdout)["theme"] == "dark"
    assert old.http("GET", "/api/v1/asks", token="example-owner-token").status == 200
    opened = old.http("POST", "/api/v1/asks", {"template": "release"}, token="example-agent-token").json
    assert old.details(opened["id"])["form"]["questions"][0]["kind"] == "approve"


def test_the_audit_trail_is_shown_and_left_as_it_was(old):
    for ask_id in old.expected["statuses"]:
        assert old.owner("GET", f"/ui/admin/asks/{ask_id}").status == 200
        assert old.details(ask_id)["title"] in str(old.owner("GET", f"/ui/admin/asks/{ask_id}/page").json)
    assert old.audit_trail and {path: path.read_bytes() for path in old.audit_trail} == old.audit_trail


def test_what_was_under_way_can_be_finished(release, tmp_path):
    with restored(release, tmp_path) as askd:
        asks, links = askd.expected["asks"], askd.expected["links"]
        mailed = path_of(link_in(askd.mail.next(to="lead@example.com")))
        assert "Ship 2.4?" in askd.http("GET", mailed).text
        assert askd.answer(asks["mailed"], {"id": "answer", "approved": True})["status"] == "answered"

        askd.ask("Since then?")
        assert askd.phone.next().json["message"].startswith("Since then?")  # the stored ask is not pushed again
        assert askd.http("POST", links["pushed"], b"q0=yes", headers=FORM).status < 400
        assert askd.result(asks["drafted"])["answers"][0]["freeText"] == "yes"

        assert askd.http("GET", links["receipt"]).status == 200
        respond(askd, links["invitation"], q0="Well")
        respond(askd, links["form"], q0=0)
        forms = askd.shim("--tools=forms").call("list_forms", {})["forms"]
        assert sorted(form["responses"] for form in forms) == [1, 3]
        assert (len(askd.mail.messages), len(askd.phone.requests)) == (1, 1)


@pytest.mark.skipif(sys.platform == "win32", reason="the configs were written on Linux")
def test_the_clients_entries_start_the_shim(old):
    home = old.root / "home"
    for entry in (
        json.loads((home / ".claude.json").read_bytes())["mcpServers"]["askd"],
        tomllib.loads((home / ".codex/config.toml").read_text("utf-8"))["mcp_servers"]["askd"],
    ):
        env = {"ASKD_HOME": None} | entry["env"]
        shim = old.shim(*entry.get("args", ()), command=[entry["command"]], env=env)
        assert shim.call("ask_status", {"id": old.expected["asks"]["cancelled"]})["status"] == "cancelled"


@pytest.mark.skipif(sys.platform == "win32", reason="the configs were written on Linux")
@pytest.mark.parametrize(
    ("file", "event"),
    [
        (".claude/settings.json", "PreToolUse"),
        (".claude/settings.json", "PermissionRequest"),
        (".codex/hooks.json", "PermissionRequest"),
    ],
)
def test_the_clients_hook_commands_run(old, file, event):
    if event == "PreToolUse":
        questions = [{"question": "Where?", "options": [{"label": "EU"}, {"label": "US"}]}]
        call, answer = {"tool_name": "AskUserQuestion", "tool_input": {"questions": questions}}, {"selected": ["EU"]}
        decision = {"permissionDecision": "allow", "updatedInput": {"answers": {"Where?": "EU"}}}
    else:
        call, answer = {"tool_name": "Bash", "tool_input": {"command": "make clean"}}, {"approved": True}
        decision = {"decision": {"behavior": "allow"}}
    (entry,) = json.loads((old.root / "home" / file).read_bytes())["hooks"][event]
    known = {ask["id"] for ask in old.asks()}
    hook = old.spawn("sh", "-c", entry["hooks"][0]["command"], env={"ASKD_HOME": None}, stdin=subprocess.PIPE)
    with hook.stdin:
        hook.stdin.write(json.dumps({"hook_event_name": event} | call).encode())
    (ask_id,) = until(lambda: {ask["id"] for ask in old.asks()} - known, "the hook's ask")
    old.answer(ask_id, **answer)
    assert hook.wait(PATIENCE) == 0
    assert includes(json.load(hook.stdout), {"hookSpecificOutput": {"hookEventName": event} | decision})
