"""The processes of agents on this machine."""

import contextlib

import psutil

from ask_daemon.model.agents import Process
from ask_shim.processes import client_of


def process_with(pid: int | None) -> Process | None:
    with contextlib.suppress(psutil.Error):
        if pid and (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            # Counted from the boot, so that a clock that is set does not make it another process.
            return Process(pid=pid, started=process.create_time() - (psutil.boot_time() if psutil.LINUX else 0))
    return None


def is_alive(process: Process) -> bool:
    found = process_with(process.pid)
    return found is not None and abs(found.started - process.started) < 2


def client_pid(pid: int) -> int:
    """The process with this id, or if that only launches programs, the nearest above it that does more."""
    with contextlib.suppress(psutil.Error):
        return client_of(psutil.Process(pid)).pid
    return pid
