"""A diagram on a page. The page has its source at once, and asks for the picture unless that is already drawn."""

import asyncio
import contextlib
import hmac
import secrets
from asyncio.subprocess import DEVNULL, PIPE

from markupsafe import Markup

from ask_daemon.render import worker
from ask_daemon.render.diagrams.source import says_more
from ask_daemon.render.i18n import Translator

TIME_LIMIT_SECONDS = 30
KEPT_CHARACTERS = 8_000_000
LARGEST_PICTURE = 2_000_000


class Pictures:
    """Draws only what a page has shown, as a signature proves: a guest has no other credential."""

    def __init__(self) -> None:
        self.key = secrets.token_bytes(16)
        self._kept: dict[str, str] = {}  # by signature, oldest first; empty for what cannot be drawn
        self._drawing = asyncio.Lock()

    def signature(self, source: str) -> str:
        return hmac.new(self.key, source.encode(errors="replace"), "sha256").hexdigest()

    def kept(self, source: str) -> str | None:
        return self._kept.get(self.signature(source))

    async def draw(self, source: str) -> str:
        """The HTML of its pictures; empty if it cannot be drawn."""
        async with self._drawing:
            if (html := self.kept(source)) is None:
                html = self._kept[self.signature(source)] = await _drawn(source)
                while sum(len(each) + 1000 for each in self._kept.values()) > KEPT_CHARACTERS:
                    del self._kept[next(iter(self._kept))]
        return html


PICTURES = Pictures()


async def _drawn(source: str) -> str:
    words = worker.command("ask_daemon.render.diagrams.svg_worker", TIME_LIMIT_SECONDS)
    process = await asyncio.create_subprocess_exec(
        *words, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, creationflags=worker.NO_WINDOW
    )
    try:
        output, _ = await process.communicate(source.encode(errors="replace"))  # it keeps the time limit itself
    finally:
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.wait()
    return output.decode() if process.returncode == 0 and len(output) <= LARGEST_PICTURE else ""


def figure_html(source: str, code: Markup, picture: str | None, t: Translator, for_approval: bool) -> Markup:
    """`picture` is None while it has yet to be drawn."""
    stays_open = for_approval and says_more(source)
    request = Markup(' data-source="{}" data-signature="{}"').format(source, PICTURES.signature(source))
    return Markup(
        '<askd-diagram class="{state}" data-note="{note}"{request}>'
        '<div class="picture" role="img" aria-label="{label}" tabindex="0">{picture}</div>'
        '<details class="fold{stays}"{open}><summary>{summary}</summary>{code}</details></askd-diagram>'
    ).format(
        state="undrawn" if picture == "" else "",
        note=t("block.diagram_undrawn"),
        request=request if picture is None else "",
        label=t("block.diagram"),
        picture=Markup(picture or ""),
        stays=" stays-open" if stays_open else "",
        open=" open" if stays_open or not picture else "",
        summary=t("block.diagram_source"),
        code=code,
    )
