"""Code and diffs as HTML."""

import itertools

from markupsafe import Markup

from ask_daemon.render import words
from ask_daemon.render.diff import File, Line, parse_diff, unused_path
from ask_daemon.render.highlight import Highlighter, lexer_for_path, lexer_named
from ask_daemon.render.invisible import reveal_html

ROWS_PER_CHUNK = 100  # the browser lays out only the chunks that are on screen; diff.css knows this number
_TAGS = {"added": "ins", "removed": "del"}


def code_html(code: str, language: str, highlighter: Highlighter, wraps: bool = True) -> Markup:
    lines = highlighter.lines(code.removesuffix("\n").split("\n"), highlighter.lexer(lexer_named, language))
    html = Markup('<pre class="code{}" tabindex="0"><code>{}</code></pre>')
    return html.format("" if wraps else " drawing", Markup("\n").join(lines))


def caption_html(caption: str | None) -> Markup:
    return Markup('<p class="code-caption">{}</p>').format(reveal_html(caption)) if caption else Markup()


def diff_html(diff: str, path: str | None, untitled: str, highlighter: Highlighter) -> Markup:
    files = parse_diff(diff, path)
    rows_above = itertools.accumulate((len(file.lines) for file in files), initial=0)
    html = Markup("").join(_file_html(file, next(rows_above), untitled, highlighter) for file in files)
    return caption_html(unused_path(files, path)) + html


def _file_html(file: File, rows_above: int, untitled: str, highlighter: Highlighter) -> Markup:
    if file.is_as_written:
        return code_html("\n".join(line.text for line in file.lines).strip("\n"), "", highlighter)
    html = _line_html(file, highlighter)
    _mark_words(file, html, highlighter)
    rows = [_row(line, text) for line, text in zip(file.lines, html, strict=True)]
    starts = range(0, len(rows), ROWS_PER_CHUNK)
    chunks = (_chunk(rows[start : start + ROWS_PER_CHUNK], rows_above + start) for start in starts)
    numbers = [number for line in file.lines for number in (line.old, line.new) if number is not None]
    digits = len(str(max(numbers, default=0)))
    return Markup(
        '<details class="diff{numbered}" data-path="{path}" open><summary><span class="diff-name">{name}</span> '
        '<span class="diff-added">+{added}</span> <span class="diff-removed">−{removed}</span></summary>'
        "{chunks}</details>"
    ).format(
        numbered=(" numbered" if numbers else "") + (f" digits-{min(digits, 7)}" if digits > 3 else ""),
        path=file.path or "",
        name=reveal_html(file.name or untitled),
        added=file.count("added"),
        removed=file.count("removed"),
        chunks=Markup("".join(chunks)),
    )


def _chunk(rows: list[str], rows_above: int) -> str:
    size = " short" if len(rows) <= 15 else " medium" if len(rows) <= 60 else ""
    offscreen = f" offscreen{size}" if rows_above >= ROWS_PER_CHUNK else ""
    return f'<div class="chunk{offscreen}">{"".join(rows)}</div>'


def _mark_words(file: File, html: list[Markup], page: Highlighter) -> None:
    for old, new in words.pairs(file.lines):
        before, after = file.lines[old].text, file.lines[new].text
        if page.may_compare <= 0:
            return
        # A short pair has its fixed costs, and a long one is not compared.
        page.may_compare -= min(max(len(before) + len(after), 40), 2 * words.LONGEST_LINE)
        for at, spans in zip((old, new), words.changes(before, after), strict=True):
            html[at] = words.marked(html[at], spans)


def _line_html(file: File, highlighter: Highlighter) -> list[Markup]:
    lexer = highlighter.lexer(lexer_for_path, file.path)
    html: list[Markup] = []
    for is_code, group in itertools.groupby(file.lines, lambda line: line.kind not in ("hunk", "meta")):
        lines = list(group)
        # Each side is coloured separately, since only a side is a piece of a real file.
        old, new = (
            iter(highlighter.lines([line.text for line in lines if line.kind != other], lexer if is_code else None))
            for other in ("added", "removed")
        )
        for line in lines:
            before = None if line.kind == "added" else next(old)
            html.append((before or Markup()) if line.kind == "removed" else next(new))
    return html


def _row(line: Line, html: Markup) -> str:
    # Numbers and signs are drawn by the style sheet, so that copying lines gives clean code.
    numbers = "".join(f' data-{side}="{at}"' for side, at in (("old", line.old), ("new", line.new)) if at is not None)
    tag = _TAGS.get(line.kind, "span")
    return f'<div class="line {line.kind}"{numbers}><{tag}>{html}</{tag}></div>'
