"""Code, paths and programs' output that an agent puts in its prose with no backticks around them."""

import re

import pytest

from ask_daemon.render.markdown import picture_paths
from tests.render.test_faithful import code_blocks, everywhere
from tests.render.test_syntax import html


@pytest.mark.parametrize(
    "text",
    [
        "Raise it from 2**10 to 2**20, or x**2 + (y + 1)**2",
        "Delete test_*.py and keep conftest_*.py",
        "Match *_test.go and foo* or a.*, b.*",
        """Use COUNT(*), SUM(*) and allow "*" or '*'""",
        "Edit src/_utils_/x.py, pages/_app.tsx and id_",
        r"Run .\.venv\Scripts\activate in ..\..\x or %APPDATA%\.askd or src\_old\a.py",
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
