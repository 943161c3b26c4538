"""After asks are deleted: giving the space back, and removing what is left of their text."""

import asyncio
import contextlib
import logging
import time

from ask_daemon.model.errors import StorageFailed
from ask_daemon.model.events import AskDeleted
from ask_daemon.service.events import Events
from ask_daemon.store import copies
from ask_daemon.store.agents import AgentTable
from ask_daemon.store.compaction import Compaction

log = logging.getLogger(__name__)

LULL_SECONDS = 0.25  # a large deletion comes in many batches
CHECK_SECONDS = 3600


class Compactor:
    def __init__(self, compaction: Compaction, agents: AgentTable, events: Events) -> None:
        self._compaction, self._agents = compaction, agents
        self._deleted = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        events.subscribe_in_transaction(AskDeleted, self._on_deleted)

    def start(self) -> None:
        self._task = asyncio.create_task(self._work())

    def stop(self) -> None:
        if self._task:
            self._task.cancel()

    async def catch_up(self) -> None:
        copies.remove_kept(self._compaction.database.path, time.time() - copies.KEPT_SECONDS)
        if self._compaction.is_owed:
            for _ in self._compaction.steps():
                await asyncio.sleep(0)

    def remove_copies(self) -> None:
        """Those from before a migration, which hold what the person has just deleted."""
        copies.remove_kept(self._compaction.database.path)

    def _on_deleted(self, event: AskDeleted) -> None:
        if event.ask.agent.id:
            self._agents.delete_if_ended_without_asks(event.ask.agent.id)
        self._compaction.owe(event.ask_id)
        self._deleted.set()

    async def _work(self) -> None:
        while True:
            try:
                await self.catch_up()
            except StorageFailed as error:
                log.error("Deleted asks still take up space. %s", error)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._deleted.wait(), CHECK_SECONDS)
            while self._deleted.is_set():
                self._deleted.clear()
                await asyncio.sleep(LULL_SECONDS)
