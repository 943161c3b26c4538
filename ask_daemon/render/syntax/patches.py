"""Diffs as `git diff` writes them: with no fence around them, or with the fences of a Markdown file inside."""

import re

from markdown_it.rules_block import StateBlock, fence

from ask_daemon.render.diff import LineCounter

DIFF_LANGUAGES = ("diff", "patch", "udiff")
_FILE = r"diff --git |--- .*\n\+\+\+ .*\n@@"
_START, _AFTER_BLANK = re.compile(_FILE), re.compile(f"@@|{_FILE}")
_HEADER = r"diff |index |(old|new|deleted file|new file) mode |(dis)?similarity |(rename|copy) (from|to) |Binary files "
_LINE = re.compile(rf"[-+ \\]|@@|Only in |{_HEADER}")


def bare_diff(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    is_quoted = start and state.bMarks[start] > state.eMarks[start - 1] + 1
    if state.blkIndent or is_quoted or not _START.match(state.src, state.bMarks[start]):
        return False
    if silent:
        return True
    counter, stop = LineCounter(), start + 1
    for line in range(start + 1, end):
        # Editors strip the space from an unchanged blank line, and a carriage return splits a line in two.
        if text := _text(state, line, 0):
            follows_blank = line > stop
            expected = _AFTER_BLANK if follows_blank and not counter.expects_more else _LINE
            if not expected.match(state.src, state.bMarks[line]) and (follows_blank or not counter.expects_more):
                break
            stop = line + 1
        counter.read(text)
    token = state.push("fence", "code", 0)
    token.info, token.content, token.map = "diff", state.getLines(start, stop, 0, True), [start, stop]
    state.line = stop
    return True


def fence_around_hunks(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """In an unfinished hunk, a fence that is indented from the opening one is an unchanged line of the file."""
    found = fence(state, start, end, silent)
    if not found or silent:
        return found
    token, margin = state.tokens[-1], state.sCount[start]
    if token.info.strip().partition(" ")[0].lower() not in DIFF_LANGUAGES:
        return True
    counter, line, is_closed = LineCounter(), start + 1, False
    while line < end and (state.isEmpty(line) or state.sCount[line] >= state.blkIndent):
        indent = state.sCount[line] - margin
        may_close = indent <= 0 or (indent < 4 and not counter.expects_more)
        text = _text(state, line, margin)
        if is_closed := may_close and text.strip().startswith(token.markup) and not text.strip().strip(token.markup):
            break
        counter.read(text)
        line += 1
    state.line = line + is_closed
    token.content, token.map = state.getLines(start + 1, line, margin, True), [start, state.line]
    return True


def _text(state: StateBlock, line: int, margin: int) -> str:
    return state.getLines(line, line + 1, margin, False)
