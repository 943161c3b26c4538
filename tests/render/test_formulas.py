"""Formulas and folds."""

import re

import pytest

from ask_daemon.model.form import Form
from ask_daemon.render.archive import standalone_page
from ask_daemon.render.markdown import plain_text
from ask_daemon.tui.prose import markdown
from tests.render.test_faithful import Screen
from tests.render.test_syntax import html
from tests.tui.test_rendering import shown


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("So $x^2$.", "<msup><mi>x</mi><mn>2</mn></msup>"),
        ("For $n$ rows", "<mi>n</mi>"),
        (r"($O(n \log n)$)", "<mi>log</mi>"),
        (r"\(a_i < b_i\)", "<mo>&lt;</mo>"),
        (r"当$\alpha$增大", "α"),
        (r"$p_{99} \le 5\%$", "<mn>99</mn>"),
        ("Cost:\n$$\n\\frac{a}{b}\n+ 1\n$$\nMore", '<math display="block">'),
        ("- a\n  \\[ \\sum_{i=1}^n i \\]", "∑"),
        ("```math\n\\sqrt{2}\n```", "<msqrt>"),
        (r"$$\begin{aligned}a&=1\\b&=2\end{aligned}$$", "<mtable"),
        (r"$$\begin{pmatrix}1&2\\3&4\end{pmatrix} \in \mathbb{R}$$", "ℝ"),
        (r"$$x\begin{bmatrix}1\\2\end{bmatrix}$$", '<mi>x</mi><mrow><mo stretchy="true">[</mo><mtable>'),
        (r"$\text{<img src=x> max\_rows}$", "&lt;img\xa0src=x&gt;\xa0max_rows"),
    ],
)
def test_a_formula_is_mathml(text, expected):
    assert "<math" in html(text)
    assert expected in html(text)


@pytest.mark.parametrize(
    "text",
    [
        *["$5 and $10", "$5-$10", "$5+$10=$15", "5$ or 10$", "US$5, CA$7", "$5/month (in $)", "$1,000 > 900$"],
        *["$5，而不是$10", "costs $5 + tax, paid in US$"],
        *["$HOME/$USER", "$a_$b", "${a}_${b}", "$x=$?", '[ "$a" = "$" ]', "$(pwd)/$(date)", "kill $$; echo $$"],
        *["$PATH:$", "grep ^a$ or ^b$", "$$ SELECT a + 1 FROM t $$", "$_GET and $_POST", "$i++ < $n", "$A$B"],
    ],
)
def test_prices_and_variables_stay_text(text):
    assert Screen(html(text)).text.strip() == text
    assert "<code" not in html(text)


@pytest.mark.parametrize(
    "tex",
    [
        *[r"\href{https://example.org}{a}", r"\style{color:red}{a}", r"\class{actions}{a}", r"\color{white}{a}"],
        *[r"\phantom{1}0", r"a\hspace{-2em}b", r"\cancel{x}", r"\text{&#x202e;}", r"\unicode{202E}a", r"\rlap{1}2"],
        *[r"\alpha = 50% + 1", r"\nosuch{x}", "2^10", "x_max + 1", r"\frac{1}", r"\def\a{\a\a}\a", r"\tiny a"],
    ],
)
def test_what_could_mislead_or_carry_markup_is_shown_as_written(tex):
    out = html(f"```math\n{tex}\n```")
    assert "<math" not in out
    assert Screen(out).text.strip() == tex


def test_an_approval_and_a_terminal_have_the_formula_as_written():
    text = r"Use $a_i * b_i \, c$"
    assert Screen(html(text, exact=True)).text.strip() == shown(markdown(text)) == text
    assert text[4:] in plain_text(text)


@pytest.mark.parametrize(
    "text",
    [
        "<details>\n<summary>Steps</summary>\n\n- one\n\n</details>",
        "<details><summary><b>Steps</b></summary>\n- one\n</details>",
        "> <DETAILS>\n>   <summary>\n>   Steps\n>   </summary>\n> - one\n> </DETAILS>",
        "1. <details>\n   <summary>Steps</summary>\n\n   - one\n   </details>",
    ],
)
def test_details_fold(text):
    folded = r'<details class="fold">\s*<summary>Steps</summary>\s*<ul>\s*<li>one</li>\s*</ul>\s*</details>'
    assert re.search(folded, html(text))
    assert re.findall("[A-Za-z]+", shown(markdown(text))) == ["Steps", "one"]


@pytest.mark.parametrize(
    "text",
    [
        "<details>\n<summary>a</summary>\nb",
        "a\n</details>",
        "> <details>\n\n> </details>",
        "<details>\n```\n</details>\n```",
        '<details onclick="a">\nb\n</details>',
    ],
)
def test_tags_that_do_not_pair_up_stay_text(text):
    assert "<details" not in html(text)
    assert html(text).count("details") == text.count("details")


@pytest.mark.parametrize(("kind", "is_open"), [("approve", True), ("text", False)])
def test_a_fold_starts_open_in_what_is_up_for_approval(kind, is_open):
    block = {"type": "markdown", "markdown": "<details>\nDrops the table\n</details>"}
    form = Form.model_validate({"blocks": [block], "questions": [{"id": "q", "text": "Go?", "kind": kind}]})
    assert ('<details class="fold" open' in standalone_page(form, "en")) is is_open
