"""A fence on the same line as other text, as in "Run this:```sh". CommonMark would then swap the code and the prose."""

import re

from markdown_it.rules_core import StateCore

_FENCE = re.compile(r"(?P<margin>[ \t]*+(?:(?:[-*+]|\d+[.)]) ++)?)```(?P<info>[^`]*+)")
_OPENS_AFTER_TEXT = re.compile(r"(?P<text>.*?(?:[:：]|\w[.!?。]?(?= ?```\w))) ?(?P<fence>```(?:[A-Za-z][\w+#-]*+)?) *+")
_CLOSES_AFTER_CODE = re.compile(r"(?P<code>[^`]*[^`\s>+-])``` *+")
# In these, a line may well end in a fence that is not the text's own.
_QUOTES_FENCES = re.compile(r"````|~~~|```(?:markdown|md)\b|^[ >]*+(?:@@ |\*\*\* Begin Patch)", re.MULTILINE)


def unglue(state: StateCore) -> None:
    """Gives each such fence a line of its own, if every block is then closed."""
    if "```" not in state.src or _QUOTES_FENCES.search(state.src):
        return
    lines = state.src.split("\n")
    fenced = [at for at, line in enumerate(lines) if line.count("```") == 1 and not line.lstrip().startswith(">")]
    margin: str | None = None  # of the open block
    for at, next_at in zip(fenced, [*fenced[1:], None], strict=False):
        own, following = _FENCE.fullmatch(lines[at]), None if next_at is None else _FENCE.fullmatch(lines[next_at])
        is_closed_next = bool(following and not following["info"].strip())
        if margin is None:
            if own:
                margin = " " * len(own["margin"])
            elif following and _may_close(following["info"]) and (glued := _OPENS_AFTER_TEXT.fullmatch(lines[at])):
                margin = following["margin"]
                lines[at] = f"{glued['text']}\n{margin}{glued['fence']}"
        elif own and not own["info"].strip():
            margin = None
        elif not is_closed_next and own and _may_close(own["info"]):
            lines[at], margin = f"{margin}```\n{margin}{own['info'].strip()}", None
        elif not is_closed_next and (glued := _CLOSES_AFTER_CODE.fullmatch(lines[at])):
            lines[at], margin = f"{glued['code']}\n{margin}```", None
        elif own:
            return  # a fence inside a fence
    if margin is None and (unglued := "\n".join(lines)) != state.src:
        state.src = unglued
        state.env.pop("crlf_lines", None)  # its line numbers no longer hold


def _may_close(info: str) -> bool:
    """Whether what follows a fence is nothing or a sentence, and so no language's name."""
    return len(info.split()) != 1 or info.rstrip().endswith(tuple(".:!?。："))
