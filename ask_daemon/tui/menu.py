"""A question's options at a plain prompt: listing them a page at a time, and reading which are meant."""

import re

from rich.console import Group, RenderableType

from ask_daemon.model.base import shorten
from ask_daemon.tui import parts
from ask_daemon.tui.entry import Entry, InvalidEntry
from ask_daemon.tui.prose import Prose
from ask_daemon.tui.renderables import Hanging, plain

MAX_UNPAGED = 20  # options
PAGE_LINES = 18  # about: the question should still be in view on 24 rows


class Menu:
    def __init__(self, entry: Entry) -> None:
        self._entry = entry
        self._offered, self._next = entry.matching(""), 0

    def find(self, words: str) -> RenderableType:
        self._offered, self._next = self._entry.matching(words), 0
        return self.more()

    def more(self) -> RenderableType:
        """After the last page comes the first."""
        entry, t, prose, total = self._entry, self._entry.t, Prose(), len(self._offered)
        first = self._next if self._next < total else 0
        rows = self._page(self._offered[first:])
        self._next = first + len(rows)
        shown: list[RenderableType] = []
        for row in rows:
            shown.append(parts.option(entry, row))
            if preview := entry.rows[row].preview:
                shown.append(Hanging(" " * 9, prose.markdown(preview)))
        if entry.rows and set(self._offered) <= {entry.other}:
            shown.append(plain(f"   {t('form.no_match')}"))
        elif len(rows) < len(entry.rows):
            commands = f"/more {t('terminal.page')} · /find … {t('terminal.filter')}"
            shown.append(plain(f"   {first + 1}-{self._next}/{total} · {commands}"))
        if entry.picked - set(rows):
            shown.append(plain(f"   {t('terminal.picked', count=len(entry.picked))} — {shorten(entry.summary, 200)}"))
        return Group(*shown)

    def _page(self, rows: list[int]) -> list[int]:
        if len(self._entry.rows) <= MAX_UNPAGED:
            return rows
        lines = 0
        for count, row in enumerate(rows):
            if lines >= PAGE_LINES:
                return rows[:count]
            option = self._entry.rows[row]
            texts = filter(None, (option.label, option.description, option.meta, option.preview))
            lines += sum(text.count("\n") + 1 for text in texts)
        return rows

    def pick(self, line: str) -> None:
        """By numbers or labels. Raises `InvalidEntry`."""
        entry = self._entry
        numbers = {key: row for row in range(len(entry.rows)) for key in {entry.key_of(row), entry.key_of(row).lower()}}
        words = re.findall(r"[^\s,]+", line)
        if not (words and all(word in numbers for word in words)):
            is_list = words and self._labelled(line.strip()) is None
            words = [word.strip() for word in line.split(",") if word.strip()] if is_list else [line.strip()]
        rows = set()
        for word in words:
            if (row := numbers.get(word, self._labelled(word))) is None:
                raise InvalidEntry(entry.t("problem.not_offered", option=word))
            rows.add(row)
        if len(rows) > 1 and not entry.kind.picks_many:
            raise InvalidEntry(entry.t("problem.pick_one"))
        # "2" may be one option's number and another's label. It is taken as the number, and the review shows that.
        is_clear = all(self._labelled(word) in (None, numbers[word]) for word in words if word in numbers)
        entry.picked, entry.touched = rows, is_clear

    def _labelled(self, word: str) -> int | None:
        """The one row with this label; in any case, if that leaves only one."""
        labels = [(option.title or option.label).strip() for option in self._entry.rows]
        rows = [row for row, label in enumerate(labels) if label == word]
        rows = rows or [row for row, label in enumerate(labels) if label.casefold() == word.casefold()]
        return rows[0] if len(rows) == 1 else None
