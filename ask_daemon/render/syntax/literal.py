"""Marks that belong to a command or a path, and that Markdown would swallow: `rm build/*/tmp/*`, `__init__.py`."""

import re

from markdown_it.rules_inline import StateInline

_ANYWHERE = re.compile(
    r"""__+                                           # nobody means bold by these
      | (?<=[/\\]) (?: \*+(?![\w*]) | \*(?!\*) )      # a wildcard after a slash
      | (?<![^\s"'=]) (?: \*(?=[./]) | \*\*(?=/\*) )  # or at the start of a name
      | (?<=[A-Za-z0-9]) \* (?=[A-Za-z0-9])           # or in the middle of one
    """,
    re.VERBOSE,
)
# Of the marks that vanish, text to be approved keeps only bold, which no command can be mistaken for.
_TO_BE_APPROVED = re.compile(r"(?<!\*)\*(?!\*)|(?<=/)\*+|\*++(?=/)|(?<=[A-Za-z0-9])\*++(?=[A-Za-z0-9])|_+|\\+|&|~+")
_WINDOWS_PATH = re.compile(r"(?:\b[A-Za-z]:|\\[A-Za-z])\S*+\Z")


def literal_marks(state: StateInline, silent: bool) -> bool:
    source, at = state.src, state.pos
    if source[at] not in "*_\\&~":
        return False
    found = _ANYWHERE.match(source, at, state.posMax)
    if state.env.get("exact"):
        found = found or _TO_BE_APPROVED.match(source, at, state.posMax)
    elif found and found[0] == "**" and source[at - 1 : at] == "/" and _bold_is_open(state):
        return False  # as in **src/**
    marks = found[0] if found else "\\" if source[at] == "\\" and _in_windows_path(source, at) else ""
    if not silent:
        state.pending += marks
    state.pos += len(marks)
    return bool(marks)


def _bold_is_open(state: StateInline) -> bool:
    return any(mark.marker == ord("*") and mark.length == 2 and not mark.close for mark in state.delimiters[-1:])


def _in_windows_path(source: str, at: int) -> bool:
    if source.startswith("\\\\", at) and source[at + 2 : at + 3].isalnum() and not source[at - 1 : at].strip():
        return True  # \\server
    return bool(_WINDOWS_PATH.search(source, max(0, at - 260), at))
