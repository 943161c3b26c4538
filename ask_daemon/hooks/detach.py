"""Going on with an event in a process that the client does not wait for."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from typing import TYPE_CHECKING

from ask_daemon.integrations.base import DETACHED_FROM, Json, Watch

if TYPE_CHECKING:
    from ask_daemon.hooks.link import Link

RETURN_SECONDS = 45  # the daemon would not see that a much older report is out of order
RETRY_PAUSE_SECONDS = 1


def detach(event: Json) -> None:
    """Start this hook again, with the same flags."""
    client_pid, flags = os.getppid(), 0
    if sys.platform == "win32":  # the parent is a launcher, which ends with this process
        from ask_daemon.service import processes

        client_pid, flags = processes.client_pid(client_pid), subprocess.CREATE_NO_WINDOW
    with tempfile.TemporaryFile() as given:  # writing a long prompt to a pipe would wait for the reader
        given.write(json.dumps(event | {DETACHED_FROM: client_pid}).encode())
        given.seek(0)
        subprocess.Popen(
            [sys.executable, "-P", "-m", "ask_daemon.cli", *sys.argv[1:]],
            stdin=given,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=flags,
        )


def send_reports(link: "Link", watch: Watch) -> None:
    """Each waits a while for a daemon that is being restarted."""
    from ask_shim.connection import Unreachable

    for report in watch.reports:
        deadline = (report.at or time.time()) + RETURN_SECONDS
        while True:
            with contextlib.suppress(Unreachable):
                link.report(report)
                break
            if time.time() > deadline:
                break
            time.sleep(RETRY_PAUSE_SECONDS)
