"""Starting and stopping the daemon. Imported only when there is none to talk to."""

import contextlib
import json
import os
import queue
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import IO, TYPE_CHECKING, Any, Literal

from ask_shim import desktop, files, handover, locks, runtime
from ask_shim.connection import Connection, DaemonError
from ask_shim.places import Places

if TYPE_CHECKING:
    import psutil

Find = Callable[[Places], Connection | None]

BOOT_SECONDS = 60
UNRESPONSIVE_SECONDS = 15
READY, BUSY = "ready", "busy"
# One client's choices for its own asks, which must not become everyone's through the daemon that it starts.
_CLIENT_VARIABLES = re.compile("(ASKD|ASK_MCP)_(TOOLS|TIMEOUT_MS|TIMEOUT|SURFACE|NO_OPEN|TOKEN)")
_PATH_VARIABLES = re.compile("(ASKD|ASK_MCP)_(HOME|CONFIG|DATA_DIR)")  # the daemon runs in another folder

_CREATE_NEW_PROCESS_GROUP = 0x00000200
_CREATE_BREAKAWAY_FROM_JOB = 0x01000000
_CREATE_NO_WINDOW = 0x08000000
_START_AND_EXIT = "import subprocess, sys; subprocess.Popen(sys.argv[1:], stdin=0, stdout=1, stderr=2)"


def start(places: Places, flags: Mapping[str, object], find: Find | None = None) -> Connection:
    """Start a daemon, unless `find` shows that another process has."""
    if find is None:  # the caller is 0.1.0, still running, and has loaded this file after an upgrade
        return handover.start(places, flags)
    try:
        files.make_private_folder(places.runtime_folder)
        earlier_failure = files.stamp(places.failure_file)
        with _start_lock(places, find) as started_by_another:
            if not started_by_another and files.stamp(places.failure_file) != earlier_failure:
                # It failed while this shim waited for the lock; trying in turn would keep the last client waiting long.
                raise _failure(places, str(files.read_object(places.failure_file).get("cause")))
            return started_by_another or _start_under_lock(places, flags, find)
    except OSError as error:
        raise _failure(places, f"{error}.") from error


def stop(places: Places, connection: Connection | None) -> Literal["stopped", "killed", "absent"]:
    """End the daemon, through `connection` if it answers, and return when it has gone."""
    process = daemon_process(places)
    if connection:
        with contextlib.suppress(DaemonError):  # it may be gone before its answer arrives
            connection.request("POST", "/link/stop")
        connection.close()
    if process is None:
        return "stopped" if connection else "absent"
    from ask_shim import processes

    if not connection:
        processes.terminate(process)
    return "stopped" if processes.wait_or_kill(process, UNRESPONSIVE_SECONDS if connection else 5) else "killed"


@contextlib.contextmanager
def paused(places: Places, find: Find) -> Iterator[bool]:
    """No daemon runs or starts meanwhile, and the next has the flags of the last. Whether one was running."""
    with locks.attempt(places.start_lock, BOOT_SECONDS) as is_held:
        if not is_held:
            raise DaemonError(_held_too_long(places))
        previous = runtime.read(places)
        was_running = stop(places, find(places)) != "absent"
        try:
            yield was_running
        finally:
            if previous:
                previous.write(places)


def daemon_process(places: Places) -> "psutil.Process | None":
    """Whether it answers or not, and with or without its runtime file."""
    if not os.path.exists(places.daemon_lock) or not is_locked(places):
        return None
    from ask_shim import processes

    recorded = runtime.read(places)
    if sys.platform == "win32" and recorded:  # which lists only some open files, but never changes a start time
        return processes.started_at(recorded.pid, recorded.started)
    return processes.holder_of(places.daemon_lock, recorded.pid if recorded else None)


def _not_answering(places: Places) -> DaemonError:
    from ask_shim import processes

    if process := daemon_process(places):
        return DaemonError(processes.not_answering(process))
    return _failure(places, f"A process that does not answer holds {places.daemon_lock}.")


def _failure(places: Places, cause: str) -> DaemonError:
    return DaemonError(f"The askd daemon could not start. {cause} Its log is {places.log_file}")


def _unless_outdated(connection: Connection | None) -> Connection | None:
    if connection and connection.is_outdated:
        connection.close()
        return None
    return connection


