"""Diffs from real git, under its options, against what `--numstat` says of the same change."""

import html as entities
import os
import re
import subprocess
from collections import Counter

import pytest

from ask_daemon.render.diff import parse_diff
from ask_daemon.tui.prose import markdown
from tests.render.test_faithful import code_blocks
from tests.render.test_syntax import html
from tests.tui.test_rendering import shown

pytestmark = pytest.mark.skipif(os.name == "nt", reason="has file names and modes that Windows lacks")

LONG = "".join(f"line {number}\n" for number in range(30))
NAMES = ["a/x.txt", "b/x.txt", "w/i.txt", "my b/two words.txt", "résumé 日本.txt", 'say "hi"\\.txt', "src/app.py"]
BEFORE = dict.fromkeys(NAMES, "    keep = 0\nold value\n") | {
    "notes.md": "```sh\nmake\n```\n- item\n-- a/sql\n- \n",
    "a/moved from.txt": LONG,
    "edited.txt": LONG.upper(),
    "source.txt": LONG.title(),
    "gone.txt": "bye\n",
    "run.sh": "true\n",
    "dos.txt": "a\r\nb\r\n",
    "unix.txt": "a\n",
    "logo b/pic.png": "\0old",
}
AFTER = dict.fromkeys(NAMES, "    keep = 0\nnew value\nmore") | {
    "notes.md": "```sh\nmake all\n```\n- item\n++ b/sql\n",
    "b/moved to.txt": LONG,
    "é/edited.txt": LONG.upper() + "end\n",
    "source.txt": LONG.title() + "x\n",
    "copy.txt": LONG.title(),
    "a/new.txt": "diff --git a/z b/z\n50%\rdone\n",
    "empty file": "",
    "run.sh": "true\n",
    "dos.txt": "a\r\nc\r\n",
    "unix.txt": "a\r\n",
    "logo b/pic.png": "\0new",
}
MESSAGE = "Change things\n\n- one point\n+ another"


@pytest.fixture(scope="module")
def git(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}

    def run(*arguments):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org", *arguments]
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True).stdout.decode()

    def commit(files, message):
        run("rm", "-rq", "--ignore-unmatch", ".")
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(text.encode())
        (folder / "run.sh").chmod(0o644 if files is BEFORE else 0o755)
        run("add", "-A")
        run("commit", "-qm", message)

    run("init", "-q")
    commit(BEFORE, "Start")
    commit(BEFORE | {"notes.md": "```sh\ntheirs\n```\n"}, "Theirs")
    run("tag", "theirs")
    run("reset", "-q", "--hard", "HEAD~")
    commit(AFTER | {"notes.md": "```sh\nmerged\n```\n"}, "Merged")
    run("tag", "merged")
    run("reset", "-q", "--hard", "HEAD~")
    commit(AFTER, MESSAGE)
    run("tag", "merge", run("commit-tree", "merged^{tree}", "-p", "HEAD", "-p", "theirs", "-m", "Merge").strip())
    return run


def numstat(output):
    entries = re.findall("([\\d-]+)\t([\\d-]+)\t(?:\0([^\0]+)\0)?([^\0]+)\0", output)
    return Counter(
        (f"{old} → {new}" if old else new, added.replace("-", "0"), removed.replace("-", "0"))
        for added, removed, old, new in entries
    )


def headings(text):
    found = re.findall(r'"diff-name">(.*?)</span>.*?\+(\d+).*?−(\d+)', html(text))
    return Counter((entities.unescape(name), added, removed) for name, added, removed in found)


