"""Whatever an ask holds, its message fits, and none of it is left out."""

from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from ask_daemon.model.answers import Answer, Response
from ask_daemon.model.ask import Agent
from ask_daemon.model.base import utf16_length
from ask_daemon.model.blocks import Markdown
from ask_daemon.model.chat import Limits, Post
from ask_daemon.model.form import Form, Option, Question
from ask_daemon.model.form_state import QuestionState
from ask_daemon.model.lifecycle import Status
from ask_daemon.render.chat import Drawing
from ask_daemon.render.chat_questions import draw_question
from ask_daemon.render.chat_text import Body, size
from ask_daemon.render.i18n import LANGUAGES, translator

PIECES = st.sampled_from(["😀", "word ", "\n", "```\n", "```sh\n", "~~~\n", "\u202e", "\r\n", "@a ", " "])
TEXT = st.builds(lambda pieces, times: "".join(pieces) * times, st.lists(PIECES, max_size=6), st.integers(1, 400))
LIMITS = st.sampled_from([Limits(4096, 100, 64), Limits(3000, 12, 30)])
LONG = "😀" * 500


@settings(max_examples=100)
@given(TEXT, TEXT, st.integers(0, 30), LIMITS, st.sampled_from(list(LANGUAGES)), st.booleans(), st.integers(0, 3))
def test_a_message_fits_in_every_state(context, label, count, limits, language, is_open, page):
    options = tuple(Option(id=str(number), label=label) for number in range(count))
    question = Question(id="q", kind="multi", text="Which?", options=options, allow_other=True, required=False)
    answer = Answer(id="q", free_text=LONG, note=LONG, attachments=("a",))
    ask = SimpleNamespace(
        form=Form(blocks=(Markdown(markdown=context),), questions=(question, question)),
        agent=Agent(name=LONG, title=LONG, project=LONG, branch=LONG, host=LONG, verified=False),
        status=Status.OPEN if is_open else Status.ANSWERED,
        response=Response(answers=(answer, answer), via="elicitation"),
        answered=[(question, answer)] * 2,
        can_reply=True,
    )
    entered = QuestionState(picks=("other",), text=LONG, note=LONG, attachments=("a",))
    post = Post(id="0" * 12, kind="question", entered=entered, files_sent=1, page=page)
    drawing = Drawing(post, limits, translator(language), titles_only=False)
    draw_question(drawing, ask, None)
    buttons = [button for row in drawing.rows for button in row]
    assert size(drawing.lines) <= limits.text
    assert len({button.data for button in buttons}) == len(buttons) <= limits.buttons
    assert all(0 < utf16_length(button.label) <= limits.label and len(button.data) <= 64 for button in buttons)
    shown = drawing.files[0].data.decode() if drawing.files else "".join(line.text for line in drawing.lines)
    assert shown.count("word") >= context.count("word") + count * label.count("word") * (len(label) > 200)


@given(st.lists(PIECES, max_size=30).map("".join))
def test_markdown_loses_only_its_fences(source):
    body = Body()
    body.markdown(source)
    shown = "\n".join(line.text for line in body.lines)
    assert [shown.count(word) for word in ("😀", "word", "@a")] == [source.count(word) for word in ("😀", "word", "@a")]
    assert shown.count("⟨U+202E⟩") == source.count("\u202e")
