"""The markers of list items, where they say something: a person answers "skip 5", and "+" is not "-"."""

import itertools

from markdown_it.rules_core import StateCore
from markdown_it.token import Token


def nest_bullets(state: StateCore) -> None:
    """Models indent bullets by two spaces under "1. ", where CommonMark wants three and so ends the numbered list."""
    lines = state.src.split("\n")
    tokens: list[Token] = []
    held: list[Token] = []  # what closes the numbered item and its list
    item_indent = 0
    for token in state.tokens:
        indent = len(text := lines[token.map[0]]) - len(text.lstrip(" ")) if token.map and token.level < 2 else 0
        if token.type == "list_item_open" and token.level == 1:
            item_indent = indent
        follows_numbers = bool(tokens) and tokens[-1].type == "ordered_list_close" and token.level == 0
        if token.type == "bullet_list_open" and follows_numbers and indent > item_indent:
            held = tokens[-2:]
            del tokens[-2:]
        tokens.append(token)
        if held:
            token.level += 2
            if token.type == "bullet_list_close" and token.level == 2:
                tokens += held
                held = []
    state.tokens = tokens


def markers(state: StateCore) -> None:
    """Gives each item `meta["marker"]`, and each list `meta["items"]`."""
    open_lists: list[Token] = []
    for token in state.tokens:
        if token.type in ("bullet_list_open", "ordered_list_open"):
            token.meta["items"] = []
            open_lists.append(token)
        elif token.type == "list_item_open":
            open_lists[-1].meta["items"].append(token)
        elif token.type in ("bullet_list_close", "ordered_list_close"):
            token.meta["items"] = open_lists.pop().meta["items"]
            _mark(token.meta["items"])
    for before, after in itertools.pairwise(state.tokens):
        is_next_list = (before.type, after.type) == ("bullet_list_close", "bullet_list_open")
        if is_next_list and {before.markup, after.markup} == {"+", "-"}:
            for item in (*before.meta["items"], *after.meta["items"]):
                item.meta["marker"] = item.markup


def _mark(items: list[Token]) -> None:
    counts_itself = all(item.info == "1" for item in items)  # Markdown's way to leave the counting to the reader
    for position, item in enumerate(items, 1):
        item.meta["marker"] = f"{position if counts_itself else item.info}{item.markup}" if item.info else "•"
