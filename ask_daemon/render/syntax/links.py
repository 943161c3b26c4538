"""Addresses, references to files, and the parts of a link that Markdown does not draw."""

import re
from types import SimpleNamespace
from typing import Any

from markdown_it import helpers
from markdown_it.rules_block import StateBlock, reference
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, image, link
from markdown_it.token import Token

from ask_daemon.render.syntax.scripts import UNSPACED

WEB_ADDRESS = re.compile(r"https?://|mailto:", re.IGNORECASE)
INLINE_PICTURE = re.compile(r"data:image/(png|jpeg|gif|webp|svg\+xml)[;,]", re.IGNORECASE)
_PATH = re.compile(r"(?!(?i:javascript|vbscript|data):)(.*([/.#]|%5C)|[A-Z]\w+$)")
_SCHEME = re.compile(r"(?<![A-Za-z])https?\Z", re.IGNORECASE)
# Letters of any script, but not its punctuation. Text without spaces may follow directly, as in "…/docsを参照".
_CHARACTER = rf"""(?: (?! \*\* | (?<=[A-Za-z0-9).,])[{UNSPACED}])
    (?! [\ufe00-\uff65\U0001f000-\U0001ffff\U000e0000-\U000effff] )
    [^\x00-\x20"<>\\`|()\[\]{{}}\x7f-\xbf\u060c\u061b\u061c\u061f\u0964\u2000-\u2012\u2014-\u3004\u3008-\u303f]
    | \\_ )"""
_BRACKETED = rf"[(\[{{] (?: {_CHARACTER} | [(\[{{] {_CHARACTER}*+ [)\]}}] )*+ [)\]}}]"
_AFTER_SCHEME = re.compile(rf":// (?: {_CHARACTER} | {_BRACKETED} )++", re.VERBOSE)
_SUBSCRIPT = re.compile(r"(?<=[A-Za-z0-9_\]])\[[^\]\n]{0,200}\]\((?!https?:|mailto:|#)")
_DESTINATION = re.compile(r"\]\(<?([^<>\"]+?)>?\)\Z")
_SPACED_PATH = re.compile(
    r"(?![a-z]+://)[^\s()<>\"']{1,260}+ [^\n()<>\"]{1,260}\.[A-Za-z]\w{0,4}(?:[:#][L\d:-]+)?(?=\))"
)


def _destination(source: str, start: int, end: int) -> Any:
    """A file's name may have spaces, as a screenshot's does. CommonMark wants angle brackets around it."""
    result = helpers.parseLinkDestination(source, start, end)
    if found := _SPACED_PATH.match(source, start, end):
        result.ok, result.pos, result.str = True, found.end(), found[0]
    return result


HELPERS: Any = SimpleNamespace(
    parseLinkDestination=_destination, parseLinkLabel=helpers.parseLinkLabel, parseLinkTitle=helpers.parseLinkTitle
)


def is_target(url: str) -> bool:
    """With anything else, the brackets stay as they were written."""
    return bool(WEB_ADDRESS.match(url) or INLINE_PICTURE.match(url) or _PATH.match(url))


def bare_address(state: StateInline, silent: bool) -> bool:
    """Read before emphasis, since `_` and `*` are ordinary characters of an address."""
    if silent or state.linkLevel or not state.src.startswith("://", state.pos):
        return False
    scheme = _SCHEME.search(state.pending[-6:])
    rest = scheme and _AFTER_SCHEME.match(state.src, state.pos, state.posMax)
    if not scheme or not rest:
        return False
    is_in_italics = any(mark.marker == ord("_") and not mark.close for mark in state.delimiters[-1:])
    address = scheme[0] + rest[0].rstrip(".,:;!?'*~" + "_" * is_in_italics)
    if len(address) <= len(scheme[0]) + 3:
        return False
    state.pending = state.pending[: -len(scheme[0])]
    state.push("link_open", "a", 1).attrs["href"] = address.replace("\\_", "_")
    state.push("text", "", 0).content = address
    state.push("link_close", "a", -1)
    state.pos += len(address) - len(scheme[0])
    return True


def link_or_path(state: StateInline, silent: bool) -> bool:
    """A page cannot open a file, so a link to one becomes its label and its path. `handlers[name](a.b)` is no link."""
    start, count = state.pos, len(state.tokens)
    if state.src[start] != "[" or _SUBSCRIPT.match(state.src, start) or not link(state, silent):
        return False
    if silent:
        return True
    opening, *label, closing = state.tokens[count + (state.tokens[count].type != "link_open") :]
    target = str(opening.attrs["href"])
    if not (WEB_ADDRESS.match(target) or INLINE_PICTURE.match(target) or target.startswith("#")):
        opening.type, closing.type = "path_open", "path_close"
        opening.hidden = closing.hidden = True
        written = _DESTINATION.search(state.src, max(start, state.pos - 1000), state.pos)
        is_whole = written and "](" not in written[1] and "title" not in opening.attrs
        path = written[1] if written and is_whole else state.md.normalizeLinkText(target)
        if "".join(token.content for token in label) != path:
            state.pending += " (" if label else "("
            state.push("code_inline", "code", 0).content = path
            state.pending += ")"
    _finish(state, opening)
    return True


def titled_image(state: StateInline, silent: bool) -> bool:
    if not image(state, silent):
        return False
    if not silent:
        _finish(state, state.tokens[-1])
    return True


def _finish(state: StateInline, token: Token) -> None:
    """Shows the title, and notes which definition was used."""
    state.env.setdefault("used_definitions", set()).add(token.meta.get("label"))
    if title := token.attrs.pop("title", None):
        state.pending += f" “{title}”"


def definition(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A footnote stays as it was written."""
    is_footnote = state.src.startswith("[^", state.bMarks[start] + state.tShift[start])
    if is_footnote or not reference(state, start, end, silent):
        return False
    if not silent:
        state.tokens[-1].content = state.getLines(start, state.line, state.blkIndent, False).strip()
    return True


def unused_definitions(state: StateCore) -> None:
    """Markdown draws nothing for "[name]: address". One that no link has shown becomes a paragraph."""
    tokens: list[Token] = []
    shown = state.env.get("used_definitions", set())
    for token in state.tokens:
        if token.type != "definition":
            tokens.append(token)
        elif token.meta["id"] in shown:
            shown.remove(token.meta["id"])  # a second one of this name is ignored by links
        else:
            text = Token("inline", "", 0, content=token.content, children=[Token("text", "", 0, content=token.content)])
            tokens += [Token("paragraph_open", "p", 1, block=True), text, Token("paragraph_close", "p", -1, block=True)]
    state.tokens = tokens
