"""The daemon's process, for when it cannot be reached over HTTP, and the client's. Imported only when needed."""

import contextlib
import itertools
import os
import re
import time

import psutil

# They stand between a client and the hook or shim that it starts.
_LAUNCHERS = frozenset(
    {"sh", "bash", "dash", "zsh", "fish", "ash", "env", "cmd", "powershell", "pwsh", "uv", "uvx", "askd", "askd-mcp"}
)
_OWN_PROGRAM = re.compile(r"(.*[/\\])?askd(-mcp)?\.exe", re.IGNORECASE)
_OWN_MODULES = (["-P", "-m", "ask_shim"], ["-P", "-m", "ask_daemon.cli"])
MAX_LAUNCHERS = 8
_ENDED = (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)


def client_of(process: psutil.Process) -> psutil.Process:
    """This process, or if it only launches programs, the nearest above it that does more, or else the topmost."""
    for _ in range(MAX_LAUNCHERS):
        if not (_is_launcher(process) and (parent := process.parent())):
            break
        process = parent
    return process


def is_orphaned(top: psutil.Process) -> bool:
    """Whether the client had died before `client_of` looked for it."""
    if top.pid == 1:  # which adopts orphans, where Windows leaves them with no parent
        return True
    # Git for Windows starts a new process for each exec, so its shells lose their parents anyway.
    return _is_launcher(top) and not top.parent() and top.name().lower() not in ("sh.exe", "bash.exe")


def _is_launcher(process: psutil.Process) -> bool:
    """On Windows a virtual environment's python.exe is one: it passes its arguments to the real Python."""
    name = process.name().lower().removesuffix(".exe")
    if name.startswith("python") and (words := process.cmdline()[1:]):
        return bool(_OWN_PROGRAM.fullmatch(words[0])) or words[:3] in _OWN_MODULES
    return name in _LAUNCHERS


def wait_for_client() -> None:
    """Until the program that started this one has died; for ever if it cannot be watched."""
    with contextlib.suppress(psutil.Error):
        client = client_of(psutil.Process(os.getppid()))
        with contextlib.suppress(psutil.NoSuchProcess):  # it died just after it was found
            if is_orphaned(client):
                return
            if psutil.WINDOWS:
                client.wait()
            while _status(client) not in _ENDED:
                time.sleep(0.5)
        return
    while True:
        time.sleep(3600)


def started_at(pid: int, started: float) -> psutil.Process | None:
    """The process with this id, unless that has passed to another."""
    with contextlib.suppress(psutil.Error, ValueError, OverflowError):
        if abs((process := psutil.Process(pid)).create_time() - started) < 0.01:
            return process
    return None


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
    while _status(process) not in _ENDED:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def _status(process: psutil.Process) -> str:
    with contextlib.suppress(psutil.Error):
        if process.is_running():
            return process.status()
    return psutil.STATUS_DEAD
