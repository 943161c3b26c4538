"""What happens to asks once they are settled: filing, finding, deleting and retention."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator, Sequence

from ask_daemon.config.sources import Config
from ask_daemon.model.answers import describe
from ask_daemon.model.ask import Ask, Summary
from ask_daemon.model.errors import Conflict, StorageFailed
from ask_daemon.model.events import AskDeleted, AskFiling, AskSettled
from ask_daemon.model.lifecycle import Status
from ask_daemon.service.asks import Asks
from ask_daemon.service.events import Events
from ask_daemon.store.history import HistoryTable, Query, Record

log = logging.getLogger(__name__)

FILING_DELAY_SECONDS = 0.5  # lets the answer reach its agent first
PRUNE_EVERY_SECONDS = 6 * 3600
BATCH = 25  # asks handled between turns of the event loop
INDEXED_CHARACTERS = 100_000  # of one ask; its context comes last, so that is what gets cut


class History:
    def __init__(self, table: HistoryTable, events: Events, asks: Asks, config: Config) -> None:
        self._table, self._events = table, events
        self._asks = asks
        self._config = config
        self._unfiled = asyncio.Event()
        self._filing = asyncio.Lock()
        self._tasks: list[asyncio.Task[None]] = []

    def start(self) -> None:
        self._events.subscribe(AskSettled, lambda _: self._unfiled.set())
        self._unfiled.set()
        self._tasks = [asyncio.create_task(self._keep_filing()), asyncio.create_task(self._keep_pruning())]

    def stop(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def find(self, query: Query, before: int | None = None, limit: int = 50) -> list[Record]:
        """Newest first; `before` is the `seq` of the last ask on the previous page."""
        if query.text:
            await self.catch_up()
        return self._table.find(query, before, limit)

    def latest(self, limit: int) -> list[Record]:
        return self._table.latest(limit)

    def count(self, query: Query) -> int:
        return self._table.count(query)

    def has(self, ask_id: str) -> bool:
        return self._table.has(ask_id)

    def projects(self) -> list[str]:
        return self._table.projects()

    def agents(self) -> list[str]:
        return self._table.agents()

    async def whole(self, query: Query) -> AsyncIterator[list[Ask]]:
        """Every match with its form, a few at a time."""
        async for batch in self._batches(query):
            yield [ask for summary in batch if (ask := self._asks.find(summary.id))]

    def delete(self, ask_id: str) -> None:
        ask = self._asks.get(ask_id)
        if ask.status is Status.OPEN:
            raise Conflict("This ask is still open. Answer, decline or cancel it before deleting it.")
        self._delete([ask])

    async def delete_matching(self, query: Query) -> int:
        deleted = 0
        async for batch in self._batches(query):
            self._delete(batch)
            deleted += len(batch)
        return deleted

    async def prune(self) -> int:
        """Delete what has been settled for longer than `retentionDays`, or `allowedRetentionDays`."""
        settings, deleted = self._config.current, 0
        for days, only_allowed in ((settings.retention_days, False), (settings.allowed_retention_days, True)):
            if days:
                query = Query(settled_before=self._asks.clock() - days * 86400, only_allowed=only_allowed)
                deleted += await self.delete_matching(query)
        return deleted

    async def catch_up(self) -> None:
        """File every settled ask that is not filed yet."""
        async with self._filing:
            while ids := self._table.unfiled_ids(BATCH):
                batch = [self._asks.get(ask_id) for ask_id in ids]
                with self._table.database.transaction(durable=False, essential=True):
                    for ask in batch:
                        self._publish(AskFiling(ask))
                    self._table.file([(ask, _searchable(ask)) for ask in batch])
                await asyncio.sleep(0)
            while ids := self._table.outdated_ids(BATCH):
                self._table.file([(ask, _searchable(ask)) for ask in map(self._asks.get, ids)])
                await asyncio.sleep(0)

    def index(self, ask: Ask) -> None:
        """In place of filing, for a call that a rule allowed: it is found by its title, and gets no audit files."""
        self._table.file([(ask, "\n".join([ask.title, *_agent_words(ask)]))])

    async def _batches(self, query: Query) -> AsyncIterator[list[Summary]]:
        """One query finds them all: a search costs as much for a page as for every match."""
        if query.text:
            await self.catch_up()
        seqs = self._table.matches(query)
        for start in range(0, len(seqs), BATCH):
            yield self._table.summaries(seqs[start : start + BATCH])
            await asyncio.sleep(0)

    def _delete(self, asks: Sequence[Summary]) -> None:
        try:
            with self._table.database.transaction(essential=True):
                self._table.delete(asks)
                for ask in asks:
                    self._publish(AskDeleted(ask.id, ask))
        except StorageFailed:
            if len(asks) == 1:
                raise
            for ask in asks:  # a full disk may have room to log one deletion at a time
                self._delete([ask])

    def _publish(self, event: AskFiling | AskDeleted) -> None:
        """One ask that a listener cannot handle must not hold up the rest for ever."""
        try:
            self._events.publish(event)
        except StorageFailed:
            raise
        except Exception:
            log.exception("A listener failed on %s", type(event).__name__)

    async def _keep_filing(self) -> None:
        while await self._unfiled.wait():
            await asyncio.sleep(FILING_DELAY_SECONDS)
            self._unfiled.clear()
            try:
                await self.catch_up()
            except StorageFailed as error:
                log.error("The search index is behind. %s", error)

    async def _keep_pruning(self) -> None:
        while True:
            try:
                await self.prune()
            except StorageFailed as error:
                log.error("Old asks were not deleted. %s", error)
            await asyncio.sleep(PRUNE_EVERY_SECONDS)


def _agent_words(ask: Ask) -> list[str]:
    agent = ask.agent
    return list(filter(None, [agent.name, agent.title, agent.host, agent.project, agent.branch]))


def _searchable(ask: Ask) -> str:
    form = ask.form
    reason = ask.response.reason if ask.response else None
    parts = [form.title, form.subtitle, *_agent_words(ask), reason]
    parts += [text for question in form.questions for text in (question.header, question.text, question.help)]
    parts += [
        text for question, answer in ask.answered for text in (describe(question, answer), answer.note, answer.text)
    ]
    parts += [message.text for message in ask.thread]
    if ask.response:
        parts += [comment.text for comment in ask.response.comments] + [file.name for file in ask.response.attachments]
    options = [option for question in form.questions for option in question.options]
    parts += [text for option in options for text in (option.label, option.title, option.description)]
    parts += [question.editable for question in form.questions] + [option.preview for option in options]
    parts += _texts([block.model_dump() for block in form.blocks])
    return "\n".join(filter(None, parts))[:INDEXED_CHARACTERS]


def _texts(value: object) -> Iterator[str]:
    """The words that a block shows, leaving out those that only say how it looks."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for key, item in value.items():
            if key not in ("type", "variant", "layout", "status", "id"):
                yield from _texts(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item)
