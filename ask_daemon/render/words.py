"""Marking the words that differ between a removed line and the line added in its place, in linear time."""

import html
import itertools
import re
from collections.abc import Iterator

from markupsafe import Markup, escape

from ask_daemon.render.diff import Line
from ask_daemon.render.invisible import has_invisible

Span = tuple[int, int]

LONGEST_LINE = 500
MAX_SPANS = 4  # in a line; more are joined into one
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|\s+|.", re.DOTALL)  # kana and Han have no spaces
_TAG = re.compile(r"(<[^>]*>)")


def pairs(lines: list[Line]) -> Iterator[tuple[int, int]]:
    """The index of each removed line and of its replacement, taken in order from the additions that follow."""
    runs = [(kind, list(run)) for kind, run in itertools.groupby(range(len(lines)), lambda at: lines[at].kind)]
    for (first, removed), (second, added) in itertools.pairwise(run for run in runs if run[0] != "meta"):
        if (first, second) == ("removed", "added"):
            yield from zip(removed, added, strict=False)


def changes(old: str, new: str) -> tuple[list[Span], list[Span]]:
    """What differs on each side. Nothing, if so much does that these are two lines and not one line changed."""
    if max(len(old), len(new)) > LONGEST_LINE or has_invisible(old) or has_invisible(new):
        return [], []
    before, after = _WORD.findall(old), _WORD.findall(new)
    head = _shared(before, after)
    tail = _shared(before[head:][::-1], after[head:][::-1])
    ranges = [[(head, len(words) - tail)] for words in (before, after)]
    if len(before) == len(after):
        differing = [(at, at + 1) for at in range(head, len(before) - tail) if before[at] != after[at]]
        if len(differing) <= MAX_SPANS:
            ranges = [differing, differing]
    removed, added = _offsets(before, ranges[0]), _offsets(after, ranges[1])
    kept = len(old.strip()) - sum(len(old[start:end].strip()) for start, end in removed)
    return (removed, added) if 3 * kept >= max(len(old.strip()), len(new.strip())) else ([], [])


def _shared(one: list[str], other: list[str]) -> int:
    return sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


def _offsets(words: list[str], ranges: list[Span]) -> list[Span]:
    starts = [0, *itertools.accumulate(map(len, words))]
    return [(starts[first], starts[end]) for first, end in ranges if first < end]


def marked(line: Markup, spans: list[Span]) -> Markup:
    """A coloured line with those spans of its text wrapped. The text itself is unchanged, since comments quote it."""
    if not spans or 'class="invisible"' in line:
        return line
    pieces, at = _TAG.split(str(line)), 0
    for index in range(0, len(pieces), 2):
        text = html.unescape(pieces[index])
        cuts = [0, *(min(max(edge - at, 0), len(text)) for span in spans for edge in span), len(text)]
        parts = (escape(text[start:end]) for start, end in itertools.pairwise(cuts))
        pieces[index] = "".join(
            f'<span class="word">{part}</span>' if number % 2 and part else part for number, part in enumerate(parts)
        )
        at += len(text)
    return Markup("".join(pieces))


def respaced(lines: list[Line]) -> set[int]:
    """The lines of pairs that differ only by tabs or by spaces at their ends, which leave no trace on a screen."""
    looks = {at: lines[at].text.expandtabs(4).rstrip(" ") for pair in pairs(lines) for at in pair}
    return {
        at
        for old, new in pairs(lines)
        if looks[old] == looks[new] and lines[old].text != lines[new].text
        for at in (old, new)
    }
