"""A hook must not outlive its client, nor keep it waiting for a slow daemon."""

import contextlib
import os
import select
import signal
import sys
from collections.abc import Callable

BRIEF_SECONDS = 0.3


class Dismissed(KeyboardInterrupt):
    """The client has told the hook to end."""


def defer_dismissal() -> Callable[[], bool]:
    """For the time in which an ask may exist but its id is unknown. The function returned says whether one came."""
    received: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: received.append(number))
    return lambda: bool(received)


def end_with_the_client(platform: str = sys.platform) -> None:
    """From now on, `Dismissed` is raised on a signal, and KeyboardInterrupt if the client dies."""
    import _thread
    import threading

    def dismiss(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # it then closes the pipes too
        raise Dismissed

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise KeyboardInterrupt

    def interrupt_when_unread() -> None:
        """A client that dies sends no signal, but it stops reading the hook's output."""
        output = select.poll()
        output.register(sys.stdout, 0)
        if any(events & (select.POLLERR | select.POLLHUP) for _, events in output.poll()):
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    def interrupt_when_orphaned() -> None:
        """Only Linux's poll tells of a reader's end. macOS's misses it, or reports a half-closed socket as well."""
        from ask_shim import processes

        processes.wait_for_client()
        _thread.interrupt_main()

    signal.signal(signal.SIGTERM, dismiss)
    signal.signal(signal.SIGINT, interrupt)
    if sys.platform == "win32":
        signal.signal(signal.SIGBREAK, dismiss)
    else:
        signal.signal(signal.SIGHUP, interrupt)
    watch = interrupt_when_unread if platform == "linux" else interrupt_when_orphaned
    threading.Thread(target=watch, daemon=True).start()


def briefly(work: Callable[[], object], seconds: float = BRIEF_SECONDS) -> None:
    """Do `work`, leaving it to finish in the background after `seconds`. Windows cannot, and waits."""
    if sys.platform == "win32":
        work()
        return
    sys.stdout.flush()
    finished, working = os.pipe()
    if os.fork():
        os.close(working)
        select.select([finished], [], [], seconds)
        return
    with contextlib.suppress(BaseException):
        os.setsid()
        for stream in (0, 1, 2):  # a client waits until these are closed
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        work()
    os._exit(0)
