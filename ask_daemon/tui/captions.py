"""The words around an ask on the full screen: its heading, the box's prompt, and the keys that work now."""

from datetime import UTC, datetime

from rich.cells import cell_len
from rich.console import Group
from rich.text import Text

from ask_daemon.model.base import shorten
from ask_daemon.render.agents import who
from ask_daemon.render.plain import inert
from ask_daemon.render.prompts import decline_label
from ask_daemon.tui import parts
from ask_daemon.tui.ask import QueuedAsk
from ask_daemon.tui.layout import Page
from ask_daemon.tui.lines import Lines, lines_of
from ask_daemon.tui.queue import AskQueue
from ask_daemon.tui.renderables import one_line, plain
from ask_daemon.tui.text_box import BoxKind, TextBox

_PROMPTS = {
    "reason": "form.decline_reason",
    "message": "terminal.ask_back",
    "pattern": "prompt.pattern",
    "filter": "terminal.filter",
    "search": "terminal.search",
}
_ENTER_DOES = {
    "reason": "form.decline_confirm",
    "message": "terminal.send",
    "filter": "terminal.done",
    "search": "terminal.search",
}


def heading(queue: AskQueue, ask: QueuedAsk | None, agents_shown: bool = False) -> str:
    t, facts = (ask or queue).t, ["askd"]
    if ask:
        facts.append(who(ask.details))
        if len(ask.entries) > 1 and ask.entry:
            facts.append(f"{t('form.step', number=ask.step + 1)}/{len(ask.entries)}")
        if (deadline := ask.details["deadline"]) and not ask.outcome:
            left = max(0, (datetime.fromisoformat(deadline) - datetime.now(UTC)).total_seconds())
            unit, count = ("hours", left / 3600) if left > 7200 else ("minutes", left / 60)
            facts.append(t("page.time_left", time=t(f"settings.{unit}", count=max(1, round(count)))))
    if len(queue.asks) > (1 if ask or not agents_shown else 0):
        facts.append(t("page.waiting", count=len(queue.asks)))
    if queue.agents.away:
        facts.append(t("list.away"))
    return " · ".join(facts)


def footer(queue: AskQueue, page: Page | None, box: TextBox, problem: str, width: int) -> Lines:
    said = [plain(problem, "bold red")]
    if page and page.ask.sending and not queue.online:
        said = [plain(page.ask.t("form.queued"), "yellow")]
    elif page and not page.ask.outcome and not page.is_full_screen:
        said = [*_notices(page.ask, box.kind), *said]
    return lines_of(Group(*said, *hint_rows(_hints(queue, page, box), width)), width)


def hint_rows(hints: dict[str, str], width: int) -> list[Text]:
    rows = [""]
    for hint in (f"{key} {words}" for key, words in hints.items()):
        if rows[-1] and cell_len(rows[-1] + hint) > width:
            rows.append("")
        rows[-1] += f"{hint}   "
    return [plain(row.rstrip(), "dim") for row in rows]


def _notices(ask: QueuedAsk, kind: BoxKind | None) -> list[Text]:
    t, entry = ask.t, ask.entry
    if kind == "reason":
        return [*parts.also_sent(ask, declining=True), plain(t("form.decline_help"), "dim")]
    said = [] if kind == "message" else parts.also_sent(ask)
    if entry and entry.note and kind != "note":
        said.insert(0, one_line(f"{t('form.note')}: {entry.note}", "dim"))
    return said


def _hints(queue: AskQueue, page: Page | None, box: TextBox) -> dict[str, str]:
    t, hints = (page.ask if page else queue).t, {}
    close = {"^C": t("terminal.close_cancels" if queue.is_popup and queue.asks else "dialog.close")}
    if page is None or page.ask.sending:
        return close
    ask, entry, kind = page.ask, page.ask.entry, box.kind
    submit = shorten(ask.form.submit_label or t("form.submit"), 40)
    if ask.outcome:
        return {"Enter": t("form.next")} | close
    if kind in _ENTER_DOES:
        return {"Enter": t(_ENTER_DOES[kind]), "Esc": t("form.back")}
    if kind in ("edit", "pattern"):
        return {"Enter": t("terminal.done"), "Alt+Enter": "↵"}
    if page.is_full_screen:
        hints = {"↑↓ PgUp PgDn Home End": t("terminal.scroll"), "/": t("terminal.search")}
        return hints | ({"n N": t("terminal.matches")} if page.pager.search else {}) | {"Esc": t("form.back")}
    if entry is None:
        hints["y"] = submit
    else:
        if ask.permission and not kind:
            hints[" ".join(decision.key for decision in ask.permission.decisions)] = t("keys.select")
            hints |= {"r": t("prompt.pattern")} if ask.permission.has_rules else {}
        elif entry.rows and not kind:
            hints[f"↑↓ 1-{len(entry.rows)} Space"] = t("keys.select")
        if entry.question.editable is not None and not kind:
            hints |= {"e": t("terminal.edit")} | ({"u": t("terminal.restore")} if entry.edited else {})
        hints["Enter"] = t("form.next") if ask.needs_review else submit
        if kind != "note":
            hints["Tab"] = entry.note_label if ask.permission else t("form.note")
    if box.is_aside or ask.step or (page.choices and page.choices.filter):
        hints["Esc"] = t("form.back")
    if ask.can_reply:
        hints["^R"] = t("terminal.ask_back")
    if ask.form.allow_decline:
        hints["^D"] = decline_label(ask.form, ask.client, t)
    if len(queue.asks) > 1:
        hints["^N ^P"] = t("keys.asks")
    if queue.agents.entries:
        hints["^G"] = t("list.agents")
    return hints | close


def prompt(page: Page | None, kind: BoxKind | None) -> str:
    if not (page and kind) or kind == "edit":
        return ""
    t, entry = page.ask.t, page.ask.entry
    if kind in _PROMPTS or not entry:
        return f"{t(_PROMPTS[kind])}> "
    if kind == "note":
        return f"{entry.note_label}> "
    return f"{t('form.other') if entry.rows else page.ask.step + 1}> "


def placeholder(page: Page | None, kind: BoxKind | None) -> str:
    if kind not in ("text", "note") or not (page and (entry := page.ask.entry)):
        return ""
    asked = entry.question
    return inert(shorten((asked.note_placeholder if kind == "note" else asked.placeholder) or "", 200))
