"""The draft that the daemon keeps for an ask, shared with the browser. The later edit wins whole."""

import asyncio
import contextlib
import time
from collections.abc import Mapping
from typing import Any

from ask_daemon.model import codec
from ask_daemon.model.form_state import Draft
from ask_daemon.render.forms import is_decision
from ask_daemon.tui import connection
from ask_daemon.tui.ask import QueuedAsk
from ask_shim.connection import DaemonError, Refused

SAVE_AFTER_SECONDS = 0.4


class DraftSync:
    """Comments and attachments are only read: a draft that leaves them out keeps them."""

    def __init__(self, ask: QueuedAsk) -> None:
        self._ask, self._path = ask, f"/ui/asks/{ask.id}"
        self._controls = _controls(ask)
        self._edited_at = self._stored_at = 0.0  # in milliseconds, as the page counts
        self._is_saved = True
        self._saving = asyncio.Lock()

    def notice_edit(self) -> bool:
        """Whether the ask has changed since the last look."""
        if (controls := _controls(self._ask)) == self._controls:
            return False
        self._controls, self._is_saved, self._ask.written_here = controls, False, True
        self._edited_at = max(time.time_ns() // 1_000_000, self._edited_at + 1)
        return True

    async def save(self) -> None:
        """If the daemon is away, the edit waits for the next call."""
        async with self._saving:
            if self._is_saved:
                return
            at = self._edited_at
            with contextlib.suppress(DaemonError):
                await connection.request(
                    "PUT", f"{self._path}/draft", self._controls | {"step": self._ask.step, "at": at}
                )
                self._is_saved = self._is_saved or at == self._edited_at

    async def load(self, *, with_step: bool = False) -> None:
        try:
            stored = await connection.request("GET", f"{self._path}/draft")
            has_files = stored and any(stored.get("attachments", {}).values())
            uploaded = await connection.request("GET", f"{self._path}/attachments") if has_files else []
        except Refused:  # the ask has been deleted, and word of that follows
            return
        ask = self._ask
        if not stored or stored["at"] < self._stored_at or ask.sending or ask.outcome:
            return
        self.notice_edit()
        draft, before = Draft.model_validate(stored), self._contents()
        self._stored_at = draft.at
        _take_extras(ask, draft, {file["id"]: file["name"] for file in uploaded})
        if draft.at > self._edited_at:
            _fill(ask, draft)
            self._edited_at, self._controls = draft.at, _controls(ask)
            self._is_saved, ask.written_here = True, False
        if self._contents() != before:
            ask.revision += 1
        if with_step:  # never the review, where one key sends
            ask.step = max(0, min(draft.step, ask.first_invalid, len(ask.entries) - 1))

    def _contents(self) -> object:
        return self._controls, self._ask.comments, [entry.files for entry in self._ask.entries]


def _controls(ask: QueuedAsk) -> dict[str, Any]:
    """The decision on a lone approval is a button on the page, and is never drafted."""
    state = ask.state
    return {"picks": {} if is_decision(ask.form) else state.picks, "texts": state.texts, "locale": state.locale}


def _fill(ask: QueuedAsk, draft: Draft) -> None:
    ask.reason, ask.message = draft.reason, draft.message
    for entry, state in zip(ask.entries, codec.split_state(ask.form, draft), strict=True):
        entry.load(state.model_copy(update={"picks": entry.state.picks}) if is_decision(ask.form) else state)


def _take_extras(ask: QueuedAsk, draft: Draft, uploaded: Mapping[str, str]) -> None:
    ask.comments = tuple(comment for comment in draft.comments if comment.text.strip())
    for entry, state in zip(ask.entries, codec.split_state(ask.form, draft), strict=True):
        entry.files = {file: uploaded[file] for file in state.attachments if file in uploaded}
