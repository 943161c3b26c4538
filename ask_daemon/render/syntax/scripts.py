"""Scripts that CommonMark was not made for: those without spaces, and those that run from right to left."""

import re
from collections.abc import Sequence

from markdown_it.rules_inline import StateInline, emphasis, strikethrough
from markdown_it.token import Token

from ask_daemon.render.syntax.literal import may_open_emphasis

# With their punctuation. Thai, Lao, Burmese and Khmer also put no space between words.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff\u2e80-\ua4cf\uac00-\ud7ff\uf900-\ufaff\ufe30-\ufe4f"
    "\uff00-\uffef\U00020000-\U0003ffff"
)
_UNSPACED = re.compile(f"[{UNSPACED}]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U0001e900-\U0001e95f]")
_LETTER = re.compile(r"[^\W\d_]")


def cjk_emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space outside a mark that has punctuation inside it, as in "**注意。**这"."""
    start, count = state.pos, len(state.delimiters)
    if state.src[start] not in "*_~" or not (emphasis.tokenize(state, silent) or strikethrough.tokenize(state, silent)):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : min(state.pos + 1, state.posMax)]
    is_unspaced = state.src[start] != "_" and bool(_UNSPACED.search(before + after))
    ends_label = before == ":" and state.src[start : state.pos] == "**"  # as in "**Note:**text"
    for mark in state.delimiters[count:]:
        mark.open = (mark.open or (is_unspaced and bool(after.strip()))) and may_open_emphasis(state.src, start)
        mark.close = mark.close or ends_label or (is_unspaced and bool(before.strip()))
    return True


def set_directions(tokens: Sequence[Token]) -> None:
    """Gives each block a `dir` by most of its words. A browser's "auto" goes by the first, often a name in Latin."""
    if not any(token.type == "inline" and _RIGHT_TO_LEFT.search(token.content) for token in tokens):
        return
    opened: list[Token] = []
    leads: list[int] = [0]  # for each open block, how many more of its words run right to left than do not
    for token in tokens:
        if token.nesting > 0:
            opened.append(token)
            leads.append(0)
        elif token.nesting < 0:
            block, lead = opened.pop(), leads.pop()
            leads[-1] += lead
            if lead and block.tag not in ("thead", "tbody", "tr", "li"):
                block.attrs["dir"] = "rtl" if lead > 0 else "ltr"
        elif token.type == "inline":
            leads[-1] += _lead(token.children or ())


def _lead(inline: Sequence[Token]) -> int:
    words = (word for token in inline if token.type in ("text", "as_written") for word in token.content.split())
    votes = [1 if _RIGHT_TO_LEFT.search(word) else -1 for word in words if _LETTER.search(word)]
    # The first word settles a tie. One in a right-to-left script counts for more: English prose rarely starts so.
    return 2 * sum(votes) + (len(votes) if votes[0] > 0 else -1) if votes else 0
