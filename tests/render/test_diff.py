import difflib
import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ask_daemon.render.code import diff_html
from ask_daemon.render.diff import Line, parse_diff
from ask_daemon.render.highlight import PAGE_COMPARED_CHARACTERS, Highlighter

# Lines that look like a diff's own syntax are the hard ones.
TRICKY = [
    "",
    " ",
    "a",
    "b",
    "-- a/x",
    "++ b/x",
    "--- a/x",
    "+++ b/x",
    "@@ -1 +1 @@",
    "@@",
    "diff --git a/x b/x",
    "\\ x",
]
SOURCE = st.lists(st.sampled_from(TRICKY), max_size=12)


@given(st.lists(st.tuples(SOURCE, SOURCE).filter(lambda pair: pair[0] != pair[1]), min_size=1, max_size=3))
def test_every_number_points_at_its_line_in_the_real_files(pairs):
    lines = [line for old, new in pairs for line in difflib.unified_diff(old, new, "a/f", "b/f", lineterm="")]
    files = parse_diff("\n".join(lines) + "\n")
    for file, (old, new) in zip(files, pairs, strict=True):
        assert file.path == "f"
        assert file.count("added") - file.count("removed") == len(new) - len(old)
        for line in file.lines:
            assert line.old is None or old[line.old - 1] == line.text
            assert line.new is None or new[line.new - 1] == line.text


@given(st.lists(st.sampled_from(TRICKY) | st.text(st.characters(exclude_characters="\r\n")), min_size=1))
def test_no_line_of_any_text_is_lost(lines):
    files = parse_diff("\n".join(lines) + "\n")
    assert sum(len(file.headers) + len(file.lines) for file in files) == len(lines)


def test_git_headers():
    renamed, created = parse_diff(
        "diff --git a/old name b/new name\nold mode 100644\nnew mode 100755\n"
        "diff --git a/n b/n\nindex 000..1f2 100644\n--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+x\n\\ No newline\n"
    )
    assert renamed.name == "old name → new name"
    assert renamed.lines == [Line("meta", "old mode 100644"), Line("meta", "new mode 100755")]
    assert created.name == "n"
    assert created.lines[1:] == [Line("added", "x", None, 1), Line("meta", "\\ No newline")]


def test_a_bare_diff_has_no_numbers():
    (file,) = parse_diff("kept\r\n-old\r\n+new\r\n", "notes.txt")
    assert file.path == "notes.txt"
    assert file.lines == [Line("context", "kept"), Line("removed", "old"), Line("added", "new")]


def test_counts_that_are_too_high_do_not_swallow_the_next_file():
    files = parse_diff("--- a/x\n+++ b/x\n@@ -1,9 +1,9 @@\n-a\n+b\n--- a/y\n+++ b/y\n@@ -1 +1 @@\n-c\n+d")
    assert [file.path for file in files] == ["x", "y"]


def marks(diff, page=None):
    return re.findall(r'<span class="word">(.*?)</span>', diff_html(diff, None, "", page or Highlighter()))


@pytest.mark.parametrize(
    ("diff", "words"),
    [
        ("-pay(a, b)\n+pay(a, tax, b)", ["tax, "]),
        ("-move(1, left, 2)\n+move(3, left, 4)", ["1", "2", "3", "4"]),
        ("-if a < b:\n\\ No newline\n+if a & b:", ["&lt;", "&amp;"]),
        ("-使用新数据库\n+使用旧数据库", ["新", "旧"]),
        ("-one thing\n+quite another matter", []),
        ("-let a = 1\n kept\n+let a = 2", []),
    ],
)
def test_changed_words_are_marked(diff, words):
    assert marks(diff) == words


CODE = st.lists(st.sampled_from([*"a1 <>&'\"#;\u202e", "&amp;", "def ", "❤\ufe0f"]), max_size=8).map("".join)


@given(CODE, CODE, CODE, CODE)
def test_marking_words_leaves_the_text_as_it_is(head, old, new, tail):
    def texts(between):
        page = diff_html(f"-{head}{old}{tail}\n{between}+{head}{new}{tail}\n", "x.py", "", Highlighter())
        return [html.unescape(re.sub("<.*?>", "", row)) for row in re.findall("<(?:ins|del)>(.*?)</(?:ins|del)>", page)]

    assert texts("") == texts("@@\n")


def test_the_diffs_of_a_page_share_one_budget_for_marks():
    page, pair = Highlighter(), f"-{'a' * 248} 1\n+{'a' * 248} 2\n"
    assert len(marks(pair * 1000, page)) == 2 * PAGE_COMPARED_CHARACTERS // 500
    assert marks(pair, page) == []


@pytest.mark.parametrize("headers", ["", '--- "a/{0}"\n+++ "b/{0}"\n'])
def test_a_name_that_git_has_quoted_is_read_as_itself(headers):
    (file,) = parse_diff(
        f'diff --git "a/{{0}}" "b/{{0}}"\n{headers}@@ -1 +1 @@\n-a\n+b\n'.format(r"r\303\251sum\303\251.txt")
    )
    assert file.name == "résumé.txt"
