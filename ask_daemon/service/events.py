"""The one stream on which the daemon's parts hear of each other's changes."""

import logging
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

from ask_daemon.model.events import Event
from ask_daemon.store.database import Database

log = logging.getLogger(__name__)

E = TypeVar("E", bound=Event)
_Listeners = defaultdict[type, list[Callable[[Any], object]]]


class Events:
    """A listener hears of its class of event, and of that class's subclasses."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._in_transaction: _Listeners = defaultdict(list)
        self._after_commit: _Listeners = defaultdict(list)

    def subscribe(self, kind: type[E], listener: Callable[[E], object]) -> Callable[[], None]:
        """`listener` hears once the change is stored. Returns the function that unsubscribes it."""
        self._after_commit[kind].append(listener)
        return lambda: self._after_commit[kind].remove(listener)

    def subscribe_in_transaction(self, kind: type[E], listener: Callable[[E], object]) -> None:
        """What `listener` stores is committed with the change, and its failure undoes the change."""
        self._in_transaction[kind].append(listener)

    def publish(self, event: Event) -> None:
        """Call it inside the transaction that makes the change."""
        self._database.after_commit(lambda: self.notify(event))
        for listener in _for(event, self._in_transaction):
            listener(event)

    def notify(self, event: Event) -> None:
        """For a change that is not in the database, which no rollback can undo."""
        for listener in _for(event, self._after_commit):
            try:
                listener(event)
            except Exception:
                # The change stands; a listener's fault must not make it look as if it had failed.
                log.exception("A listener failed on %s", type(event).__name__)


def _for(event: Event, listeners: _Listeners) -> list[Callable[[Any], object]]:
    return [listener for kind in type(event).__mro__ for listener in listeners.get(kind, ())]
