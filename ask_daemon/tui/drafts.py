"""The draft that the daemon keeps for an ask, shared with the browser. The later edit wins whole."""

import asyncio
import contextlib
import time
from collections.abc import Mapping
from typing import Any

from ask_daemon.render.forms import is_decision
from ask_daemon.tui import link
from ask_daemon.tui.sheet import Entry, Sheet
from ask_shim.connection import DaemonError, Refused

SAVE_AFTER_SECONDS = 0.4


class Draft:
    """Comments and attachments are only read: a draft that leaves them out keeps them."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet, self._path = sheet, f"/ui/asks/{sheet.id}"
        self._controls = _controls(sheet)
        self._edited_at = self._stored_at = 0.0  # in milliseconds, as the page counts
        self._is_saved = True
        self._saving = asyncio.Lock()

    def notice_edit(self) -> bool:
        """Whether the sheet has changed since the last look."""
        if (controls := _controls(self._sheet)) == self._controls:
            return False
        self._controls, self._is_saved, self._sheet.written_here = controls, False, True
        self._edited_at = max(time.time_ns() // 1_000_000, self._edited_at + 1)
        return True

    async def save(self) -> None:
        """If the daemon is away, the edit waits for the next call."""
        async with self._saving:
            if self._is_saved:
                return
            at = self._edited_at
            with contextlib.suppress(DaemonError):
                await link.request("PUT", f"{self._path}/draft", self._controls | {"step": self._sheet.step, "at": at})
                self._is_saved = self._is_saved or at == self._edited_at

    async def load(self, *, with_step: bool = False) -> None:
        try:
            stored = await link.request("GET", f"{self._path}/draft")
            has_files = stored and any(stored.get("attachments", {}).values())
            uploaded = await link.request("GET", f"{self._path}/attachments") if has_files else []
        except Refused:  # the ask has been deleted, and news of that follows
            return
        sheet = self._sheet
        if not stored or stored["at"] < self._stored_at or sheet.sending or sheet.outcome:
            return
        self.notice_edit()
        self._stored_at, before = stored["at"], self._contents()
        _take_extras(sheet, stored, {file["id"]: file["name"] for file in uploaded})
        if stored["at"] > self._edited_at:
            _fill(sheet, stored)
            self._edited_at, self._controls = stored["at"], _controls(sheet)
            self._is_saved, sheet.written_here = True, False
        if self._contents() != before:
            sheet.revision += 1
        if with_step:  # never the review, where one key sends
            sheet.step = max(0, min(stored["step"], sheet.first_unfit, len(sheet.entries) - 1))

    def _contents(self) -> object:
        return self._controls, self._sheet.comments, [entry.files for entry in self._sheet.entries]


def _values(entry: Entry) -> list[str]:
    """What the page calls each row."""
    if entry.question.kind in ("boolean", "approve"):
        return ["true", "false"]
    return ["other" if row == entry.other else str(row) for row in range(len(entry.rows))]


def _controls(sheet: Sheet) -> dict[str, Any]:
    """By the names of the page's controls. The decision on a lone approval is a button there, and is never drafted."""
    picks, texts = {}, {"reason": sheet.reason, "message": sheet.message}
    for index, entry in enumerate(sheet.entries):
        name, values = f"q{index}", _values(entry)
        if entry.picked and not is_decision(sheet.form):
            picks[name] = [values[row] for row in sorted(entry.picked)]
        texts |= {f"{name}.other" if entry.rows else name: entry.text, f"{name}.note": entry.note}
        if entry.edited:
            texts[f"{name}.text"] = entry.draft
    return {"picks": picks, "texts": texts}


def _fill(sheet: Sheet, draft: Mapping[str, Any]) -> None:
    texts = draft["texts"]
    sheet.reason, sheet.message = texts.get("reason", ""), texts.get("message", "")
    for index, entry in enumerate(sheet.entries):
        name = f"q{index}"
        if not is_decision(sheet.form):
            picks = set(draft["picks"].get(name, ()))
            entry.picked = {row for row, value in enumerate(_values(entry)) if value in picks}
        text = texts.get(f"{name}.other" if entry.rows else name, "")
        entry.text = entry.default_text if text == entry.question.default else text  # its escape codes spelled out
        entry.note, entry.touched = texts.get(f"{name}.note", ""), False
        if entry.question.editable is not None:
            entry.draft = texts.get(f"{name}.text", entry.original)


def _take_extras(sheet: Sheet, draft: Mapping[str, Any], uploaded: Mapping[str, str]) -> None:
    written = [comment for comment in draft.get("comments", ()) if comment["text"].strip()]
    sheet.comments = [{key: value for key, value in each.items() if key != "anchor"} for each in written]
    for index, entry in enumerate(sheet.entries):
        named = draft.get("attachments", {}).get(f"q{index}", ())
        entry.files = {file: uploaded[file] for file in named if file in uploaded}
