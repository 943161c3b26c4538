"""A permission prompt in the reader's language, as plain text. Its form's blocks show the call itself."""

from collections.abc import Sequence
from typing import NamedTuple

from ask_daemon.model.action import Mode, PromptFacts
from ask_daemon.model.actor import Via
from ask_daemon.model.answers import Answer
from ask_daemon.model.form import Form
from ask_daemon.model.lifecycle import Status
from ask_daemon.model.rules.rule import Scope
from ask_daemon.render.agents import client_title
from ask_daemon.render.i18n import Translator


class Decision(NamedTuple):
    """One way to answer a prompt."""

    key: str
    label: str
    approved: bool
    mode: Mode | None = None
    scope: Scope | None = None  # of the rules that it makes


def heading(facts: PromptFacts, t: Translator) -> str:
    server, _, tool = facts.subject.removeprefix("mcp__").partition("__")
    return t(f"prompt.heading.{facts.kind}", subject=facts.subject, server=server, tool=tool)


def fact_lines(facts: PromptFacts, t: Translator) -> list[str]:
    """What the blocks do not show, and the person must know before deciding."""
    lines = [t("prompt.subagent", name=facts.subagent)] if facts.subagent else []
    lines += [t(f"prompt.notice.{notice}") for notice in facts.notices]
    return [*lines, t("prompt.folder", folder=facts.folder)] if facts.folder else lines


def decisions(form: Form, t: Translator, scopes: Sequence[Scope] = ()) -> list[Decision]:
    """1 and 2 are as on any approval, so that habit never makes a rule."""
    assert form.prompt
    modes, reject = form.questions[0].modes, Decision("2", t("form.reject"), False)
    if form.prompt.kind != "plan":
        keys = {"agent": "A", "project": "P"}
        rules = (Decision(keys[scope], t(f"prompt.allow_{scope}"), True, scope=scope) for scope in scopes)
        return [Decision("1", t("prompt.allow_once"), True), reject, *rules]
    plain = Decision("1", t("prompt.mode.default"), True, "default")
    found = [plain if "default" in modes else Decision("1", t("form.approve"), True), reject]
    others: dict[Mode, str] = {"acceptEdits": "A", "previous": "P"}
    return found + [
        Decision(key, t(f"prompt.mode.{mode}"), True, mode) for mode, key in others.items() if mode in modes
    ]


def decline_label(form: Form, client: str, t: Translator) -> str:
    return t("prompt.hand_back", client=client_title(client)) if form.hands_back else t("form.decline")


def declined_text(form: Form, client: str, t: Translator) -> str:
    return t("prompt.handed_back", client=client_title(client)) if form.hands_back else t("page.declined")


def ending(client: str, status: str, via: str | None, ran: bool, t: Translator, form: Form | None = None) -> str | None:
    """How a prompt ended, if not as the person decided in askd."""
    if via == Via.CLIENT or (ran and status != Status.ANSWERED):
        return t("prompt.answered_in_ran" if ran else "prompt.answered_in", client=client_title(client))
    if ran:
        return t("prompt.ran", client=client_title(client))
    if status == Status.DECLINED and form and form.hands_back:
        return declined_text(form, client, t)
    return t("prompt.by_rule") if via == Via.RULE else None


def loses_note(form: Form, answer: Answer, has_comments: bool) -> bool:
    """Whether the client would drop words that the person sends with this approval. They may be its condition."""
    has_words = bool(answer.note or answer.attachments or has_comments)
    return bool(form.prompt and not form.prompt.takes_note and answer.approved and has_words)
