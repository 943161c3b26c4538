import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ask_daemon.hooks.files import permission_request, project_root
from ask_daemon.integrations import load
from ask_daemon.integrations.base import ToolCall
from ask_daemon.integrations.claude_session import CallWatch
from ask_daemon.integrations.prompts import ASKING_TOOLS
from ask_daemon.model.action import PermissionRequest
from ask_daemon.render.actions import describe
from ask_daemon.render.diff import parse_diff
from ask_daemon.render.markdown import plain_text
from ask_daemon.tools.catalog import TOOLS, TOOLSETS
from ask_daemon.tools.permissions import prompt_form

awkward = st.lists(st.sampled_from(["`", "```", "~~~", "\n", "\r", "\0", " ", "-- a", "++ b", "@@", "\f", "x"])).map(
    "".join
)


def prompt_for(client, event):
    return load(client).hooks.read(event)


def request_for(tool, arguments, root=None, cwd="."):
    """What the daemon receives from a hook."""
    return PermissionRequest.model_validate(permission_request(ToolCall(tool, arguments), str(cwd), root))


def show(tool, arguments, root=None):
    return describe(request_for(tool, arguments, root))


def spelled(text):
    return text.replace("\r", "⟨U+000D⟩").replace("\0", "⟨U+0000⟩")


def changes(tool, **arguments):
    """What the page's own diff parser makes of it."""
    fences = [token for token in MarkdownIt().parse(show(tool, arguments).context) if token.info == "diff"]
    return [
        (file.path, line.kind, line.text)
        for fence in fences
        for file in parse_diff(fence.content)
        for line in file.lines
        if line.kind in ("added", "removed")
    ]


@given(awkward)
def test_a_command_stays_whole_inside_its_fence(command):
    (token,) = MarkdownIt().parse(show("Bash", {"command": command}).context)
    assert (token.type, token.content) == ("fence", spelled(command) + "\n")


@given(awkward, awkward)
def test_new_content_is_all_shown_as_added(name, content):
    content = f"first\n{content}\n"
    shown = changes("Write", file_path=f"no-such-folder/{name}", content=content)
    assert [(kind, text) for _, kind, text in shown] == [("added", line) for line in spelled(content).split("\n")[:-1]]


def test_a_title_says_where_it_is_cut():
    assert show("Bash", {"command": "echo `date`"}).title == "Bash: echo …"
    assert show("Bash", {"command": "x" * 200}).title.endswith("x…")


def test_all_input_is_shown_or_said():
    given = {"command": "ls", "description": "List\nit", "dangerouslyDisableSandbox": True, "run_in_background": True}
    _, context, sentence, facts = show("Bash", given | {"workdir": "/srv", "env": {"A": "1"}})
    assert context == '```bash\nls\n```\n\n```yaml\nenv: {"A": "1"}\n```'
    assert (sentence, facts.notices, facts.folder) == ("List it", ("leaves_sandbox", "background"), "/srv")
    assert "x" * 400 in show("Bash", {"command": "ls", "description": "x" * 400}).context
    assert show("WebFetch", {"url": "é"})[:2] == ("WebFetch: é", "```yaml\nurl: é\n```")
    assert show("mcp__db__reset", None).context == "```json\nnull\n```"


def test_a_folder_that_the_client_withholds_is_not_stated(tmp_path):
    call = ToolCall("apply_patch", {"command": "*** Begin Patch\n*** Delete File: a\n*** End Patch"}, is_in_cwd=False)
    facts = describe(PermissionRequest.model_validate(permission_request(call, str(tmp_path), tmp_path))).facts
    assert (facts.subject, facts.folder, facts.notices) == ("a", None, ("unknown_folder",))


def test_no_argument_can_pass_for_another():
    given = {"sql": "a\ndry_run: true", "id": "7", "n": 7, "flag": "true", "a: b": " c", "description": None}
    lines = ["sql: |", "  a", "  dry_run: true", 'id: "7"', "n: 7", 'flag: "true"', '"a: b": " c"', "description: null"]
    assert show("mcp__db__query", given).context.split("\n")[1:-1] == lines


