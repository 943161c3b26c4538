"""Bringing up an agent's terminal. Its variables are the agent's text: each is matched, and passed as an argument."""

import contextlib
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping
from typing import NamedTuple

import psutil

from ask_daemon.model.agents import AgentRecord
from ask_daemon.model.base import shorten
from ask_daemon.model.errors import Conflict

PATIENCE_SECONDS = 10  # macOS may first ask the person to allow it

_PATH = r"/[^\x00-\x1f]{1,1000}"
_PATTERNS = {
    "TMUX": rf"({_PATH}),\d+,-?\d+",
    "TMUX_PANE": r"(%\d{1,9})",
    "WEZTERM_PANE": r"(\d{1,9})",
    "WEZTERM_UNIX_SOCKET": r"([^\x00-\x1f]{1,1000})",
    "KITTY_WINDOW_ID": r"(\d{1,9})",
    "KITTY_LISTEN_ON": rf"(unix:(?:{_PATH}|@[^\x00-\x1f]{{1,200}}))",  # never tcp:, which could be any host
    "ITERM_SESSION_ID": r"\w+:([0-9A-Fa-f][0-9A-Fa-f-]{35})",
    "tty": r"(/dev/[\w/]{1,40})",
}
_PROGRAM_TITLES = {"Apple_Terminal": "Terminal", "iTerm.app": "iTerm2", "vscode": "VS Code"}
_ITERM_SCRIPT = """on run argv
tell application "iTerm2"
repeat with theWindow in windows
repeat with theTab in tabs of theWindow
repeat with theSession in sessions of theTab
if id of theSession is item 1 of argv then
select theSession
select theTab
select theWindow
activate
return
end if
end repeat
end repeat
end repeat
end tell
error "No session has this id."
end run"""
_TERMINAL_SCRIPT = """on run argv
tell application "Terminal"
repeat with theWindow in windows
repeat with theTab in tabs of theWindow
if tty of theTab is item 1 of argv then
set selected of theTab to true
set miniaturized of theWindow to false
set index of theWindow to 1
activate
return
end if
end repeat
end repeat
end tell
error "No tab has this tty."
end run"""


class Command(NamedTuple):
    words: list[str]
    variables: Mapping[str, str] = {}


def _checked(variables: Mapping[str, str]) -> dict[str, str]:
    matches = {name: re.fullmatch(pattern, variables.get(name, ""), re.ASCII) for name, pattern in _PATTERNS.items()}
    return {name: match[1] for name, match in matches.items() if match}


def _is_in_tmux(values: Mapping[str, str]) -> bool:
    return "TMUX" in values and "TMUX_PANE" in values


def _program(variables: Mapping[str, str]) -> str | None:
    """A terminal inherits the variables of the one that started it, but sets TERM_PROGRAM anew. kitty sets none."""
    name = variables.get("TERM_PROGRAM") or ("kitty" if variables.get("KITTY_WINDOW_ID") else None)
    return name and _PROGRAM_TITLES.get(name, shorten(name, 40))


def place(variables: Mapping[str, str]) -> str | None:
    """The terminal, in words that need no translation."""
    values = _checked(variables)
    parts = [f"tmux {values['TMUX_PANE']}"] if _is_in_tmux(values) else [_program(variables), values.get("tty")]
    return " · ".join(filter(None, [*parts, "SSH" if variables.get("SSH_CONNECTION") else None])) or None


def focus_command(variables: Mapping[str, str], platform: str = sys.platform) -> Command | None:
    """For a terminal that has one. Over SSH, the window is on another machine."""
    values, program = _checked(variables), None if variables.get("SSH_CONNECTION") else _program(variables)
    if program == "WezTerm" and "WEZTERM_PANE" in values:
        socket = {name: value for name, value in values.items() if name == "WEZTERM_UNIX_SOCKET"}
        return Command(
            ["wezterm", "cli", "--no-auto-start", "activate-pane", "--pane-id", values["WEZTERM_PANE"]], socket
        )
    if program == "kitty" and "KITTY_WINDOW_ID" in values and "KITTY_LISTEN_ON" in values:
        window = f"id:{values['KITTY_WINDOW_ID']}"
        return Command(["kitten", "@", "--to", values["KITTY_LISTEN_ON"], "focus-window", "--match", window])
    if platform == "darwin" and program == "iTerm2" and "ITERM_SESSION_ID" in values:
        return Command(["osascript", "-e", _ITERM_SCRIPT, values["ITERM_SESSION_ID"]])
    if platform == "darwin" and program == "Terminal" and "tty" in values:
        return Command(["osascript", "-e", _TERMINAL_SCRIPT, values["tty"]])
    return None


def can_jump(record: AgentRecord) -> bool:
    """Only an agent on this machine has a `process`, whatever host it names."""
    if record.has_ended or not record.process:
        return False
    return _is_in_tmux(_checked(record.terminal)) or focus_command(record.terminal) is not None


def jump(record: AgentRecord, environ: Mapping[str, str]) -> None:
    """It blocks, so call it in a thread. Raises `Conflict`, which says where the agent is."""
    if record.has_ended:
        raise Conflict("This agent has ended.")
    if not can_jump(record):
        where = [
            record.host and f"on {record.host}",
            *(f"in {one}" for one in (record.path, place(record.terminal)) if one),
        ]
        known = ", ".join(filter(None, where))
        raise Conflict("This agent's terminal cannot be brought up." + (f" It runs {known}." if known else ""))
    if _is_in_tmux(values := _checked(record.terminal)):
        _jump_in_tmux(values["TMUX"], values["TMUX_PANE"], environ)
    elif command := focus_command(record.terminal):
        _run(command, environ)


def _jump_in_tmux(socket: str, pane: str, environ: Mapping[str, str]) -> None:
    def tmux(*words: str) -> str:
        return _run(Command(["tmux", "-S", socket, *words]), environ)

    session = tmux(
        "select-window", "-t", pane, ";", "select-pane", "-t", pane, ";", "display", "-pt", pane, "#{session_id}"
    )
    listed = tmux("list-clients", "-F", "#{session_id} #{client_activity} #{client_pid} #{client_name}")
    clients = [line.split(" ", 3) for line in listed.splitlines()]
    if not clients:
        attach = shlex.join(["tmux", "-S", socket, "attach", "-t", pane])
        raise Conflict(f"No terminal is attached to its tmux. This attaches one: {attach}")
    # One that already shows the session, or else the one used last.
    _, _, pid, name = max(clients, key=lambda client: (client[0] == session.strip(), int(client[1])))
    tmux("switch-client", "-c", name, "-t", pane)
    # The agent's other variables are those of the terminal that started tmux, which may be long gone.
    with contextlib.suppress(psutil.Error, Conflict):
        if command := focus_command(psutil.Process(int(pid)).environ() | {"tty": name}):
            _run(command, environ)


def _run(command: Command, environ: Mapping[str, str]) -> str:
    program = command.words[0]
    try:
        done = subprocess.run(
            command.words,
            env={**environ, **command.variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=PATIENCE_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise Conflict(f"{program} did not answer within {PATIENCE_SECONDS} seconds.") from None
    except OSError as error:
        raise Conflict(f"{program} could not be run: {error.strerror}.") from None
    if done.returncode:
        raise Conflict(f"{program} failed: {shorten(done.stderr, 300) or f'status {done.returncode}'}")
    return done.stdout
