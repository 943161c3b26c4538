"""A place in lines that scroll, and searching them."""

import itertools
import re

from ask_daemon.tui.lines import Line, Lines, text_of

_LAYOUT = re.compile(r"[\s▏│┃]+")


class Pager:
    def __init__(self) -> None:
        self.search = ""
        self.top = 0  # may lie past the end while there is room to spare, so that the place outlasts that
        self.step = 1  # of a page
        self._lines: Lines = []
        self._last_top = 0
        self._found: int | None = None

    @property
    def scrolls(self) -> bool:
        return self._last_top > 0

    @property
    def first(self) -> int:
        return min(self.top, self._last_top)

    def view(self, lines: Lines, room: int) -> Lines:
        self._lines, self._last_top, self.step = lines, max(0, len(lines) - room), max(1, room - 1)
        return lines[self.first : self.first + room]

    def place(self, shown: int) -> str:
        return f"{self.first + 1}-{self.first + shown}/{len(self._lines)}"

    def scroll(self, lines: int) -> None:
        self.top, self._found = max(0, min(self.first + lines, self._last_top)), None

    def to_end(self, direction: int) -> None:
        self.scroll(direction * len(self._lines))

    def find(self, direction: int) -> bool:
        """Bring the next or the previous match to the top, going round at the ends."""
        count, wanted = len(self._lines), self.search.lower()
        start = self.first - (direction < 0) if self._found is None else self._found + direction
        for index in (number % count for number in range(start, start + direction * count, direction)):
            if self._begins_on(index, wanted):
                self.top = self._found = index
                return True
        return False

    def _begins_on(self, index: int, wanted: str) -> bool:
        text = text_of(self._lines[index]).lower()
        if wanted in text:
            return True
        bare = _LAYOUT.sub("", wanted)
        if len(bare) < 2 or index + 1 == len(self._lines):
            return False
        # It may run on into the next line.
        tail = _LAYOUT.sub("", text)[1 - len(bare) :]
        return bool(tail) and bare in tail + _LAYOUT.sub("", text_of(self._lines[index + 1]).lower())[: len(bare) - 1]

    def marked(self, line: Line) -> Line:
        matches = re.finditer(re.escape(self.search), text_of(line), re.IGNORECASE) if self.search else ()
        if not (hits := {column for match in matches for column in range(*match.span())}):
            return line
        columns = itertools.count()
        return tuple((f"{style} reverse" if next(columns) in hits else style, c) for style, text in line for c in text)
