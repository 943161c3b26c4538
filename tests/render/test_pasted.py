"""Code, paths and programs' output that an agent puts in its prose with no backticks around them."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ask_daemon.render.markdown import picture_paths
from tests.render.test_faithful import code_blocks, everywhere
from tests.render.test_syntax import html, words


@pytest.mark.parametrize(
    "text",
    [
        "Raise it from 2**10 to 2**20, or x**2 + (y + 1)**2",
        "Delete test_*.py and keep conftest_*.py",
        "Match *_test.go and foo* or a.*, b.*",
        """Use COUNT(*), SUM(*) and allow "*" or '*'""",
        "Edit src/_utils_/x.py, pages/_app.tsx and id_",
        r"Run .\.venv\Scripts\activate in ..\..\x or %APPDATA%\.askd or src\_old\a.py",
        "f(char *p, char* q), void g(char **argv, int *n, char** z) and Node *next = (Node*)x;",
        "* * * * * /bin/backup",
        "Every minute:\n* * * * *\n* 9-17 * * 1,5 report",
        "docker run \\\n--rm app",
    ],
)
def test_marks_that_belong_to_code_stay(text):
    assert [shown.split() for shown in everywhere(text)] == [text.split()] * 3


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("**Use 2**10 bytes**", "<strong>Use 2**10 bytes</strong>"),
        ("**Step 1**then", "<strong>Step 1</strong>then"),
        ("*Skip test_*.py now*", "<em>Skip test_*.py now</em>"),
        ('non-*blocking*, *"so"*, *(or not)*.', "non-<em>blocking</em>, <em>&#34;so&#34;</em>, <em>(or not)</em>."),
        ("an int, *not* a char, and **n = 5**", "an int, <em>not</em> a char, and <strong>n = 5</strong>"),
        (r"snake\_case", "snake_case"),
    ],
)
def test_emphasis_and_escapes_next_to_such_marks_still_work(text, shown):
    assert html(text) == f"<p>{shown}</p>\n"


@pytest.mark.parametrize(
    "output",
    [
        "<<<<<<< HEAD\n# ours\na = 1\n\n=======\n- a = 2\n>>>>>>> feature",
        ">>> total(*prices)\n3\n>>> cart._items_",
        " M src/app.py\nM  README.md\n?? notes/",
    ],
)
def test_output_whose_first_columns_carry_meaning_is_code(output):
    text = f"Before\n\n{output}\n\nAfter"
    assert code_blocks(text) == [output]
    assert html(text).endswith("<p>After</p>\n")


@pytest.mark.parametrize("wrapping", ["Before\n{}\nAfter", "```diff\n{}\n```\nAfter"])
def test_the_headings_of_a_patch_for_codex_are_no_unchanged_lines(wrapping):
    patch = "*** Begin Patch\n*** Update File: a.py\n@@\n- a\n+ b\n c\n*** Delete File: c.py\n*** End Patch"
    out = html(wrapping.format(patch))
    assert re.findall(r'"line (\w+)"', out) == ["meta", "meta", "hunk", "removed", "added", "context", "meta", "meta"]
    assert out.endswith("<p>After</p>\n")


def test_bullets_indented_less_than_their_numbered_item_belong_to_it():
    loose, strict = ("1. Build\n{0}- a\n{0}- b\n2. Ship\n{0}- c".format(" " * width) for width in (2, 3))
    assert re.findall("</?ul>|</li>", html(loose)) == re.findall("</?ul>|</li>", html(strict))
    assert "</ol>\n<ul>" in html("1. Build\n- a")
    assert all(shown.index("Build") < shown.index("2.") < shown.index("c") for shown in everywhere(loose))


def test_a_path_with_spaces_needs_no_angle_brackets():
    assert html("[the plan](docs/my plan.md:12)") == "<p>the plan (<code>docs/my plan.md:12</code>)</p>\n"
    assert picture_paths("![](shots/Screen Shot 1.02.png)") == picture_paths("![](<shots/Screen Shot 1.02.png>)") != []
    for text in ("[1](see the notes)", "[a](https://example.org/a or b.html)"):
        assert "](" in html(text)


def test_stars_that_are_no_schedule_are_still_bullets_or_a_line():
    assert re.findall(r"<(li|hr)\b", html("* 1 2 3 4\n* 2 * 3\n\n* * *")) == ["li", "li", "hr"]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "glued",
    [
        "Run this:```sh\n# all\nmake\n```\nThen **go**.",
        "Run this: ```\n# all\nmake\n```\nThen **go**.",
        "Run this:\n```sh\n# all\nmake```\nThen **go**.",
        "Run this:\n```sh\n# all\nmake\n```Then **go**.",
        "Run this: ```sh\n# all\nmake\n``` Then **go**.",
    ],
)
def test_a_fence_that_shares_its_line_with_text_still_sets_off_the_code(glued, ending):
    text = f"{glued}\n\n{glued}".replace("\n", ending)
    assert code_blocks(text) == ["# all\nmake"] * 2
    assert re.findall("<p>(.*?)</p>", html(text)) == ["Run this:", "Then <strong>go</strong>."] * 2


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Start it with ```python\n\n```\nx = 1\n```", "x = 1"),
        ("```sh\necho start```\necho end\n```", "echo start```\necho end"),
        ("````\nRun:```sh\nmake\n```\n````", "Run:```sh\nmake\n```"),
    ],
)
def test_backticks_that_are_only_spoken_of_stay(text, code):
    assert code_blocks(text) == [code]


@given(st.lists(st.sampled_from(["```", "```sh", "Z", "Z:", "Z.", " ", "\n", "\n", "- ", "  "]), max_size=20))
def test_no_arrangement_of_fences_loses_a_word(pieces):
    text = "".join(pieces).replace("shZ", "sh Z").replace("Z", "7 7")  # which is no part of a language's name
    assert words(text).count("7") == text.count("7")
