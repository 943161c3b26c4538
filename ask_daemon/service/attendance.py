"""Which open asks have lost their agent, and when each is to be cancelled for it."""

from collections.abc import Callable, Container

from ask_daemon.model.ask import Tenure

LEASE_SECONDS = 0.25
RETURN_SECONDS = 15  # after a restart or a sleep, for the holder of a lease to find the daemon again


class Attendance:
    def __init__(self, tenures: dict[str, Tenure], waited_for: Container[str], clock: Callable[[], float]) -> None:
        """`tenures` has an entry for each open ask."""
        self.tenures = tenures
        self._waited_for, self._clock = waited_for, clock
        self._unattended_since = {ask_id: 0.0 for ask_id, tenure in tenures.items() if tenure != "kept"}
        self._returning: dict[str, float] = {}  # until when a lease stands for a holder that has not been heard from
        self.restart()

    def is_unattended(self, ask_id: str) -> bool:
        return ask_id in self._unattended_since

    def touch(self, ask_id: str) -> None:
        """Restart the count toward abandonment, or stop it where it no longer applies."""
        if self.tenures.get(ask_id, "kept") == "kept" or ask_id in self._waited_for:
            self._unattended_since.pop(ask_id, None)
            self._returning.pop(ask_id, None)
        else:
            self._unattended_since[ask_id] = self._clock()

    def restart(self) -> None:
        now = self._clock()
        self._unattended_since = dict.fromkeys(self._unattended_since, now)
        self._returning = dict.fromkeys(self._unattended_since, now + RETURN_SECONDS)

    def due_times(self, patience: float) -> dict[str, float]:
        return {ask_id: self._due_time(ask_id, since, patience) for ask_id, since in self._unattended_since.items()}

    def _due_time(self, ask_id: str, since: float, patience: float) -> float:
        if self.tenures[ask_id] != "leased":
            return since + patience
        return max(since + LEASE_SECONDS, self._returning.get(ask_id, 0))
