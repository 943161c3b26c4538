"""The words around an ask on the full screen: its heading, the box's prompt, and the keys that work now."""

from datetime import UTC, datetime

from rich.cells import cell_len
from rich.console import Group
from rich.text import Text

from ask_daemon.model.base import shorten
from ask_daemon.render.plain import inert, who
from ask_daemon.tui import parts
from ask_daemon.tui.box import Box, Kind
from ask_daemon.tui.desk import Desk
from ask_daemon.tui.layout import Page
from ask_daemon.tui.lines import Lines, lines_of
from ask_daemon.tui.shapes import one_line, plain
from ask_daemon.tui.sheet import Sheet

_PROMPTS = {
    "reason": "form.decline_reason",
    "message": "terminal.ask_back",
    "filter": "terminal.filter",
    "search": "terminal.search",
}
_ENTER_DOES = {
    "reason": "form.decline_confirm",
    "message": "terminal.send",
    "filter": "terminal.done",
    "search": "terminal.search",
}


def heading(desk: Desk, sheet: Sheet | None) -> str:
    t, facts = (sheet or desk).t, ["askd"]
    if sheet:
        facts.append(who(sheet.details))
        if len(sheet.entries) > 1 and sheet.entry:
            facts.append(f"{t('form.step', number=sheet.step + 1)}/{len(sheet.entries)}")
        if (deadline := sheet.details["deadline"]) and not sheet.outcome:
            left = max(0, (datetime.fromisoformat(deadline) - datetime.now(UTC)).total_seconds())
            unit, count = ("hours", left / 3600) if left > 7200 else ("minutes", left / 60)
            facts.append(t("page.time_left", time=t(f"settings.{unit}", count=max(1, round(count)))))
    if len(desk.sheets) > 1:
        facts.append(t("page.waiting", count=len(desk.sheets)))
    return " · ".join(facts)


def footer(desk: Desk, page: Page | None, box: Box, problem: str, width: int) -> Lines:
    said = [plain(problem, "bold red")]
    if page and page.sheet.sending and not desk.online:
        said = [plain(page.sheet.t("form.queued"), "yellow")]
    elif page and not page.sheet.outcome and not page.is_full_screen:
        said = [*_remarks(page.sheet, box.kind), *said]
    rows = [""]
    for hint in (f"{key} {words}" for key, words in _hints(desk, page, box).items()):
        if rows[-1] and cell_len(rows[-1] + hint) > width:
            rows.append("")
        rows[-1] += f"{hint}   "
    return lines_of(Group(*said, *(plain(row.rstrip(), "dim") for row in rows)), width)


def _remarks(sheet: Sheet, kind: Kind | None) -> list[Text]:
    t, entry = sheet.t, sheet.entry
    if kind == "reason":
        return [*parts.besides(sheet, declining=True), plain(t("form.decline_help"), "dim")]
    said = [] if kind == "message" else parts.besides(sheet)
    if entry and entry.note and kind != "note":
        said.insert(0, one_line(f"{t('form.note')}: {entry.note}", "dim"))
    return said


def _hints(desk: Desk, page: Page | None, box: Box) -> dict[str, str]:
    t, hints = (page.sheet if page else desk).t, {}
    close = {"^C": t("terminal.close_cancels" if desk.is_popup and desk.sheets else "dialog.close")}
    if page is None or page.sheet.sending:
        return close
    sheet, entry, kind = page.sheet, page.sheet.entry, box.kind
    submit = shorten(sheet.form.submit_label or t("form.submit"), 40)
    if sheet.outcome:
        return {"Enter": t("form.next")} | close
    if kind in _ENTER_DOES:
        return {"Enter": t(_ENTER_DOES[kind]), "Esc": t("form.back")}
    if kind == "draft":
        return {"Enter": t("terminal.done"), "Alt+Enter": "↵"}
    if page.is_full_screen:
        hints = {"↑↓ PgUp PgDn Home End": t("terminal.scroll"), "/": t("terminal.search")}
        return hints | ({"n N": t("terminal.matches")} if page.reading.search else {}) | {"Esc": t("form.back")}
    if entry is None:
        hints["y"] = submit
    else:
        if entry.rows and not kind:
            hints[f"↑↓ 1-{len(entry.rows)} Space"] = t("keys.select")
        if entry.question.editable is not None and not kind:
            hints |= {"e": t("terminal.edit")} | ({"u": t("terminal.restore")} if entry.edited else {})
        hints["Enter"] = t("form.next") if sheet.needs_review else submit
        if kind != "note":
            hints["Tab"] = t("form.note")
    if box.is_aside or sheet.step or (page.choices and page.choices.filter):
        hints["Esc"] = t("form.back")
    if sheet.can_reply:
        hints["^R"] = t("terminal.ask_back")
    if sheet.form.allow_decline:
        hints["^D"] = t("form.decline")
    if len(desk.sheets) > 1:
        hints["^N ^P"] = t("keys.asks")
    return hints | close


def prompt(page: Page | None, kind: Kind | None) -> str:
    if not (page and kind) or kind == "draft":
        return ""
    t, entry = page.sheet.t, page.sheet.entry
    if kind in _PROMPTS or not entry:
        return f"{t(_PROMPTS[kind])}> "
    if kind == "note":
        return f"{entry.note_label}> "
    return f"{t('form.other') if entry.rows else page.sheet.step + 1}> "


def placeholder(page: Page | None, kind: Kind | None) -> str:
    if kind not in ("text", "note") or not (page and (entry := page.sheet.entry)):
        return ""
    asked = entry.question
    return inert(shorten((asked.note_placeholder if kind == "note" else asked.placeholder) or "", 200))
