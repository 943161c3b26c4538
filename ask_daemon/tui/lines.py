"""Rich renderables as the lines of styled text that the full screen draws."""

import functools
import io

from prompt_toolkit.formatted_text import StyleAndTextTuples
from rich.console import Console, RenderableType
from rich.style import Style

Line = tuple[tuple[str, str], ...]  # (style, text)
Lines = list[Line]

_CONSOLE = Console(file=io.StringIO(), markup=False, emoji=False, highlight=False, legacy_windows=False)
_COLOURS = ("default", "red", "green", "yellow", "blue", "magenta", "cyan", "default")


@functools.cache
def _style(style: Style | None) -> str:
    """Only the terminal's own colours, which suit its background."""
    if style is None:
        return ""
    words = [name for name in ("bold", "dim", "italic", "underline", "strike") if getattr(style, name)]
    if style.color and style.color.number is not None:
        words.append(f"ansi{_COLOURS[style.color.number % 8]}")
    return " ".join(words)


def lines_of(renderable: RenderableType, width: int) -> Lines:
    lines: Lines = []
    line: list[tuple[str, str]] = []
    for segment in _CONSOLE.render(renderable, _CONSOLE.options.update(width=width)):
        style = _style(segment.style)
        *ended, rest = segment.text.split("\n")
        for text in ended:
            lines.append((*line, (style, text)) if text else tuple(line))
            line.clear()
        if rest:
            line.append((style, rest))
    return [*lines, tuple(line)] if line else lines


def text_of(line: Line) -> str:
    return "".join([text for _, text in line])


def joined(lines: Lines) -> StyleAndTextTuples:
    fragments: StyleAndTextTuples = [fragment for line in lines for fragment in (("", "\n"), *line)]
    return fragments[1:]
