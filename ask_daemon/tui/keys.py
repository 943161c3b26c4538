"""Which key does what on the full screen. Of two bindings that both apply, the later one wins."""

from collections.abc import Callable

from prompt_toolkit.filters import Condition, Filter
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from ask_daemon.tui.actions import Actions
from ask_daemon.tui.layout import Page


def bindings(do: Actions, leave: Callable[[], object]) -> KeyBindings:
    keys, box, queue = KeyBindings(), do.box, do.queue

    def when(test: Callable[[Page], object]) -> Filter:
        return Condition(lambda: bool(do.page and test(do.page)))

    def bind_key(names: str, where: Filter, action: Callable[[Page, str], object]) -> None:
        def handle(event: KeyPressEvent) -> None:
            assert do.page
            if not event.data.isdigit():
                do.digits = ""
            do.clear_problem()
            action(do.page, event.data)

        for name in names.split():
            keys.add(*name.split("+"), filter=where)(handle)

    def bind(names: str, where: Filter, action: Callable[..., object], *arguments: object) -> None:
        bind_key(names, where, lambda page, _: action(page, *arguments))

    shown, live, typing = when(bool), when(lambda _: do.is_live), when(lambda _: do.is_typing)
    picking = live & ~typing

    keys.add("c-c")(lambda _: leave())
    keys.add("<sigint>")(lambda _: leave())
    bind("c-n", shown, lambda _: queue.rotate(1))
    bind("c-p", shown, lambda _: queue.rotate(-1))

    keys.add("<any>", filter=picking)(lambda event: do.stray_key(event.data))
    bind("enter", live, do.enter)
    bind("enter", when(lambda page: page.ask.outcome), lambda page: queue.remove(page.ask))
    bind("escape s-tab", live, do.back)
    bind("tab", live, do.toggle_note)
    bind("c-d", live & when(lambda page: page.ask.form.allow_decline), do.decline)
    bind("c-r", live & when(lambda page: page.ask.can_reply), box.open, "message")
    editable = picking & when(lambda page: page.ask.entry and page.ask.entry.question.editable is not None)
    bind("e E", editable, box.open, "edit")
    bind("u U", editable, do.restore)
    bind_key("y Y", picking & when(lambda page: page.ask.entry is None), do.confirm)

    pointing = picking | when(lambda _: box.kind == "filter")
    bind("up", pointing, do.point, -1)
    bind("down", pointing, do.point, 1)
    bind("left", picking, do.turn_options, -1)
    bind("right", picking, do.turn_options, 1)
    bind("space", picking, do.space)
    bind("backspace delete", picking, do.clear)
    bind_key(" ".join("0123456789"), picking, do.digit)

    permitting = picking & when(lambda page: page.ask.permission and page.ask.entry)
    bind_key(" ".join("0123456789aApP"), permitting, do.decide)
    bind("r R", permitting & when(lambda page: page.ask.permission and page.ask.permission.has_rules), do.edit_pattern)

    no_text = when(lambda _: not box.buffer.text)  # or Home and End are the box's
    bind("pageup", shown, do.turn, -1)
    bind("pagedown", shown, do.turn, 1)
    bind("home", no_text, do.to_end, -1)
    bind("end", no_text, do.to_end, 1)

    searching = when(lambda _: box.kind == "search")
    reading = when(lambda page: page.is_full_screen) & ~searching
    bind("c-f", live | reading | searching, do.toggle_full_screen)
    bind("escape q", reading, do.toggle_full_screen)
    bind("/", picking | reading, do.filter_or_search)
    bind("up k", reading, lambda page: page.pager.scroll(-1))
    bind("down j", reading, lambda page: page.pager.scroll(1))
    bind("b", reading, do.turn, -1)
    bind("space", reading, do.turn, 1)
    bind("g", reading, do.to_end, -1)
    bind("G", reading, do.to_end, 1)
    bind("n", reading, do.find, 1)
    bind("N", reading, do.find, -1)
    bind("enter", searching, do.find, 1)
    bind("escape", searching, lambda _: box.close())

    selected = typing & when(lambda _: box.is_selected)
    bind_key("<any>", selected, lambda _, text: box.insert(text) if text.isprintable() else None)
    bind("right end c-e", selected, box.deselect)
    bind("escape+enter", typing, lambda _: box.insert("\n"))
    bind_key("<bracketed-paste>", typing, lambda _, text: box.insert(text))
    return keys
