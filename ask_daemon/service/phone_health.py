"""Why the owner's phone is not being reached, for the inbox and `askd doctor`."""

from ask_daemon.model.events import OutboxChanged
from ask_daemon.service.events import Events


class PhoneHealth:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._reported: dict[str, str] = {}

    def report(self, surface: str, problem: str | None) -> None:
        """For what no delivery shows, such as a revoked token. None once it works again. Never quote a secret."""
        if problem == self._reported.get(surface):
            return
        if problem:
            self._reported[surface] = problem
        else:
            del self._reported[surface]
        self._events.notify(OutboxChanged())

    def problem(self, surface: str) -> str | None:
        return self._reported.get(surface)
