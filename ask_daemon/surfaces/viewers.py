"""The tabs and terminals that are showing the inbox."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Iterator
from typing import Literal, Protocol

from ask_daemon.model.errors import StorageFailed
from ask_daemon.service.tasks import resolved
from ask_daemon.store.database import Database

log = logging.getLogger(__name__)

RELOAD_SECONDS = 1.5
RECONNECT_SECONDS = 6
CONFIRM_SECONDS = 5
SHOW_SECONDS = 1.5
CONNECTED_NOTE = "viewer connected"

Kind = Literal["browser", "terminal"]


class Viewer(Protocol):
    kind: Kind

    def send(self, message: dict[str, object]) -> None: ...
    def drop_as_silent(self) -> None: ...


class Viewers:
    def __init__(self, database: Database, stopping: asyncio.Event) -> None:
        self._database = database
        self.stopping = stopping
        self._connected: list[Viewer] = []
        self._checks: dict[Kind, asyncio.Future[bool]] = {}
        self.present = asyncio.Event()
        self.shown = asyncio.Event()
        # A tab that the last daemon left behind is about to reconnect, and should not get a twin.
        self._expected_until = time.monotonic() + RECONNECT_SECONDS if database.note(CONNECTED_NOTE) else 0

    @contextlib.contextmanager
    def watching(self, viewer: Viewer) -> Iterator[None]:
        self._connected.append(viewer)
        self._changed()
        self.confirmed(viewer)  # it has just run, and loads what is open
        try:
            yield
        finally:
            self._remove(viewer)

    def check(self, kind: Kind) -> asyncio.Future[bool]:
        """Whether a viewer of this kind confirms that it shows the open asks. If none does, they are all dropped.

        A socket proves nothing: a frozen tab or a suspended terminal keeps its own. It reconnects when it runs again.
        """
        if kind in self._checks:
            return self._checks[kind]
        if not (viewers := self._of(kind)):
            return resolved(False)
        loop = asyncio.get_running_loop()
        check = self._checks[kind] = loop.create_future()
        timer = loop.call_later(CONFIRM_SECONDS, self._drop_silent, kind, check)
        check.add_done_callback(lambda _: timer.cancel())
        for viewer in viewers:
            viewer.send({"type": "check"})
        return check

    async def show_in_tab(self, page: str) -> bool:
        """Whether an open tab is in view, or could raise itself, and has gone to this page."""
        self.shown.clear()
        if tabs := self._of("browser"):
            for tab in tabs:
                tab.send({"type": "show", "path": page})
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.shown.wait(), SHOW_SECONDS)
        return self.shown.is_set()

    def confirmed(self, viewer: Viewer) -> None:
        self._end_check(viewer.kind, True)

    def _of(self, kind: Kind) -> list[Viewer]:
        return [viewer for viewer in self._connected if viewer.kind == kind]

    def _end_check(self, kind: Kind, confirmed: bool) -> None:
        if check := self._checks.pop(kind, None):
            check.set_result(confirmed)

    def _drop_silent(self, kind: Kind, check: asyncio.Future[bool]) -> None:
        for viewer in [] if check.done() else self._of(kind):
            viewer.drop_as_silent()
            self._remove(viewer)

    def _remove(self, viewer: Viewer) -> None:
        if viewer in self._connected:
            self._connected.remove(viewer)
            self._changed()
            if not self._of(viewer.kind):
                self._end_check(viewer.kind, False)

    async def wait(self, seconds: float) -> bool:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self.present.wait(), seconds)
        return self.present.is_set()

    @property
    def may_return_within(self) -> float:
        return max(0, self._expected_until - time.monotonic())

    def _changed(self) -> None:
        connected = bool(self._connected)
        if connected == self.present.is_set():
            return
        if connected:
            self.present.set()
        else:
            self.present.clear()
            self._expected_until = time.monotonic() + RELOAD_SECONDS
        if not self.stopping.is_set():
            try:
                self._database.set_note(CONNECTED_NOTE, "yes" if connected else "")
            except StorageFailed as error:
                log.warning("%s", error)
