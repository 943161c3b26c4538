"""Characters that make code read differently from how it runs, spelled out as ⟨U+202E⟩."""

import functools
import re

from markupsafe import Markup, escape

_MAX_MARKS = 1_000
_INVISIBLE = re.compile(
    "["
    "\x00-\x08\x0b-\x1f\x7f-\x9f"  # controls, apart from tab and line feed
    "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # direction
    "\u00ad\u034f\u17b4\u17b5\u180b-\u180f\u200b-\u200d\u2060-\u2065\u206a-\u206f\ufeff\ufff9-\ufffb"  # no width
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"
    "\u00a0\u2000-\u200a\u2028\u2029\u202f\u205f\u115f\u1160\u2800\u3164\uffa0"  # pass for a space or a line break
    "\ufe00-\ufe0e\U000e0000-\U000e0fff"  # variation selectors and tags, which can spell out hidden text
    "]"
    "|(?<![\u2100-\u2bff\U0001f000-\U0001faff])\ufe0f"  # after a symbol, this one only asks for its emoji form
)


def name_of(match: re.Match[str]) -> str:
    return _code_point(match[0])


@functools.cache  # so that a flood of one character is many references to one string
def _code_point(character: str) -> str:
    return f"⟨U+{ord(character):04X}⟩"


def _mark(match: re.Match[str]) -> str:
    return f'<mark class="invisible">{name_of(match)}</mark>'


def has_invisible(text: str) -> bool:
    return _INVISIBLE.search(text) is not None


def reveal(text: str) -> str:
    return _INVISIBLE.sub(name_of, text)


def reveal_html(text: str) -> Markup:
    """`text` escaped, with each such character marked. In a flood of them, the later ones are only spelled out."""
    marked, count = _INVISIBLE.subn(_mark, str(escape(text)), _MAX_MARKS)
    return Markup(reveal(marked) if count == _MAX_MARKS else marked)
