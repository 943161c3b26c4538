"""Pages that stand alone: styles inline, no script, nothing fetched."""

import base64
import functools
import hashlib

from markupsafe import Markup

from ask_daemon.model.ask import Ask
from ask_daemon.model.form import Form
from ask_daemon.render.pages import render
from ask_daemon.render.webapp import joined_styles

_SHEETS = ("base", "ask", "form", "options", "settled", "prose", "blocks", "diff", "extras", "prompt", "archive")


@functools.cache
def _styles() -> tuple[Markup, str]:
    """The style sheet, and the digest by which the page's policy allows it and no other."""
    css = joined_styles(_SHEETS)
    return Markup(css), base64.b64encode(hashlib.sha256(css.encode()).digest()).decode()


def standalone_page(form: Form, language: str, ask: Ask | None = None) -> str:
    """The form as the inbox shows it, with who asked and the outcome if it is an ask's."""
    css, digest = _styles()
    return render("archive.html", language, form=form, ask=ask, css=css, digest=digest)
