"""Marks that belong to a command or a path, and that Markdown would swallow: `rm build/*/tmp/*`, `__init__.py`."""

import re

from markdown_it.rules_inline import StateInline, backtick

_ANYWHERE = re.compile(
    r"""__+                                           # nobody means bold by these
      | (?<=[/\\]) (?: \*+(?![\w*]) | \*(?!\*) )      # a wildcard after a slash
      | (?<![^\s"'=]) (?: \*(?=[./]) | \*\*(?=/\*) )  # or at the start of a name
      | (?<=[A-Za-z0-9\u00c0-\u06ff]) \* (?=[A-Za-z0-9\u00c0-\u06ff])     # or in the middle of one
      | (?<=[_-]) \* (?=\.\w)                         # or before its extension
      | (?<=\d) \*\* (?=\d)                           # a power
      | (?<=[ ]) \\ (?=\n)                            # a command's line that goes on
    """,
    re.VERBOSE,
)
# Of the marks that vanish, text to be approved keeps only bold, which no command can be mistaken for.
_TO_BE_APPROVED = re.compile(r"(?<!\*)\*(?!\*)|(?<=/)\*+|\*++(?=/)|(?<=[A-Za-z0-9])\*++(?=[A-Za-z0-9])|_+|\\+|&|~+")
# These may end emphasis, and never start it: COUNT(*), "*", *_test.go, x**2, pages/_app.
_NO_OPENER = re.compile(r"""\*[.,;:)\]_]|(?<=["'(])\*["']|(?<=[A-Za-z0-9)])\*\*[A-Za-z0-9]|(?<=/)_""")
# Nor do these, which are pointers: char *p, Node *next = …
_AFTER_TYPE = re.compile(r"\b(?:char|int|void|(?:struct|const) \w+|\w+_t) \Z")
_DECLARED = re.compile(r"\*\w++(?: = |[;)\[])")
_WINDOWS_PATH = re.compile(r"(?:\b[A-Za-z]:|\\[A-Za-z]|%\w+%|(?<![^\s(\"'])\.\.?(?=\\|\Z))\S*+\Z")
_REST_OF_WINDOWS_PATH = re.compile(r"\\[\w.-]{1,260}\\[A-Za-z]")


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


def may_open_emphasis(source: str, at: int) -> bool:
    is_pointer = _DECLARED.match(source, at) or (source[at] == "*" and _AFTER_TYPE.search(source, max(0, at - 40), at))
    return not (is_pointer or _NO_OPENER.match(source, at))


def code_span(state: StateInline, silent: bool) -> bool:
    """Keeps every space and line break, apart from the padding that a backtick at either end needs."""
    start, count = state.pos, len(state.tokens)
    if not backtick(state, silent):
        return False
    if len(state.tokens) > count and (token := state.tokens[-1]).type == "code_inline" and "`" not in token.content:
        token.content = state.src[start + len(token.markup) : state.pos - len(token.markup)]
    return True


def _bold_is_open(state: StateInline) -> bool:
    return any(mark.marker == ord("*") and mark.length == 2 and not mark.close for mark in state.delimiters[-1:])


def _in_windows_path(source: str, at: int) -> bool:
    if source.startswith("\\\\", at) and source[at + 2 : at + 3].isalnum() and not source[at - 1 : at].strip():
        return True  # \\server
    return bool(_WINDOWS_PATH.search(source, max(0, at - 260), at) or _REST_OF_WINDOWS_PATH.match(source, at))
