"""`<details>` and its `<summary>`. A fold is a quotation with a tag of its own; tags that do not pair up stay text."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

_DEEPEST = 5
_TAG = re.compile(
    r"""(?: <details(?P<open>\ open(?:="[a-z]{0,4}")?)?>
            (?: [ \t]*+\n?[ \t]*+ <summary> \s*+ (?P<summary>[^\n]{0,500}?) \s*+ </summary> )?
          | (?P<end></details>) ) [ \t]*+$""",
    re.VERBOSE | re.IGNORECASE,
)
_BOLD, _CODE = re.compile(r"<(b|strong)>(.*?)</\1>"), re.compile(r"<code>([^`]*?)</code>")


def fold_tag(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    at = state.bMarks[start] + state.tShift[start]
    if state.src[at : at + 9].lower().replace("/", "")[:8] != "<details" or state.is_code_block(start):
        return False
    texts = (
        state.getLines(start, stop, state.blkIndent, False).lstrip()
        for stop in range(start + 4, start, -1)
        if stop <= end
    )
    found = next(filter(None, map(_TAG.match, texts)), None)
    if found and not silent:
        state.line = start + found[0].count("\n") + 1
        state.push("paragraph_open", "p", 1).meta["fold"] = found
        inline = state.push("inline", "", 0)
        inline.content, inline.map, inline.children = found[0], [start, state.line], []
        state.push("paragraph_close", "p", -1)
    return bool(found)


def pair_up(state: StateCore) -> None:
    """A fold ends in the block that it began in."""
    tokens: list[Token] = []
    opened: list[int] = []  # where each tag that awaits its end is
    rest = iter(state.tokens)
    for token in rest:
        while opened and token.level < tokens[opened[-1]].level:
            opened.pop()
        tag = token.meta.get("fold")
        if tag and tag["end"] and opened and tokens[opened[-1]].level == token.level:
            at = opened.pop()
            if len(opened) < _DEEPEST:
                tokens[at : at + 3] = _opening(tokens[at].meta["fold"], token.level)
                tokens.append(Token("blockquote_close", "details", -1, level=token.level, block=True))
                next(rest), next(rest)
                continue
        elif tag and not tag["end"]:
            opened.append(len(tokens))
        tokens.append(token)
    state.tokens[:] = tokens


def _opening(tag: re.Match[str], level: int) -> list[Token]:
    fold = Token("blockquote_open", "details", 1, {"class": "fold"}, level=level, block=True)
    if tag["open"]:
        fold.attrs["open"] = ""
    if not tag["summary"]:
        return [fold]
    summary = _CODE.sub(r"`\1`", _BOLD.sub(r"\2", tag["summary"]))
    return [
        fold,
        Token("paragraph_open", "summary", 1, level=level, block=True),
        Token("inline", "", 0, content=summary, children=[], level=level),
        Token("paragraph_close", "summary", -1, level=level, block=True),
    ]
