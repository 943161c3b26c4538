"""Text as rich renderables. Every string goes in through `plain`, `code` or `Listing`, so none is read as markup."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich import box
from rich.cells import cell_len, chop_cells
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

from ask_daemon.model.base import shorten
from ask_daemon.render.invisible import reveal
from ask_daemon.render.plain import inert

NARROWEST = 20
COLUMN_WIDTH = 10
_LINES_AT_ONCE = 100  # rich takes quadratic time to split one segment


def plain(text: str, style: str = "") -> Text:
    return Text(inert(text), style, overflow="fold")


def code(text: str, style: str = "") -> Text:
    return Text(reveal(text), style, overflow="fold", tab_size=4)


def one_line(text: str, style: str = "", indent: int = 0) -> Text:
    return Text(" " * indent + inert(shorten(text, 500)), style, no_wrap=True, overflow="ellipsis")


def spaced(parts: Iterable[RenderableType]) -> Group:
    return Group(*[piece for part in parts for piece in (Text(), part)][1:])


@dataclass
class Hanging:
    """`body` beside a margin, which says `first` on its first line and `rest` below."""

    first: str
    body: RenderableType
    style: str = "none"
    rest: str | None = None

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        margin = cell_len(self.first)
        if options.max_width - margin < NARROWEST:  # deep nesting must not squeeze the text out
            yield from (Text(self.first, self.style), self.body)
            return
        lines = console.render_lines(self.body, options.update(width=options.max_width - margin), pad=False)
        for index, line in enumerate(lines or [[]]):
            yield Segment((self.rest or " " * margin) if index else self.first, console.get_style(self.style))
            yield from (*line, Segment.line())


@dataclass
class Listing:
    """Lines of code, each as (margin, text, style), cut at the edge. Many times quicker than a `Text` for each."""

    rows: Sequence[tuple[str, str, str]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for margin, text, style in self.rows:
            lines = _folded(reveal(text), max(2, options.max_width - len(margin)))
            for index, line in enumerate(lines):
                yield Segment(f"{' ' * len(margin) if index else margin}{line}\n", console.get_style(style))


@dataclass
class AsWritten:
    """Text of any size, with no layout but a cut at the edge."""

    text: str

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        lines = list(_folded(reveal(self.text), options.max_width))
        for start in range(0, len(lines), _LINES_AT_ONCE):
            yield Segment("\n".join(lines[start : start + _LINES_AT_ONCE]) + "\n")


def _folded(text: str, width: int) -> Iterator[str]:
    for line in text.expandtabs(4).split("\n"):
        if not line:
            yield line
        start = 0
        while piece := line[start : start + width]:
            if not piece.isascii() and cell_len(piece) > width:
                piece = next(filter(None, chop_cells(piece, width)))
            yield piece
            start += len(piece)


@dataclass
class Grid:
    """A table; or, where its columns do not fit, one record for each row."""

    headers: Sequence[Text]
    rows: Sequence[Sequence[Text]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        count = max(map(len, [self.headers, *self.rows]))
        headers = [*self.headers, *[Text()] * (count - len(self.headers))]
        if count * COLUMN_WIDTH > options.max_width:
            yield spaced(
                Group(*(Text.assemble(name, ": ", cell) for name, cell in zip(headers, [*row, *[Text()] * count])))  # noqa: B905
                for row in self.rows or [[]]
            )
            return
        table = Table(box=box.SQUARE, border_style="dim")
        for header in headers:
            table.add_column(header, overflow="fold")
        for row in self.rows:
            table.add_row(*row)
        yield table
