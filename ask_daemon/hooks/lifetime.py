"""A hook that waits must not outlive its client."""

import select
import signal
import sys
import threading

from ask_daemon.client.signals import interrupt_on_termination


def end_with_the_client() -> None:
    """From now on, its end raises KeyboardInterrupt."""
    interrupt_on_termination()
    threading.Thread(target=_interrupt_when_unread, daemon=True).start()


def _interrupt_when_unread() -> None:
    """A client that dies sends no signal, but it stops reading the hook's output."""
    if sys.platform != "win32":
        output = select.poll()
        output.register(sys.stdout, 0)
        if any(events & (select.POLLERR | select.POLLHUP) for _, events in output.poll()):
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
