"""Whether the agents that know of an open ask are still there, as far as their shims tell."""

from typing import Literal

from ask_daemon.service.joining import is_running

Connection = Literal["connected", "disconnected", "unknown"]


class Shims:
    def __init__(self, askers: dict[str, tuple[str | None, int | None]]) -> None:
        """`askers` has the shim and pid of each ask that was open at the start."""
        self._by_ask = {ask_id: {shim} for ask_id, (shim, _) in askers.items()}
        self._unheard = {shim: pid for shim, pid in askers.values() if shim}  # since the start
        self._linked: set[str] = set()

    def add(self, ask_id: str, shim: str | None) -> None:
        """`shim` is None for a caller that has none, and so cannot be followed."""
        self._by_ask.setdefault(ask_id, set()).add(shim)

    def forget(self, ask_id: str) -> None:
        self._by_ask.pop(ask_id, None)

    def set_linked(self, shim: str, linked: bool) -> list[str]:
        """The asks that this concerns."""
        self._unheard.pop(shim, None)
        if linked:
            self._linked.add(shim)
        else:
            self._linked.discard(shim)
        return [ask_id for ask_id, shims in self._by_ask.items() if shim in shims]

    def connection(self, ask_id: str) -> Connection:
        shims = self._by_ask.get(ask_id, {None})
        if not self._linked.isdisjoint(shims):
            return "connected"
        return "disconnected" if all(shim and self._has_left(shim) for shim in shims) else "unknown"

    def _has_left(self, shim: str) -> bool:
        """An idle shim can outlive a daemon without linking to the next."""
        if shim not in self._unheard:
            return True
        pid = self._unheard[shim]
        return pid is not None and not is_running(pid)
