import json

import pytest

from ask_daemon.hooks.files import permission_request
from ask_daemon.integrations import load
from ask_daemon.model.rules import offers
from ask_daemon.model.rules.need import NoRule
from tests.rules.calls import covers, needs, offered, request_for


@pytest.fixture
def edits(shop):
    return offered(shop, {"file_path": "a.txt"}, "Write")


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


def test_one_edit_rule_serves_every_tool_that_edits(shop, edits):
    moving = patch("*** Update File: a.py", "*** Move to: src/b.py", "@@", "-$x", "+y")
    assert covers(edits, shop, {"file_path": str(shop / "api/new/x.py")}, "Edit")
    assert covers(edits, shop, {"file_path": "../README.md"}, "MultiEdit", cwd=shop / "packages")
    assert covers(edits, shop, {"notebook_path": ".github/environment.ipynb"}, "NotebookEdit")
    assert covers(edits, shop, moving, "apply_patch")
    assert covers(edits, shop, f"cd api && apply_patch <<'EOF'\n{moving}\nEOF\n")
    assert covers(edits, shop, f"apply_patch '{moving}'")
    assert not covers(edits, shop, {"file_path": "a.txt"}, "Read")


def test_edits_that_are_always_asked(shop, home, edits, monkeypatch):
    (shop / "dangling").symlink_to(home / "new")
    (shop / "hooks").symlink_to(".git/hooks")
    (shop / ".env").symlink_to("secrets.txt")
    (shop / ".git/hooks/pre-push").symlink_to("../../push.sh")
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").symlink_to(shop / "dotfiles/claude.json")
    (home / "profile").touch()
    (shop / "same").hardlink_to(home / "profile")
    monkeypatch.setenv("ASKD_HOME", str(shop / "state"))
    monkeypatch.setenv("CODEX_HOME", str(shop / "codex"))
    paths = [
        *(
            "../x",
            "../shop2/x",
            "/etc/hosts",
            "~/x",
            "out/x",
            "out/../x",
            "api/../x",
            "dangling",
            "same",
            ".",
            "",
            "x\0",
        ),
        *(".git/config", "packages/.GIT/config", ".git./x", ".g\u200cit/x", "hooks/pre-commit", "push.sh", " .env"),
        *(".env", "api/.env.local", "prod.env", ".envrc", "secrets.txt", ".claude/settings.json", ".mcp.json"),
        *("opencode.json", ".codex/hooks.json", "codex/hooks.json", "state/config.json", "dotfiles/claude.json"),
    ]
    assert [path for path in paths if covers(edits, shop, {"file_path": path}, "Write")] == []
    assert covers(edits, shop, {"file_path": "dotfiles/vimrc"}, "Write")
    assert not covers(edits, home, {"file_path": ".bashrc"}, "Write")


def test_patches_that_are_always_asked(shop, edits):
    fine = patch("*** Add File: a", "+x")
    for text in (
        patch("*** Update File: a", "*** Move to: ../a"),
        patch("*** Add File: a", "+x", "  *** Delete File: .env\r"),
        patch("*** Environment ID: other", "*** Add File: a"),
        patch(),
    ):
        assert not covers(edits, shop, text, "apply_patch"), text
    for command in (
        f"apply_patch <<'EOF'\n{fine}\nEOF\nid\nEOF",
        f"apply_patch <<'EOF' && id\n{fine}\nEOF",
        f"apply_patch <<EOF\n{patch('*** Add File: a', '+$(id)')}\nEOF",
        f"cd out && apply_patch <<'EOF'\n{fine}\nEOF",
        f"cd api; id && apply_patch <<'EOF'\n{fine}\nEOF",
        f"apply_patch '{fine}'; id",
    ):
        assert not covers(edits, shop, command), command


