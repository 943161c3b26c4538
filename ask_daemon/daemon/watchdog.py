"""Noticing that the files which a running daemon depends on have been moved, deleted or replaced."""

import contextlib
import os
import sys
from collections.abc import Sequence

import ask_daemon
from ask_daemon.model.errors import Reinstalled, StorageFailed
from ask_daemon.store.database import Database, identity
from ask_shim import files
from ask_shim.places import Places
from ask_shim.runtime import Runtime

# An installer replaces the first; one that makes the environment anew, the second. Editing a checkout changes neither.
_INSTALLED = (ask_daemon.__file__, os.path.join(sys.prefix, "pyvenv.cfg"))
_QUIET_CHECKS = 2  # so that the installer has finished


class Watchdog:
    def __init__(
        self, places: Places, runtime: Runtime, database: Database, installed: Sequence[str] = _INSTALLED
    ) -> None:
        self._places, self._runtime, self._database, self._installed = places, runtime, database, installed
        self._lock = identity(places.daemon_lock)
        self._at_start = self._latest = self._stamps()
        self._quiet_checks = 0

    def check(self) -> None:
        """Raises if this daemon must end."""
        if identity(self._places.daemon_lock) != self._lock:
            raise StorageFailed(f"{self._places.daemon_lock} was moved or deleted while askd was running.")
        if not self._database.is_in_place():
            raise StorageFailed(f"The database {self._database.path} was moved or deleted while askd was running.")
        if not os.path.exists(self._places.runtime_file):
            with contextlib.suppress(OSError):  # the next check tries again
                self._runtime.write(self._places)
        stamps = self._stamps()
        self._quiet_checks = self._quiet_checks + 1 if stamps == self._latest else 0
        self._latest = stamps
        if stamps != self._at_start and self._quiet_checks >= _QUIET_CHECKS:
            raise Reinstalled("askd was reinstalled or removed while it was running.")

    def _stamps(self) -> list[str]:
        return [files.stamp(path) for path in self._installed]
