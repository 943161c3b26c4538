"""What is shown is what was written, on a page, in a terminal and as plain text."""

import re
from html.parser import HTMLParser
from types import SimpleNamespace

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from ask_daemon.model.form import Form, Question
from ask_daemon.render.mail import request_mail
from ask_daemon.render.markdown import closed, first_heading, plain_text
from ask_daemon.tui.prose import markdown
from tests.render.test_syntax import html
from tests.tui.test_rendering import shown


class Screen(HTMLParser):
    """The text that a browser draws, list numbers included."""

    def __init__(self, page):
        super().__init__()
        self.text = ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if "value" in attributes:
            self.text += f" {attributes.get('data-marker') or attributes['value'] + '.'} "
        elif tag in ("p", "li", "td", "th", "div", "pre", "br", "summary"):
            self.text += " "

    def handle_data(self, data):
        self.text += data


def everywhere(text, exact=False):
    return [Screen(html(text, exact)).text, shown(markdown(text, exact=exact), 4000), plain_text(text, exact)]


def code_blocks(text):
    return [Screen(code).text for code in re.findall("<pre.*?>(.*?)</pre>", html(text), re.DOTALL)]


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("markdown", "# Tool\n\n```sh\nmake\n```\n\nDone."),
        ("md", "```sh\na\n```\n```py\nb\n```"),
        ("markdown", "Install:\n\n```\nmake\n```\n\nDone."),
        ("markdown", "```markdown\n```js\nx\n```\n```"),
        ("markdown", "1. Run\n   ```sh\n   make\n   ```\n2. Rest"),
        ("", "# Tool\n```sh\nmake\n```"),
        ("bash", "cat > README.md <<EOF\n```sh\nmake\n```\nEOF"),
        ("python", 'PROMPT = """\n```json\n{}\n```\n"""'),
        ("markdown", "# Only a heading"),
        ("text", "```sh opens a block"),
    ],
)
@pytest.mark.parametrize("margin", ["", "> ", "  "])
@pytest.mark.parametrize("later", ["```\nlast\n```", "```sh\nlast\n```"])
def test_a_fence_inside_a_fence_closes_nothing(language, code, margin, later):
    block = "\n".join(margin + line for line in f"```{language}\n{code}\n```".split("\n"))
    text = f"- First\n{block}\n\n## Next\n\n{later}"
    assert code_blocks(text) == [code, "last"]
    assert first_heading(text) == "Next"
    assert closed(text) == text


def test_code_in_a_list_that_is_not_indented_stays_code():
    text = "1. Add\n   ```py\nif a:\n    b()\n   ```\n2. **Run**"
    assert code_blocks(text) == ["if a:\n    b()"]
    assert "<strong>Run" in html(text)


@pytest.mark.parametrize(
    ("mark", "data"), [("---", "name: cache\ntags:\n  - a\n# note"), ("---", "a:"), ("+++", 'title = "x"')]
)
def test_front_matter_is_data(mark, data):
    text = f"{mark}\n{data}\n{mark}\n\n# Add `a` cache"
    assert (code_blocks(text), first_heading(text)) == ([data], "Add a cache")


