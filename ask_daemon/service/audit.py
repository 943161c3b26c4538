"""Keeping each ask's folder in step with the database, in the lulls between answers."""

import asyncio
import json
import logging
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping
from typing import Any

from ask_daemon.config.sources import Config
from ask_daemon.model.ask import Ask
from ask_daemon.model.base import iso_time
from ask_daemon.model.errors import StorageFailed
from ask_daemon.model.events import AskDeleted, AskFiling, AskOpened, AskSettled
from ask_daemon.model.lifecycle import Status
from ask_daemon.render.i18n import negotiate
from ask_daemon.service.asks import Asks
from ask_daemon.service.events import Events
from ask_daemon.service.history import History
from ask_daemon.store.artifacts import PAGE, RESPONSE, SPEC, Artifacts, Backlog, place_of

log = logging.getLogger(__name__)

LULL_SECONDS = 0.25  # while asks come and go, one folder is written in this time; in a lull, all of them
RESUME_SECONDS = 2  # a daemon is started for an ask, which should not share the processor with older work


def page_of(ask: Ask, language: str) -> str:
    from ask_daemon.render.archive import standalone_page  # Jinja, Markdown and Pygments would slow the start

    return standalone_page(ask.form, language, ask)


class Audit:
    """One worker does all the writing and removing, so a deletion cannot be overtaken by a write."""

    def __init__(
        self,
        artifacts: Artifacts,
        backlog: Backlog,
        events: Events,
        asks: Asks,
        history: History,
        config: Config,
        recorded_result: Callable[[Ask], object],
    ) -> None:
        self.artifacts = artifacts
        self._backlog, self._events, self._asks, self._history = backlog, events, asks, history
        self._config, self._recorded_result = config, recorded_result
        # Ordered sets. An ask that has just opened is known by its id alone, so that opening costs no query.
        self._to_write: OrderedDict[str, None] = OrderedDict()
        self._to_remove: OrderedDict[str, None] = OrderedDict()
        self._has_work = asyncio.Event()
        self._busy_until = 0.0
        self._last_failure = ""
        self._task: asyncio.Task[None] | None = None

    def start(self) -> None:
        self._events.subscribe(AskOpened, self._on_opened)
        self._events.subscribe(AskSettled, lambda _: self._note_busy())
        self._events.subscribe_in_transaction(AskFiling, self._on_filing)
        self._events.subscribe_in_transaction(AskDeleted, self._on_deleted)
        self._task = asyncio.create_task(self._work())

    def stop(self) -> None:
        if self._task:
            self._task.cancel()

    def _note_busy(self) -> None:
        self._busy_until = time.monotonic() + LULL_SECONDS

    def _on_opened(self, event: AskOpened) -> None:
        self._note_busy()
        self._queue(self._to_write, event.ask_id)

    def _on_filing(self, event: AskFiling) -> None:
        self._backlog.add(place_of(event.ask))
        self._queue(self._to_write, event.ask.id)

    def _on_deleted(self, event: AskDeleted) -> None:
        self._backlog.add(place_of(event.ask))
        self._queue(self._to_remove, place_of(event.ask))

    def _queue(self, queue: OrderedDict[str, None], key: str) -> None:
        queue[key] = None
        self._has_work.set()

    async def _work(self) -> None:
        await self._resume()
        if self._has_work.is_set():
            await asyncio.sleep(RESUME_SECONDS)
        while await self._has_work.wait():
            if not self._to_remove and time.monotonic() < self._busy_until:
                await asyncio.sleep(LULL_SECONDS)
            try:
                if self._to_remove:
                    await self._remove(self._to_remove.popitem(last=False)[0])
                elif self._to_write:
                    await self._write(self._to_write.popitem(last=False)[0])
            except (OSError, StorageFailed) as error:
                cause = getattr(error, "strerror", None) or str(error)
                if cause != self._last_failure:
                    log.error("The audit trail is behind until askd next starts: %s", error)
                self._last_failure = cause
            except Exception:
                log.exception("An ask was left out of the audit trail")
            if not self._to_remove and not self._to_write:
                self._has_work.clear()
            await asyncio.sleep(0)

    async def _resume(self) -> None:
        """Queue what an earlier daemon left undone."""
        for place in self._backlog.places():
            # Each step checks whether the ask still exists, so only one of them will act.
            self._queue(self._to_remove, place)
            self._queue(self._to_write, _id_at(place))
        places = [place_of(ask) for ask in self._asks.open_summaries()]
        if places:
            for place in await asyncio.to_thread(lambda: [at for at in places if not self.artifacts.has(at, PAGE)]):
                self._queue(self._to_write, _id_at(place))

    async def _remove(self, place: str) -> None:
        if not self._history.has(_id_at(place)):
            await asyncio.to_thread(self.artifacts.remove, place)
            self._backlog.clear(place)

    async def _write(self, ask_id: str) -> None:
        ask = self._asks.find(ask_id)
        if ask is None:
            return
        language = negotiate(self._config.current.language, ask.form.locale or "")
        await asyncio.to_thread(self._write_files, ask, self._asks.arguments(ask_id), language)
        if ask.status is not Status.OPEN and place_of(ask) not in self._to_remove:
            self._backlog.clear(place_of(ask))

    def _write_files(self, ask: Ask, arguments: Mapping[str, Any], language: str) -> None:
        place, is_settled = place_of(ask), ask.status is not Status.OPEN
        if self.artifacts.has(place, RESPONSE):  # written last, so the rest is there
            return
        texts = {SPEC: _document(ask, ask.created_at, args=arguments), PAGE: page_of(ask, language)}
        if is_settled:
            texts[RESPONSE] = _document(ask, ask.settled_at or ask.created_at, result=self._recorded_result(ask))
        self.artifacts.write(place, texts, durable=is_settled)


def _document(ask: Ask, moment: float, **content: object) -> str:
    document = {"requestId": ask.id, "token": ask.id, "savedAt": iso_time(moment), **content}
    return json.dumps(document, ensure_ascii=False, indent=2) + "\n"


def _id_at(place: str) -> str:
    return place.rpartition("/")[2]
