"""Mail, as text and as HTML."""

from collections.abc import Sequence

from ask_daemon.model.ask import Ask
from ask_daemon.model.base import shorten
from ask_daemon.model.form import Form
from ask_daemon.render.agents import client_title
from ask_daemon.render.headlines import headline, plain_wording, without_backticks
from ask_daemon.render.i18n import translator
from ask_daemon.render.plain import inert


def compose(
    subject: str, paragraphs: Sequence[str], language: str, link: tuple[str, str] | None = None, footer: str = ""
) -> dict[str, str]:
    """An email's payload. All of it is plain text; `link` is a button's label and its address."""
    from ask_daemon.render.pages import render  # Jinja would slow the daemon's start

    subject, paragraphs = inert(shorten(subject, 150)), [inert(text) for text in paragraphs if text]
    text = "\n\n".join([*paragraphs, *([f"{link[0]}:\n{link[1]}"] if link else []), *filter(None, [footer])])
    html = render("mail.html", language, subject=subject, paragraphs=paragraphs, link=link, footer=footer)
    return {"subject": subject, "text": text + "\n", "html": html}


def mail_title(form: Form) -> str:
    return without_backticks(headline(form))


def request_mail(ask: Ask, link: str, language: str) -> dict[str, str]:
    """It names the questions and leaves their context to the page, where the person decides."""
    form = ask.form
    t = translator(form.locale or language)
    questions = [plain_wording(form, question) for question in form.questions if form.wording(question) != form.title]
    texts = map(without_backticks, (form.title or "", *questions))
    lines = [text if len(text) <= 500 else text[:499] + "…" for text in texts]  # spacing and line breaks are kept
    deadline = t("mail.deadline", time=t.moment(ask.deadline)) if ask.deadline else ""
    paragraphs = [t("mail.asks", agent=client_title(ask.agent.name)), *lines, deadline]
    return compose(mail_title(form), paragraphs, t.language, (t("mail.open"), link), t("mail.personal"))
