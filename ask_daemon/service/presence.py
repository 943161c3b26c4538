"""Whether the owner is away from the desk: as they have said, or as their last answer shows."""

from ask_daemon.model.actor import Actor, Via
from ask_daemon.model.events import AskSettled, PresenceChanged
from ask_daemon.model.lifecycle import Status
from ask_daemon.service.events import Events
from ask_daemon.store.database import Database

# Any other way, such as a rule or a script, says nothing of where the owner is.
_ON_THE_PHONE = (Via.LINK, Via.TELEGRAM, Via.SLACK)
_AT_THE_DESK = (Via.BROWSER, Via.TERMINAL, Via.ELICITATION, Via.APP, Via.CLIENT)


class Presence:
    def __init__(self, database: Database, events: Events) -> None:
        self._database, self._events = database, events
        self.away = database.note("away") == "yes"
        events.subscribe(AskSettled, self._on_settled)

    def set_away(self, away: bool) -> None:
        if away != self.away:
            self._database.set_note("away", "yes" if away else "no")
            self.away = away
            self._events.publish(PresenceChanged(away))

    def follow(self, actor: Actor) -> None:
        """`actor` has answered an ask, or replied to an agent."""
        if actor.by == "owner" and actor.via in (*_ON_THE_PHONE, *_AT_THE_DESK):
            self.set_away(actor.on_phone or actor.via in _ON_THE_PHONE)

    def _on_settled(self, event: AskSettled) -> None:
        if event.ask.response and event.ask.response.via == Via.CLIENT:  # withdrawn, since it was answered there
            self.set_away(False)
        elif event.ask.status in (Status.ANSWERED, Status.DECLINED):
            self.follow(event.actor)
