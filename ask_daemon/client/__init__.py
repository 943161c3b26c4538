"""Asking from a Python script.

from ask_daemon.client import approve

if approve("Drop the table?"):
    drop()
"""

import contextlib
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ask_daemon.client.api import Client
from ask_daemon.client.exits import Exit, exit_for
from ask_shim.connection import DaemonError

__all__ = ["Answer", "DaemonError", "Result", "approve", "ask", "ask_user"]


@dataclass(frozen=True)
class Answer:
    id: str
    selected: tuple[str, ...]
    free_text: str | None
    value: bool | int | float | None
    approved: bool | None
    note: str | None
    text: str | None  # of an editable approval: what was approved, which may not be what was proposed


@dataclass(frozen=True)
class Result:
    id: str
    status: Literal["answered", "declined", "expired", "cancelled"]
    answers: tuple[Answer, ...]  # empty unless it is answered
    reason: str | None
    _consents: bool

    def __bool__(self) -> bool:
        """True only if it is answered with nothing rejected, so that `if ask(…):` is safe."""
        return self._consents


def ask(
    question: str,
    options: Sequence[str] = (),
    *,
    kind: Literal["choice", "multi", "text", "number", "boolean", "approve"] | None = None,
    context: str | None = None,
    timeout: float | None = None,
) -> Result:
    """Ask one question and wait. `timeout` is in seconds."""
    questions = [{"question": question, "options": list(options), "kind": kind}]
    return ask_user({"questions": questions, "context": context, "timeoutSeconds": timeout})


def approve(question: str, *, context: str | None = None, timeout: float | None = None) -> bool:
    """True only if a person approves. A rejection, a decline and expiry are all False."""
    return bool(ask(question, kind="approve", context=context, timeout=timeout))


def ask_user(arguments: Mapping[str, Any], *, url: str | None = None, token: str | None = None) -> Result:
    """Ask with the tool's own arguments and wait. Raises `DaemonError` for bad arguments, or if askd is out of reach.

    With no `url` and no ASKD_URL it uses this machine's daemon, and starts it if need be.
    """
    with contextlib.closing(Client(owner=False, url=url, token=token)) as client:
        result = client.ask(arguments, os.path.basename(sys.argv[0]) or "Python", will_wait=True)
        result = client.wait_or_cancel(result)
    answers = tuple(
        Answer(
            entry["id"], tuple(entry["selected"]), *map(entry.get, ("freeText", "value", "approved", "note", "text"))
        )
        for entry in result.get("answers", ())
    )
    return Result(result["id"], result["status"], answers, result.get("reason"), exit_for(result) is Exit.ANSWERED)
