"""Why the owner's phone is not being reached, for the inbox and `askd doctor`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ask_daemon.model.events import DeliveryUpdated, PhoneHealthChanged
from ask_daemon.model.messages import Delivery
from ask_daemon.service.events import Events
from ask_daemon.service.outbox import Outbox
from ask_daemon.service.surface import Surface

RECALLED = 200  # deliveries that are looked at after a restart
BRIEF_PAUSE_SECONDS = 30  # a rate limit that ends within this is the service working as it should


@dataclass(frozen=True)
class PhoneStatus:
    surface: str
    problems: tuple[str, ...]


class PhoneHealth:
    """A destination is failing from its last failed attempt until a message gets through to it."""

    def __init__(self, events: Events, outbox: Outbox, clock: Callable[[], float]) -> None:
        self._events, self._outbox, self._clock = events, outbox, clock
        self._surfaces: dict[str, Surface] = {}
        self._reported: dict[str, str] = {}
        self._failing: dict[tuple[str, str], str] = {}  # the cause, by surface and destination
        events.subscribe(DeliveryUpdated, self._on_delivery)

    def watch(self, surfaces: Sequence[Surface]) -> None:
        self._surfaces = {surface.name: surface for surface in surfaces}
        for delivery in reversed(self._outbox.recent(RECALLED)):
            if delivery.can_retry and delivery.message.medium in self._surfaces:
                self._note(delivery)

    @property
    def surfaces(self) -> list[Surface]:
        """Those that are set up."""
        return [surface for surface in self._surfaces.values() if surface.available]

    def statuses(self) -> list[PhoneStatus]:
        """Of each surface that is set up, or has said why it cannot be."""
        return [
            PhoneStatus(name, self._problems(surface))
            for name, surface in self._surfaces.items()
            if surface.available or name in self._reported
        ]

    def report(self, surface: str, problem: str | None) -> None:
        """For what no delivery shows, such as a revoked token. None once it works again. Never quote a secret."""
        if problem == self._reported.get(surface):
            return
        if problem:
            self._reported[surface] = problem
        else:
            del self._reported[surface]
        self._events.notify(PhoneHealthChanged())

    def problem(self, surface: str) -> str | None:
        return self._reported.get(surface)

    def attempted(self, surface: str, destination: str, error: str | None) -> None:
        """Once a destination works again, what failed on the way to it need not wait out its pause."""
        before = self._failing.pop((surface, destination), None)
        if error:
            self._failing[surface, destination] = error
        elif before:
            for delivery in self._outbox.unfinished("destination", destination):
                if delivery.message.medium == surface and delivery.can_retry:
                    self._outbox.retry(delivery.id)
        if error != before:
            self._events.notify(PhoneHealthChanged())

    def _problems(self, surface: Surface) -> tuple[str, ...]:
        if reported := self._reported.get(surface.name):
            return (reported,)  # the cause of its failed deliveries too
        failing = self._failing.items()
        causes = (surface.describe_failure(to, cause) for (name, to), cause in failing if name == surface.name)
        return tuple(dict.fromkeys(filter(None, causes)))

    def _on_delivery(self, event: DeliveryUpdated) -> None:
        delivery = event.delivery
        if delivery.message.medium in self._surfaces and (delivery.status == "sent" or delivery.can_retry):
            self._note(delivery)

    def _note(self, delivery: Delivery) -> None:
        if delivery.is_pending and (delivery.due_at or 0) < self._clock() + BRIEF_PAUSE_SECONDS:
            return
        self.attempted(delivery.message.medium, delivery.message.destination, delivery.error)
