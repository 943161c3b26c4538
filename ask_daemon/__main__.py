"""The daemon as a shim starts it: in the background, reporting on stdout once whether it is ready."""

import contextlib
import json
import logging
import os
import sys


def main() -> None:
    # Some clients kill every descendant when they exit. A second fork leaves the daemon nobody's descendant.
    if sys.platform != "win32" and os.fork():
        os._exit(0)

    def report(line: str) -> None:
        with contextlib.suppress(OSError):  # the shim may be gone already
            os.write(1, " ".join(line.split()).encode(errors="replace") + b"\n")
        # Stderr too: it is the log, which Windows cannot rotate while it is held open.
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)

    try:
        from ask_daemon.web.loading import loading

        with loading():
            from ask_daemon.daemon.process import run_in_background

        run_in_background(json.loads(os.environ.pop("ASKD_START_FLAGS", "{}")), report)
    except Exception as error:
        logging.exception("The daemon failed")
        report(f"{type(error).__name__}: {error}.")
        sys.exit(1)


main()
