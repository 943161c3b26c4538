"""Small private files that other processes read while they are being replaced."""

from __future__ import annotations

import json
import os
import time

TYPE_CHECKING = False  # importing typing would add to every shim's start-up and memory
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def make_private_folder(path: str) -> None:
    """Like `os.makedirs`, which gives its mode to the last folder only."""
    if not os.path.isdir(path):
        parent = os.path.dirname(path)
        if parent and parent != path:
            make_private_folder(parent)
        os.makedirs(path, 0o700, exist_ok=True)


def write_private(path: str, data: bytes, *, durable: bool = True) -> None:
    """Replace `path` in one step with a file that only its owner can read. A symbolic link is followed."""
    path = os.path.realpath(path)
    changed = [os.path.dirname(path)]
    while durable and not os.path.isdir(changed[-1]) and os.path.dirname(changed[-1]) != changed[-1]:
        changed.append(os.path.dirname(changed[-1]))
    make_private_folder(changed[0])
    temporary = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _retry_while_open(lambda: os.replace(temporary, path))
    except OSError:
        remove(temporary)
        raise
    if durable:
        for folder in changed:
            _fsync_folder(folder)


def _fsync_folder(folder: str) -> None:
    """Flushing a file does not flush its name, nor those of the new folders above it."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        return  # Windows cannot open a folder, and some file systems cannot flush one


def _retry_while_open(change: Callable[[], None]) -> None:
    """Windows refuses to replace or remove a file for the moment that another process has it open."""
    for _ in range(50 if os.name == "nt" else 0):
        try:
            return change()
        except PermissionError:
            time.sleep(0.01)
    return change()


def remove(path: str) -> None:
    try:
        _retry_while_open(lambda: os.remove(path))
    except FileNotFoundError:
        return


def read_object(path: str) -> dict[str, Any]:
    """The JSON object in a file that askd can make again; empty if it is missing or damaged."""
    try:
        with open(path, "rb") as file:
            value = json.loads(file.read())
    except (OSError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}


def first_line(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.readline().strip()
    except OSError:
        return ""


def stamp(path: str) -> str:
    """Changes whenever the file does."""
    try:
        status = os.stat(path)
    except OSError:
        return "missing"
    return f"{status.st_mtime_ns}:{status.st_size}:{status.st_ino}"
