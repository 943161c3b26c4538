"""Whether the owner is away from the desk."""

from ask_daemon.model.events import PresenceChanged
from ask_daemon.service.events import Events
from ask_daemon.store.database import Database


class Presence:
    def __init__(self, database: Database, events: Events) -> None:
        self._database, self._events = database, events
        self.away = database.note("away") == "yes"

    def set_away(self, away: bool) -> None:
        if away != self.away:
            self._database.set_note("away", "yes" if away else "no")
            self.away = away
            self._events.publish(PresenceChanged(away))