def test_prose_between_two_rules_is_no_front_matter():
    assert code_blocks("---\nNote: this is\n**bold**, is it not?\n\n---") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3. a\n7. b\n4. c", "3. a 7. b 4. c"),
        ("0042) a\n0050) b", "0042) a 0050) b"),
        ("2. a\n   1. b\n   5. c\n2. d", "2. a 1. b 5. c 2. d"),
        ("1. a\n1. b", "1. a 2. b"),
        (">= 3.11 is needed\n\n>50% fail", ">= 3.11 is needed >50% fail"),
        ("```py title=app.py\nx\n```", "title=app.py x"),
        ("```12:20:src/app.py\nx\n```", "12:20:src/app.py x"),
        ("[old]: backup/2024.sql", "[old]: backup/2024.sql"),
        ("Slow[^1]\n\n[^1]: bench.md", "Slow[^1] [^1]: bench.md"),
        ("call handlers[name](event.data)", "call handlers[name](event.data)"),
        ("[the parser](src/parse.py#L40)", "the parser (src/parse.py#L40)"),
        ("[src/a.py](src/a.py) [it](Makefile)", "src/a.py it (Makefile)"),
        (r"[log](C:\temp\_old\a.log)", r"log (C:\temp\_old\a.log)"),
        ("[**a**](<my docs/größe.md>) [b](file:///etc/hosts)", "a (my docs/größe.md) b (file:///etc/hosts)"),
        ('[a][1]\n\n[1]: ../x.py "Old one"', "a (../x.py) “Old one”"),
        ("a\u202eb", "a⟨U+202E⟩b"),
    ],
)
def test_numbers_signs_and_paths_are_as_written(text, expected):
    page, terminal, plain = (" ".join(re.sub("[`▏]", "", each).split()) for each in everywhere(text))
    assert page == terminal == expected
    assert plain in (expected, text)


def test_plus_and_minus_are_kept_where_they_are_opposed():
    assert re.findall('<li class="(.*?)"', html("+ fast\n- costly")) == ["plus", "minus"]
    assert shown(markdown("+ fast\n- costly")).split() == ["+", "fast", "-", "costly"]


@pytest.mark.parametrize("spaced", ["a  =   1", " a ", "a\n  b"])
def test_inline_code_keeps_every_space(spaced):
    assert f"<code>{spaced}</code>" in html(f"Use `{spaced}`.")


def test_mail_keeps_the_numbers_and_spaces_of_a_question():
    question = Question(id="q1", kind="text", text="**Skip** `a  b`?\n\n2. x\n5. y")
    ask = SimpleNamespace(form=Form(questions=[question]), agent=SimpleNamespace(name="Agent"), deadline=None)
    mail = request_mail(ask, "https://example.org", "en")
    assert all("Skip a  b?\n2. x\n5. y" in mail[part] for part in ("text", "html"))


def test_prose_keeps_its_indentation():
    assert '<span class="plain">    </span>port' in html("server:\n    port: 80")
    assert shown(markdown("server:\n    port: 80")) == "server:\n    port: 80"


@pytest.mark.parametrize(
    "drawing",
    [
        "Name    Size\na.py      12\nb_c_.py 4096",
        "Name\tSize\na.py\t12",
        "Name   Size\n-----  ----\na.py     12",
        " id | name\n----+------\n  1 | a",
        "Name   Size\n===========\na.py     12",
        "| Menu |  Body |\n| Home |       |",
        "src\n|-- a\n`-- b",
        "Client\n  |\n  v\nServer",
        "cpu ███░░\nram █░░░░",
    ],
)
def test_a_layout_made_of_spaces_is_set_as_code(drawing):
    assert code_blocks(drawing) == [drawing]


def test_two_spaces_after_a_sentence_make_no_layout():
    assert code_blocks("One.  Two.\nThree.  Four.\n\n**A:**  one\n**B:**  two") == []


@pytest.mark.parametrize(
    ("text", "directions"),
    [
        ("למחוק את הטבלה?", [("p", "rtl")]),
        ("orders_old هو جدول قديم\n\nIn English", [("p", "rtl"), ("p", "ltr")]),
        ("The word שלום is a greeting", [("p", "ltr")]),
        ("# כותרת\n- `a b c` אחת", [("h2", "rtl"), ("ul", "rtl")]),
        ("Only English", []),
    ],
)
def test_a_block_runs_the_way_of_most_of_its_words(text, directions):
    assert re.findall(r'<(\w+)[^>]* dir="(\w+)"', html(text)) == directions


