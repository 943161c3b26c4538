"""The queue as numbered prompts, for a terminal that can only print lines."""

import asyncio
import contextlib
import functools
import os
import sys
import threading

from rich.console import Console, Group

from ask_daemon.render.plain import who
from ask_daemon.tui import parts
from ask_daemon.tui.desk import QUIET_SECONDS, Desk
from ask_daemon.tui.menu import Menu
from ask_daemon.tui.shapes import Hanging, plain
from ask_daemon.tui.sheet import Entry, Sheet, Unfit


class _Command(Exception):
    """The person typed one of `COMMANDS`."""


COMMANDS = {"/back": "form.back", "/skip": "keys.asks", "/decline": "form.decline", "/quit": "dialog.close"}


class Prompts:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        console = Console(color_system=None, force_terminal=False, markup=False, emoji=False)
        self._print = functools.partial(console.print, crop=False)
        self._lines: asyncio.Queue[str] = asyncio.Queue()
        self._changed = asyncio.Event()
        self._notices_said = 0
        self._was_offline = False
        self._shown: Sheet | None = None  # the one whose context has been printed
        self._remarks_said: list[object] = []
        self._is_redraft_said = False  # since the last line that the person typed
        self._revision = 0  # of the sheet, when the person was last told of it
        self._prompt: str | None = None  # while a line is awaited

    async def run(self) -> None:
        self._desk.on_change = self._changed.set
        threading.Thread(target=self._read_lines, args=(asyncio.get_running_loop(),), daemon=True).start()
        with contextlib.suppress(EOFError):
            while not self._desk.finished:
                if sheet := self._desk.current:
                    await self._work_on(sheet)
                else:
                    await self._idle()
        self._say_news()

    async def _idle(self) -> None:
        desk = self._desk
        while not desk.loaded and not desk.current:
            await self._next_change()
        if desk.current or desk.finished:
            return
        self._print(plain(desk.t("shell.clear")))
        while not desk.current:
            await self._next_change()
            while not self._lines.empty():
                line = self._lines.get_nowait()
                if not line or line.strip() == "/quit":
                    raise EOFError

    def _heard(self, line: str) -> None:
        self._lines.put_nowait(line)
        self._changed.set()

    async def _next_change(self) -> None:
        await self._changed.wait()
        self._changed.clear()
        self._say_news()

    def _say_news(self) -> None:
        desk = self._desk
        for notice in desk.notices[self._notices_said :]:
            self._print(plain(f"\n{notice}"))
        offline = desk.loaded and not desk.online
        if offline and not self._was_offline:
            self._print(plain(f"\n{desk.t('shell.offline')}"))
        self._notices_said, self._was_offline = len(desk.notices), offline
        if any([self._say_remarks(), self._say_redraft()]) and self._prompt is not None:
            self._print(plain(self._prompt), end="", soft_wrap=True)

    def _say_redraft(self) -> bool:
        """Once for each prompt, since typing in a browser changes the draft twice a second."""
        if not (sheet := self._shown) or sheet.revision == self._revision:
            return False
        is_news, self._revision, self._is_redraft_said = not self._is_redraft_said, sheet.revision, True
        if is_news:
            self._print(plain(f"\n{sheet.t('terminal.redrafted')}"))
        return is_news

    def _say_remarks(self) -> bool:
        """Whether there were any new ones."""
        if not (sheet := self._shown):
            return False
        # Not just those at the end: a reply goes before what the person added while it was being written.
        new = [index for index, remark in enumerate(sheet.conversation) if remark not in self._remarks_said]
        for index in new:
            self._print(plain(""), parts.remark(sheet, index))
        self._remarks_said = list(sheet.conversation)
        return bool(new)

    async def _work_on(self, sheet: Sheet) -> None:
        """Until it is sent, skipped, or ends elsewhere."""
        filling = asyncio.create_task(self._fill(sheet))
        filling.add_done_callback(lambda _: self._changed.set())
        try:
            while not filling.done() and sheet is self._desk.current and not sheet.outcome:
                await self._next_change()
        finally:
            filling.cancel()
            self._desk.keep(sheet)
            self._shown = None
        with contextlib.suppress(asyncio.CancelledError):
            await filling
        if sheet.outcome and sheet.typed:
            self._print(parts.unsent(sheet))
            self._desk.put_away(sheet)

    async def _fill(self, sheet: Sheet) -> None:
        t = sheet.t
        await self._drop_typeahead()
        offered = {name: t(key) for name, key in COMMANDS.items() if name != "/decline" or sheet.form.allow_decline}
        if self._desk.is_popup:
            offered["/quit"] = t("terminal.close_cancels")
        self._print(plain(f"\naskd · {who(sheet.details)}"), parts.context(sheet))
        await self._drop_typeahead(0.05)  # printing that can take seconds
        self._shown, self._remarks_said, self._revision = sheet, [], sheet.revision
        self._say_remarks()
        asides = {"/note": t("form.note")} | ({"/ask": t("terminal.ask_back")} if sheet.can_reply else {})
        self._print(plain(" · ".join(f"{name} {words}" for name, words in (asides | offered).items())))
        if sheet.revision:
            self._print(plain(t("terminal.drafted")), *parts.besides(sheet), sep="\n")
        while True:
            try:
                if entry := sheet.entry:
                    await self._ask(sheet, entry)
                    sheet.step += 1
                    continue
                if not await self._confirmed(sheet):
                    sheet.step = 0
                    continue
                sheet.step -= 1  # where to go on if it is refused
                refusal = await self._desk.send(sheet)
            except _Command as command:
                if command.args[0] == "/back":
                    sheet.step = max(0, sheet.step - 1)
                    continue
                if command.args[0] == "/skip":
                    self._desk.turn(1)
                    return
                try:
                    await self._ask_reason(sheet)
                except _Command:
                    continue
                refusal = await self._desk.send(sheet, decline=True)
            if refusal is None:
                return
            self._print(plain(refusal))

    async def _ask(self, sheet: Sheet, entry: Entry) -> None:
        self._print(plain(""), parts.question(sheet, entry))
        if entry.question.editable is not None:
            self._print(Hanging("   ", parts.editable(entry)))
            self._print(plain(f"   /edit [N] {sheet.t('terminal.edit')} · /restore {sheet.t('terminal.restore')}"))
        menu = Menu(entry)
        self._print(menu.more(), end="")
        if not entry.rows and (hint := f"[{entry.text}]" if entry.text else entry.question.placeholder):
            self._print(plain(f"   {hint}"))
        if entry.note:
            self._print(plain(f"   {sheet.t('form.note')}: {entry.note}"))
        while True:
            line = await self._line(sheet, str(sheet.step + 1))
            try:
                if line.strip() == "/note":
                    await self._ask_note(sheet, entry)
                    continue
                if entry.rows and line.split()[:1] in (["/more"], ["/find"]):
                    self._print(menu.more() if "/more" in line.split()[:1] else menu.find(line.strip()[5:]))
                    continue
                if entry.question.editable is not None and line.split()[:1] in (["/edit"], ["/restore"]):
                    await self._edit(sheet, entry, *line.strip().split(maxsplit=1))
                    self._print(Hanging("   ", parts.editable(entry)))
                    continue
                await self._take(sheet, entry, menu, line)
                try:
                    entry.answer()
                except Unfit as problem:
                    if not problem.needs_note:
                        raise
                    await self._ask_note(sheet, entry)
                    entry.answer()
                return
            except Unfit as problem:
                self._print(plain(str(problem)))

    async def _edit(self, sheet: Sheet, entry: Entry, command: str, number: str = "") -> None:
        """Replace the text to approve, or its line `number`. No command is read here: `/back` may be a path."""
        if command == "/restore":
            entry.draft = entry.original
            return
        lines = entry.draft.split("\n")
        if number and number not in map(str, range(1, len(lines) + 1)):
            raise Unfit(sheet.t("terminal.no_line", last=len(lines)))
        before, after = (lines[: int(number) - 1], lines[int(number) :]) if number else ([], [])
        self._print(plain(sheet.t("terminal.edit_help")))
        typed: list[str] = []
        while (line := await self._read(sheet, "")) != ".":
            typed.append(line)
            entry.draft = "\n".join([*before, *typed, *after])  # kept even if the ask ends before the dot
        if not typed and (before or after):
            entry.draft = "\n".join([*before, *after])

    async def _ask_back(self, sheet: Sheet, text: str) -> None:
        sheet.message = (text or await self._read(sheet, f"{sheet.t('terminal.ask_back')}> ")).strip()
        if sheet.message and (refusal := await self._desk.ask_back(sheet)):
            self._print(plain(refusal))

    async def _ask_reason(self, sheet: Sheet) -> None:
        """Again if the draft changes meanwhile, so that nothing goes along unannounced."""
        revision = None
        while revision != sheet.revision:
            revision = sheet.revision
            self._print(Group(*parts.besides(sheet, declining=True), plain(sheet.t("form.decline_help"))))
            if sheet.reason:
                self._print(plain(f"   [{sheet.reason}]"))
            sheet.reason = await self._line(sheet, sheet.t("form.decline_reason")) or sheet.reason

    async def _ask_note(self, sheet: Sheet, entry: Entry) -> None:
        if hint := entry.question.note_placeholder:
            self._print(plain(f"   {hint}"))
        if entry.note:
            self._print(plain(f"   [{entry.note}]"))
        line = await self._line(sheet, entry.note_label)
        entry.note = "" if line.strip() == "/clear" else line or entry.note

    async def _take(self, sheet: Sheet, entry: Entry, menu: Menu, line: str) -> None:
        """An empty line keeps what is there."""
        if not line.strip():
            return
        if line.strip() == "/clear":
            entry.picked, entry.text, entry.touched = set(), "", False
            return
        if not entry.rows:
            entry.text, entry.touched = line, True
            return
        menu.pick(line)
        if entry.other in entry.picked:
            if hint := f"[{entry.text}]" if entry.text else entry.question.placeholder:
                self._print(plain(f"   {hint}"))
            entry.text = await self._line(sheet, sheet.t("form.other")) or entry.text

    async def _confirmed(self, sheet: Sheet) -> bool:
        if not sheet.needs_review:
            return True
        prompt = f"{sheet.form.submit_label or sheet.t('form.submit')}? (y/n)"
        revision = None
        while revision != sheet.revision:  # a yes is to the review that was printed
            await self._drop_typeahead(0.05)
            revision = sheet.revision
            self._print(plain(""), Group(parts.review(sheet), *parts.besides(sheet)))
            while (reply := (await self._line(sheet, prompt)).strip().lower()) not in ("y", "yes", "n", "no"):
                pass
            if reply.startswith("n"):
                return False
        return True

    async def _read(self, sheet: Sheet, prompt: str) -> str:
        self._print(plain(prompt), end="", soft_wrap=True)
        self._prompt, self._is_redraft_said = prompt, False
        self._desk.keep(sheet)
        try:
            line = await self._lines.get()
        finally:
            self._prompt = None
        if not line:
            raise EOFError
        self._desk.typing(sheet)
        return line.rstrip("\r\n")

    async def _line(self, sheet: Sheet, prompt: str) -> str:
        line = await self._read(sheet, f"{prompt}> ")
        word = line.strip()
        if word == "/quit":
            raise EOFError
        if word.split()[:1] == ["/ask"]:  # never an answer: where nobody can reply, the daemon says so
            await self._ask_back(sheet, word.removeprefix("/ask"))
            return await self._line(sheet, prompt)
        if word == "/decline" and not sheet.form.allow_decline:
            return await self._line(sheet, prompt)
        if word in COMMANDS:
            raise _Command(word)
        return line

    async def _drop_typeahead(self, quiet: float = QUIET_SECONDS) -> None:
        with contextlib.suppress(TimeoutError):
            while True:
                if not await asyncio.wait_for(self._lines.get(), quiet):
                    raise EOFError
        if sys.platform != "win32":
            import termios

            termios.tcflush(sys.stdin, termios.TCIFLUSH)  # a line that was begun and not ended

    def _read_lines(self, loop: asyncio.AbstractEventLoop) -> None:
        """A terminal hands over a line at a time. Not `sys.stdin`, whose lock this thread would hold at exit."""
        encoding = os.device_encoding(0) if sys.platform == "win32" else None
        with contextlib.suppress(RuntimeError):  # the loop has closed
            with contextlib.suppress(OSError):
                while line := os.read(0, 65536):
                    loop.call_soon_threadsafe(self._heard, line.decode(encoding or "utf-8", "replace"))
            loop.call_soon_threadsafe(self._heard, "")
