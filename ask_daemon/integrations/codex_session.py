"""Codex runs its hooks under a background server that outlives its terminals. This finds a conversation's terminal."""

import contextlib
import functools
import itertools
import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from ask_daemon.integrations.base import Json
from ask_daemon.integrations.clock import start_time
from ask_daemon.integrations.codex_turns import began_in_a_terminal
from ask_daemon.integrations.session_files import SessionFiles
from ask_daemon.model.errors import AskdError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from psutil import Process

QUEUE_SECONDS = 30
MAX_SHELLS = 4  # between Codex and its hook
OPENING_SECONDS = 5  # a terminal makes its first conversation as it starts
TYPED_SECONDS = 8  # Linux keeps a terminal's time of last input no finer
_WITHOUT_INTERFACE = frozenset({"app-server", "exec", "e", "review", "queue", "mcp", "mcp-server", "exec-server"})


class Interface(NamedTuple):
    """The process that shows a conversation in a terminal."""

    pid: int
    started: float
    is_certain: bool  # no other could be meant

    def is_alive(self) -> bool:
        import psutil

        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self.pid)
            return abs(_started(process) - self.started) < 2 and process.status() != psutil.STATUS_ZOMBIE
        return False

    def environ(self) -> dict[str, str]:
        import psutil

        with contextlib.suppress(psutil.Error):
            return psutil.Process(self.pid).environ()
        return {}


@functools.cache
def _parent() -> "Process | None":
    """The Codex that runs this hook."""
    import psutil

    with contextlib.suppress(psutil.Error):
        return next(filter(_is_codex, psutil.Process().parents()[:MAX_SHELLS]), None)
    return None


def _is_codex(process: "Process") -> bool:
    name = process.name().lower().removesuffix(".exe")
    return name == "codex" or name.startswith(("codex-x86_64", "codex-aarch64"))


def _started(process: "Process") -> float:
    """Counted from the boot on Linux, where setting the clock moves the other kind."""
    import psutil

    return process.create_time() - (psutil.boot_time() if psutil.LINUX else 0)


def _has_interface(process: "Process") -> bool:
    has_terminal = not hasattr(process, "terminal") or process.terminal()
    return bool(has_terminal) and _WITHOUT_INTERFACE.isdisjoint(process.cmdline()[1:])


def interface_of(event: Json, *, was_typed: bool) -> Interface | None:
    """It may have ended. One that has is replaced only at a prompt, as after `codex resume`."""
    session_files = SessionFiles(str(event.get("session_id")))
    known = None
    with contextlib.suppress(TypeError):
        known = Interface(**session_files.read("interface"))
    if known and (not was_typed or known.is_alive()):
        return known
    if found := _find(event):
        session_files.write("interface", found._asdict())
    return found or known


def _find(event: Json) -> Interface | None:
    import psutil

    parent = _parent()
    with contextlib.suppress(psutil.Error):
        if parent and _has_interface(parent):
            return Interface(parent.pid, _started(parent), is_certain=True)
        if not parent or "--managed-daemon" not in parent.cmdline() or not began_in_a_terminal(event):
            return None
    candidates = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if _is_codex(process) and _has_interface(process) and _home(process.environ()) == _home(dict(os.environ)):
                candidates.append(_candidate(process, event))
    return choose(candidates, _created_at(str(event.get("session_id"))))


class Candidate(NamedTuple):
    interface: Interface
    opened_at: float
    typed_at: float
    is_in_folder: bool
    names_session: bool


def _candidate(process: "Process", event: Json) -> Candidate:
    device = process.terminal() if hasattr(process, "terminal") else None
    words = process.cmdline()
    moves = [after for flag, after in itertools.pairwise(words) if flag in ("-C", "--cd")]
    return Candidate(
        Interface(process.pid, _started(process), is_certain=False),
        opened_at=time.time() - _age(process),
        typed_at=os.stat(device).st_atime if device else 0,
        is_in_folder=Path(process.cwd(), *moves).resolve() == Path(str(event.get("cwd"))).resolve(),
        names_session=event.get("session_id") in words,
    )


def _age(process: "Process") -> float:
    """Linux gives its time of boot only to the second."""
    if hasattr(time, "CLOCK_BOOTTIME"):
        return time.clock_gettime(time.CLOCK_BOOTTIME) - _started(process)
    return time.time() - process.create_time()


def choose(candidates: list[Candidate], created_at: float) -> Interface | None:
    """Codex does not say which terminal has a conversation. Each clue that fits any of them rules out the rest."""
    latest_input = max((one.typed_at for one in candidates), default=0)
    for fits in (
        lambda one: one.names_session,
        lambda one: one.is_in_folder,
        lambda one: one.typed_at >= latest_input - TYPED_SECONDS,
        lambda one: 0 <= created_at - one.opened_at < OPENING_SECONDS,
    ):
        candidates = list(filter(fits, candidates)) or candidates
    best = max(candidates, key=lambda one: (one.typed_at, one.opened_at), default=None)
    return best.interface._replace(is_certain=len(candidates) == 1) if best else None


def _created_at(session: str) -> float:
    """Its id is a UUID of version 7, which begins with the time."""
    with contextlib.suppress(ValueError):
        return int(session.replace("-", "")[:12], 16) / 1000
    return 0


def _home(environ: dict[str, str]) -> str:
    folder = environ.get("HOME") or environ.get("USERPROFILE", "")
    return os.path.realpath(environ.get("CODEX_HOME") or os.path.join(folder, ".codex"))


def note_interruption(session: str) -> None:
    SessionFiles(session).write("interrupted", {"at": start_time()})


def was_typed(session: str) -> bool:
    """Of a prompt, once. A reply from askd is a prompt too, but does not show what its terminal has on screen."""
    session_files = SessionFiles(session)
    queued_at = session_files.read("queued").get("at")
    session_files.remove("queued")
    return not (isinstance(queued_at, float) and time.time() < queued_at + QUEUE_SECONDS)


def queue(session: str, text: str) -> int:
    """Send a prompt, with the very Codex that runs the conversation."""
    import psutil

    # Codex would accept it, and keep it back until a typed prompt's turn has ended. That prompt starts a new listener.
    interrupted_at = SessionFiles(session).read("interrupted").get("at")
    if isinstance(interrupted_at, float) and start_time() < interrupted_at < time.time():
        raise AskdError("Codex takes no message after an interrupted turn. Reply in its terminal.")
    program = "codex"
    with contextlib.suppress(psutil.Error):
        if (parent := _parent()) and os.path.isfile(parent.exe()):
            program = parent.exe()
    command = [program, "queue", f"--thread={session}", f"--message={text}"]
    SessionFiles(session).write("queued", {"at": time.time()})
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=QUEUE_SECONDS)
    except (subprocess.TimeoutExpired, ValueError, OSError) as error:
        cause = f"it took over {QUEUE_SECONDS} s" if isinstance(error, subprocess.TimeoutExpired) else error
        raise AskdError(f"`codex queue` failed: {cause}.") from None
    if done.returncode:
        raise AskdError(f"`codex queue` failed: {done.stderr.decode(errors='replace').strip()[-500:]}")
    return 0