@pytest.mark.parametrize(
    ("command", "change"),
    [
        ("diff", "HEAD~"),
        ("diff --no-prefix", "HEAD~"),
        ("diff --src-prefix=before/ --dst-prefix=after/", "HEAD~"),
        ("-c diff.mnemonicPrefix=true diff", "HEAD~"),
        ("-c diff.mnemonicPrefix=true diff", "--cached HEAD~"),
        ("-c core.quotePath=false diff", "HEAD~"),
        ("-c diff.suppressBlankEmpty=true diff -W", "HEAD~"),
        ("diff", "-R HEAD~"),
        ("diff", "-C HEAD~"),
        ("diff --no-prefix", "--no-renames HEAD~"),
        ("diff -U0", "HEAD~"),
        ("diff --binary --full-index", "HEAD~"),
        ("diff --stat --summary -p", "HEAD~"),
        ("show", "-1 HEAD"),
        ("log -p", "HEAD"),
        ("format-patch --stdout", "-1"),
        ("format-patch --stdout --no-prefix", "--root HEAD"),
        ("format-patch --stdout --no-signature", "--root HEAD"),
    ],
)
def test_files_and_counts_are_those_of_numstat(git, command, change):
    diff = git(*command.split(), *change.split())
    counting = ["diff"] if "diff" in command.split() else ["log", "--format="]
    expected = numstat(git(*counting, "--numstat", "-z", *change.split()))
    assert len(expected) > 15
    for text in (f"```diff\n{diff}```\n\nAfter", f"Before\n\n{diff}\nAfter"):
        assert headings(text) == expected
        assert html(text).endswith("After</p>\n")
    terminal = shown(markdown(f"```diff\n{diff}```"), 200).split("\n")
    assert {f"{name} +{added} -{removed}" for name, added, removed in expected} <= set(terminal)


@pytest.mark.parametrize(
    "command",
    [
        "show --cc --format= merge",
        "show -c --format= merge",
        "diff --word-diff HEAD~ -- src/app.py",
        "diff --word-diff HEAD~ -- notes.md",
        "diff --word-diff=porcelain HEAD~ -- src/app.py",
        "diff --output-indicator-new=> --output-indicator-old=< HEAD~ -- src/app.py",
        "log -p --graph -- src/app.py",
        "diff --stat HEAD~",
        "range-diff --creation-factor=999 HEAD~..HEAD HEAD~..merged",
    ],
)
def test_any_other_format_is_shown_as_written(git, command):
    diff = git(*command.split())
    assert code_blocks(f"````diff\n{diff}````") == [diff.strip("\n").replace("\r", "⟨U+000D⟩")]


def test_a_merge_needs_no_fence_and_its_own_fences_close_none(git):
    diff = git("show", "--cc", "--format=", "merge")
    assert code_blocks(diff) == code_blocks(f"```diff\n{diff}```") == [diff.strip("\n")]


def test_a_conflicts_note_and_a_mails_boundary_are_no_part_of_a_file(git):
    remerged = git("show", "--remerge-diff", "--format=", "merge", "--", "notes.md")
    assert [name for name, _, _ in headings(remerged)] == ["notes.md"]
    attached = git("format-patch", "--stdout", "--attach", "-1")
    assert headings(f"```diff\n{attached}```") <= numstat(git("diff", "--numstat", "-z", "HEAD~"))


def test_line_endings_show_only_where_they_change(git):
    for name, marks in (("unix.txt", 1), ("dos.txt", 0)):
        text = f"```diff\n{git('diff', 'HEAD~', '--', name)}```"
        assert html(text).count("U+000D") == shown(markdown(text)).count("U+000D") == marks


def test_a_terminal_shows_a_change_of_blank_space():
    assert shown(markdown("```diff\n-\ta\n+    a \n```")).split("\n")[1:3] == ["- →a", "+ ····a·"]


@pytest.mark.parametrize(
    "diff",
    [
        "1c1\n< old\n---\n> new",
        "*** a.txt\n--- b.txt\n***************\n*** 1 ****\n! old\n--- 1 ----\n! new",
        "diff --git a/safe.txt b/safe.txt\n--- a/other.txt\n+++ b/other.txt\n@@ -1 +1 @@\n-a\n+b",
    ],
)
def test_other_tools_and_headers_that_disagree_are_shown_as_written(diff):
    (file,) = parse_diff(diff)
    assert file.is_as_written
    assert [line.text for line in file.lines] == diff.split("\n")
