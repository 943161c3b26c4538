"""Pictures in an agent's Markdown, which a terminal can only name."""

import functools
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MAX_ELEMENTS = 60_000  # fewer than a page takes: a terminal lays out each one in Python

_DATA_URI = re.compile(
    r"""(?=(data:[\w.+-]{1,40}/[\w.+-]{1,80})[;,])
    (?: data:[^\s,]{1,200};base64,[\w+/=%-]*+
      | (?<=\()data:image/(?:[^()\n]|\([^()\n]*+\))*+
      | (?<=<)data:image/[^>\n]*+
      | data:image/\S*+ )""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)


def without_data(text: str) -> str:
    """`text` with each inline picture or file cut down to its type."""
    return _DATA_URI.sub(r"\1,…", text)


@functools.cache
def parser() -> "MarkdownIt":
    """Imported late, since most commands parse nothing."""
    from ask_daemon.render.parser import Parser, prepared

    return prepared(Parser("js-default", {"html": False}))


def has_pictures(markdown: str) -> bool:
    """Text that is too costly to parse is judged by its look."""
    if "![" not in markdown:
        return False
    from ask_daemon.render.parser import Budget, parse_within

    blocks = parse_within(Budget(elements=MAX_ELEMENTS), parser(), without_data(markdown))
    return blocks is None or any(
        token.type == "image" or (token.type == "as_written" and "![" in token.content)
        for block in blocks
        for token in block.children or ()
    )
