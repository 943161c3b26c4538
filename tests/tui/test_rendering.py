"""All that an agent sends is shown, as text."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from ask_daemon.render.i18n import translator
from ask_daemon.render.pictures import has_pictures, without_data
from ask_daemon.render.plain import inert
from ask_daemon.tui import parts
from ask_daemon.tui.ask import QueuedAsk
from ask_daemon.tui.lines import lines_of
from ask_daemon.tui.prose import markdown

BLOCKS = [
    {"type": "heading", "text": "Plan"},
    {"type": "paragraph", "text": "[bold]as typed :smile:"},
    {"type": "markdown", "markdown": "**See** [docs](https://example.com/x) <b>raw</b>\n\n|a|b|\n|-|-|\n|1|2|"},
    {"type": "callout", "variant": "warn", "text": "Careful"},
    {"type": "steps", "items": ["Build", "Ship"]},
    {"type": "option_card", "id": "a", "title": "Card", "description": "Cheap", "meta": "2 days"},
    {"type": "table", "headers": ["Name"], "rows": [["x", "extra"]]},
    {"type": "divider"},
    {"type": "diff", "path": "a.py", "diff": "@@ -1 +1 @@\n-old\n+new\u200b"},
    {"type": "tree", "root": {"title": "Root", "children": [{"title": "Leaf", "status": "done", "note": "Why"}]}},
]


def shown(renderable, width=80):
    return "\n".join("".join(text for _, text in line) for line in lines_of(renderable, width))


def test_every_block():
    form = {"blocks": BLOCKS, "questions": [{"id": "q1", "kind": "text", "text": "?"}]}
    text = shown(parts.context(QueuedAsk({"id": "a", "form": form}, translator("en"))))
    expected = ["Plan", "[bold]as typed :smile:", "See docs (https://example.com/x) <b>raw</b>", "│ 1 │ 2 │", "Warning"]
    expected += [
        "2. Ship",
        "2 days",
        "extra",
        "─" * 80,
        "a.py +1 -1",
        "1   - old",
        "1 + new⟨U+200B⟩",
        "└─ Leaf  [Done]",
    ]
    assert [each for each in expected if each not in text] == []


@pytest.mark.parametrize(
    "source",
    [
        "> " * 40 + "Z" * 200,
        "|a" * 30 + "|\n" + "|-" * 30 + "|\n|" + "Z" * 200,
        "```py\n" + "Z" * 200 + "\n```",
        "```diff\n+" + "木Z" * 200,
    ],
    ids=["nested", "table", "code", "diff"],
)
def test_a_narrow_terminal_cuts_nothing_off(source):
    text = shown(markdown(source), 40)
    assert text.count("Z") == 200
    assert max(map(cell_len, text.split("\n"))) <= 40


@pytest.mark.parametrize(
    "source",
    [
        "![a](DATA:image/svg+xml;base64,SECRET)",
        "![a](<data:image/svg+xml,a SECRET>)",
        "![a][b]\n\n[b]: data:image/png;base64,SECRET",
        "[a](data:image/gif;base64,SECRET) <data:image/png;base64,SECRET>",
        "[a](data:application/pdf;base64,SECRET)",
        '<img src="data:image/png;base64,SECRET">',
        "![a](data:image/svg+xml;utf8,<svg a='f(1)' b>SECRET</svg>)",
    ],
)
def test_no_picture_data_is_printed(source):
    assert "SECRET" not in shown(markdown(source), 200) + without_data(source)


PIECES = ["\x1b]8;;", "\x9b", "\u202e", "&#x202e;", "&#27;", "\r", "\n", "`", "```diff\n", "```c\n", "[", "](", ")"]


@given(
    st.lists(st.sampled_from([*PIECES, "![", "|", "|-|", "- ", "1. ", "> ", "# ", "*", "~~", "a", "\t"])).map("".join)
)
def test_no_markdown_can_drive_the_terminal(source):
    text = shown(markdown(source))
    assert inert(text) == text


COMMAND = r"rm -rf build/*/tmp/* __pycache__ _a_ *b* C:\temp\_old\.cache &amp;"


@pytest.mark.parametrize("layout", ["steps", "page"])
def test_an_approval_loses_no_character_wherever_it_is_shown(layout):
    questions = [{"id": name, "kind": "approve", "text": COMMAND} for name in "ab"]
    ask = QueuedAsk({"id": "a", "form": {"layout": layout, "questions": questions}}, translator("en"))
    assert COMMAND in shown(parts.question(ask, ask.entries[0]))
    assert shown(parts.review(ask)).count(COMMAND) == 2
    assert shown(parts.context(ask)).count(COMMAND) == (2 if layout == "page" else 0)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-  a\n+  b", "x +1 -1"),
        ("```diff\n@@ -1,2 +1,2 @@\n ```\n-a\n+b\n```", "2 + b"),
        ("- [x] Read\n- [ ] Write", "• ☑ Read\n• ☐ Write"),
        ("> [!WARNING]\n> It locks", "│ Warning\n│ It locks"),
        ("|a|\n|-|\n|`x|y`<br>z|", "│ x|y │\n│ z   │"),
        ("[" * 20_001 + " *kept*", "*kept*"),
        ("> " * 120 + "*deep*", "*deep*"),
        ("> " * 95 + "*deep*", "deep"),
        ("*a " * 2000 + "inner" + " a*" * 2000, "inner"),
        ("|a" * 250 + "\n" + "|-" * 250 + "\n" + "a\n" * 250 + "*last*", "*last*"),
        ("|a|b|\n|-|-|\n" + "|1|2|\n" * 2000, "a | b\n1 | 2"),
        ("```diff\n" + "+\n" * 70_000 + "-last\n```", "+\n-last"),
    ],
    ids=range(12),
)
def test_markdown_is_read_as_on_a_page_and_costly_text_is_shown_as_written(source, expected):
    assert expected in shown(markdown(source))


def test_pictures_are_noticed_in_text_too_costly_to_parse():
    assert has_pictures("[" * 20_001 + "![a](b.png)")
    assert not has_pictures("`![a](b.png)`")


def test_the_commands_start_without_the_parser():
    modules = ", ".join(f"ask_daemon.cli.{name}" for name in ("asking", "inbox", "answer"))
    subprocess.run(
        [sys.executable, "-c", f"import sys, {modules}; assert 'markdown_it' not in sys.modules"], check=True
    )
