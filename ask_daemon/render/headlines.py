"""A question's Markdown for places that show only text: lists, headings, notifications, mail."""

import re

from ask_daemon.model.base import shorten
from ask_daemon.model.form import Form, Question
from ask_daemon.render.pictures import without_data

_PARSED_CHARACTERS = 2000  # more than any of those places shows
# Most questions have none of these, and so need not wait for the parser to load.
_MAY_BE_MARKDOWN = re.compile(r"[*\[<~\\&|]|``|\b_|^\s*[#>=+-]", re.MULTILINE)
_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")


def headline(form: Form) -> str:
    """One line that stands for the form. A title is plain text already."""
    return shorten(form.title or plain_wording(form, form.questions[0]), 160)


def plain_wording(form: Form, question: Question) -> str:
    """The words that the page shows. Code keeps its backticks, as in a title."""
    text = form.wording(question)
    if text == form.title or not _MAY_BE_MARKDOWN.search(text):
        return text
    from ask_daemon.render.markdown import plain_text

    text = without_data(text)
    plain = plain_text(text[:_PARSED_CHARACTERS], exact=question.kind == "approve") or text
    return plain + "…" * (len(text) > _PARSED_CHARACTERS)


def without_backticks(text: str) -> str:
    """For a place that cannot set code apart."""
    return _CODE_SPAN.sub(r"\1", text)
