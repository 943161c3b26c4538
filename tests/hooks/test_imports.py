"""What the hooks, the list commands and the shim may load. Imports are most of their time and memory."""

import json
import sys

import pytest

HOOK = (
    *("ask_shim", "ask_daemon.cli.main", "ask_daemon.hooks", "ask_daemon.integrations", "ask_daemon.config.textfile"),
    *("ask_daemon.model.errors", "ask_daemon.model.results"),
)
SLOW = {"_hashlib", "_ssl", "asyncio", "email", "logging", "sqlite3", "subprocess"}
CALL = {"session_id": "s", "tool_name": "Bash", "tool_input": {"command": "make clean"}}

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems need psutil or ctypes too")


def imported(verbose_output):
    after_start = verbose_output.partition("import 'site'")[2].splitlines()
    return {line.split("'")[1] for line in after_start if line.startswith("import '")}


def loaded(askd, *arguments, event=None):
    """The modules that it adds to a bare interpreter's, and its output."""
    ran = askd.run(*arguments, input=json.dumps(event), env={"PYTHONVERBOSE": "1"})
    assert ran.returncode == 0, ran.stderr[-2000:]
    modules = imported(ran.stderr)
    assert "ask_daemon.cli.main" in modules
    return modules, ran.stdout


def beyond(modules, allowed):
    """Those that are slow, or neither the standard library's nor allowed. A package counts with its modules."""
    others = {name for name in modules if name.partition(".")[0] not in sys.stdlib_module_names}
    fits = {name for name in others for ok in allowed if f"{name}.".startswith(f"{ok}.") or ok.startswith(f"{name}.")}
    return (others - fits) | (modules & SLOW)


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_a_hook_loads_no_library(askd, client):
    askd.start()
    (askd.project / ".git").mkdir(exist_ok=True)

    def hook(name, *flags, **fields):
        event = CALL | {"hook_event_name": name, "cwd": str(askd.project), **fields}
        return loaded(askd, "hook", client, *flags, event=event)

    modules, _ = hook("UserPromptSubmit")
    assert beyond(modules, HOOK) == set() and "ask_shim.connection" in modules
    modules, _ = hook("PostToolUse")
    assert beyond(modules, HOOK) == set() and "_socket" not in modules

    (askd.root / "event.json").write_text(
        json.dumps(CALL | {"hook_event_name": "PermissionRequest", "cwd": str(askd.project)})
    )
    with (askd.root / "event.json").open() as given:
        askd.begin("hook", client, stdin=given)
    answer = {"answers": [{"id": "q1", "approved": True}], "remember": {"scope": "project"}}
    assert askd.owner("POST", f"/api/v1/asks/{askd.waiting()}/answer", answer).status == 200
    for flags, command in (((), "make clean"), (("--role", "ask"), f"cd {askd.project} && make clean")):
        modules, output = hook("PermissionRequest", *flags, tool_input={"command": command})
        assert beyond(modules, HOOK) == set() and '"allow"' in output
    modules, output = hook("PermissionRequest", "--role", "ask", agent_id="subagent")
    assert beyond(modules, HOOK) == set() and '"allow"' in output


@pytest.mark.parametrize("command", ["list", "agents"])
def test_a_list_loads_no_library_but_click(shared, command):
    shared.ask("Listed?")
    loaded(shared, "hook", "codex", event={"hook_event_name": "UserPromptSubmit", "session_id": "listed"})
    modules, output = loaded(shared, command)
    assert output and beyond(modules, ("ask_shim", "ask_daemon", "click", "markupsafe")) == set()


def test_a_shim_loads_nothing_large_and_still_names_any_branch(shared, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/HEAD").write_text("ref: refs/heads/修正/a+b&c=%41#1\n", encoding="utf-8")
    shim = shared.shim(env={"PYTHONVERBOSE": "1"}, cwd=tmp_path)
    ask_id = shim.call("ask_user", {"question": "Small?", "wait": False})["id"]
    shim.kill()
    assert shared.details(ask_id)["agent"]["branch"] == "修正/a+b&c=%41#1"
    modules = imported("".join(shim.errors))
    assert "hmac" in modules and beyond(modules, ["ask_shim"]) == set()
