"""Letting a command that is told to end withdraw its ask first."""

import signal
from collections.abc import Callable


def _handle(handler: Callable[..., None]) -> None:
    """A signal that is ignored, as under nohup, stays so."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), handler)


def interrupt_on_termination() -> None:
    """Raise KeyboardInterrupt, as Ctrl-C does."""
    _handle(signal.default_int_handler)


def defer_interruption() -> Callable[[], None]:
    """For the time in which an ask may exist but its id is unknown. A second signal is not deferred.

    The function returned raises KeyboardInterrupt if a signal has come, as later ones then do by themselves.
    """
    received = False

    def note(*_: object) -> None:
        nonlocal received
        received = True
        interrupt_on_termination()

    def resume() -> None:
        interrupt_on_termination()
        if received:
            raise KeyboardInterrupt

    _handle(note)
    return resume
