"""Markdown tables that lose no text. As usually read, a row with a pipe in a command has too many cells, and is cut."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit, getLine, table

_CELL_END = re.compile(r"\\.|`[^`]*+`|(\|)")
_BREAK = re.compile(r"(`[^`]*+`)|<br ?/?>", re.IGNORECASE)  # a cell has no other way to start a line


def lossless_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    first = len(state.tokens)
    if not table(state, start, end, silent):
        return False
    rows: dict[int, list[int]] = {}
    for index in range(first, len(state.tokens)):
        if (token := state.tokens[index]).type == "inline" and token.map:
            rows.setdefault(token.map[0], []).append(index)
    for line, indexes in rows.items():
        text = re.sub(r"^\||(?<!\\)\|$", "", getLine(state, line).strip())
        if len(escapedSplit(text)) > len(indexes):
            for index, cell in zip(indexes, _cells(text, len(indexes)), strict=True):
                state.tokens[index].content = cell
        for cell_token in (state.tokens[index] for index in indexes):
            cell_token.content = _BREAK.sub(lambda match: match[1] or "\n", cell_token.content)
    return True


def _cells(row: str, count: int) -> list[str]:
    """A pipe in backticks ends no cell, and the last cell takes whatever is left."""
    ends = [match.start() for match in _CELL_END.finditer(row) if match[1]][: count - 1]
    cells = [row[before + 1 : after] for before, after in zip([-1, *ends], [*ends, len(row)], strict=True)]
    return [cell.replace("\\|", "|").strip() for cell in cells] + [""] * (count - len(cells))