def test_a_patch_that_codex_may_apply_in_another_folder_is_asked(shop, home):
    """Codex gives its hook the same event for all of these."""
    text = patch("*** Add File: x", "+cd workdir")
    command = f"apply_patch <<'EOF'\n{text}\nEOF"

    def is_placed(*scripts, sent=text):
        items = [{"type": "function_call", "call_id": "old", "arguments": "{}"}]
        items += [{"type": "function_call_output", "call_id": "old"}]
        items += [{"type": "custom_tool_call", "call_id": script, "input": script} for script in scripts]
        (home / "log").write_text("".join(json.dumps({"payload": item}) + "\n" for item in items))
        event = {"hook_event_name": "PermissionRequest", "tool_name": "apply_patch", "tool_input": {"command": sent}}
        call = load("codex").hooks.read(event | {"cwd": str(shop), "transcript_path": str(home / "log")}).subject
        return permission_request(call, str(shop), shop)["checkout"] is not None

    def through_shell(cmd, **more):
        return f"text(await tools.exec_command({json.dumps({'cmd': cmd, **more})}))"

    assert is_placed(text)
    assert is_placed(f"const patch = `{text}`;\ntext(await tools.apply_patch(patch));")
    assert is_placed(through_shell(command)) and is_placed(through_shell(command, workdir=str(shop)))
    assert is_placed(sent=patch(f"*** Add File: {shop}/x"))
    assert not is_placed()
    assert not is_placed(text, through_shell(command, workdir=str(home)))
    assert not is_placed(through_shell(f"cd .git && {command}"))
    assert not is_placed(f'tools.exec_command({{cmd: {json.dumps(command)}, ["work" + "dir"]: ".."}})')


def test_an_edit_rule_can_be_kept_to_a_folder(shop):
    rules = offers.typed("packages/**", needs(shop, {"file_path": "api/x"}, "Edit"))
    assert covers(rules, shop, {"file_path": "packages/y"}, "Write")
    assert not covers(rules, shop, {"file_path": "packages2/y"}, "Write")


def test_a_fetch_rule_covers_one_host(shop):
    rules = offered(shop, {"url": "https://Docs.example.org:443/a"}, "WebFetch")
    assert [rule.pattern for rule in rules] == ["docs.example.org"]
    assert covers(rules, shop, {"url": "http://docs.example.org?q=@x"}, "WebFetch")
    for rest in (".other.test/", "@other.test/", ":1@other.test", "\\@other.test", ":8080/", "%2eother.test", "\n.x"):
        assert not covers(rules, shop, {"url": f"https://docs.example.org{rest}"}, "WebFetch"), rest
    for url in ("https://example.org", "https://a.docs.example.org", "file://docs.example.org/x", None):
        assert not covers(rules, shop, {"url": url}, "WebFetch"), url


def test_an_mcp_rule_covers_one_tool_of_one_server(shop, home):
    rules = offered(shop, {"id": 1}, "mcp__tracker__read")
    assert covers(rules, shop, {"id": 2}, "mcp__tracker__read")
    assert not covers(rules, shop, {}, "mcp__tracker__read", cwd=home)
    assert not any(covers(rules, shop, {}, tool) for tool in ("mcp__tracker__read_all", "mcp__other__read"))
    with pytest.raises(NoRule):
        offered(shop, {"plan": "x"}, "ExitPlanMode")


def test_worktrees_are_one_project(shop, worktree, edits):
    for project in (worktree, shop):
        checkout = request_for(project, "ls", cwd=worktree).checkout
        assert (checkout.repository, checkout.root) == (str(shop), str(worktree))
    assert request_for(shop / "packages", "ls").checkout.root == str(shop)
    assert covers(edits, worktree, {"file_path": str(worktree / "x")}, "Write")
    assert not covers(edits, worktree, {"file_path": str(shop / "x")}, "Write")


def test_a_folder_cannot_claim_another_repository(shop, worktree, home):
    for claim in ((worktree / ".git").read_text(), f"gitdir: {shop}/.git\n"):
        (home / "elsewhere/.git").write_text(claim)
        assert request_for(home / "elsewhere", "ls").checkout.repository == str(home / "elsewhere")
