"""The lines for AGENTS.md that tell a model when to ask."""

import re
from pathlib import Path

from ask_daemon.config.textfile import append_lines, cut_lines
from ask_daemon.install.changes import Change

LINES = """\
## Asking me

Use askd's `ask_user` tool instead of guessing or ending your turn with a question: before anything
destructive or hard to undo, when a requirement is unclear, and when the choice is mine.
Look up what you can first. I cannot see your conversation, so give the context and recommend an option.
If the status is `open`, call `ask_status` until I answer. No answer is never consent.
"""
# Never across another opening marker: after one that has lost its end, the text is the user's.
_BLOCK = re.compile(
    r"(?:^\r?\n)?^<!-- askd -->\r?$(?:(?!<!-- askd -->).)*?^<!-- /askd -->\r?\n?", re.DOTALL | re.MULTILINE
)


def add(folder: Path) -> list[Change]:
    """A block that is there already may have been reworded, and stays."""
    change = Change.of(folder / "AGENTS.md")
    if _BLOCK.search(change.before):
        return []
    gap = "\n" if change.before else ""
    change.after = append_lines(change.before, f"{gap}<!-- askd -->\n{LINES}<!-- /askd -->")
    return [change]


def remove(folder: Path) -> list[Change]:
    change = Change.of(folder / "AGENTS.md")
    for block in reversed(list(_BLOCK.finditer(change.before))):
        change.after = cut_lines(change.after, *block.span())
    return [change] if change.after != change.before else []