@pytest.mark.parametrize(
    "text",
    ["{0}警告：{0}会删除", "これは{0}「重要」{0}です", "{0}테스트(test){0}를", "使用{0}`rm`{0}命令", "{0}注意。{0}API"],
)
@pytest.mark.parametrize(("mark", "tag"), [("**", "strong"), ("*", "em"), ("~~", "s")])
def test_emphasis_needs_no_space_in_scripts_that_have_none(text, mark, tag):
    assert f"<{tag}>" in html(text.format(mark))
    assert mark not in html(text.format(mark))


@pytest.mark.parametrize(
    "address",
    [
        "https://example.org/wiki/Tree_(graph)",
        "https://example.org/wiki/Straße",
        "https://пример.example/вики/Кэш",
        "https://example.org/wiki/缓存",
        "https://example.org/wiki/हिन्दी",
        "https://example.org/_a_/b?c[]=1,2#d",
        "http://[::1]:8080/it's",
    ],
)
@pytest.mark.parametrize("around", ["{}", "See {}.", "({}), then", "**{}**: it", "见{}，然后", "“{}”", "_{}_"])
def test_a_bare_address_is_linked_whole(address, around):
    assert re.findall('href="(.*?)"', html(around.format(address)).replace("&#39;", "'")) == [address]
    assert shown(markdown(around.format(address))).count(address) == 1


def test_an_address_ends_where_unspaced_text_begins():
    assert 'href="https://example.org/docs"' in html("https://example.org/docsを参照")


def test_links_lead_to_headings():
    out = html("[a](#2-add-x) [b](#步骤) [c](#步骤-1) [d](#main)\n\n## 2. Add `x`\n## 步骤\n## 步骤")
    assert re.findall('href="#(.*?)"', out) == re.findall('id="(.*?)"', out) != []
    assert "d (<code>#main</code>)" in out


# In these, W stands for a word and N for a number, each different from all the others.
PIECES = [
    *["W", "W W", "N", "**W**", "*W*", "_W_", "~~W~~", "`W  W`", "<W>", "<!-- W -->", "W：**W。**W", "שלום W", "$N"],
    *["[W](W/W.py#LN)", '[W](a/W "W")', "[W](#W)", "![W](W.png)", '![W](W.png "W")', "W[W](W.W)", "[W]", "[^W]"],
    *["https://example.org/W_(W)", "<https://example.org/W>", "W\\W", "&W;", "W    W", "W | W", "W\rW"],
    *["*", "**", "`", "[", "]", "(", ")", "|", "\\", "$"],
]
STARTS = [
    *[""] * 6,
    *["# ", "- ", "+ ", "N. ", "N) ", "> ", "  ", "    ", "   - ", "| ", "- [x] ", "-", "+", " ", "W: ", "[W]: a/W "],
    *["``` a W ", "```diff W "],
]
LINES = [
    *["", "", "", "---", "===", "+++", "```", "````", "~~~", "```markdown", "```diff", "  ```", "|-|-|", "-- "],
    *["<details>", "<details><summary>W</summary>", "<summary>W</summary>", "</details>", "$$"],
    *["@@ -1,2 +1,2 @@ W", "@@@ -1 -1 +1 @@@", "--- a/W\n+++ b/W", "diff --git a/W b/W", "[W]: W/W", "rename to W"],
]
LINE = st.sampled_from(LINES) | st.builds(
    lambda start, pieces: start + " ".join(pieces),
    st.sampled_from(STARTS),
    st.lists(st.sampled_from(PIECES), max_size=4),
)


@seed(16)
@settings(max_examples=400, deadline=None)
@given(st.lists(LINE, max_size=12), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_no_word_or_number_of_a_context_is_lost_or_changed(lines, ending, exact):
    written = []

    def fresh(placeholder):
        written.append(f"{'q' if placeholder[0] == 'W' else ''}{7001 + 7 * len(written)}")
        return written[-1]

    text = re.sub("[WN]", fresh, ending.join(lines) + ending)
    page, terminal, _ = everywhere(text, exact)
    assert re.findall(r"q?7\d{3}", page) == written
    assert re.findall(r"q?7\d{3}", terminal) == written
