"""Diagrams are drawn with all of their text, or not at all."""

import base64
import re

import pytest

from ask_daemon.render.diagrams import figures
from ask_daemon.render.diagrams.source import lost_words, says_more
from ask_daemon.tui import diagrams
from ask_daemon.tui.prose import markdown
from tests.render.test_syntax import html
from tests.support.waiting import run_async
from tests.tui.test_rendering import shown


@pytest.mark.parametrize(
    ("source", "drawn", "lost"),
    [
        ('graph TD\n A["List<String>"] --> B', "List B", ["String"]),
        ("flowchart LR\n A[keep] -->|yes| B\n A[drop]", "drop yes B", ["keep"]),
        ("flowchart LR\n A -- if not ok --> B{a < 1}", "A if ok a 1", ["not", "<"]),
        ("sequenceDiagram\n A->>B: issue #12 fixed", "A B issue", ["12", "fixed"]),
        ("classDiagram\n class A {\n +__init__()\n }", "A + init ()", ["__init__"]),
        ("stateDiagram-v2\n A --> B: wait 10 s", "A B wait 100 s", ["10"]),
        ('%% note\ngraph TD\n A["a<br/>b #quot;c#quot;"]:::hot\n style A fill:rgb(1,2,3)', 'a b "c"', []),
        ("graph TD\n A[删除所有订单]", "删除所 有订单", []),
    ],
)
def test_words_that_were_not_drawn_are_noticed(source, drawn, lost):
    assert lost_words(source, drawn) == lost


def test_comments_and_styles_are_more_than_a_picture_shows():
    assert [says_more(f"graph TD\n A\n {line}") for line in ("B", "%% why", "style A opacity:0")] == [False, True, True]


def draw(source):
    return run_async(figures.Pictures().draw(source))


def test_a_box_is_wide_enough_for_chinese_and_own_colours_are_on_white():
    pytest.importorskip("mermaidx")
    [(css_class, data)] = re.findall(
        r'class="(.*?)".*?base64,(.*?)"', draw("graph TD\n A[删除所有订单]\n style A fill:#fee")
    )
    widths = re.findall(r'<foreignObject width="([\d.]+)"', base64.b64decode(data).decode())
    assert css_class == "on-white"
    assert max(map(float, widths)) >= 6 * 16


def test_a_diagram_that_loses_a_word_is_not_drawn():
    assert draw('graph TD\n A["List<String>"]') == ""


def test_drawing_ends_at_the_time_limit(monkeypatch):
    monkeypatch.setattr(figures, "TIME_LIMIT_SECONDS", 0.001)
    assert draw("graph TD\n A --> B") == ""


def test_a_source_with_hidden_characters_is_only_shown():
    out = html("```mermaid\ngraph TD\n A[a\u202eb]\n```")
    assert "data-signature" not in out
    assert "⟨U+202E⟩" in out


def test_a_terminal_draws_it_above_its_source_if_there_is_room(monkeypatch):
    monkeypatch.setattr(diagrams, "TIME_LIMIT_SECONDS", 60)
    text = "```mermaid\ngraph LR\n A[Client request] --> B[Database server]\n```"
    assert re.search(r"│ +Client request .*►.* Database server +│.*A\[Client", shown(markdown(text), 80), re.DOTALL)
    assert "►" not in shown(markdown(text), 30)
