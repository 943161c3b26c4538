"""An ask that lasts no longer than the hook that made it."""

import contextlib
import os
import queue
import select
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from ask_daemon.client.api import Client, ask_path
from ask_shim import discovery
from ask_shim.connection import DaemonError
from ask_shim.places import Places

# Only between waits does the hook learn that nobody can see the ask. It checks the transcript as often.
TURN_SECONDS = 2


def ask_and_wait(arguments: dict[str, Any], name: str, seconds: float, is_moot: Callable[[], bool]) -> dict[str, Any]:
    """The ask's last result. Raises KeyboardInterrupt if the hook is told to end."""
    client = Client(owner=False)
    client.connection.connect()
    ended: list[int] = []
    # Only noted for now: until the ask's id is known, it cannot be withdrawn.
    _on_ending(lambda number, _: ended.append(number))
    result = client.ask(arguments, name, will_wait=True)
    with _withdrawn_if_killed(result["id"]):
        try:
            _on_ending(signal.default_int_handler)
            if ended:
                raise KeyboardInterrupt
            threading.Thread(target=_end_with_the_client, daemon=True).start()
            result = _wait(client, result, seconds, is_moot)
        finally:
            _on_ending(signal.SIG_IGN)
            if result["status"] == "open":
                result = _withdraw(result["id"]) or result
    return result


def _wait(client: Client, result: dict[str, Any], seconds: float, is_moot: Callable[[], bool]) -> dict[str, Any]:
    """Two polls take turns to end, since the inbox says that nobody is waiting whenever none is open."""
    if result["status"] != "open" or result.get("unseen"):
        return result
    began = time.monotonic()
    heard: queue.SimpleQueue[dict[str, Any] | Exception] = queue.SimpleQueue()
    for turn, poller in enumerate([client, Client(owner=False)], 1):
        first_end = began + turn * TURN_SECONDS
        threading.Thread(target=_poll, args=(poller, result["id"], first_end, heard.put), daemon=True).start()
    while result["status"] == "open" and (left := began + seconds - time.monotonic()) > 0:
        if result.get("unseen") or is_moot():
            break
        with contextlib.suppress(queue.Empty):
            if isinstance(news := heard.get(timeout=min(left, TURN_SECONDS)), Exception):
                raise news
            result = news
    return result


def _poll(client: Client, ask_id: str, first_end: float, tell: Callable[[dict[str, Any] | Exception], None]) -> None:
    """Each wait ends on a fixed beat, so that the two polls cannot drift into ending together."""
    with contextlib.closing(client):
        try:
            while True:
                seconds = max((first_end - time.monotonic()) % (2 * TURN_SECONDS), 0.01)
                tell(result := client.request_with_retry("GET", ask_path(ask_id, f"?wait={seconds:.3f}")))
                if result["status"] != "open":
                    return
        except Exception as error:  # raised again in the main thread
            tell(error)


def _withdraw(ask_id: str) -> dict[str, Any] | None:
    """The result, which holds the answer if one came first."""
    with contextlib.closing(Client(owner=False)) as client, contextlib.suppress(DaemonError):
        return dict(client.request("POST", ask_path(ask_id, "/cancel")))
    return None


def _on_ending(handler: Any) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), handler)


def _end_with_the_client() -> None:
    """A client that dies sends no signal, but it stops reading the hook's output."""
    if sys.platform != "win32":
        output = select.poll()
        output.register(sys.stdout, 0)
        if any(events & (select.POLLERR | select.POLLHUP) for _, events in output.poll()):
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


@contextlib.contextmanager
def _withdrawn_if_killed(ask_id: str) -> Iterator[None]:
    """SIGKILL leaves no time to withdraw, so a process outside the hook's group and tree stands by to do it."""
    if sys.platform == "win32":
        yield
        return
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.setsid()
            if not os.fork():
                _stand_by(ask_id, reading)
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    try:
        yield
    finally:
        os.write(writing, b"done")
        os.close(writing)
        os.close(reading)


def _stand_by(ask_id: str, pipe: int) -> None:
    # It keeps neither the client's pipes, which the client waits on, nor the hook's connection.
    os.dup2(pipe, 0)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    os.closerange(3, 1024)
    # It starts no daemon: the machine may be shutting down.
    if not os.read(0, 4) and (os.environ.get("ASKD_URL") or discovery.find(Places())):
        _withdraw(ask_id)
