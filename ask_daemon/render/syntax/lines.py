"""Line endings and indentation, which CommonMark discards and which may be the very thing that is asked about."""

from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, newline


def normalize(state: StateCore) -> None:
    """A carriage return by itself ends no line, as in git. Where endings are mixed, each line's is remembered."""
    source = state.src.replace("\0", "\ufffd")
    if "\n" not in source:
        source = source.replace("\r", "\n")
    elif 0 < source.count("\r\n") < source.count("\n"):
        state.env["crlf_lines"] = {at for at, line in enumerate(source.split("\n")[:-1]) if line.endswith("\r")}
    state.src = source.replace("\r\n", "\n")


def text_of(state: StateBlock, line: int, margin: int = 0) -> str:
    return state.getLines(line, line + 1, margin, False)


def with_endings(state: StateBlock, start: int, stop: int, margin: int) -> str:
    crlf = state.env.get("crlf_lines", ())
    return "".join(text_of(state, line, margin) + ("\r\n" if line in crlf else "\n") for line in range(start, stop))


def push_code(state: StateBlock, start: int, stop: int, info: str, content: str) -> None:
    token = state.push("fence", "code", 0)
    token.info, token.content, token.map = info, content, [start, stop]
    state.line = stop


def indented_line(state: StateInline, silent: bool) -> bool:
    start = state.pos + 1
    if not newline(state, silent):
        return False
    if not silent and (indent := state.src[start : state.pos]) != " ":
        state.pending += indent
    return True
