"""The daemon's process, for when it cannot be reached over HTTP. Imported only then."""

import contextlib
import itertools
import os
import time

import psutil


def holder_of(lock_file: str, likely_pid: int | None = None) -> psutil.Process | None:
    """The daemon that has this lock file open. Unlike a recorded pid and start time, that is never out of date."""
    path = os.path.realpath(lock_file)
    for pid in itertools.chain([likely_pid] if likely_pid else [], psutil.pids()):
        with contextlib.suppress(psutil.Error, ValueError, OverflowError):
            process = psutil.Process(pid)
            could_be = pid == likely_pid or _is_daemon(process.cmdline())  # listing every process's files is slow
            if could_be and pid != os.getpid() and any(file.path == path for file in process.open_files()):
                return process
    return None


def _is_daemon(words: list[str]) -> bool:
    """Shims open the lock file too, to see whether it is held."""
    return words[-1:] == ["ask_daemon"] or ("serve" in words and "--stdio" not in words)


def is_suspended(process: psutil.Process) -> bool:
    return _status(process) in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)


def not_answering(process: psutil.Process) -> str:
    """What to tell the person."""
    text = f"askd is running (pid {process.pid}) but not answering."
    if is_suspended(process) and os.name == "posix":
        return f"{text} It is suspended: `kill -CONT {process.pid}` resumes it, and `askd stop` ends it."
    return f"{text} Unless it is just starting, end it with `askd stop`; open asks are kept."


def terminate(process: psutil.Process) -> None:
    with contextlib.suppress(psutil.Error):
        process.terminate()
        process.resume()  # a suspended process handles no signal


def wait_or_kill(process: psutil.Process, seconds: float) -> bool:
    """Whether it ended by itself."""
    if _wait(process, seconds):
        return True
    with contextlib.suppress(psutil.Error):
        process.kill()
    _wait(process, 5)
    return False


def _wait(process: psutil.Process, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while _status(process) not in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def _status(process: psutil.Process) -> str:
    with contextlib.suppress(psutil.Error):
        if process.is_running():
            return process.status()
    return psutil.STATUS_DEAD
