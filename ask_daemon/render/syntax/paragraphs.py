"""What models write as they would for GitHub or a terminal: task lists, alerts, and drawings with no fence."""

import re

from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.rules_core import StateCore

_DRAWN = re.compile(r"[\u2502-\u2570]|^\s*\+[-=]{3,}", re.MULTILINE)  # corners and uprights; not rules alone
_TASK = re.compile(r"\[([ xX])\] ")
_ALERT = re.compile(r"\[!(NOTE|TIP|IMPORTANT|WARNING|CAUTION)\]", re.IGNORECASE)


def paragraph_or_drawing(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    paragraph(state, start, end, silent)
    lines = state.tokens[-2].content.split("\n")
    if sum(bool(_DRAWN.search(line)) for line in lines) > 1:
        del state.tokens[-3:]
        token = state.push("fence", "code", 0)
        token.content, token.map = state.getLines(start, state.line, state.blkIndent, True), [start, state.line]
    return True


def markers(state: StateCore) -> None:
    for outer, inline in zip(state.tokens, state.tokens[2:], strict=False):
        if inline.type != "inline":
            continue
        if outer.type == "list_item_open" and (task := _TASK.match(inline.content)):
            inline.content = f"{'☐' if task[1] == ' ' else '☑'} {inline.content[task.end() :]}"
        elif outer.type == "blockquote_open" and (alert := _ALERT.match(inline.content)):
            inline.content = f"**{alert[1].capitalize()}**{inline.content[alert.end() :]}"
            outer.attrs["class"] = "alert warn" if alert[1].upper() in ("WARNING", "CAUTION") else "alert"
