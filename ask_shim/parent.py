"""Noticing that the client has died. Its pipes can outlive it, in a process that inherited them."""

import os
import sys
import time


def wait_for_death(parent_pid: int) -> None:
    if sys.platform == "win32":
        from ask_shim import processes

        processes.wait_for_client()
        return
    import select

    try:
        select.select([os.pidfd_open(parent_pid)], [], [])  # type: ignore[attr-defined,unused-ignore]
    except (AttributeError, OSError):
        # Only Linux has pidfds. An orphan is adopted, so its parent's id changes.
        while os.getppid() == parent_pid:
            time.sleep(1)