def test_a_patch_sent_through_a_shell_is_a_diff_unless_the_command_does_more():
    patch = "*** Begin Patch\n*** Update File: a\n@@\n-one\n+uno\n*** End Patch"
    here = f"apply_patch <<'EOF'\n{patch}\nEOF"
    for command in (here, f"cd src && {here}", f"apply_patch '{patch}'"):
        assert changes("Bash", command=command) == [("a", "removed", "one"), ("a", "added", "uno")]
    assert "cd src" in show("Bash", {"command": f"cd src && {here}"}).context
    expanded = here.replace("'EOF'", "EOF").replace("uno", "$(date)")
    for command in (f"{here}\nrm -rf b", f"cd a; rm b && {here}", f"apply_patch '{patch}'; ls", expanded):
        shown = show("Bash", {"command": command})
        assert (shown.facts.kind, shown.context) == ("command", f"```bash\n{command}\n```")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_edits_are_compared_with_the_file(tmp_path, ending):
    path = str(tmp_path / "a.py")
    (tmp_path / "a.py").write_bytes("a = 1\nb = 2\nc = 1\n".replace("\n", ending).encode())
    everywhere = {"old_string": "1", "new_string": "3", "replace_all": True}
    assert [text for *_, text in changes("Edit", file_path=path, **everywhere)] == ["a = 1", "a = 3", "c = 1", "c = 3"]
    edits = [{"old_string": "b = 2\n", "new_string": "b = 4\n"}, {"old_string": "4", "new_string": "5"}]
    assert changes("MultiEdit", file_path=path, edits=edits) == [(path, "removed", "b = 2"), (path, "added", "b = 5")]
    assert changes("Write", file_path=path, content=f"a = 1{ending}b = 2{ending}") == [(path, "removed", "c = 1")]


def test_a_file_that_cannot_be_compared_is_said_to_be_so(tmp_path):
    (tmp_path / "a.bin").write_bytes(b"\xff\xfe")
    path = str(tmp_path / "a.bin")
    assert show("Write", {"file_path": path, "content": "x"}).facts.notices == ("replaces_file",)
    edit = {"file_path": path, "old_string": "a", "new_string": "b", "replace_all": True}
    assert show("Edit", edit).facts.notices == ("unmatched", "every_occurrence")
    assert changes("Edit", **edit) == [(path, "removed", "a"), (path, "added", "b")]


def test_a_codex_patch_is_a_diff_for_each_file():
    patch = "*** Begin Patch\n*** Update File: a\n@@\n-one\n+uno\n*** Add File: b\n+new\n*** Delete File: c\n"
    patch += "*** End Patch"
    assert changes("apply_patch", command=patch) == [
        ("a", "removed", "one"),
        ("a", "added", "uno"),
        ("b", "added", "new"),
    ]
    assert "*** Delete File: c" in show("apply_patch", {"command": patch}).context
    like_a_heading = patch.replace("-one\n+uno", "--- one\n+++ uno")
    assert show("apply_patch", {"command": like_a_heading}).context == f"```text\n{like_a_heading}\n```"
    indented = "*** Begin Patch\n*** Add File: a.txt\n+hi\n *** Delete File: main.py\n*** End Patch"
    shown = show("apply_patch", {"command": indented})
    assert ("main.py" in shown.title, shown.context) == (True, f"```text\n{indented}\n```")


@pytest.mark.parametrize(
    ("tool", "asks"),
    [
        ("AskUserQuestion", False),
        ("mcp__askd__ask", False),
        ("mcp__plugin_askd_askd__ask_status", False),
        ("mcp__inbox__ask_user", False),
        ("mcp__oracle__ask", True),
        ("mcp__askd__invite_to_form", True),
    ],
)
def test_permission_to_ask_is_not_itself_asked(tool, asks):
    event = {"hook_event_name": "PermissionRequest", "tool_name": tool, "tool_input": {}}
    assert (prompt_for("claude-code", event) is not None) == asks


def test_the_asking_tools_match_the_catalog():
    for_the_owner = {tool.name for name in ("core", "ask", "plus", "prompt") for tool in TOOLSETS[name]}
    assert for_the_owner <= ASKING_TOOLS <= set(TOOLS)


