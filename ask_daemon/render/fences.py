"""Text put into Markdown so that it comes out as it is."""

import re

from ask_daemon.render.invisible import name_of

# Markdown would turn these into line breaks or U+FFFD before the page could mark them.
_LOST_IN_MARKDOWN = re.compile("[\0\r\ud800-\udfff]")


def fence(text: str, language: str) -> str:
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{ticks}{language}\n{spelled(text)}\n{ticks}"


def spelled(text: str) -> str:
    return _LOST_IN_MARKDOWN.sub(name_of, text)
