"""An agent's Markdown as HTML that can run nothing and fetch nothing."""

import json
import re
from collections.abc import Mapping, Sequence

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict
from markupsafe import Markup, escape

from ask_daemon.render.code import code_html, diff_html
from ask_daemon.render.highlight import Highlighter
from ask_daemon.render.i18n import Translator
from ask_daemon.render.invisible import reveal_html
from ask_daemon.render.parser import Budget, parse_within, prepared
from ask_daemon.render.syntax.patches import DIFF_LANGUAGES

_SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_INLINE_PICTURE = re.compile(r"data:image/(png|jpeg|gif|webp|svg\+xml)[;,]", re.IGNORECASE)
_PICTURE_PATH = re.compile(r"(?:[a-z]:)?[^:]+\.(png|jpe?g|gif|webp|svg)", re.IGNORECASE)
_BARE_URL = re.compile(r"(https?://[\w.~:/?#@!$&*+,;=%-]*[\w/=#-])", re.ASCII)
_LINK_OPEN = Markup('<a href="{0}" title="{0}" target="_blank" rel="noopener noreferrer">')


class Prose:
    """Renders the text of one page, whose parts share their budgets and an outline."""

    def __init__(self, t: Translator, pictures: Mapping[str, str] | None = None, budget: Budget | None = None) -> None:
        self.t = t
        self.pictures = pictures or {}
        self.highlighter = Highlighter()
        self.budget = budget or Budget()
        self._outline: list[int] = []

    def markdown(self, text: str, exact: bool = False) -> Markup:
        tokens = parse_within(self.budget, _PARSER, text, exact=exact)
        if tokens is None:
            return _as_written(text)
        return Markup(_PARSER.renderer.render(tokens, _PARSER.options, {"prose": self}))

    def diff(self, diff: str, path: str | None = None) -> Markup:
        if not self.budget.affords_elements(diff.count("\n")):
            return _as_written(f"{path}\n{diff}" if path else diff)
        return diff_html(diff, path, self.t("block.changes"), self.highlighter)

    def data(self, value: object) -> Markup:
        """Text as it is, and anything else as JSON."""
        if isinstance(value, str):
            return code_html(value, "", self.highlighter)
        return code_html(json.dumps(value, ensure_ascii=False, indent=2), "json", self.highlighter)

    def heading_tag(self, level: int) -> str:
        """The tag that puts a heading under the page's own title without skipping a level."""
        self._outline = [*(outer for outer in self._outline if outer < level), level]
        return f"h{min(len(self._outline) + 1, 6)}"


def picture_paths(text: str) -> list[str]:
    """The files that `text` shows as images, as `Prose` will look them up."""
    blocks = parse_within(Budget(), _PARSER, text) or []
    sources = (str(token.attrs["src"]) for block in blocks for token in block.children or () if token.type == "image")
    return [source for source in sources if _PICTURE_PATH.fullmatch(source)]


def plain_text(text: str, exact: bool = False) -> str:
    """The words of `text`, a block to a line. Marks stay around code, and around what is struck out."""

    def words(token: Token) -> str:
        if token.type == "code_inline":
            return token.content if "`" in token.content else f"`{token.content}`"
        if token.type in ("softbreak", "hardbreak"):
            return "\n"
        if token.children:
            return "".join(map(words, token.children))
        return token.markup if token.tag == "s" else token.content

    blocks = parse_within(Budget(), _PARSER, text, exact=exact)
    return text if blocks is None else "\n".join(filter(None, (words(block).strip() for block in blocks)))


def code_spans(text: str) -> Markup:
    """A line of plain text, with what is between backticks set as code."""
    pieces = re.split(r"(?<!`)`([^`\n]+)`(?!`)", text)
    return Markup("").join(
        Markup("<code>{}</code>").format(reveal_html(piece)) if index % 2 else piece
        for index, piece in enumerate(pieces)
    )


class _Renderer(RendererHTML):
    def fence(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        prose: Prose = env["prose"]
        language, _, rest = tokens[idx].info.strip().partition(" ")
        if language.lower() in DIFF_LANGUAGES:
            return str(prose.diff(tokens[idx].content, rest.strip() or None))
        return str(code_html(tokens[idx].content, language, prose.highlighter))

    def code_block(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return self.fence(tokens, idx, options, env)

    def code_inline(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return f"<code>{reveal_html(tokens[idx].content)}</code>"

    def text(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        content = tokens[idx].content
        pieces = [content] if env.get("in_link") else _BARE_URL.split(content)
        return "".join(_link(piece, piece) if index % 2 else escape(piece) for index, piece in enumerate(pieces))

    def as_written(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return f'<span class="plain">{reveal_html(tokens[idx].content)}</span>'

    def link_open(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        env["in_link"] = True
        target = str(tokens[idx].attrs["href"])
        return str(_LINK_OPEN.format(target)) if _SAFE_LINK.match(target) else "<a>"  # a picture is not a link target

    def link_close(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        env["in_link"] = False
        return "</a>"

    def image(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        """A remote image is only a link: fetching it would tell its host that the ask has been read."""
        prose: Prose = env["prose"]
        label = ": ".join(filter(None, [prose.t("block.image"), tokens[idx].content]))
        source = str(tokens[idx].attrs["src"])
        picture = source if _INLINE_PICTURE.match(source) else prose.pictures.get(source)
        if picture and (picture is source or prose.budget.affords_addresses(len(picture))):
            return str(Markup('<img src="{}" alt="{}">').format(picture, tokens[idx].content or label))
        return str(_link(source, label) if _SAFE_LINK.match(source) and not env.get("in_link") else escape(label))

    def heading_open(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        level = int(tokens[idx].tag[1])
        tag = tokens[idx + 2].tag = env["prose"].heading_tag(level)
        return f'<{tag} class="heading level-{level}">'

    def table_open(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return '<div class="table" tabindex="0"><table>'

    def table_close(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return "</table></div>"

    def td_open(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        """Alignment as a class, since the CSP forbids style attributes."""
        alignment = str(tokens[idx].attrs.get("style", "")).removeprefix("text-align:")
        return f'<{tokens[idx].tag} class="align-{alignment}">' if alignment else f"<{tokens[idx].tag}>"

    def th_open(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        is_empty = not tokens[idx + 1].content
        if is_empty:  # a corner cell heads nothing, and a screen reader should not be told that it does
            tokens[idx].tag = tokens[idx + 2].tag = "td"
        return self.td_open(tokens, idx, options, env)


def _link(url: str, label: str) -> Markup:
    return _LINK_OPEN.format(url) + label + Markup("</a>")


def _as_written(text: str) -> Markup:
    return Markup('<p class="plain">{}</p>').format(reveal_html(text))


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Anything else stays as the text that was written."""
        return bool(_SAFE_LINK.match(url) or _INLINE_PICTURE.match(url) or _PICTURE_PATH.fullmatch(url))


_PARSER = prepared(_Parser("js-default", {"html": False, "breaks": True}, renderer_cls=_Renderer))
