"""What a rule reaches, in plain words and the reader's language."""

from typing import NamedTuple

from ask_daemon.model.rules.need import ANY_ARGUMENTS
from ask_daemon.model.rules.rule import Offer, Reach, Scope
from ask_daemon.render.i18n import Translator
from ask_daemon.render.invisible import reveal

_GRAVE_RISKS = ("runs_anything", "destroys", "network", "unknown", "leaves_sandbox")


class ReachWords(NamedTuple):
    subject: str  # to set as code; it is the agent's or the person's text
    covers: str
    cautions: list[str]
    warnings: list[str]  # to make stand out


def reach_words(reach: Reach, t: Translator) -> ReachWords:
    subject, key = reach.pattern, f"rule.covers.{reach.kind}"
    server, _, tool = reach.tool.removeprefix("mcp__").partition("__")
    if reach.kind == "mcp":
        subject = tool
    elif reach.kind == "edit" and reach.pattern != "**":
        key = "rule.covers.edit_folder"
    covers = [t(key, server=server, words=reach.pattern.removesuffix(ANY_ARGUMENTS))]
    if reach.kind in ("command", "prefix"):
        place = {None: "anywhere", ".": "top"}.get(reach.folder, "folder")
        covers.append(t(f"rule.in.{place}", folder=reach.folder))
    return ReachWords(
        reveal(subject),
        reveal(" ".join(covers)),
        [t(f"rule.risk.{risk}") for risk in reach.risks if risk not in _GRAVE_RISKS],
        [t(f"rule.risk.{risk}") for risk in reach.risks if risk in _GRAVE_RISKS],
    )


def offer_text(offer: Offer, t: Translator) -> list[str]:
    """All that a person must have read before they make these rules, or else why there are none. Plain lines."""
    lasts = (f"{t(f'prompt.allow_{scope}')}: {scope_text(scope, offer.project, t)}" for scope in offer.scopes)
    return [*reach_lines(offer, t), *lasts]


def reach_lines(offer: Offer, t: Translator) -> list[str]:
    """As `offer_text`, for a surface that puts each `scope_text` by its button."""
    if offer.obstacle:
        return [t(f"rule.obstacle.{offer.obstacle}")]
    lines = []
    for reach in offer.rules:
        words = reach_words(reach, t)
        lines.append(" ".join([f"{words.subject} —", words.covers, *words.warnings, *words.cautions]))
    return lines if offer.covers_call else [*lines, t("rule.partial")]


def scope_text(scope: Scope, project: str | None, t: Translator) -> str:
    return t(f"rule.lasts.{scope}", project=reveal(project or ""))


def remembered_text(others: int, t: Translator) -> str:
    """After a rule is made. `others` is how many other open prompts it allowed."""
    return " ".join([t("prompt.remembered"), *([t("prompt.also_allowed", count=others)] if others else [])])
