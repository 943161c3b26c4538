"""`askd-mcp`: relay until the input ends, a signal comes, or the client dies."""

import os
import signal
import sys
import threading

from ask_shim import openssl, parent
from ask_shim.options import Options
from ask_shim.relay import Relay


def main(arguments: list[str] | None = None) -> None:
    parent_pid = os.getppid()
    options = Options(sys.argv[1:] if arguments is None else arguments)
    if not options.url:
        openssl.block()
    relay = Relay(options, sys.stdout.buffer)

    def shut_down(*_: object) -> None:
        try:
            relay.close()
        finally:
            os._exit(0)  # the other threads are blocked in reads, and hold nothing that needs saving

    def watch_parent() -> None:
        parent.wait_for_death(parent_pid)
        shut_down()

    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), shut_down)
    threading.Thread(target=watch_parent, daemon=True).start()
    try:
        relay.run(sys.stdin.buffer)
    except OSError:  # a broken pipe, which on Windows is EINVAL
        shut_down()
    shut_down()
