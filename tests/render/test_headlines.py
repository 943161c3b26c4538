import pytest

from ask_daemon.model.form import Form, Question
from ask_daemon.render.headlines import headline
from ask_daemon.render.mail import request_mail
from tests.delivery.test_outbox import on_a_loop, open_ask
from tests.support.daemon import unstarted_daemon


def form_of(text, kind="text", title=None):
    return Form(title=title, questions=(Question(id="q1", kind=kind, text=text),))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Deploy **v2** to _prod_?", "Deploy v2 to prod?"),
        ("## Ship?\n\n- see [the plan](https://example.com/p)\n- R&amp;D", "Ship? see the plan R&D"),
        ("**Run** `rm *.py **x**`?", "Run `rm *.py **x**`?"),
        ("Run this?\n```sh\nrm -rf **/dist\n```", "Run this? rm -rf **/dist"),
        ("Delete build/*/tmp/* and __init__.py, a[0](b), <b>?", "Delete build/*/tmp/* and __init__.py, a[0](b), <b>?"),
        ("Do ~~not~~ drop it?", "Do ~~not~~ drop it?"),
        (f"![Logo](data:image/png;base64,{'A' * 9000}) Good?", "Logo Good?"),
        ("---", "---"),
    ],
)
def test_a_headline_has_the_words_that_the_page_shows(text, expected):
    assert headline(form_of(text)) == expected


def test_a_title_and_the_marks_of_an_approval_stay_as_written():
    assert headline(form_of("Go?", title="**/dist and *a*")) == "**/dist and *a*"
    assert headline(form_of("**Run** rm *a* _b_?", "approve")) == "Run rm *a* _b_?"


@on_a_loop
async def test_mail_shows_no_markdown(tmp_path, monkeypatch):
    with unstarted_daemon(tmp_path, monkeypatch) as daemon:
        ask = open_ask(daemon, "Deploy **v2** of `shop`?")
    assert ask.title == "Deploy v2 of `shop`?"
    mail = request_mail(ask, "https://example.com", "en")
    assert mail["subject"] == "Deploy v2 of shop?"
    assert all("Deploy v2 of shop?" in part and not set("*`") & set(part) for part in mail.values())
