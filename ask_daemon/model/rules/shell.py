"""A bash command line as plain commands and the operators between them. Anything more is refused.

tree-sitter is built for editors: it passes over some characters, and joins or splits some words, as bash does not. So
its nodes are allow-listed, and the text of each word and of each gap between two is checked again here.
"""

import functools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ask_daemon.model.rules.need import NoRule

if TYPE_CHECKING:
    from tree_sitter import Language, Node

LONGEST_COMMAND = 20_000

_GROUPS = {"program", "list", "pipeline", "redirected_statement", "command"}
_WORDS = {"command_name", "word", "number", "string", "raw_string", "concatenation"}
_OPERATORS = {"&&": "&&", "||": "||", ";": ";", "|": "|", "|&": "|"}

# In fish, \' does not end a quotation. In double quotes, $ is itself only before what can start no name.
_PIECE = re.compile(
    r"""(?P<bare>[^\s'"\\$`;&|<>()!])|\\(?P<escaped>[^\n])|'(?P<single>[^']*)(?<!\\)'"""
    r"""|"(?P<double>(?:[^"\\$`]|\\[^\n]|\$(?=["|)/ ]|\\[|)]))*)\""""
)
_EXPANDS = re.compile(r"^#|^=+[^=]|(?:^|[=:])~|\{.*(?:,|\.\.).*\}")  # zsh expands a leading =
_NEEDS_NO_QUOTES = re.compile(r"[\w@%+:,./-](?:[\w@%+=:,./-]|(?<=\w)[~^])*")
_REDIRECTION = re.compile(r"[0-2]?>&[12-]|(?:[0-2]?(?:>>?|<)|&>>?)[ \t]*/dev/null")
_GAP = re.compile(r"(?:[ \t](?:\\\n)*|\n)*")


class Word(NamedTuple):
    text: str  # one spelling for all that mean the same
    value: str | None  # None for a glob


class Command(NamedTuple):
    after: str  # the operator before it: ";", "&&", "||" or "|"
    words: list[Word]


def parse(line: str) -> list[Command]:
    if len(line) > LONGEST_COMMAND or not line.replace("\n", "").replace("\t", "").isprintable():
        raise NoRule("syntax")
    commands: list[Command] = []
    operator: str | None = ";"  # None while a command is being read
    redirected = False
    for kind, text, spaced in _tokens(line.encode()):
        if kind == "newline":
            operator = operator or ";"
        elif kind == "comment" and (spaced or operator) and "\n" not in text:
            pass
        elif kind in _OPERATORS and text == kind and not operator:
            operator = _OPERATORS[kind]
        elif kind == "command_name" and operator:
            commands.append(Command(operator, [_word(text)]))
            operator, redirected = None, False
        elif operator or not spaced:
            raise NoRule("syntax")
        elif kind == "file_redirect" and _REDIRECTION.fullmatch(text):
            redirected = True
        elif kind in _WORDS and kind != "command_name" and not redirected:
            commands[-1].words.append(_word(text))
        else:
            raise NoRule("syntax")
    if not commands or operator not in (None, ";"):
        raise NoRule("syntax")
    return commands


def _tokens(source: bytes) -> Iterator[tuple[str, str, bool]]:
    """Each one's kind, its text, and whether there is space before it. The tree's own precedence is not bash's."""
    from tree_sitter import Parser

    root = Parser(_bash()).parse(source).root_node
    if root.has_error:
        raise NoRule("syntax")
    position = 0
    for kind, start, end in (*_leaves(root), ("newline", len(source), len(source))):
        gap = source[position:start].decode()
        if not _GAP.fullmatch(gap):
            raise NoRule("syntax")
        if "\n" in gap.replace("\\\n", ""):
            yield "newline", "\n", True
        yield kind, source[start:end].decode(), bool(gap)
        position = end


def _leaves(root: "Node") -> Iterator[tuple[str, int, int]]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type in _GROUPS:
            pending += reversed(node.children)
        else:
            yield node.type, node.start_byte, node.end_byte


@functools.cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _word(text: str) -> Word:
    pieces = list(_PIECE.finditer(text))
    bare = "".join(piece["bare"] or "_" for piece in pieces)
    if not text or "".join(piece[0] for piece in pieces) != text or _EXPANDS.search(bare):
        raise NoRule("syntax")
    if re.search(r"[*?\[]", bare):
        # As a pattern, a glob that ended with an escaped space and a star would read as "any arguments".
        return Word("".join("' '" if piece["escaped"] == " " else piece[0] for piece in pieces), None)
    value = "".join(
        re.sub(r'\\([$`"\\])', r"\1", piece["double"] or "")
        or piece["bare"]
        or piece["escaped"]
        or piece["single"]
        or ""
        for piece in pieces
    )
    return Word(_quoted(value), value)


def _quoted(value: str) -> str:
    if _NEEDS_NO_QUOTES.fullmatch(value):
        return value
    if "'" in value or value.endswith("\\"):
        return '"' + re.sub(r'([$`"\\])', r"\\\1", value) + '"'
    return f"'{value}'"
