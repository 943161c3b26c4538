"""What models write as they would for GitHub or a terminal: task lists, alerts, and drawings with no fence."""

import re

from markdown_it.parser_block import RuleFuncBlockType
from markdown_it.rules_block import StateBlock, blockquote, paragraph
from markdown_it.rules_core import StateCore

from ask_daemon.render.syntax.lines import push_code, text_of

DRAWING = "drawing"  # the language of code whose lines must not wrap
_DRAWN = re.compile(
    r"""[\u2502-\u259f]                                    # corners, uprights and bars; not rules alone
      | ^\s*+ (?: \+[-=]{3} | \|.*\|\s*$ | [|\s]*[|`+\\]--  # the same in ASCII
                | [|/\\^v+<>↑↓▲▼][|/\\^v+<>↑↓▲▼\s-]*+$ )""",
    re.VERBOSE,
)
_GAP = re.compile(r"[^\s.?!]  ++\S|\S   ++\S|\S *+\t\s*+\S")  # wider than after a sentence
_MARKED_UP = re.compile(r"\*\*\w|`[^`]+`|\]\(")
_RULE = re.compile(r"[-=]{2}[-=+ ]*")
_GIT_STATUS = re.compile(r" ?(?:[MADRCU]{1,2}|\?\?)  ?[^\s./]*+[./]\S*")  # its columns tell staged from unstaged
_PROMPT = ">>> "  # Python's
_NO_QUOTATION = re.compile(rf">[=\d]|{_PROMPT}")
_SCHEDULE = re.compile(r"\*(?=(?: +[^\s*]+){0,3} +\*)(?: +[\d*][\d*/,-]*+){4}(?!\S)")  # cron's, with a second star
_TASK = re.compile(r"\[([ xX])\] ")
_ALERT = re.compile(r"\[!(NOTE|TIP|IMPORTANT|WARNING|CAUTION)\]", re.IGNORECASE)


def paragraph_or_drawing(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    paragraph(state, start, end, silent)
    lines = state.tokens[-2].content.split("\n")
    if lines[0].startswith(_PROMPT) or sum(map(_is_drawn, lines)) > 1:
        del state.tokens[-3:]
        _push_drawing(state, start, state.line)
    return True


def ruled_columns(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Columns with a line under their headers, as SQL shells print them. Markdown would make a heading of that."""
    stop = start + 2
    if stop >= end or not _RULE.fullmatch(text_of(state, start + 1).strip()):
        return False
    if not all(_has_columns(text := text_of(state, line)) or " | " in text for line in (start, stop)):
        return False
    while stop < end and state.sCount[stop] >= state.blkIndent and text_of(state, stop).strip()[:3] not in ("", "```"):
        stop += 1
    _push_drawing(state, start, stop)
    return True


def _is_drawn(line: str) -> bool:
    return bool(_DRAWN.search(line) or _GIT_STATUS.fullmatch(line)) or _has_columns(line)


def _has_columns(line: str) -> bool:
    return bool(_GAP.search(line)) and not _MARKED_UP.search(line)


def _push_drawing(state: StateBlock, start: int, stop: int) -> None:
    push_code(state, start, stop, DRAWING, state.getLines(start, stop, state.blkIndent, True))


def quotation(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Not ">= 3.11", ">50%" or ">>> 1 + 1"."""
    is_text = _NO_QUOTATION.match(state.src, state.bMarks[start] + state.tShift[start])
    return not is_text and blockquote(state, start, end, silent)


def unless_schedule(rule: RuleFuncBlockType) -> RuleFuncBlockType:
    """The stars of "* * * * * backup" are neither bullets nor a line."""

    def apply(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        is_text = _SCHEDULE.match(state.src, state.bMarks[start] + state.tShift[start])
        return not is_text and rule(state, start, end, silent)

    return apply


def markers(state: StateCore) -> None:
    for outer, inline in zip(state.tokens, state.tokens[2:], strict=False):
        if inline.type != "inline":
            continue
        if outer.type == "list_item_open" and (task := _TASK.match(inline.content)):
            inline.content = f"{'☐' if task[1] == ' ' else '☑'} {inline.content[task.end() :]}"
        elif outer.type == "blockquote_open" and (alert := _ALERT.match(inline.content)):
            inline.content = f"**{alert[1].capitalize()}**{inline.content[alert.end() :]}"
            outer.attrs["class"] = "alert warn" if alert[1].upper() in ("WARNING", "CAUTION") else "alert"
