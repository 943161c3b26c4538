"""The full-screen queue: which ask is shown, and drawing it."""

import asyncio

from prompt_toolkit import Application
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import merge_key_bindings
from prompt_toolkit.layout import BufferControl, ConditionalContainer, FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.layout.dimension import Dimension
from prompt_toolkit.layout.processors import AfterInput, BeforeInput, TabsProcessor
from rich.console import Group

from ask_daemon.render.plain import inert
from ask_daemon.tui import captions
from ask_daemon.tui.actions import Actions
from ask_daemon.tui.agent_screen import AgentScreen
from ask_daemon.tui.keys import bindings
from ask_daemon.tui.layout import Page
from ask_daemon.tui.lines import Lines, joined, lines_of
from ask_daemon.tui.queue import QUIET_SECONDS, AskQueue
from ask_daemon.tui.renderables import plain
from ask_daemon.tui.text_box import Marks

BOX_ROWS = 5
ROOMY_ROWS = 30


class Screen:
    def __init__(self, queue: AskQueue) -> None:
        self._queue = queue
        self._do = do = Actions(queue, self._sync)
        self._agents = AgentScreen(queue, self._sync)
        self._pages: dict[str, Page] = {}  # each keeps its place while another is in front
        self._showing: asyncio.TimerHandle | None = None
        around = [
            Marks(do.box),
            TabsProcessor(4, " ", " "),
            BeforeInput(lambda: captions.prompt(do.page, do.box.kind), "bold ansicyan"),
            AfterInput(lambda: "" if do.box.buffer.text else captions.placeholder(do.page, do.box.kind), "dim"),
        ]
        self._input = Window(
            BufferControl(do.box.buffer, around),
            wrap_lines=True,
            height=lambda: Dimension(max=self._box_rows),
            dont_extend_height=True,
        )
        self._body = Window(
            FormattedTextControl(self._draw, focusable=True, show_cursor=False), dont_extend_height=True
        )
        box = ConditionalContainer(self._input, Condition(lambda: do.box.kind is not None))
        footer = Window(FormattedTextControl(lambda: joined(self._footer())), dont_extend_height=True)
        reply = ConditionalContainer(self._agents.input, Condition(lambda: self._agents.has_box))
        layout = Layout(HSplit([self._body, box, reply, footer, Window()]))
        keys = merge_key_bindings([bindings(do, self._quit), self._agents.bindings()])
        self._app: Application[None] = Application(layout, key_bindings=keys, full_screen=True)
        self._app.ttimeoutlen = self._app.timeoutlen = 0.05
        self._app.key_processor.before_key_press += self._before_key
        self._app.key_processor.after_key_press += self._after_key

    async def run(self) -> None:
        self._queue.on_change = self._sync
        self._queue.tasks.start(self._count_down())
        try:
            await self._app.run_async(pre_run=self._sync)
        except EOFError:  # the terminal has gone
            return
        for notice in self._queue.notices:
            print(inert(notice), flush=True)

    async def _count_down(self) -> None:
        while True:
            await asyncio.sleep(10)
            if self._queue.agents.entries or (self._do.page and self._do.page.ask.details["deadline"]):
                self._app.invalidate()

    # Which ask is shown

    def _sync(self) -> None:
        do, queue = self._do, self._queue
        if queue.finished:
            self._quit()
        self._agents.give_way()
        if do.page and (do.page.ask is not queue.current or self._agents.holds_screen):
            do.page = None
        if do.page and not do.page.ask.outcome:
            do.show_draft(do.page)
        else:
            do.clear_problem()
            do.box.close()
            if do.page:
                do.page.is_full_screen = False
        self._pages = {ask_id: page for ask_id, page in self._pages.items() if ask_id in queue.asks}
        if do.page is None and (ask := queue.current) and not self._showing and not self._agents.holds_screen:
            if ask.id not in self._pages:
                # Laid out first, which can take seconds, so that keys pressed meanwhile are among those dropped.
                self._pages[ask.id] = Page(ask)
                self._pages[ask.id].prepare(self._app.output.get_size().columns)
            self._showing = asyncio.get_running_loop().call_later(QUIET_SECONDS, self._show)
        self._focus()
        self._app.invalidate()

    def _show(self) -> None:
        self._showing = None
        if (ask := self._queue.current) and (page := self._pages.get(ask.id)) and not self._agents.holds_screen:
            if ask.revision:  # a draft never opens on the review
                ask.step = min(ask.step, len(ask.entries) - 1)
            self._do.page, page.revision = page, ask.revision
            self._do.go(page, ask.step)
            self._app.output.bell()
        self._sync()

    def _before_key(self, _: object) -> None:
        if self._do.page:
            self._queue.typing(self._do.page.ask)
        elif self._showing:
            self._showing.cancel()
            self._showing = None
            self._sync()

    def _after_key(self, _: object) -> None:
        if self._do.page:
            self._queue.save_soon(self._do.page.ask)
        self._focus()

    def _focus(self) -> None:
        box = self._agents.input if self._agents.has_box else self._input if self._do.box.kind else None
        self._app.layout.focus(box or self._body)

    def _quit(self) -> None:
        if self._app.future and not self._app.future.done():
            self._app.exit()

    # Drawing

    @property
    def _box_rows(self) -> int:
        return max(BOX_ROWS, self._app.output.get_size().rows - 16) if self._do.box.kind == "edit" else BOX_ROWS

    def _draw(self) -> StyleAndTextTuples:
        size, queue, page, kind = self._app.output.get_size(), self._queue, self._do.page, self._do.box.kind
        head = [plain(captions.heading(queue, page.ask if page else None, self._agents.is_shown), "bold blue")]
        head += [plain(notice, "dim") for notice in queue.notices[-1:]]
        if queue.loaded and not queue.online:
            head.append(plain(queue.t("shell.offline"), "yellow"))
        if queue.loaded and not queue.asks and not self._agents.is_shown:
            head += [plain(""), plain(queue.t("shell.clear"))]
        lines = lines_of(Group(*head), size.columns)
        if not page or size.rows >= ROOMY_ROWS:
            lines.append(())
        if self._agents.is_shown:
            lines += self._agents.lines(size.columns, size.rows - len(lines) - len(self._footer()))
        elif page:
            box = self._input.preferred_height(size.columns, self._box_rows).preferred if kind else 0
            page.editing = kind == "edit"
            lines += page.lines(size.columns, size.rows - len(lines) - box - len(self._footer()))
        return joined(lines)

    def _footer(self) -> Lines:
        do, width = self._do, self._app.output.get_size().columns
        if self._agents.is_shown:
            return self._agents.footer(width)
        return captions.footer(self._queue, do.page, do.box, do.problem, width)
