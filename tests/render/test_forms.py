"""Forms as the server renders them, before any script has run."""

import re
from types import SimpleNamespace

import pytest

from ask_daemon.model.answers import Answer, Response
from ask_daemon.model.ask import Agent
from ask_daemon.model.extras import Attachment, Comment, ThreadMessage
from ask_daemon.model.form import Form
from ask_daemon.model.lifecycle import Status
from ask_daemon.render.i18n import LANGUAGES
from ask_daemon.render.pages import render
from tests.inbox.samples import EVERYTHING

HOSTILE = "\"'><script x=&>"
STRUCTURAL = ("type", "kind", "variant", "status", "layout", "format", "noteRequired")


def hostile(value):
    if isinstance(value, dict):
        return {key: item if key in STRUCTURAL else hostile(item) for key, item in value.items()}
    if isinstance(value, list):
        return [hostile(item) for item in value]
    return value + HOSTILE if isinstance(value, str) else value


def page(form, language="en", response=None):
    ask = SimpleNamespace(
        routing=None,
        takes_extras=True,
        can_reply=True,
        awaiting_reply=[],
        thread=[ThreadMessage(author=author, text=HOSTILE, at=1e9) for author in ("person", "agent")],
        id="1",
        title=HOSTILE,
        form=Form.model_validate(form),
        agent=Agent(name=HOSTILE, project=HOSTILE, path=HOSTILE, branch=HOSTILE),
        status=Status.ANSWERED if response else Status.OPEN,
        response=response,
        **dict.fromkeys(("created_at", "deadline", "settled_at", "delivered_at"), 1e9),
    )
    values = {"presence": "waiting", "with_context": True, "draft": {"texts": {"q0": HOSTILE}}, "unsent": [HOSTILE]}
    return render("ask.html", language, ask=ask, **values)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("layout", ["steps", "page"])
def test_text_stays_text_in_every_field(language, layout):
    form = hostile(EVERYTHING) | {"layout": layout}
    form["questions"].append({"id": "e", "kind": "approve", "text": "Run?", "editable": f"</textarea>\u202e{HOSTILE}"})
    answers = [Answer(id="q", free_text=HOSTILE, note=HOSTILE, text=HOSTILE, attachments=["a"])] * len(
        form["questions"]
    )
    extras = {
        "comments": [Comment(text=HOSTILE, quote=HOSTILE, file=HOSTILE)],
        "attachments": [Attachment(id="a", name=HOSTILE, kind="file", media_type=HOSTILE, size=1, path=HOSTILE)],
    }
    for response in (None, Response(answers=answers, by=HOSTILE, via=HOSTILE, reason=HOSTILE, **extras)):
        out = page(form, language, response)
        assert "&lt;script" in out
        assert "<script" not in out and "\"'>" not in out and " style=" not in out


def test_every_block_and_label_is_shown():
    out = page(EVERYTHING | {"density": "compact"})
    shown = ["The plan", "on two lines", "Quoted", "Mind this", '<li class="plain">Test', "With no option", "Column_8"]
    shown += ["<hr>", "src/limits.py", "Needs attention", "In rows", "2 days", "For the receipt", "Ship", "Send it"]
    assert [text for text in [*shown, "ask compact", 'type="date"'] if text not in out] == []


def test_without_a_script_no_question_is_hidden():
    questions = re.findall(r'<div class="question".*?>', page(EVERYTHING | {"layout": "steps"}))
    assert len(questions) == len(EVERYTHING["questions"])
    assert not any(" hidden" in question for question in questions)
