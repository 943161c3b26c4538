"""Rendering the Jinja templates. Run as a program, it renders one large page for the daemon."""

import logging
import pickle
import subprocess
import sys
from collections.abc import Mapping

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ask_daemon.config.settings import Settings
from ask_daemon.model.answers import Answer
from ask_daemon.model.base import iso_time, shorten
from ask_daemon.model.codec import state_of
from ask_daemon.model.form import Form
from ask_daemon.model.kinds import kind_of
from ask_daemon.render import forms, prompts, rules
from ask_daemon.render.agents import agent_label, client_title, excerpt
from ask_daemon.render.diagrams.figures import PICTURES
from ask_daemon.render.headlines import headline, plain_wording
from ask_daemon.render.i18n import translator
from ask_daemon.render.invisible import has_invisible, reveal_html
from ask_daemon.render.markdown import Prose, code_spans
from ask_daemon.render.parser import Budget
from ask_daemon.render.webapp import WEBAPP

log = logging.getLogger(__name__)

LARGE_FORM_CHARACTERS = 100_000
SUBPROCESS_TIMEOUT_SECONDS = 60
_FORM_TEMPLATES = ("ask.html", "archive.html", "guest/form.html")

_ENVIRONMENT = Environment(
    loader=FileSystemLoader(WEBAPP / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_ENVIRONMENT.filters.update(code_spans=code_spans, iso_time=iso_time, setting_text=forms.setting_text, shorten=shorten)
_ENVIRONMENT.filters.update(agent_label=agent_label, client_title=client_title, excerpt=excerpt)
_ENVIRONMENT.filters.update(has_invisible=has_invisible, reveal=reveal_html)
_ENVIRONMENT.globals.update(headline=headline, plain_wording=plain_wording)
_ENVIRONMENT.globals.update(hints=forms.hints, is_decision=forms.is_decision, outcome=forms.outcome, rules=forms.rules)
_ENVIRONMENT.globals.update(is_local_url=lambda url: not Settings.model_construct(base_url=url).reachable)
_ENVIRONMENT.globals.update(no_answer=Answer(id=""), problem_text=forms.problem_text)
_ENVIRONMENT.globals.update(comment_place=forms.comment_place, placed_comments=forms.placed_comments)
_ENVIRONMENT.globals.update(decisions=prompts.decisions, prompt_heading=prompts.heading, ending=prompts.ending)
_ENVIRONMENT.globals.update(reach_words=rules.reach_words, scope_text=rules.scope_text)
_ENVIRONMENT.globals.update(in_words=forms.in_words, kind_of=kind_of)
_ENVIRONMENT.globals.update(question_states=forms.question_states, state_of=state_of)


def render(template: str, language: str, /, **values: object) -> str:
    """A large form takes a second or more, so call this in a thread."""
    form = _form_in(values) if template in _FORM_TEMPLATES and values.get("with_context", True) else None
    if form and len(form.model_dump_json(exclude={"pictures"}, exclude_defaults=True)) > LARGE_FORM_CHARACTERS:
        page = _render_in_subprocess(template, language, values)
        return page or _render_in_process(template, language, values, Budget(elements=0))
    return _render_in_process(template, language, values)


def _render_in_subprocess(template: str, language: str, values: Mapping[str, object]) -> str | None:
    """None if that failed. A thread would share the GIL with the event loop, and slow every other agent's answer."""
    command, job = (
        [sys.executable, "-P", "-m", __name__],
        pickle.dumps((PICTURES.key, template, language, dict(values))),
    )
    try:
        done = subprocess.run(command, input=job, capture_output=True, timeout=SUBPROCESS_TIMEOUT_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError) as error:
        log.warning("A large page is shown without formatting. %s", error)
        return None
    return done.stdout.decode()


def _render_in_process(template: str, language: str, values: Mapping[str, object], budget: Budget | None = None) -> str:
    t, form = translator(language), _form_in(values)
    for_approval = bool(form and any(question.kind == "approve" for question in form.questions))
    prose = Prose(t, form.pictures if form else None, budget, for_approval)
    return _ENVIRONMENT.get_template(template).render(values, t=t, prose=prose)


def _form_in(values: Mapping[str, object]) -> Form | None:
    form = values.get("form") or getattr(values.get("ask"), "form", None)
    return form if isinstance(form, Form) else None


if __name__ == "__main__":
    PICTURES.key, *page = pickle.load(sys.stdin.buffer)
    sys.stdout.buffer.write(_render_in_process(*page).encode())
