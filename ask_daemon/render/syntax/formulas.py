"""Telling formulas from prices and shell variables. A formula is code, which a page may then set as mathematics."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from ask_daemon.render.syntax.lines import push_code, text_of

MATH = "math"  # the language of a formula on lines of its own
LONGEST_FORMULA = 2_000
_MAX_LINES = 40
_CLOSING = {"$$": "$$", "\\[": "\\]"}
_INLINE = re.compile(
    r"""(?<![A-Za-z0-9_$\\/"'=}])
        (?: \$\$ (?P<display> [^$`\n]{1,500}+ ) \$\$
          | \$ (?![\s{]) (?P<dollars> [^$`"\n]{1,500}+ ) (?<=[\w})\]|!'%]) \$
          | \\\( (?P<brackets> [^$`"\n]{1,500}? ) \\\) )
        (?![A-Za-z0-9_$({\\])""",
    re.VERBOSE,
)
_TEXT = re.compile(r"\\(?:text|math|operatorname|begin|end)[a-z]*\{[^{}]*\}|[_^]\{\w+\}")
_COMMAND = re.compile(r"\\[A-Za-z]{2,}")
_SIGNS = re.compile(r"[\w)}|][_^=<>+]|\s[=<>+]\s|\A\s*[A-Za-z](\(.+\))?\s*\Z")


def looks_like_formula(tex: str) -> bool:
    bare = _COMMAND.sub("\\\\", _TEXT.sub("^x", tex))
    if re.search(r"[^\W\d_]{2,} +[^\W\d_]{3,}|[^\W\d_]{3,} +[^\W\d_]{2,}|[\u2e80-\ud7ff]", bare):  # prose
        return False
    if not re.search("[A-Za-z^]", tex):  # amounts of money
        return False
    return bool(_COMMAND.search(tex) or (_SIGNS.search(tex) and not re.search(r"[^\W\d_]{3}", bare)))


def inline_formula(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "$\\" or state.env.get("exact"):
        return False
    found = _INLINE.match(state.src, state.pos)
    if not found or found.end() > state.posMax or not looks_like_formula(tex := found[found.lastgroup or 0]):
        return False
    if not silent:
        token = state.push("code_inline", "code", 0)
        token.content, token.meta["formula"] = found[0], tex
    state.pos = found.end()
    return True


def block_formula(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    at = state.bMarks[start] + state.tShift[start]
    closing = _CLOSING.get(state.src[at : at + 2])
    if not closing or state.is_code_block(start) or state.env.get("exact"):
        return False
    lines = []
    for line in range(start, min(end, start + _MAX_LINES)):
        if state.isEmpty(line) or (line > start and state.sCount[line] < state.blkIndent):
            return False
        lines.append(text_of(state, line).strip()[2 if line == start else 0 :])
        if closing in lines[-1]:
            break
    tex, closed, rest = "\n".join(lines).partition(closing)
    if not closed or rest or len(tex) > LONGEST_FORMULA or not looks_like_formula(tex):
        return False
    if closing == "\\]" and len(tex.strip()) == 1:  # an escaped "[x]"
        return False
    if not silent:
        push_code(state, start, start + len(lines), MATH, tex.strip() + "\n")
    return True
