"""The queue as numbered prompts, for a terminal that can only print lines."""

import asyncio
import contextlib
import functools
import os
import sys
import threading

from rich.console import Console, Group

from ask_daemon.render.agents import who
from ask_daemon.render.prompts import decline_label
from ask_daemon.tui import parts
from ask_daemon.tui.agent_prompts import AgentPrompts
from ask_daemon.tui.ask import QueuedAsk
from ask_daemon.tui.entry import Entry, InvalidEntry
from ask_daemon.tui.menu import Menu
from ask_daemon.tui.queue import QUIET_SECONDS, AskQueue
from ask_daemon.tui.renderables import Hanging, plain


class _Command(Exception):
    """The person typed one of `COMMANDS`."""


COMMANDS = {"/back": "form.back", "/skip": "keys.asks", "/decline": "form.decline", "/quit": "dialog.close"}


class Prompts:
    def __init__(self, queue: AskQueue) -> None:
        self._queue = queue
        console = Console(color_system=None, force_terminal=False, markup=False, emoji=False)
        self._print = functools.partial(console.print, crop=False)
        self._agents = AgentPrompts(queue, self._print)
        self._lines: asyncio.Queue[str] = asyncio.Queue()
        self._changed = asyncio.Event()
        self._notices_printed = 0
        self._was_offline = False
        self._shown: QueuedAsk | None = None  # the one whose context has been printed
        self._messages_printed: list[object] = []
        self._is_draft_change_printed = False  # since the last line that the person typed
        self._revision = 0  # of the ask, when the person was last told of it
        self._prompt: str | None = None  # while a line is awaited

    async def run(self) -> None:
        self._queue.on_change = self._changed.set
        threading.Thread(target=self._read_lines, args=(asyncio.get_running_loop(),), daemon=True).start()
        with contextlib.suppress(EOFError):
            while not self._queue.finished:
                if ask := self._queue.current:
                    await self._work_on(ask)
                else:
                    await self._idle()
        self._print_updates()

    async def _idle(self) -> None:
        queue = self._queue
        while not queue.loaded and not queue.current:
            await self._next_change()
        if queue.current or queue.finished:
            return
        self._print(plain(queue.t("shell.clear")))
        while not queue.current:
            self._agents.print_news()
            await self._next_change()
            while not self._lines.empty():
                line = self._lines.get_nowait()
                if not line or line.strip() == "/quit":
                    raise EOFError
                await self._agents.obey(line)

    def _on_line(self, line: str) -> None:
        self._lines.put_nowait(line)
        self._changed.set()

    async def _next_change(self) -> None:
        await self._changed.wait()
        self._changed.clear()
        self._print_updates()

    def _print_updates(self) -> None:
        queue = self._queue
        for notice in queue.notices[self._notices_printed :]:
            self._print(plain(f"\n{notice}"))
        offline = queue.loaded and not queue.online
        if offline and not self._was_offline:
            self._print(plain(f"\n{queue.t('shell.offline')}"))
        self._notices_printed, self._was_offline = len(queue.notices), offline
        if any([self._print_messages(), self._print_draft_change()]) and self._prompt is not None:
            self._print(plain(self._prompt), end="", soft_wrap=True)

    def _print_draft_change(self) -> bool:
        """Once for each prompt, since typing in a browser changes the draft twice a second."""
        if not (ask := self._shown) or ask.revision == self._revision:
            return False
        is_new, self._revision, self._is_draft_change_printed = not self._is_draft_change_printed, ask.revision, True
        if is_new:
            self._print(plain(f"\n{ask.t('terminal.redrafted')}"))
        return is_new

    def _print_messages(self) -> bool:
        """Whether there were any new ones."""
        if not (ask := self._shown):
            return False
        # Not just those at the end: a reply goes before what the person added while it was being written.
        new = [index for index, message in enumerate(ask.conversation) if message not in self._messages_printed]
        for index in new:
            self._print(plain(""), parts.message(ask, index))
        self._messages_printed = list(ask.conversation)
        return bool(new)

    async def _work_on(self, ask: QueuedAsk) -> None:
        """Until it is sent, skipped, or ends elsewhere."""
        filling = asyncio.create_task(self._fill(ask))
        filling.add_done_callback(lambda _: self._changed.set())
        try:
            while not filling.done() and ask is self._queue.current and not ask.outcome:
                await self._next_change()
        finally:
            filling.cancel()
            self._queue.save_soon(ask)
            self._shown = None
        with contextlib.suppress(asyncio.CancelledError):
            await filling
        if ask.outcome and ask.typed:
            self._print(parts.unsent(ask))
            self._queue.remove(ask)

    async def _fill(self, ask: QueuedAsk) -> None:
        t = ask.t
        await self._drop_typeahead()
        offered = {name: t(key) for name, key in COMMANDS.items() if name != "/decline" or ask.form.allow_decline}
        if ask.form.hands_back:
            offered["/decline"] = decline_label(ask.form, ask.client, t)
        if self._queue.is_popup:
            offered["/quit"] = t("terminal.close_cancels")
        self._print(plain(f"\naskd · {who(ask.details)}"), parts.context(ask))
        await self._drop_typeahead(0.05)  # printing that can take seconds
        self._shown, self._messages_printed, self._revision = ask, [], ask.revision
        self._print_messages()
        asides = {"/note": t("form.note")} | ({"/ask": t("terminal.ask_back")} if ask.can_reply else {})
        self._print(plain(" · ".join(f"{name} {words}" for name, words in (asides | offered).items())))
        if ask.revision:
            self._print(plain(t("terminal.drafted")), *parts.also_sent(ask), sep="\n")
        while True:
            try:
                if entry := ask.entry:
                    await self._ask(ask, entry)
                    ask.step += 1
                    continue
                if not await self._confirmed(ask):
                    ask.step = 0
                    continue
                ask.step -= 1  # where to go on if it is refused
                refusal = await self._queue.send(ask)
            except _Command as command:
                if command.args[0] == "/back":
                    ask.step = max(0, ask.step - 1)
                    continue
                if command.args[0] == "/skip":
                    self._queue.rotate(1)
                    return
                try:
                    if not ask.form.hands_back:
                        await self._ask_reason(ask)
                except _Command:
                    continue
                refusal = await self._queue.send(ask, decline=True)
            if refusal is None:
                return
            self._print(plain(refusal))

    async def _ask(self, ask: QueuedAsk, entry: Entry) -> None:
        self._print(plain(""), parts.question(ask, entry))
        if entry.shows_editable:
            self._print(Hanging("   ", parts.editable(entry)))
        if ask.permission and ask.permission.has_rules:
            self._print(plain(f"   /pattern … {ask.t('keys.pattern')}"))
        if entry.question.editable is not None:
            self._print(plain(f"   /edit [N] {ask.t('terminal.edit')} · /restore {ask.t('terminal.restore')}"))
        menu = Menu(entry)
        self._print(menu.more(), end="")
        if not entry.rows and (hint := f"[{entry.text}]" if entry.text else entry.question.placeholder):
            self._print(plain(f"   {hint}"))
        if entry.note:
            self._print(plain(f"   {ask.t('form.note')}: {entry.note}"))
        while True:
            line = await self._line(ask, str(ask.step + 1))
            try:
                if line.strip() == "/note":
                    await self._ask_note(ask, entry)
                    continue
                if entry.rows and line.split()[:1] in (["/more"], ["/find"]):
                    self._print(menu.more() if "/more" in line.split()[:1] else menu.find(line.strip()[5:]))
                    continue
                if entry.question.editable is not None and line.split()[:1] in (["/edit"], ["/restore"]):
                    await self._edit(ask, entry, *line.strip().split(maxsplit=1))
                    self._print(Hanging("   ", parts.editable(entry)))
                    await self._print_offer(ask)
                    continue
                if ask.permission and ask.permission.has_rules and line.split()[:1] == ["/pattern"]:
                    ask.permission.pattern = line.strip().removeprefix("/pattern").strip()
                    await self._print_offer(ask)
                    continue
                await self._take(ask, entry, menu, line)
                try:
                    entry.check()
                except InvalidEntry as problem:
                    if not problem.needs_note:
                        raise
                    await self._ask_note(ask, entry)
                    entry.check()
                return
            except InvalidEntry as problem:
                self._print(plain(str(problem)))

    async def _print_offer(self, ask: QueuedAsk) -> None:
        if ask.permission:
            await self._queue.load_offer(ask)
            self._print(parts.question(ask, ask.permission))

    async def _edit(self, ask: QueuedAsk, entry: Entry, command: str, number: str = "") -> None:
        """Replace the text to approve, or its line `number`. No command is read here: `/back` may be a path."""
        if command == "/restore":
            entry.edit = entry.original
            return
        lines = entry.edit.split("\n")
        if number and number not in map(str, range(1, len(lines) + 1)):
            raise InvalidEntry(ask.t("terminal.no_line", last=len(lines)))
        before, after = (lines[: int(number) - 1], lines[int(number) :]) if number else ([], [])
        self._print(plain(ask.t("terminal.edit_help")))
        typed: list[str] = []
        while (line := await self._read(ask, "")) != ".":
            typed.append(line)
            entry.edit = "\n".join([*before, *typed, *after])  # kept even if the ask ends before the dot
        if not typed and (before or after):
            entry.edit = "\n".join([*before, *after])

    async def _ask_back(self, ask: QueuedAsk, text: str) -> None:
        ask.message = (text or await self._read(ask, f"{ask.t('terminal.ask_back')}> ")).strip()
        if ask.message and (refusal := await self._queue.ask_back(ask)):
            self._print(plain(refusal))

    async def _ask_reason(self, ask: QueuedAsk) -> None:
        """Again if the draft changes meanwhile, so that nothing goes along unannounced."""
        revision = None
        while revision != ask.revision:
            revision = ask.revision
            self._print(Group(*parts.also_sent(ask, declining=True), plain(ask.t("form.decline_help"))))
            if ask.reason:
                self._print(plain(f"   [{ask.reason}]"))
            ask.reason = await self._line(ask, ask.t("form.decline_reason")) or ask.reason

    async def _ask_note(self, ask: QueuedAsk, entry: Entry) -> None:
        if hint := entry.question.note_placeholder:
            self._print(plain(f"   {hint}"))
        if entry.note:
            self._print(plain(f"   [{entry.note}]"))
        line = await self._line(ask, entry.note_label)
        entry.note = "" if line.strip() == "/clear" else line or entry.note

    async def _take(self, ask: QueuedAsk, entry: Entry, menu: Menu, line: str) -> None:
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
            entry.text = await self._line(ask, ask.t("form.other")) or entry.text

    async def _confirmed(self, ask: QueuedAsk) -> bool:
        if not ask.needs_review:
            return True
        prompt = f"{ask.form.submit_label or ask.t('form.submit')}? (y/n)"
        revision = None
        while revision != ask.revision:  # a yes is to the review that was printed
            await self._drop_typeahead(0.05)
            revision = ask.revision
            self._print(plain(""), Group(parts.review(ask), *parts.also_sent(ask)))
            while (reply := (await self._line(ask, prompt)).strip().lower()) not in ("y", "yes", "n", "no"):
                pass
            if reply.startswith("n"):
                return False
        return True

    async def _read(self, ask: QueuedAsk, prompt: str) -> str:
        self._print(plain(prompt), end="", soft_wrap=True)
        self._prompt, self._is_draft_change_printed = prompt, False
        self._queue.save_soon(ask)
        try:
            line = await self._lines.get()
        finally:
            self._prompt = None
        if not line:
            raise EOFError
        self._queue.typing(ask)
        return line.rstrip("\r\n")

    async def _line(self, ask: QueuedAsk, prompt: str) -> str:
        line = await self._read(ask, f"{prompt}> ")
        word = line.strip()
        if word == "/quit":
            raise EOFError
        if word.split()[:1] == ["/ask"]:  # never an answer: where nobody can reply, the daemon says so
            await self._ask_back(ask, word.removeprefix("/ask"))
            return await self._line(ask, prompt)
        if word == "/decline" and not ask.form.allow_decline:
            return await self._line(ask, prompt)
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
                    loop.call_soon_threadsafe(self._on_line, line.decode(encoding or "utf-8", "replace"))
            loop.call_soon_threadsafe(self._on_line, "")
