"""What a diagram's source says, to hold against what was drawn.

Mermaid drops text without a word: `List<String>` is HTML to it, `#12` starts a comment, and `__init__` is bold.
"""

import html
import re
from collections.abc import Iterator

from ask_daemon.render.invisible import has_invisible

LONGEST_SOURCE = 20_000

_FRONT_MATTER = re.compile(r"\A\s*---\n.*?\n---\n", re.DOTALL)
_COMMENT = re.compile(r"%%\{.*?\}%%|^[ \t]*%%[^\n]*", re.DOTALL | re.MULTILINE)
_STYLE = re.compile(r"(?:^|;)[ \t]*(?:style|classDef|linkStyle|rect|box|Update\w+Style)\b.*", re.MULTILINE)
_UNDRAWN = re.compile(r"^[ \t]*(?:click|links?|callback|accTitle|accDescr)\b.*", re.MULTILINE)
_MARKUP = re.compile(r"</?(?:br|b|i|em|strong|code|small|sub|sup|u) ?/?>|\\n|:::[\w-]+|\bfa:fa-[\w-]+", re.IGNORECASE)
_ENTITY = re.compile(r"[#&](\w+);")
_WORD = re.compile(r"\w+|[<>!]=|(?<= )[<>](?= )")

_QUOTED = r'"([^"]*)"'
_BRACKETED = r'\[([^]"\n]*)\]|\(([^)"\n]*)\)'
_AFTER_COLON = r":(.*)"
_MEMBERS = r"\{[ \t]*\n([^}]*)\}"
# By the diagram's first word, where its labels are. Names and keywords, which need not be drawn, are elsewhere.
_LABELS = {
    "flowchart": rf'{_QUOTED}|{_BRACKETED}|(?<!@)\{{([^}}"\n]*)\}}|\|([^|"\n]*)\||(?:--|==) ([^"\n]*?) (?:--|==)',
    "sequencediagram": rf"{_AFTER_COLON}|\bas (.*)|^[ \t]*(?:alt|else|opt|loop|par|and|critical|option|break) (.*)",
    "classdiagram": rf"{_QUOTED}|{_MEMBERS}|{_AFTER_COLON}",
    "statediagram": rf"{_QUOTED}|{_AFTER_COLON}|^[ \t]*note [^:\n]*\n((?s:.*?))end note",
    "erdiagram": rf"{_QUOTED}|{_MEMBERS}|{_AFTER_COLON}",
    "gantt": r"^[ \t]*(?:title|section) (.*)|^(?![ \t]*(?:\w+Format|todayMarker))([^:\n]*):",
    "journey": r"^[ \t]*(?:title|section) (.*)|^([^:\n]*):",
    "timeline": r"^[ \t]*(?:title |section |(?!timeline))(.*)",
    "mindmap": rf"{_QUOTED}|{_BRACKETED}|^[ \t]+([^(\[{{\n]*)$",
}


def is_drawable(source: str) -> bool:
    return len(source) <= LONGEST_SOURCE and bool(source.strip()) and not has_invisible(source)


def has_own_colours(source: str) -> bool:
    return bool(_STYLE.search(source))


def says_more(source: str) -> bool:
    """Whether it has lines that no picture shows, or styles, which can hide a label."""
    return any(pattern.search(source) for pattern in (_COMMENT, _UNDRAWN, _STYLE, _FRONT_MATTER))


def lost_words(source: str, drawn: str) -> list[str]:
    """The words of its labels that are not in the text that was drawn, where a line may break inside a word."""
    words, joined = set(_WORD.findall(drawn)), "".join(drawn.split())
    return [
        word
        for label in _labels(source)
        for word in _WORD.findall(label)
        if word not in words and not ((len(word) > 12 or not word.isascii()) and word in joined)
    ]


def _labels(source: str) -> Iterator[str]:
    for pattern in (_FRONT_MATTER, _COMMENT, _STYLE, _UNDRAWN, _MARKUP):
        source = pattern.sub(" ", source)
    source = _ENTITY.sub(lambda found: _character(found[1]), source)
    kind = re.split(r"\W", source.strip())[0].lower().replace("graph", "flowchart")
    for found in re.finditer(_LABELS.get(kind, _QUOTED), source, re.MULTILINE):
        yield next(filter(None, found.groups()), "")


def _character(name: str) -> str:
    """A letter as itself. A sign is left out, since it could be taken for the end of the label."""
    character = html.unescape(f"&#{name[:8]};" if name.isdecimal() else f"&{name};")
    return character if character.isalnum() else " "
