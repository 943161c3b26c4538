"""Fitting an ask on the screen: what there is to read scrolls above, and the question stays below."""

import functools
from collections.abc import Callable

from rich.console import Group, RenderableType
from rich.rule import Rule

from ask_daemon.model.base import shorten
from ask_daemon.tui import parts
from ask_daemon.tui.ask import QueuedAsk
from ask_daemon.tui.choices import Choices
from ask_daemon.tui.entry import Entry
from ask_daemon.tui.lines import Lines, lines_of
from ask_daemon.tui.pager import Pager
from ask_daemon.tui.prose import markdown
from ask_daemon.tui.renderables import plain

FEWEST_OPTION_ROWS = 4
FEWEST_ROWS_TO_SPLIT = 6


class Page:
    """The view of one ask."""

    def __init__(self, ask: QueuedAsk) -> None:
        self.ask = ask
        self.choices: Choices | None = None  # of the question on show
        self.editing = False  # the text to approve is in the box, and need not be above as well
        self.is_full_screen = False
        self.revision = ask.revision  # the latest that has been shown
        self._pager = Pager()
        self._ending: Pager | None = None  # the review, or unsent text, which has a place of its own
        self._aside: Lines = []
        self._messages_shown = 0
        self._drawn: dict[str, tuple[object, Lines]] = {}

    @property
    def pager(self) -> Pager:
        return self._ending or self._pager

    def go(self, step: int) -> None:
        self.ask.step, self.is_full_screen = step, False
        self._drawn.pop("ending", None)
        if not ((entry := self.ask.entry) and entry.rows):
            self.choices = None
        elif self.choices and self.choices.entry is entry:
            self.choices.pointer = None
        else:
            self.choices = Choices(entry)

    def prepare(self, width: int) -> None:
        self._context(width)

    def lines(self, width: int, height: int) -> Lines:
        ask, entry = self.ask, None if self.ask.outcome else self.ask.entry
        above = self._context(width)
        below: Lines = []
        if entry:
            below, aside = self._question(entry, width, height, len(above))
            self._ending = None
            if aside != self._aside:
                self._pager.top = min(self._pager.top, len(above))
        else:
            ending = parts.unsent if ask.outcome else parts.review
            aside = self._draw("ending", ask.outcome, lambda: ending(ask), width)
            if not self._ending or aside != self._aside:
                self._ending = Pager()
                self._ending.top = len(above) + bool(above)
        self._aside = aside
        text = [*above, *([()] if above and aside else []), *aside]
        if self.is_full_screen:
            shown = [self.pager.marked(line) for line in self.pager.view(text, max(1, height - 1))]
            return [*shown, *_rule(self.pager.place(len(shown)), width)]
        room = max(1, height - len(below) - 1)
        if entry and ask.form.prompt and ask.form.prompt.kind not in ("edit", "plan"):
            ask.has_unread_call = len(above) > room
        return [*self._upper(text, aside if entry else [], width, room), *below]

    def _upper(self, text: Lines, aside: Lines, width: int, room: int) -> Lines:
        """`aside` ends the text. Until the reader gets there, its beginning is pinned below what they are reading."""
        t, pager = self.ask.t, self.pager
        shown, pinned = pager.view(text, room), aside[: room * 2 // 5]
        kept = room - len(pinned) - 1
        if pinned and room >= FEWEST_ROWS_TO_SPLIT and pager.first + kept < len(text) - len(aside) - 1:
            shown, pager.step = shown[:kept], kept - 1
        else:
            pinned = []
        keys = f"PgUp PgDn Home End · ^F {t('terminal.read')}"
        rule = _rule(f"{pager.place(len(shown))} {keys}" if pager.scrolls else "", width) if text else []
        rest = f"+{len(aside) - len(pinned)} · {t('terminal.rest')}" if len(pinned) < len(aside) else ""
        return [*shown, *rule, *pinned, *(_rule(rest, width) if pinned else [])]

    def _draw(self, slot: str, key: object, make: Callable[[], RenderableType], width: int) -> Lines:
        """Laying out takes too long to repeat at each key."""
        if slot not in self._drawn or self._drawn[slot][0] != (key, width):
            self._drawn[slot] = ((key, width), lines_of(make(), width))
        return self._drawn[slot][1]

    def _context(self, width: int) -> Lines:
        """With the exchange, whose latest turn is brought into view."""
        ask = self.ask
        before = self._drawn.get("context", (None, []))[1]
        lines = list(self._draw("context", None, lambda: parts.context(ask), width))
        if before:  # at another width, the place is about as far through
            self._pager.top = self._pager.top * len(lines) // len(before)
        count = len(ask.conversation)
        for index in range(count):
            message = functools.partial(parts.message, ask, index)
            lines += [()] if lines else []
            if index >= self._messages_shown:
                self._pager.top = len(lines)
            lines += self._draw(f"message {index}", (count, ask.outcome), message, width)
        self._messages_shown = count
        return lines

    def _question(self, entry: Entry, width: int, height: int, context_lines: int) -> tuple[Lines, Lines]:
        """What stays below the rule, and what is added to the text above it."""
        ask, aside = self.ask, []
        asked = self._draw(
            "question",
            (ask.step, ask.permission and ask.permission.offer_lines),
            lambda: parts.question(ask, entry),
            width,
        )
        if len(asked) > (most := max(2, height // (2 if ask.permission else 3))):
            aside, asked = asked, [*asked[: most - 1], (("ansiyellow", "   …"),)]
            ask.is_abridged |= entry.question.kind == "approve"
        if ask.form.layout == "page":
            earlier = list(enumerate(ask.entries[: ask.step], 1))[-2:]
            said = (plain(shorten(f"{number}> {each.summary}", width // 2), "dim") for number, each in earlier)
            asked = [*lines_of(Group(*said), width), *asked]
        if entry.shows_editable and not self.editing:
            aside = [*aside, *self._draw("editable", (ask.step, entry.edit), lambda: parts.editable(entry), width)]
        if not (choices := self.choices):
            return asked, aside

        # What there is to read gets half of the rows, if it can use them.
        has_previews = any(option.preview for option in entry.rows)
        share = height // 2 if has_previews else min(context_lines + len(aside), height // 2)
        options, pointed = choices.lines(width, max(FEWEST_OPTION_ROWS, height - len(asked) - 1 - share))
        if pointed:
            options, pointed = choices.lines(width, max(FEWEST_OPTION_ROWS, height - len(asked) - 1 - height // 2))
        if choices.pointer is not None and (preview := entry.rows[choices.pointer].preview):
            pointed = [*pointed, *self._draw("preview", preview, lambda: markdown(preview), width)]
        return [*asked, *options], [*pointed, *aside]


def _rule(words: str, width: int) -> Lines:
    return lines_of(Rule(plain(words, "yellow") if words else "", style="dim", align="right"), width)
