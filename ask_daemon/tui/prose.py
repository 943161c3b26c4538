"""An agent's Markdown, diffs and tables as rich renderables, within a budget: past it, they are shown as written.

rich's own Markdown drops HTML and cuts table cells short, and a person must see all that they approve.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from markdown_it.token import Token
from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.syntax import Syntax
from rich.text import Text

from ask_daemon.render import words
from ask_daemon.render.diff import File, parse_diff, unused_path
from ask_daemon.render.highlight import LONGEST_LINE, PAGE_CHARACTERS, Highlighter, lexer_named
from ask_daemon.render.parser import LONGEST_PARAGRAPH, Budget, parse_within
from ask_daemon.render.pictures import MAX_ELEMENTS, parser, without_data
from ask_daemon.render.syntax.code_blocks import info_of
from ask_daemon.render.syntax.links import WEB_ADDRESS
from ask_daemon.render.syntax.patches import DIFF_LANGUAGES
from ask_daemon.tui.diagrams import Diagrams
from ask_daemon.tui.renderables import AsWritten, Grid, Hanging, Listing, code, plain, spaced

MAX_HIGHLIGHTED = 20_000  # characters of one block
MAX_CELLS = 4_000
MAX_ADDRESS_CHARACTERS = 4_000_000

_INLINE_STYLES = {"strong_open": "bold", "em_open": "italic", "s_open": "strike", "link_open": "underline"}
_DIFF_LINES = {"added": ("+", "green"), "removed": ("-", "red"), "hunk": (" ", "cyan"), "meta": (" ", "dim")}


class Prose:
    """Renders texts that are shown together, and so share a budget."""

    def __init__(self) -> None:
        self._budget = Budget(elements=MAX_ELEMENTS, address_characters=MAX_ADDRESS_CHARACTERS)
        self._highlighter = Highlighter()
        self._diagrams = Diagrams()
        self._characters_to_colour, self._cells = PAGE_CHARACTERS, MAX_CELLS

    def markdown(self, text: str, *, exact: bool = False) -> RenderableType:
        """`exact` is for text that is to be approved."""
        tokens = parse_within(self._budget, parser(), text, exact=exact)
        return AsWritten(without_data(text)) if tokens is None else spaced(self._blocks(iter(tokens)))

    def diff(self, text: str, path: str | None = None) -> RenderableType:
        if not self._budget.affords_elements(text.count("\n")):
            return AsWritten(f"{path}\n{text}" if path else text)
        files = parse_diff(text, path)
        return _captioned(unused_path(files, path), spaced(map(_changes, files)))

    def table(self, rows: Sequence[Sequence[Text | str]]) -> RenderableType:
        """The first row is the headers."""
        cells = len(rows) * max(map(len, rows))
        if cells > self._cells:
            return AsWritten("\n".join(" | ".join(map(str, row)) for row in rows))
        self._cells -= cells
        headers, *body = [[plain(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
        return Grid(headers, body)

    def _blocks(self, tokens: Iterator[Token]) -> list[RenderableType]:
        """Takes tokens up to the one that closes the block they are in."""
        return [self._block(token, tokens) for token in _children(tokens)]

    def _block(self, token: Token, rest: Iterator[Token]) -> RenderableType:
        match token.type:
            case "paragraph_open":
                text = _text(rest)
                return AsWritten(text.plain) if len(text) > LONGEST_PARAGRAPH else text
            case "heading_open":
                return _text(rest, "bold underline" if token.tag == "h1" else "bold")
            case "fence" | "code_block":
                return self._fence(token)
            case "hr":
                return Rule(style="dim")
            case "blockquote_open":
                colour = {"alert": "blue", "alert warn": "yellow"}.get(str(token.attrs.get("class")), "dim")
                return Hanging("│ ", spaced(self._blocks(rest)), colour, "│ ")
            case "table_open":
                return self.table(
                    [[_text(rest) for _cell in _children(rest)] for _part in _children(rest) for _ in _children(rest)]
                )
            case _:
                markers = (f"{item.meta['marker']} " for item in _children(rest))
                return Group(*(Hanging(marker, Group(*self._blocks(rest))) for marker in markers))

    def _fence(self, token: Token) -> RenderableType:
        language, caption = info_of(token)
        if language in DIFF_LANGUAGES:
            return self.diff(token.content, caption or None)
        source = token.content.removesuffix("\n")
        body: RenderableType = (
            AsWritten(source) if len(source) > MAX_HIGHLIGHTED else self._coloured(code(source), language)
        )
        body = Hanging("▏ ", body, "dim", "▏ ")
        return _captioned(caption, Group(self._diagrams.draw(source), body) if language == "mermaid" else body)

    def _coloured(self, text: Text, language: str) -> Text:
        if len(text) > self._characters_to_colour or max(map(len, text.plain.split("\n"))) > LONGEST_LINE:
            return text
        if lexer := self._highlighter.lexer(lexer_named, language):
            self._characters_to_colour -= len(text)
            coloured = Syntax("", lexer, theme="ansi_light", word_wrap=True).highlight(text.plain)
            if coloured.plain.rstrip("\n") == text.plain.rstrip("\n"):  # a few lexers drop or rewrite text
                text.spans = coloured[: len(text)].spans
        return text


def markdown(text: str, *, exact: bool = False) -> RenderableType:
    """A text that is shown by itself."""
    return Prose().markdown(text, exact=exact)


def _captioned(caption: str | None, body: RenderableType) -> RenderableType:
    return Group(code(caption, "bold"), body) if caption else body


def _changes(file: File) -> RenderableType:
    if file.is_as_written:
        return Hanging("▏ ", AsWritten("\n".join(line.text for line in file.lines).strip("\n")), "dim", "▏ ")
    name = code(f"{file.name} " if file.name else "", "bold")
    heading = Text.assemble(name, (f"+{file.count('added')}", "green"), " ", (f"-{file.count('removed')}", "red"))
    digits = len(str(max((max(line.old or 0, line.new or 0) for line in file.lines), default=0)))
    numbered = any(line.old or line.new for line in file.lines)
    rows = []
    respaced = words.respaced(file.lines)
    for index, line in enumerate(file.lines):
        text = line.text.replace(" ", "·").replace("\t", "→") if index in respaced else line.text
        sign, style = _DIFF_LINES.get(line.kind, (" ", "none"))
        numbers = f"{line.old or '':>{digits}} {line.new or '':>{digits}} " if numbered else ""
        rows.append((f"{numbers}{sign} ", text, style))
    return Group(heading, Listing(rows))


def _children(tokens: Iterator[Token]) -> Iterator[Token]:
    """The token that opens each child. The caller takes the rest of that child before asking for the next."""
    while (token := next(tokens, None)) and token.nesting >= 0:
        yield token


def _text(tokens: Iterator[Token], style: str = "") -> Text:
    text = plain("", style)
    for inline in _children(tokens):
        _append(text, inline.children or ())
    return text


def _append(text: Text, tokens: Sequence[Token]) -> None:
    """With no recursion over emphasis, which nests without limit."""
    opened: list[tuple[Token, int]] = []
    depth: Counter[str] = Counter()
    for token in tokens:
        if token.hidden:
            continue
        depth[token.tag] += token.nesting
        if token.nesting > 0:
            opened.append((token, len(text)))
        elif token.nesting < 0:
            opening, start = opened.pop()
            if not depth[token.tag]:
                text.stylize(_INLINE_STYLES[opening.type], start)
            if opening.type == "link_open":
                _append_address(text, start, str(opening.attrs["href"]))
        elif token.type == "image":
            text.append("▣ ", "yellow")
            start = len(text)
            _append(text, token.children or ())
            _append_address(text, start, str(token.attrs["src"]))
        elif token.type == "code_inline":
            text.append_text(code(token.content, "cyan"))
        elif token.type in ("softbreak", "hardbreak"):
            text.append("\n")
        else:
            text.append(plain(without_data(token.content)).plain)


def _append_address(text: Text, label_start: int, address: str) -> None:
    if inline := re.match(r"data:(image/[\w.+-]{0,20})", address, re.IGNORECASE):
        address = inline[1]
    elif not WEB_ADDRESS.match(address):
        address = unquote(address)
    length = len(text) - label_start
    if length != len(address) or not text.plain.endswith(address):
        text.append_text(code(f" ({address})" if length else f"({address})", "dim"))
