"""Diagrams in box characters. They go above their source, since termaid reads it less strictly than Mermaid does."""

import time
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult

from ask_daemon.render import worker
from ask_daemon.render.diagrams.source import is_drawable
from ask_daemon.tui.renderables import code

TIME_LIMIT_SECONDS = 2.0  # for all the diagrams of one screen
_MAX_KEPT = 100
_kept: dict[str, str] = {}


@dataclass
class Drawing:
    """Left out where it is too wide: wrapped or cut, it would be another diagram."""

    text: str

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        lines = [line.rstrip() for line in self.text.strip("\n").split("\n")]
        if self.text.strip() and max(map(cell_len, lines)) <= options.max_width:
            yield code("\n".join(lines))


class Diagrams:
    def __init__(self) -> None:
        self._seconds = TIME_LIMIT_SECONDS

    def draw(self, source: str) -> Drawing:
        if source not in _kept and self._seconds > 0 and is_drawable(source):
            started = time.monotonic()
            output = worker.run(
                "ask_daemon.render.diagrams.text_worker", self._seconds, source.encode(errors="replace")
            )
            self._seconds -= time.monotonic() - started
            if len(_kept) >= _MAX_KEPT:
                _kept.clear()
            _kept[source] = (output or b"").decode()
        return Drawing(_kept.get(source, ""))
