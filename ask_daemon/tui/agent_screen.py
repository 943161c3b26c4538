"""Agents on the full screen: the list that shows when no ask does, and one agent with its reply box."""

from collections.abc import Callable, Coroutine
from typing import Any

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, Filter
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import BufferControl, Window
from prompt_toolkit.layout.dimension import Dimension
from prompt_toolkit.layout.processors import BeforeInput, TabsProcessor
from rich.console import Group
from rich.rule import Rule

from ask_daemon.render.agents import entry_label, entry_state
from ask_daemon.tui import agents, captions
from ask_daemon.tui.agents import Entry
from ask_daemon.tui.lines import Lines, lines_of
from ask_daemon.tui.pager import Pager
from ask_daemon.tui.queue import AskQueue
from ask_daemon.tui.renderables import one_line, plain

BOX_ROWS = 5


def _needs_person(agent: Entry) -> bool:
    return entry_state(agent) in ("waiting", "terminal", "idle")


class AgentScreen:
    def __init__(self, queue: AskQueue, on_change: Callable[[], object]) -> None:
        self._queue, self._list, self._t, self._on_change = queue, queue.agents, queue.t, on_change
        self._was_asked_for = False
        self._pointed_id: str | None = None  # by id, since the order changes
        self._was_moved = False
        self._problem = ""
        self._is_sending = False
        self._sent: str | None = None  # to the open agent
        self._drafts: dict[str, str] = {}
        self._pager = Pager()
        self._drawn: tuple[object, Lines] = (None, [])
        self._buffer = Buffer(read_only=Condition(lambda: self._is_sending))
        around = [TabsProcessor(4, " ", " "), BeforeInput(f"{self._t('agent.reply')}> ", "bold ansicyan")]
        self.input = Window(
            BufferControl(self._buffer, around),
            wrap_lines=True,
            height=Dimension(max=BOX_ROWS),
            dont_extend_height=True,
        )

    @property
    def holds_screen(self) -> bool:
        """An ask that arrives waits, or it would take the keys of a reply."""
        return self._was_asked_for or self._list.opened is not None

    @property
    def is_shown(self) -> bool:
        return self.holds_screen or bool(self._queue.shows_agents and self._queue.loaded and not self._queue.asks)

    @property
    def has_box(self) -> bool:
        return bool((agent := self._list.opened) and (agent["canReply"] or self._buffer.text))

    @property
    def _pointed(self) -> Entry | None:
        """Unless the person put it there, the pointer leaves a busy agent for one that needs them."""
        if self._list.opened or not (entries := self._list.entries):
            return self._list.opened
        kept = next((one for one in entries if one["id"] == self._pointed_id), entries[0])
        return kept if self._was_moved or _needs_person(kept) else next(filter(_needs_person, entries), kept)

    def give_way(self) -> None:
        """Once a reply from here has arrived, a waiting ask takes the screen."""
        last = ((self._list.opened or {}).get("messages") or [{}])[-1]
        has_arrived = last.get("text") == self._sent and last.get("status") == "delivered"
        if has_arrived and self._queue.asks and not self._buffer.text:
            self._was_asked_for = False
            self._close()

    # Keys

    def bindings(self) -> KeyBindings:
        keys = KeyBindings()

        def bind(names: str, where: Filter, action: Callable[..., object], *arguments: object) -> None:
            def handle(_: object) -> None:
                self._problem = ""
                action(*arguments)
                self._on_change()

            for name in names.split():
                keys.add(*name.split("+"), filter=where)(handle)

        shown, opened = Condition(lambda: self.is_shown), Condition(lambda: self._list.opened is not None)
        listing, typing = shown & ~opened, Condition(lambda: self.has_box and not self._is_sending)
        bind("c-g", Condition(lambda: self._queue.shows_agents), self._toggle)
        bind("escape", shown, self._back)
        bind("up k", listing, self._point, -1)
        bind("down j", listing, self._point, 1)
        bind("enter", listing, self._open)
        bind("t", listing, self._jump)
        bind("c-t", shown, self._jump)
        bind("c-w", listing, lambda: self._start(self._list.toggle_away()))
        bind("pageup", opened, lambda: self._pager.scroll(-self._pager.step))
        bind("pagedown", opened, lambda: self._pager.scroll(self._pager.step))
        bind("enter", opened, self._send)
        bind("escape+enter", typing, self._buffer.insert_text, "\n")
        return keys

    def _toggle(self) -> None:
        self._was_asked_for = not self.is_shown
        self._close()

    def _back(self) -> None:
        self._was_asked_for &= self._list.opened is not None
        self._close()

    def _close(self) -> None:
        if agent := self._list.opened:
            self._drafts[agent["id"]] = self._buffer.text
        self._list.opened = self._sent = None

    def _point(self, direction: int) -> None:
        if (agent := self._pointed) and (entries := self._list.entries):
            self._pointed_id = entries[(entries.index(agent) + direction) % len(entries)]["id"]
            self._was_moved = True

    def _open(self) -> None:
        if agent := self._pointed:
            self._list.opened, self._pager = agent, Pager()
            self._was_moved = False
            self._buffer.reset(Document(self._drafts.get(agent["id"], "")))
            self._list.refresh()

    def _jump(self) -> None:
        if agent := self._pointed:
            self._start(self._list.jump(agent["id"]))

    def _send(self) -> None:
        async def send(agent_id: str, text: str) -> str | None:
            problem = await self._list.tell(agent_id, text)
            self._is_sending = False
            if not problem:
                self._drafts.pop(agent_id, None)
            if not problem and self._list.opened and self._list.opened["id"] == agent_id:
                self._sent = text
                self._buffer.reset()
                self._pager.top = len(self._drawn[1]) + len(text)
            return problem

        if (agent := self._list.opened) and self._buffer.text.strip() and not self._is_sending:
            self._is_sending = self._queue.online
            self._start(send(agent["id"], self._buffer.text))

    def _start(self, work: Coroutine[Any, Any, str | None]) -> None:
        async def run() -> None:
            self._problem = await work or ""
            self._on_change()

        if self._queue.online:
            self._queue.tasks.start(run())
        else:  # a request would start a daemon that was stopped
            work.close()
            self._problem = self._t("page.offline")

    # Drawing

    def lines(self, width: int, height: int) -> Lines:
        count = sum(entry_state(agent) in ("idle", "terminal") for agent in self._list.entries)
        summary = self._t("page.agents_need", count=count) if count else self._t("shell.clear")
        head: Lines = [] if self._queue.asks else [*lines_of(plain(summary), width), ()]
        if not (pointed := self._pointed):
            return head
        self._pointed_id = pointed["id"]
        if self._list.opened:
            box = self.input.preferred_height(width, BOX_ROWS).preferred if self.has_box else 0
            return self._agent_lines(pointed, width, height - box)
        entries, room = self._list.entries, max(1, (height - len(head)) // 3)
        first = entries.index(pointed) // room * room
        rows = (agents.row(one, self._t, "❯ " if one is pointed else "  ") for one in entries[first : first + room])
        return head + [line for row in rows for line in (*lines_of(row, width), ())]

    def _agent_lines(self, agent: Entry, width: int, height: int) -> Lines:
        head = lines_of(Group(one_line(entry_label(agent), "bold"), agents.state_text(agent, self._t)), width)
        if self._drawn[0] != (agent, width):  # laying out takes too long to repeat at each key
            self._drawn = ((agent, width), lines_of(agents.details(agent, self._t), width))
        shown = self._pager.view(self._drawn[1], max(1, height - len(head) - 2))
        place = plain(f"{self._pager.place(len(shown))} PgUp PgDn", "yellow") if self._pager.scrolls else ""
        return [*head, (), *shown, *lines_of(Rule(place, style="dim", align="right"), width)]

    def footer(self, width: int) -> Lines:
        t, agent, hints = self._t, self._pointed, dict[str, str]()
        said = [plain(self._problem, "bold red")] if self._problem else []
        if opened := self._list.opened:
            said += [plain(note, "dim") for note in [agents.reply_note(opened, t)] if note]
            hints |= {"Enter": t("agent.send"), "Alt+Enter": "↵"} if opened["canReply"] else {}
        elif agent:
            hints |= {"↑↓": t("keys.select"), "Enter": t("agent.reply" if agent["canReply"] else "agent.last_message")}
        if agent and agent["canJump"]:
            hints["^T" if opened else "t"] = t("agent.jump")
        if not opened:
            hints["^W"] = t("list.away")
        if self.holds_screen:
            hints["Esc"] = t("form.back")
        return lines_of(Group(*said, *captions.hint_rows(hints | {"^C": t("dialog.close")}, width)), width)
