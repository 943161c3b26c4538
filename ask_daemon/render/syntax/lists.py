"""The markers of list items, where they say something: a person answers "skip 5", and "+" is not "-"."""

import itertools

from markdown_it.rules_core import StateCore
from markdown_it.token import Token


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