@contextlib.contextmanager
def _start_lock(places: Places, find: Find) -> Iterator[Connection | None]:
    """Hold the start lock, unless whoever holds it gets a daemon running first."""
    deadline = time.monotonic() + BOOT_SECONDS
    while time.monotonic() < deadline:
        with locks.attempt(places.start_lock, 0.1) as is_held:
            if is_held:
                yield None
                return
        if connection := _unless_outdated(find(places)):
            yield connection
            return
    raise _failure(places, _held_too_long(places))


def _held_too_long(places: Places) -> str:
    return f"Another process has held {places.start_lock} for {BOOT_SECONDS} s."


def is_locked(places: Places) -> bool:
    """Whether some daemon is alive, answering or not."""
    with locks.attempt(places.daemon_lock, 0) as is_held:
        return not is_held


def _start_under_lock(places: Places, flags: Mapping[str, object], find: Find) -> Connection:
    previous = runtime.read(places)
    inherited = previous.overrides if previous else {}
    attempts = 0
    deadline = time.monotonic() + UNRESPONSIVE_SECONDS
    while True:
        if connection := find(places):
            if not connection.is_outdated:
                return connection
            stop(places, connection)
        elif is_locked(places):
            if time.monotonic() > deadline:
                raise _not_answering(places)
            time.sleep(0.05)
        else:
            # After a crash, a client's own flags must not move the daemon away from the asks that it had.
            report = _spawn(places, {**flags, **inherited})
            deadline = time.monotonic() + UNRESPONSIVE_SECONDS
            if report not in (READY, BUSY, ""):
                with contextlib.suppress(OSError):
                    files.write_private(places.failure_file, json.dumps({"cause": report}).encode(), durable=False)
                raise _failure(places, report)
            attempts += 1
            if attempts > 5:
                raise _failure(places, "It keeps ending as soon as it starts.")


def _spawn(places: Places, flags: Mapping[str, object]) -> str:
    """Start a daemon and wait for its one-line report; empty if it died without one."""
    environ = {name: value for name, value in os.environ.items() if not _CLIENT_VARIABLES.fullmatch(name)}
    environ |= desktop.variables()
    for name in filter(_PATH_VARIABLES.fullmatch, list(environ)):
        environ[name] = environ[name] and os.path.abspath(os.path.expanduser(environ[name]))
    environ["ASKD_START_FLAGS"] = json.dumps(flags)  # not arguments: they can hold tokens
    environ["PYTHONUTF8"] = "1"
    with open(places.log_file, "ab", opener=lambda name, mode: os.open(name, mode, 0o600)) as log:
        process = popen_detached(
            [sys.executable, "-P", "-m", "ask_daemon"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            cwd=os.path.abspath(os.sep),
            env=environ,
        )
    reports: queue.SimpleQueue[str] = queue.SimpleQueue()

    def listen(pipe: IO[bytes]) -> None:
        with pipe:
            reports.put(pipe.readline().decode(errors="replace").strip())
        process.wait()

    threading.Thread(target=listen, args=(process.stdout,), daemon=True).start()
    try:
        return reports.get(timeout=BOOT_SECONDS)
    except queue.Empty:
        return f"It was not ready after {BOOT_SECONDS} s."


def popen_detached(command: list[str], platform: str = sys.platform, **options: Any) -> "subprocess.Popen[bytes]":
    """A process that signals to the client's group do not reach. On POSIX the daemon then forks once more."""
    if platform != "win32":
        return subprocess.Popen(command, start_new_session=True, **options)
    # `taskkill /T` follows parents, so the one in between exits.
    command = [sys.executable, "-I", "-c", _START_AND_EXIT, *command]
    # Not DETACHED_PROCESS: it overrides CREATE_NO_WINDOW and flashes a console.
    hidden = _CREATE_NO_WINDOW | _CREATE_NEW_PROCESS_GROUP
    try:
        return subprocess.Popen(command, creationflags=hidden | _CREATE_BREAKAWAY_FROM_JOB, **options)
    except PermissionError:
        # The client's job forbids leaving it. If the daemon dies with that client, the next shim starts another.
        return subprocess.Popen(command, creationflags=hidden, **options)
