"""Where a block of code ends. Models put a fence inside one of the same length, and forget to indent code in a list."""

import bisect
import re
from typing import NamedTuple

from markdown_it.rules_block import StateBlock, fence
from markdown_it.token import Token

from ask_daemon.render.syntax import patches
from ask_daemon.render.syntax.lines import push_code, text_of

_MARKDOWN_LANGUAGES = ("markdown", "md", "mdx", "mdc", "gfm")
_FENCE = re.compile(r"(`{3,}+(?!.*`)|~{3,}+)(.*)")
_LANGUAGE = re.compile(r"[A-Za-z][A-Za-z0-9+#_-]{0,19}")
_MAX_LOOKAHEAD = 200_000  # lines for one text: each unclosed fence could otherwise read all the rest again
_FRONT_MATTER = re.compile(
    r"""--- [ ]*\n (?P<yaml> (?:\#.*\n)*+ [\w"'$-][\w"'. -]*+:(?:[ ].*)?\n (?:(?!---|\.\.\.).*\n)*+ )
        (?:---|\.\.\.) [ ]*$
      | \+\+\+ [ ]*\n (?P<toml> [\w\[] (?:(?!\+\+\+).*\n)*+ ) \+\+\+ [ ]*$""",
    re.VERBOSE | re.MULTILINE,
)
_NOT_YAML = re.compile(r"^(?![\s#\]}-]|[\w\"'$][\w\"'. -]*+:(\s|$)).", re.MULTILINE)
# Text that its own first and last lines set off: a merge conflict, and a patch for Codex's apply_patch.
_DELIMITED = {"<<<<<<< ": (">>>>>>> ", ""), "*** Begin Patch": ("*** End Patch", "diff")}


class Info(NamedTuple):
    """What follows an opening fence."""

    language: str
    caption: str  # all that is not a language's name, such as the path in "```12:20:src/app.py"


def info_of(token: Token) -> Info:
    first, _, rest = token.info.strip().partition(" ")
    if _LANGUAGE.fullmatch(first):
        return Info(first.lower(), rest.strip())
    language, _, path = token.info.strip().partition(":")
    if len(language) > 1 and _LANGUAGE.fullmatch(language):
        return Info(language.lower(), path)
    return Info("", token.info.strip())


def front_matter(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    found = None if state.tokens else _FRONT_MATTER.match(state.src, state.bMarks[start])
    if not found or _NOT_YAML.search(found["yaml"] or ""):
        return False
    language = "yaml" if found["yaml"] else "toml"
    push_code(state, start, start + found[0].count("\n") + 1, language, found[language])
    return True


def delimited(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    opening = next((text for text in _DELIMITED if state.src.startswith(text, state.bMarks[start])), None)
    if opening is None:
        return False
    closing, language = _DELIMITED[opening]
    for line in range(start + 1, end):
        state.env["lookahead"] = state.env.get("lookahead", 0) + 1
        if state.env["lookahead"] > _MAX_LOOKAHEAD or state.sCount[line] < 0:
            break
        if state.src.startswith(closing, state.bMarks[line]):
            if not silent:
                push_code(state, start, line + 1, language, state.getLines(start, line + 1, 0, True))
            return True
    return False


def whole_fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    found = fence(state, start, end, silent)
    if not found or silent:
        return found
    token = state.tokens[-1]
    if not token.info.strip() and patches.starts_diff(token.content):
        token.info = "diff"
    language = info_of(token).language
    if language in patches.DIFF_LANGUAGES:
        patches.extend_around_hunks(state, start, end)
    elif (closing := _closing_line(state, start, end, language in _MARKDOWN_LANGUAGES)) is not None:
        # A line left of the fence moves the margin for all, or it would seem level with its neighbours.
        margin = min(state.sCount[line] for line in range(start, closing) if not state.isEmpty(line))
        state.line = closing + 1
        token.content, token.map = state.getLines(start + 1, closing, margin, True), [start, state.line]
    return True


def _closing_line(state: StateBlock, start: int, end: int, is_markdown: bool) -> int | None:
    """The fence that pairs with the opening one. None leaves it to CommonMark."""
    markup, depth, has_named_inner = state.tokens[-1].markup, 1, False
    for line in range(start + 1, end):
        state.env["lookahead"] = state.env.get("lookahead", 0) + 1
        if state.env["lookahead"] > _MAX_LOOKAHEAD or state.sCount[line] < 0:  # or the quotation has ended
            return None
        found = _fence_at(state, line)
        if not found or not found[1].startswith(markup) or state.is_code_block(line):
            continue
        if found[2].strip() or (is_markdown and depth == 1 and _opens_example(state, line, end)):
            depth, has_named_inner = depth + 1, has_named_inner or bool(found[2].strip())
        elif (depth := depth - 1) == 0:
            rest_pairs_up = _fences_after(state, line) % 2 == 0
            return line if line + 1 == state.line or rest_pairs_up or (is_markdown and has_named_inner) else None
    return None


def _opens_example(state: StateBlock, line: int, end: int) -> bool:
    """A bare fence that stands as an opening one does: after a gap or an introduction, with text right below."""
    above = text_of(state, line - 1).strip()
    is_introduced = not above or above.endswith((":", "：")) or above.startswith("#")
    if not is_introduced or line + 1 >= end or state.isEmpty(line + 1):
        return False
    left = _fences_after(state, line)
    following = _fence_at(state, _fence_lines(state)[-left]) if left >= 2 else None
    return bool(following and not following[2].strip() and not state.isEmpty(_fence_lines(state)[-left] - 1))


def _fence_at(state: StateBlock, line: int) -> re.Match[str] | None:
    return _FENCE.match(state.src, state.bMarks[line] + state.tShift[line], state.eMarks[line])


def _fence_lines(state: StateBlock) -> list[int]:
    if "fence_lines" not in state.env:
        lines = enumerate(state.src.split("\n"))
        state.env["fence_lines"] = [at for at, text in lines if _FENCE.match(text.lstrip("> \t"))]
    return state.env["fence_lines"]  # type: ignore[no-any-return]


def _fences_after(state: StateBlock, line: int) -> int:
    return len(_fence_lines(state)) - bisect.bisect(_fence_lines(state), line)
