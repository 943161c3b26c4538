"""Parsing Markdown for pages and terminals, within a budget.

A few kilobytes can stand for gigabytes: a sparse table, or a long address used often. What the budget does not cover
is shown as it was written, so nothing is ever left out.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from ask_daemon.render import syntax
from ask_daemon.render.syntax.links import is_target

LONGEST_PARAGRAPH = 100_000  # the parser takes quadratic time over one
_PICTURE_DATA = re.compile(r"\]\(data:image/[a-z+]{1,20};base64,[a-z0-9+/=]*+\)", re.IGNORECASE)


class Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return is_target(url)


@dataclass
class Budget:
    """What is left for one page."""

    elements: int = 300_000  # of Markdown, and lines of diffs
    brackets: int = 20_000  # each "[" starts a search for a link
    formula_characters: int = 50_000
    address_characters: int = 16_000_000  # inline pictures included

    def affords_elements(self, count: int) -> bool:
        if affordable := count <= self.elements:
            self.elements -= count
        return affordable

    def affords_addresses(self, characters: int) -> bool:
        if affordable := characters <= self.address_characters:
            self.address_characters -= characters
        return affordable


def parse_within(budget: Budget, parser: MarkdownIt, text: str, *, exact: bool = False) -> list[Token] | None:
    """None if the text is too costly. `parser` must be `prepared`. `exact` is for text that is to be approved."""
    # Real text has far fewer. Counting by its length keeps a costly text from using up what the questions need.
    allowed = min(budget.elements * 9 // 10, 2 * len(text) + 1000)
    allowance = _TokenAllowance(allowed)
    state = StateCore(text, parser, {"budget": budget, "allowance": allowance, "exact": exact})
    state.tokens = _LimitedTokens(allowance)
    try:
        parser.core.process(state)
    except _BudgetExceeded:
        budget.elements -= allowed // 2  # or many such texts would each cost as much
        return None
    budget.elements -= allowed - allowance.left
    if any(token.level >= parser.options.maxNesting - 1 for token in state.tokens):
        return None  # the parser drops what lies deeper
    return state.tokens if budget.affords_addresses(_address_characters(state.tokens)) else None


def prepared(parser: MarkdownIt) -> MarkdownIt:
    """A paragraph that is too costly becomes one token, of type `as_written`."""
    parser.core.ruler.at("inline", _parse_inline)
    syntax.extend(parser)
    parse_within(Budget(), parser, "*a*\n\n- b\nc")  # builds the rule chains now, which two threads must not do at once
    return parser


class _BudgetExceeded(Exception):
    pass


@dataclass
class _TokenAllowance:
    left: int


class _LimitedTokens(list[Token]):
    def __init__(self, allowance: _TokenAllowance) -> None:
        self._allowance = allowance

    def append(self, token: Token) -> None:
        self._allowance.left -= 1
        if self._allowance.left < 0:
            raise _BudgetExceeded
        super().append(token)


def _parse_inline(state: StateCore) -> None:
    budget: Budget = state.env["budget"]
    for token in state.tokens:
        if token.type != "inline":
            continue
        text, token.children = token.content, _LimitedTokens(state.env["allowance"])
        brackets = text.count("[")
        if brackets <= budget.brackets and len(_PICTURE_DATA.sub("", text)) <= LONGEST_PARAGRAPH:
            budget.brackets -= brackets
            state.md.inline.parse(text, state.md, state.env, token.children)
        else:
            token.children.append(Token("as_written", "", 0, content=text))


def _address_characters(tokens: Iterable[Token]) -> int:
    return sum(
        len(str(token.attrs.get("href") or token.attrs.get("src") or "")) + _address_characters(token.children or ())
        for token in tokens
    )
