"""Draws one diagram with Mermaid. It prints the HTML of its pictures, or fails."""

import base64
import re
import sys
import unicodedata
from collections.abc import Callable
from typing import Any
from xml.etree import ElementTree

import mermaidx
from mermaidx.font_metrics import Font

from ask_daemon.render import worker
from ask_daemon.render.diagrams.source import has_own_colours, lost_words
from ask_daemon.render.invisible import has_invisible

SMALLEST_SCALE = 0.6  # below this, a wide diagram scrolls
_SVG = "{http://www.w3.org/2000/svg}"
_FONT = "Arial, Helvetica, sans-serif"  # narrower than the one that labels are measured with, so they fit
_CONFIG = {
    "securityLevel": "strict",
    "fontFamily": _FONT,
    "themeVariables": {"fontFamily": _FONT},
    "themeCSS": "foreignObject { overflow: visible; }",
    "gantt": {"useWidth": 800, "todayMarker": "off"},
    # What a diagram's own directives cannot change.
    "secure": ["secure", "securityLevel", "maxTextSize", "maxEdges", "theme", "themeCSS", "themeVariables", "darkMode"],
}


def _measure_wide_characters() -> None:
    """mermaidx's font has no CJK or emoji, so it makes their boxes too small. Its "@" is as wide as they are."""

    def widened(measure: Callable[[Font, str, float], Any]) -> Callable[[Font, str, float], Any]:
        return lambda font, text, size: measure(
            font, "".join("@" if unicodedata.east_asian_width(each) in "WF" else each for each in text), size
        )

    for name in ("measure", "glyph_boxes", "foreign_object_metrics"):
        setattr(Font, name, widened(getattr(Font, name)))


def _picture(source: str, theme: str, css_class: str) -> str:
    svg: str = mermaidx.render(source, theme=theme, config=_CONFIG).svg()
    root = ElementTree.fromstring(svg)
    labels = [each for each in root.iter() if each.tag in (f"{_SVG}text", f"{_SVG}foreignObject")]
    drawn = " ".join(text for label in labels for text in label.itertext()).replace("\xa0", " ")
    if lost := lost_words(source, drawn):
        sys.exit(f"Mermaid left out {len(lost)} of the words.")
    if not drawn.strip() or has_invisible(drawn.replace("\u200b", "")) or re.search(r'="[^"]*\bNaN', svg):
        sys.exit("Mermaid drew it wrongly.")
    width, height = map(float, root.attrib["viewBox"].split()[2:])
    # An <img> takes its size from the file, where Mermaid has put "100%".
    tag, rest = svg.split(">", 1)
    tag = re.sub(r' (?:width|height|style)="[^"]*"', "", tag)
    data = base64.b64encode(f'{tag} width="{width:.0f}" height="{height:.0f}">{rest}'.encode()).decode()
    return (
        f'<img class="{css_class}" width="{width * SMALLEST_SCALE:.0f}" alt="" src="data:image/svg+xml;base64,{data}">'
    )


def _main() -> None:
    source = worker.job()[0].decode()
    _measure_wide_characters()
    if has_own_colours(source):  # they were chosen for dark text on white
        html = _picture(source, "default", "on-white")
    else:
        html = _picture(source, "default", "light") + _picture(source, "dark", "dark")
    sys.stdout.buffer.write(html.encode())


if __name__ == "__main__":
    _main()