def test_a_rejection_carries_comments_and_attachments():
    prompt = prompt_for("codex", {"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {}})
    answer = {"approved": False, "attachments": [{"path": "/a.png"}]}
    message = prompt.decide({"answers": [answer], "comments": [{"text": "not this line"}]})["hookSpecificOutput"][
        "decision"
    ]["message"]
    assert "not this line" in message
    assert "/a.png" in message


def test_an_approval_takes_a_note_only_where_the_client_does():
    prompt = prompt_for("codex", {"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {}})
    assert not prompt.accepts.note
    approval = {"answers": [{"approved": True, "note": "but"}], "comments": [{"text": "not this line"}]}
    assert prompt.decide(approval)["hookSpecificOutput"] == {
        "hookEventName": "PermissionRequest",
        "decision": {"behavior": "allow"},
    }


def test_a_plan_is_markdown_under_its_first_heading():
    plan = "```sh\n# a comment\n```\n\n## Limit `/login` **now**\n\n# Later"
    assert show("ExitPlanMode", {"plan": plan})[:2] == ("Limit /login now", plan)
    assert show("ExitPlanMode", {"plan": 1})[:2] == ("ExitPlanMode", "```yaml\nplan: 1\n```")
    nested = "---\nname: x\n---\n# Title\n```md\n```sh\na\n```\n```"
    assert show("ExitPlanMode", {"plan": nested})[:2] == ("Title", nested)
    defined = show("ExitPlanMode", {"plan": '[a]: https://a.test "one"\n[a]: https://a.test "two"'}).context
    assert all(word in plain_text(defined) for word in ("one", "two"))
    title, context, *_ = show("ExitPlanMode", {"plan": "~~~\nleft open", "planFilePath": "p.md", "more": 1})
    last = MarkdownIt().parse(context)[-1]
    assert (title, last.info, last.content) == ("ExitPlanMode", "yaml", "more: 1\n")


@pytest.mark.parametrize("path", [None, 1, "", "missing.md", "blank.md", "binary.md", ".", "a\0"])
def test_a_plan_that_cannot_be_shown_is_left_to_the_client(tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "blank.md").write_text(" \n")
    (tmp_path / "binary.md").write_bytes(b"\xff\x00")
    event = {"hook_event_name": "PermissionRequest", "tool_name": "ExitPlanMode", "tool_input": {"planFilePath": path}}
    assert prompt_for("claude-code", event) is None


def test_a_title_names_what_the_call_is_about(tmp_path, monkeypatch):
    root, outside = tmp_path / "shop", os.path.abspath("/no-such/git/config")
    (root / "src").mkdir(parents=True)
    monkeypatch.chdir(root / "src")
    for tool, arguments, subject in [
        ("Read", {"file_path": str(root / ".env")}, ".env"),
        ("Write", {"file_path": "a.py", "content": ""}, os.path.join("src", "a.py")),
        ("Write", {"file_path": outside, "content": ""}, outside),
        ("Read", {"file_path": "../" * 40 + "no-such/git/config"}, outside),
        ("NotebookEdit", {"notebook_path": "../a.ipynb"}, "a.ipynb"),
        ("WebSearch", {"query": "token bucket"}, "token bucket"),
        ("Glob", {"pattern": "**/*.py"}, "**/*.py"),
        ("Grep", {"pattern": "TODO", "path": "."}, "TODO in src"),
    ]:
        assert show(tool, arguments, root).title == f"{tool}: {subject}"
    assert show("Read", {"file_path": "deep/" * 40 + "a.py"}, root).title.endswith("a.py")


def test_the_project_is_not_the_subfolder(tmp_path, monkeypatch):
    here = tmp_path / "shop" / "src"
    here.mkdir(parents=True)
    (here.parent / ".git").mkdir()
    (here.parent / ".git/HEAD").touch()
    (here / ".git").mkdir()  # as Codex's sandbox leaves it
    monkeypatch.chdir(here)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path))
    assert (project_root(load("claude-code").hooks), project_root(load("codex").hooks)) == (tmp_path, here.parent)
    assert prompt_form(request_for("Bash", {}, here.parent, here)).prompt.folder == str(here)


def test_paths_are_read_as_the_agents_system_writes_them():
    action = {"tool": "Read", "input": {"file_path": r"c:\shop\src\a.py"}, "cwd": r"C:\Shop"}
    title, *_, facts = describe(PermissionRequest(action=action, project=r"C:\Shop"))
    assert (title, facts.folder) == (r"Read: src\a.py", r"C:\Shop")


def test_other_events_are_left_alone():
    assert prompt_for("claude-code", {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {}}) is None


def test_only_the_result_of_this_call_ends_the_watch(tmp_path):
    path = tmp_path / "session.jsonl"

    def record(*blocks):
        with path.open("a") as file:
            file.write('broken\n{"message": 1}\n' + json.dumps({"message": {"content": blocks}}) + "\n")

    def use(call, command):
        return {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": command}}

    def result(call):
        return {"type": "tool_result", "tool_use_id": call}

    record(use("earlier", "ls"), result("earlier"))
    watch = CallWatch({"tool_name": "Bash", "tool_input": {"command": "ls"}, "transcript_path": str(path)})
    assert not watch.has_finished()
    record(use("this", "ls"), use("other", "pwd"), result("other"))
    assert not watch.has_finished()
    record(result("this"))
    assert watch.has_finished()
