"""TeX as MathML. The library's tree is written out afresh, with only what is known to be harmless and drawn rightly."""

import html
import re
import unicodedata
from collections import Counter
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup, escape

from ask_daemon.render.invisible import has_invisible

# Not `menclose`, which Chrome ignores, nor `mphantom` and `mpadded`, which hide and overlay.
_TAGS = {"mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mfrac", "msqrt", "mroot", "mtable", "mtr", "mtd"}
_TAGS |= {"msub", "msup", "msubsup", "munder", "mover", "munderover"}
_KEPT = re.compile(
    r"""(stretchy|fence|accent|accentunder|displaystyle|movablelimits|largeop|separator|symmetric)=(true|false)
      | form=(prefix|infix|postfix) | mathvariant=normal | linethickness=0 | scriptlevel=[01]
      | columnalign=(left|right|center) | (width|[lr]space|minsize|maxsize)=[0-2](\.\d+)?(em)?""",
    re.VERBOSE,
)
_DROPPED = re.compile(r"(column|row)(spacing|align)=.*|width=negativethinmathspace|mathvariant=(bold|italic|monospace)")
# A comment, a character by its number, a macro, or a script that TeX would cut after one character, as in 2^10.
_MISLEADING = re.compile(r"(?<!\\)%|&#|\\(?:(?:re)?new|def|let|Declare)|(?<!\\)[_^](?:\d[\d.]*\d|[A-Za-z]{2}|-\w)")
_NOT_SHOWN = re.compile(r"\\begin\{array\}\{[lcr| ]*\}|\\(?:begin|end)\{[a-zA-Z*]+\}|\\[A-Za-z]+|\\.")
_BRACKETS = ("()", "[]", "{}", "||", "‖‖")
_SCRIPTS = ("msub", "msup", "msubsup", "munder", "mover", "munderover", "mfrac", "mroot")


def formula_html(tex: str, is_block: bool) -> Markup | None:
    """None if it might be shown wrongly."""
    if _MISLEADING.search(tex) or has_invisible(tex):
        return None
    display = "block" if is_block else "inline"
    try:
        # The library lays out `align*`, but not its twin.
        root = convert_to_element(re.sub(r"(\\(?:begin|end))\{aligned\}", r"\1{align*}", tex), display=display)
        _fence_matrices(root)
        body = "".join(map(_written, root))
    except Exception:  # the library's errors have no common base
        return None
    shown = html.unescape(re.sub("<[^>]*>", "", body))
    if not shown.strip() or _characters(_NOT_SHOWN.sub("", tex)) - _characters(shown):
        return None
    return Markup('<math display="{}">{}</math>').format(display, Markup(body))


def _fence_matrices(root: Element) -> None:
    """The library leaves a matrix's brackets loose in the row, where they would not grow to its height."""
    for row in list(root.iter("mrow")):
        for before, matrix, after in list(zip(row, row[1:], row[2:], strict=False)):
            if matrix.tag == "mtable" and before.tag == after.tag == "mo" and _text(before) + _text(after) in _BRACKETS:
                before.attrib["stretchy"] = after.attrib["stretchy"] = "true"
                start = list(row).index(before)
                row[start : start + 3] = [fenced := Element("mrow")]
                fenced.extend([before, matrix, after])


def _text(element: Element) -> str:
    return re.sub(r"&#x(\w+);", lambda found: chr(int(found[1], 16)), element.text or "")


def _characters(text: str) -> Counter[str]:
    return Counter(filter(str.isalnum, unicodedata.normalize("NFKC", text)))


def _written(element: Element, is_in_row: bool = True) -> str:
    text = _text(element)
    if element.tag == "mtext":
        text = re.sub(r"\\([_%&$#])", r"\1", text)
    is_unknown = re.search(r"\\.", text) or (element.tag == "mi" and text == "&")
    if element.tag not in _TAGS or is_unknown or has_invisible(re.sub("[\xa0\u2000-\u200a\u2061]", "", text)):
        raise ValueError(element.tag)
    if element.tag in _SCRIPTS and len(element) != (3 if element.tag in ("msubsup", "munderover") else 2):
        raise ValueError(element.tag)
    attributes = ""
    for name, value in element.attrib.items():
        if _KEPT.fullmatch(f"{name}={value}"):
            attributes += f' {name}="{value}"'
        elif not _DROPPED.fullmatch(f"{name}={value}"):
            raise ValueError(name)
    if element.tag == "mo" and text in "()[]|" and not {"stretchy", "minsize"} & element.attrib.keys():
        attributes += ' stretchy="false"'
    children = "".join(_written(child, element.tag not in _SCRIPTS) for child in element)
    written = f"<{element.tag}{attributes}>{escape(text)}{children}</{element.tag}>"
    is_function = element.tag == "mi" and len(text) > 1 and is_in_row  # or "n log n" would read "nlogn"
    return f'<mspace width="0.17em"></mspace>{written}<mspace width="0.17em"></mspace>' if is_function else written
