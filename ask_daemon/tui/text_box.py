"""The box that is typed in, on the full screen."""

from collections.abc import Callable
from typing import Literal

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.layout.processors import Processor, Transformation, TransformationInput
from prompt_toolkit.layout.utils import explode_text_fragments

from ask_daemon.model.kinds import kind_of
from ask_daemon.render.invisible import reveal
from ask_daemon.tui.layout import Page

# Each is named after the attribute that it fills.
BoxKind = Literal["text", "note", "edit", "pattern", "reason", "message", "filter", "search"]


class TextBox:
    def __init__(self, may_type: Callable[[], bool], on_typed: Callable[[], object]) -> None:
        self.kind: BoxKind | None = None
        self.is_selected = False  # it holds an untouched default, which typing replaces
        self.buffer = Buffer(
            read_only=~Condition(may_type), on_text_changed=self._typed, on_cursor_position_changed=self.deselect
        )
        self._page: Page | None = None
        self._on_typed = on_typed

    @property
    def is_aside(self) -> bool:
        """Whether it is open, and is not the question's own control."""
        return self.kind is not None and (self.kind != "text" or bool(self._page and self._page.choices))

    def open(self, page: Page, kind: BoxKind | None) -> None:
        self._page, self.kind, entry = page, kind, page.ask.entry
        self.buffer.reset(Document(getattr(self._target, kind) if kind else ""))
        self.is_selected = kind == "text" and bool(entry and entry.holds_default)

    def close(self) -> None:
        self._page, self.kind, self.is_selected = None, None, False
        self.buffer.reset()

    def reload(self) -> None:
        """After a draft from elsewhere."""
        if self._page and self.kind and getattr(self._target, self.kind) != self.buffer.text:
            self.open(self._page, self.kind)

    def deselect(self, _: object = None) -> None:
        self.is_selected = False

    def insert(self, text: str) -> None:
        text, entry = text.replace("\r\n", "\n").replace("\r", "\n"), self._page and self._page.ask.entry
        asked = entry.question if entry and self.kind == "text" else None
        if self.kind in ("filter", "search") or (
            asked and (kind_of(asked).json_type != "string" or not asked.multiline)
        ):
            text = text.strip("\n").replace("\n", " ").replace("\t", " ")
        if self.is_selected and text.strip("\n"):
            self.buffer.text = ""
        self.buffer.insert_text(text)

    @property
    def _target(self) -> object:
        assert self._page and self.kind
        page = self._page
        others = {"reason": page.ask, "message": page.ask, "filter": page.choices, "search": page.pager}
        return others.get(self.kind, page.ask.entry)

    def _typed(self, buffer: Buffer) -> None:
        if self._page and self.kind:
            setattr(self._target, self.kind, buffer.text)
            if self.kind == "text" and (entry := self._page.ask.entry):
                entry.touched = bool(buffer.text.strip())
            self.deselect()
            self._on_typed()


class Marks(Processor):
    """Shows the selection, and hidden characters in an agent's text. One mark each, so the cursor keeps its place."""

    def __init__(self, box: TextBox) -> None:
        self._box = box

    def apply_transformation(self, transformation_input: TransformationInput) -> Transformation:
        fragments = transformation_input.fragments
        if self._box.is_selected:
            return Transformation([("reverse", each[1]) for each in fragments])
        if self._box.kind != "edit":
            return Transformation(fragments)
        letters = explode_text_fragments(fragments)
        return Transformation([each if reveal(each[1]) == each[1] else ("reverse", "?") for each in letters])
