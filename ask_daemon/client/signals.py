"""Letting a command that is told to end withdraw its ask first."""

import signal


def interrupt_on_termination() -> None:
    """Raise KeyboardInterrupt, as Ctrl-C does. A signal that is ignored, as under nohup, stays so."""
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), signal.default_int_handler)
