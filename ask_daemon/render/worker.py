"""Costly work in a process of its own, which can be ended and which gives its memory back."""

import faulthandler
import subprocess
import sys

if sys.platform == "win32":
    NO_WINDOW = subprocess.CREATE_NO_WINDOW
else:
    NO_WINDOW = 0


def command(module: str, seconds: float, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", module, str(seconds), *arguments]


def run(module: str, seconds: float, data: bytes, *arguments: str) -> bytes | None:
    """What the module prints when it is given `data`. None if it fails or takes longer."""
    words = command(module, seconds, *arguments)
    try:
        done = subprocess.run(
            words, input=data, capture_output=True, timeout=seconds, check=True, creationflags=NO_WINDOW
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout


def job() -> tuple[bytes, list[str]]:
    """In the worker: its data and arguments. It keeps the time limit too, in case whoever started it is gone."""
    faulthandler.dump_traceback_later(float(sys.argv[1]), exit=True)
    return sys.stdin.buffer.read(), sys.argv[2:]
