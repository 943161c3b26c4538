"""Diffs as git writes them: with no fence around them, or with the fences of a Markdown file inside."""

import re

from markdown_it.rules_block import StateBlock

from ask_daemon.render.diff import LineCounter
from ask_daemon.render.diff_headers import EXTENDED_HEADER
from ask_daemon.render.syntax.lines import push_code, text_of, with_endings

DIFF_LANGUAGES = ("diff", "patch", "udiff")
_FILE = r"diff --(git|cc|combined) |--- .*\n\+\+\+ .*\n@@|@@+ -\d[-\d, ]* \+\d+(,\d+)? @@"
# The commit that `git format-patch`, `git show` and `git log -p` put first.
_COMMIT = re.compile(
    r"(From [0-9a-f]{40,64} Mon Sep 17 00:00:00 2001\nFrom: |commit [0-9a-f]{7,64}.*\n(Author|Merge): )"
    r"(.*\n){1,500}?(?=diff --(git|cc|combined) )"
)
_START, _AFTER_BLANK = re.compile(_FILE), re.compile(f"@@|{_FILE}")
_LINE = re.compile(rf"[-+ \\]|@@|Only in |diff |{EXTENDED_HEADER.pattern}")
_BINARY_DATA = re.compile(r"GIT binary patch\n((literal|delta) \d+\n(\S+\n)++\n?){1,2}")


def starts_diff(text: str) -> bool:
    return bool(_START.match(text) or _COMMIT.match(text))


def bare_diff(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    is_quoted = start and state.bMarks[start] > state.eMarks[start - 1] + 1
    at = state.bMarks[start]
    if state.blkIndent or is_quoted or not (found := _START.match(state.src, at) or _COMMIT.match(state.src, at)):
        return False
    if silent:
        return True
    line = stop = min(start + found[0].count("\n"), end) if found.re is _COMMIT else start
    counter = LineCounter()
    while line < end:
        # Editors strip the space from an unchanged blank line.
        if text := text_of(state, line):
            follows_blank, at = line > stop, state.bMarks[line]
            expected = _AFTER_BLANK if follows_blank and not counter.expects_more else _LINE
            if data := _BINARY_DATA.match(state.src, at):
                line += data[0].count("\n") - 1
            elif not expected.match(state.src, at) and (follows_blank or not counter.expects_more):
                break
            stop = min(line + 1, end)
        counter.read(text)
        line += 1
    push_code(state, start, stop, "diff", with_endings(state, start, stop, 0))
    return True


def extend_around_hunks(state: StateBlock, start: int, end: int) -> None:
    """In an unfinished hunk, a fence that is indented from the opening one is an unchanged line of the file."""
    token, margin = state.tokens[-1], state.sCount[start]
    counter, line, is_closed = LineCounter(), start + 1, False
    while line < end and (state.isEmpty(line) or state.sCount[line] >= state.blkIndent):
        indent = state.sCount[line] - margin
        may_close = indent <= 0 or (indent < 4 and not counter.expects_more)
        text = text_of(state, line, margin)
        if is_closed := may_close and text.strip().startswith(token.markup) and not text.strip().strip(token.markup[0]):
            break
        counter.read(text)
        line += 1
    # A line left of the fence moves the margin for all, or an unchanged "- item" would lose its space.
    margin = min(state.sCount[each] for each in range(start, line) if not state.isEmpty(each))
    state.line = line + is_closed
    token.content, token.map = with_endings(state, start + 1, line, margin), [start, state.line]
