"""`askd-mcp`: relay until the input ends, a signal comes, or the client dies."""

import os
import signal
import sys
import threading
from importlib.util import find_spec

from ask_shim import parent
from ask_shim.options import Options
from ask_shim.relay import Relay


def _block_openssl() -> None:
    """It would be a quarter of the shim's memory. Loopback needs no TLS, and Python has a SHA-256 of its own."""
    if find_spec("_sha2") or find_spec("_sha256"):  # some distributions build Python without it
        sys.modules.update(dict.fromkeys(("ssl", "_hashlib")))  # type: ignore[arg-type]  # None blocks an import


def main(arguments: list[str] | None = None) -> None:
    parent_pid = os.getppid()
    options = Options(sys.argv[1:] if arguments is None else arguments)
    if not options.url:
        _block_openssl()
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
    except BrokenPipeError:
        shut_down()
    shut_down()
