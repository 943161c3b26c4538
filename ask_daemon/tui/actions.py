"""What a person can do to the ask on the full screen."""

import time
from collections.abc import Callable

from ask_daemon.tui.entry import InvalidEntry
from ask_daemon.tui.layout import Page
from ask_daemon.tui.queue import AskQueue
from ask_daemon.tui.text_box import BoxKind, TextBox

PAUSE_SECONDS = 1.5  # that ends typing which was meant for something else


class Actions:
    def __init__(self, queue: AskQueue, redraw: Callable[[], object]) -> None:
        self.queue, self._redraw = queue, redraw
        self.page: Page | None = None  # None until the keyboard has been still
        self.box = TextBox(lambda: self.is_typing, self.clear_problem)
        self.digits = self.problem = ""
        self._typed_at: Page | None = None  # it got text with nowhere to go, so a digit may have been part of that
        self._stray_until = 0.0  # while text is being typed at a review
        self._suspended_box: BoxKind | None = None  # while the text has the whole screen

    @property
    def is_live(self) -> bool:
        """Whether keys can change the answer."""
        page = self.page
        return bool(page and not (page.ask.sending or page.ask.outcome or page.is_full_screen))

    @property
    def is_typing(self) -> bool:
        return self.box.kind == "search" or (self.is_live and self.box.kind is not None)

    def clear_problem(self) -> None:
        self.problem = ""

    # Moving

    def go(self, page: Page, step: int) -> None:
        self._stray_until = 0
        page.go(step)
        self.box.open(page, "text" if page.ask.entry and not page.choices else None)

    def show_draft(self, page: Page) -> None:
        """A review that a draft from elsewhere has changed is left, since one key there sends."""
        ask = page.ask
        if page.revision == ask.revision:
            return
        page.revision, self.digits = ask.revision, ""
        if page.choices:
            page.choices.pointer = None  # or Enter would pick the row under it, over the draft's
        if ask.entry is None:
            self.go(page, min(ask.first_invalid, len(ask.entries) - 1))
        elif self.box.kind == "text" and page.choices and ask.entry.other not in ask.entry.picked:
            self.back(page)
        else:
            self.box.reload()
        self.problem = ask.t("terminal.redrafted")

    def back(self, page: Page) -> None:
        if page.choices and page.choices.filter and self.box.kind in (None, "filter"):
            page.choices.filter = ""
            self.box.close()
        else:
            self.go(page, page.ask.step if self.box.is_aside else max(0, page.ask.step - 1))

    def point(self, page: Page, by: int) -> None:
        if page.choices:
            page.choices.move(by)
        else:
            page.pager.scroll(by)

    def turn(self, page: Page, pages: int) -> None:
        if self._turns_options(page):
            self.turn_options(page, pages)
        else:
            page.pager.scroll(pages * page.pager.step)

    def to_end(self, page: Page, direction: int) -> None:
        if page.choices and self._turns_options(page):
            page.choices.turn(direction * len(page.choices.offered))
        else:
            page.pager.to_end(direction)

    def turn_options(self, page: Page, pages: int) -> None:
        if page.choices and page.choices.has_pages:
            page.choices.turn(pages)

    def _turns_options(self, page: Page) -> bool:
        return self.is_live and (self.box.kind == "filter" or not page.pager.scrolls)

    # Reading

    def toggle_full_screen(self, page: Page) -> None:
        page.is_full_screen = not page.is_full_screen
        if page.is_full_screen:
            self._suspended_box = self.box.kind
        self.box.open(page, None if page.is_full_screen else self._suspended_box)

    def filter_or_search(self, page: Page) -> None:
        if page.choices and page.choices.has_filter and not page.is_full_screen:
            self.box.open(page, "filter")
            return
        if not page.is_full_screen:
            self.toggle_full_screen(page)
        page.pager.search = ""
        self.box.open(page, "search")

    def find(self, page: Page, direction: int) -> None:
        self.box.close()
        if page.pager.search and not page.pager.find(direction):
            self.problem = page.ask.t("history.no_match")

    # Answering

    def stray_key(self, text: str) -> None:
        if text.isprintable():
            self._typed_at = self.page
            if self.page and self.page.ask.entry is None:
                self._stray_until = time.monotonic() + PAUSE_SECONDS

    def confirm(self, page: Page, key: str) -> None:
        """Stray typing leads to the review, so a "y" in the rest of it must not send."""
        if time.monotonic() < self._stray_until:
            self.stray_key(key)
            self.problem = page.ask.t("page.typing")
        else:
            self.send(page)

    def space(self, page: Page) -> None:
        """People press Down and Space to read on, which is too little for an approval without its review."""
        self.pick(page)
        if (entry := page.ask.entry) and entry.question.kind == "approve":
            entry.touched = False

    def digit(self, page: Page, digit: str) -> None:
        choices = page.choices
        count = len(choices.entry.rows if choices else page.ask.entries)
        self.digits = self.digits + digit if 0 < int(self.digits + digit) <= count else digit
        if not 0 < (number := int(self.digits)) <= count:
            self.stray_key(digit)
            return
        if choices is None:
            self.digits = ""
            self.go(page, number - 1)
            return
        choices.point_at(number - 1)
        # In a long list, "1" may be on its way to "12", and must not leave a tick behind.
        if not choices.entry.kind.picks_many or count < 10:
            self.pick(page)

    def decide(self, page: Page, key: str) -> None:
        """Picks a permission prompt's row. Reject opens the box for its reason, where Enter sends."""
        entry, choices = page.ask.permission, page.choices
        assert entry and choices
        keys = [decision.key for decision in entry.decisions]
        if key.upper() not in keys:
            self.stray_key(key)
            return
        if entry.decision and entry.decision.approved and key != "2":
            self.stray_key(key)  # these keys also spell words, such as "app"
        choices.point_at(keys.index(key.upper()))
        self.pick(page)
        if entry.decision and not entry.decision.approved:
            self.box.open(page, "note")

    def edit_pattern(self, page: Page) -> None:
        if entry := page.ask.permission:
            entry.pattern = entry.pattern or entry.offer.pattern or entry.first_pattern
            self.box.open(page, "pattern")

    def pick(self, page: Page) -> None:
        if page.choices and (row := page.choices.pointer) is not None:
            entry = page.choices.entry
            entry.pick(row)
            entry.touched = True
            if row == entry.other and row in entry.picked:
                self.box.open(page, "text")

    def clear(self, page: Page) -> None:
        if choices := page.choices:
            choices.entry.picked, choices.entry.touched, choices.pointer = set(), False, None

    def restore(self, page: Page) -> None:
        if entry := page.ask.entry:
            entry.edit = entry.original

    def toggle_note(self, page: Page) -> None:
        if self.box.kind == "note":
            self.back(page)
        elif page.ask.entry:
            self.box.open(page, "note")

    def decline(self, page: Page) -> None:
        if page.ask.form.hands_back:
            self.send(page, decline=True)
        else:
            self.box.open(page, "reason")

    def enter(self, page: Page) -> None:
        kind, choices = self.box.kind, page.choices
        if kind == "reason":
            self.send(page, decline=True)
        elif kind == "message" and page.ask.message.strip():
            self._ask_back(page)
        elif kind in ("edit", "pattern", "message"):
            self.back(page)
        elif kind == "filter" and choices:
            self.box.close()
            if choices.pointer is None and choices.filter.strip() and choices.matches:
                choices.pointer = choices.matches[0]
        else:
            self._move_on(page)

    def _move_on(self, page: Page) -> None:
        ask, entry, choices, box = page.ask, page.ask.entry, page.choices, self.box
        if entry is None:
            return
        is_multi = entry.kind.picks_many
        if choices and not box.kind and choices.pointer not in (None, *entry.picked) and not is_multi:
            self.pick(page)
            # Up and Enter is how a shell repeats a command: too little for an approval without its review.
            # So is a second Enter after a filter.
            entry.touched = entry.question.kind != "approve" and not choices.filter
            if box.kind:
                return
        try:
            entry.check()
        except InvalidEntry as problem:
            self.problem = str(problem)
            needs_text = not entry.rows or (entry.other in entry.picked and not entry.text)
            box.open(page, "note" if problem.needs_note else "text" if needs_text else None)
            return
        if box.kind and is_multi:
            box.close()  # there may be more to tick
        elif ask.needs_review or self._typed_at is page:
            self._typed_at = None
            self.go(page, ask.step + 1)
        else:
            self.send(page)

    def send(self, page: Page, decline: bool = False) -> None:
        async def send() -> None:
            step = page.ask.step
            self.problem = await self.queue.send(page.ask, decline=decline) or ""
            if page is self.page and page.ask.step != step:
                self.go(page, page.ask.step)
            self._redraw()

        page.ask.sending = True  # at once: the next key may already be in the queue
        self.queue.tasks.start(send())

    def _ask_back(self, page: Page) -> None:
        async def send() -> None:
            refusal = await self.queue.ask_back(page.ask)
            if page is self.page and not refusal:
                self.back(page)
            self.problem = refusal or ""
            self._redraw()

        page.ask.sending = True
        self.queue.tasks.start(send())
