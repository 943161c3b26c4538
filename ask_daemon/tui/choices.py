"""A question's options on the full screen: the pointer, the filter, and as many of them as fit."""

from ask_daemon.tui import parts
from ask_daemon.tui.entry import Entry
from ask_daemon.tui.lines import Lines, lines_of
from ask_daemon.tui.renderables import one_line

FILTER_FROM = 10


class Choices:
    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.pointer: int | None = None  # no option is under it at first, so Enter has nothing to pick
        self.offered = entry.matching("")
        self.has_filter = len(entry.question.options) >= FILTER_FROM
        self._filter = ""
        self._first = 0  # of `offered`, on the screen
        self._count = len(self.offered)  # on the screen
        self._drawn: dict[object, Lines] = {}

    @property
    def filter(self) -> str:
        return self._filter

    @filter.setter
    def filter(self, words: str) -> None:
        self._filter, self.offered, self.pointer, self._first = words, self.entry.matching(words), None, 0

    @property
    def matches(self) -> list[int]:
        return [row for row in self.offered if row != self.entry.other]

    @property
    def has_pages(self) -> bool:
        return self._count < len(self.offered)

    def point_at(self, row: int) -> None:
        if row not in self.offered:
            self.filter = ""
        self.pointer = row

    def move(self, by: int) -> None:
        if self.offered:
            place = self._first + min(0, by) if self.pointer is None else self.offered.index(self.pointer) + by
            self.pointer = self.offered[place % len(self.offered)]

    def turn(self, pages: int) -> None:
        """It puts no option under a pointer that had none."""
        by = pages * self._count
        self._first = max(0, min(self._first + by, len(self.offered) - self._count))
        if self.pointer is not None:
            self.pointer = self.offered[max(0, min(self.offered.index(self.pointer) + by, len(self.offered) - 1))]

    def lines(self, width: int, room: int) -> tuple[Lines, Lines]:
        """The list; and the option under the pointer, if the list has no room for all of it.

        Where the options do not fit in full, each but that one gets a line.
        """
        has_status = self.has_filter or len(self.offered) > room
        room -= has_status
        spare = room - len(self.offered)
        is_full = spare >= 0 and sum(len(self._option(row, width)) for row in self.offered) <= room
        pointed = [] if self.pointer is None else self._option(self.pointer, width)
        is_open = len(pointed) - 1 <= (spare if spare >= 0 else room // 2)
        self._count = min(len(self.offered), room - (len(pointed[1:]) if is_open else 0))
        if self.pointer is not None:
            place = self.offered.index(self.pointer)
            self._first = max(min(self._first, place), place - self._count + 1)
        self._first = min(self._first, len(self.offered) - self._count)
        lines: Lines = []
        for row in self.offered[self._first : self._first + self._count]:
            lines += self._option(row, width, brief=not (is_full or (is_open and row == self.pointer)))
        return [*lines, *(self._status(width) if has_status else [])], [] if is_open else pointed

    def _option(self, row: int, width: int, brief: bool = False) -> Lines:
        entry, pointed = self.entry, row == self.pointer
        key = (row, width, brief, pointed, row in entry.picked, entry.text[:2000] if row == entry.other else "")
        if key not in self._drawn:
            self._drawn[key] = lines_of(parts.option(entry, row, pointed=pointed, brief=brief), width)
        return self._drawn[key]

    def _status(self, width: int) -> Lines:
        entry, t, facts = self.entry, self.entry.t, []
        if not self.matches:
            facts.append(t("form.no_match"))
        elif self.has_pages:
            facts.append(f"{self._first + 1}-{self._first + self._count}/{len(self.offered)} ←→ {t('terminal.page')}")
        if self.has_filter:
            facts.append(f"/ {t('terminal.filter')}" + (f": {self._filter}" if self._filter else ""))
        if entry.picked - set(self.offered[self._first : self._first + self._count]):
            facts.append(f"{t('terminal.picked', count=len(entry.picked))} — {entry.summary}")
        return lines_of(one_line(" · ".join(facts), "yellow", indent=3), width)
