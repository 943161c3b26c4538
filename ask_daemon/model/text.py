"""Cutting text. It needs no pydantic, so the list commands and hooks can load it."""

import re


def shorten(text: str, width: int) -> str:
    """`text` on one line of at most `width` characters."""
    line = " ".join(text[: width * 8].split())
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def closing_question(message: str) -> str | None:
    """Its last paragraph, if that asks something."""
    last = message[-1200:].strip().rpartition("\n\n")[2]
    return last if re.search(r"\?(\W|$)|？", last) and "```" not in last else None
