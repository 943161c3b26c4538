"""An agent's Markdown as HTML that can run nothing and fetch nothing."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from urllib.parse import unquote

from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict
from markupsafe import Markup, escape

from ask_daemon.render.code import caption_html, code_html, diff_html
from ask_daemon.render.highlight import Highlighter
from ask_daemon.render.i18n import Translator
from ask_daemon.render.invisible import reveal_html
from ask_daemon.render.parser import Budget, Parser, parse_within, prepared
from ask_daemon.render.plain import inert
from ask_daemon.render.syntax.code_blocks import info_of
from ask_daemon.render.syntax.formulas import LONGEST_FORMULA, MATH
from ask_daemon.render.syntax.links import INLINE_PICTURE, WEB_ADDRESS
from ask_daemon.render.syntax.paragraphs import DRAWING
from ask_daemon.render.syntax.patches import DIFF_LANGUAGES
from ask_daemon.render.syntax.scripts import set_directions

_PICTURE_PATH = re.compile(r"(?:[a-z]:)?[^:]+\.(png|jpe?g|jfif|gif|webp|svg|avif|hei[cf]|tiff?|bmp|jxl)", re.IGNORECASE)
_SPACES = re.compile(r"[ \t]{2,}|\t")
_LINK_OPEN = Markup('<a href="{0}" title="{0}" target="_blank" rel="noopener noreferrer">')
_SIGNS = {"+": "plus", "-": "minus"}


class Prose:
    """Renders the text of one page, whose parts share their budgets and an outline."""

    def __init__(
        self,
        t: Translator,
        pictures: Mapping[str, str] | None = None,
        budget: Budget | None = None,
        for_approval: bool = False,
    ) -> None:
        self.t = t
        self.for_approval = for_approval
        self.awaits_diagrams = False
        self.pictures = pictures or {}
        self.highlighter = Highlighter()
        self.budget = budget or Budget()
        self._outline: list[int] = []
        self._slugs: Counter[str] = Counter()
        self.anchors: set[str] = set()  # the ids of the headings so far

    def markdown(self, text: str, exact: bool = False) -> Markup:
        tokens = parse_within(self.budget, _PARSER, text, exact=exact)
        if tokens is None:
            return _as_written(text)
        set_directions(tokens)
        for opening, inline in pairwise(tokens):
            if opening.type == "heading_open":
                opening.attrs["id"] = self._new_anchor(_words(inline))
        return Markup(_PARSER.renderer.render(tokens, _PARSER.options, {"prose": self, "exact": exact}))

    def diff(self, diff: str, path: str | None = None) -> Markup:
        if not self.budget.affords_elements(diff.count("\n")):
            return _as_written(f"{path}\n{diff}" if path else diff)
        return diff_html(diff, path, self.t("block.changes"), self.highlighter)

    def diagram(self, source: str) -> Markup:
        from ask_daemon.render.diagrams.figures import PICTURES, figure_html
        from ask_daemon.render.diagrams.source import is_drawable

        picture = PICTURES.kept(source) if is_drawable(source) else ""
        if picture and not self.budget.affords_addresses(len(picture)):
            picture = ""
        self.awaits_diagrams |= picture is None
        return figure_html(source, code_html(source, "", self.highlighter), picture, self.t, self.for_approval)

    def formula(self, tex: str, is_block: bool) -> Markup | None:
        """None if it is to be shown as written."""
        from ask_daemon.render.formulas import formula_html

        if len(tex) > min(LONGEST_FORMULA, self.budget.formula_characters):
            return None
        self.budget.formula_characters -= len(tex) + 20
        return formula_html(tex, is_block)

    def data(self, value: object) -> Markup:
        """Text as it is, and anything else as JSON."""
        if isinstance(value, str):
            return code_html(value, "", self.highlighter)
        return code_html(json.dumps(value, ensure_ascii=False, indent=2), "json", self.highlighter)

    def heading_tag(self, level: int) -> str:
        """The tag that puts a heading under the page's own title without skipping a level."""
        self._outline = [*(outer for outer in self._outline if outer < level), level]
        return f"h{min(len(self._outline) + 1, 6)}"

    def _new_anchor(self, heading: str) -> str:
        """Numbered as on GitHub when a heading comes again."""
        anchor = first = _anchor(heading)
        while anchor in self.anchors:
            self._slugs[first] += 1
            anchor = f"{first}-{self._slugs[first]}"
        self.anchors.add(anchor)
        return anchor


def _anchor(text: str) -> str:
    """The prefix keeps an agent's headings apart from the page's own ids."""
    return "section-" + "-".join(re.sub(r"[^\w\s-]", "", text.lower()).replace("-", " ").split())


def picture_paths(text: str) -> list[str]:
    """The files that `text` shows as images, as `Prose` will look them up."""
    blocks = parse_within(Budget(), _PARSER, text) or []
    sources = (str(token.attrs["src"]) for block in blocks for token in block.children or () if token.type == "image")
    return [source for source in sources if _PICTURE_PATH.fullmatch(source)]


def plain_text(text: str, exact: bool = False) -> str:
    """The words of `text`, a block to a line. Marks stay around code, and around what is struck out."""
    blocks = parse_within(Budget(), _PARSER, text, exact=exact)
    if blocks is None:
        return text
    lines, marker = [], ""
    for block in blocks:
        if block.type == "list_item_open" and block.meta["marker"] != "•":
            marker += f"{block.meta['marker']} "
        elif words := _words(block).strip("\n"):
            lines.append(marker + words)
            marker = ""
    return "\n".join([*lines, marker]).strip()


def first_heading(text: str) -> str:
    """As plain text; empty if there is none."""
    blocks = parse_within(Budget(), _PARSER, text) or []
    heading = next((inline for opening, inline in pairwise(blocks) if opening.type == "heading_open"), None)
    return " ".join(_words(heading).replace("`", "").split()) if heading else ""


def closed(text: str) -> str:
    """`text` with a fence that it leaves open closed, so that more Markdown can follow."""
    blocks = parse_within(Budget(), _PARSER, f"{text}\n\nmore")
    return f"{text}\n{blocks[-1].markup}" if blocks and blocks[-1].type == "fence" else text


def _words(token: Token) -> str:
    if token.type == "code_inline":
        return token.content if "`" in token.content else f"`{token.content}`"
    if token.type in ("softbreak", "hardbreak"):
        return "\n"
    if token.children:
        return "".join(map(_words, token.children))
    if token.type == "fence" and (caption := info_of(token).caption):
        return f"{caption}\n{token.content}"
    return token.markup if token.tag == "s" else token.content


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
        code, (language, caption) = tokens[idx].content, info_of(tokens[idx])
        if language in DIFF_LANGUAGES:
            return str(prose.diff(code, caption or None))
        if language == "mermaid":
            return str(caption_html(caption) + prose.diagram(code))
        if language == MATH and not env["exact"] and (formula := prose.formula(code.strip(), is_block=True)):
            return f'{caption_html(caption)}<div class="formula" tabindex="0">{formula}</div>'
        wraps = language != DRAWING or env["exact"]  # nothing that is approved may lie out of sight
        return str(caption_html(caption) + code_html(code, language, prose.highlighter, wraps))

    def code_block(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return self.fence(tokens, idx, options, env)

    def code_inline(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        tex = tokens[idx].meta.get("formula")
        formula = tex and env["prose"].formula(tex, is_block=False)
        return str(formula or f"<code>{reveal_html(tokens[idx].content)}</code>")

    def blockquote_open(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        if tokens[idx].tag == "details" and (env["prose"].for_approval or env["exact"]):
            tokens[idx].attrs["open"] = ""
        return self.renderToken(tokens, idx, options, env)

    def text(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return _SPACES.sub(r'<span class="plain">\g<0></span>', str(escape(inert(tokens[idx].content))))

    def as_written(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return f'<span class="plain">{reveal_html(tokens[idx].content)}</span>'

    def link_open(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        env["in_link"] = True
        target = str(tokens[idx].attrs["href"])
        if WEB_ADDRESS.match(target):
            return str(_LINK_OPEN.format(target))
        if target.startswith("#") and (anchor := _anchor(unquote(target))) in env["prose"].anchors:
            return str(Markup('<a href="#{}">').format(anchor))
        env["link_end"] = "" if INLINE_PICTURE.match(target) else _path(target)
        return ""

    def link_close(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        env["in_link"] = False
        return str(env.pop("link_end", "</a>"))

    def image(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        """A remote image is only a link: fetching it would tell its host that the ask has been read."""
        prose: Prose = env["prose"]
        label = ": ".join(filter(None, [prose.t("block.image"), tokens[idx].content]))
        source = str(tokens[idx].attrs["src"])
        picture = source if INLINE_PICTURE.match(source) else prose.pictures.get(source)
        if picture and (picture is source or prose.budget.affords_addresses(len(picture))):
            return str(Markup('<img src="{}" alt="{}">').format(picture, tokens[idx].content or label))
        if WEB_ADDRESS.match(source):
            return str(escape(label) if env.get("in_link") else _link(source, label))
        if picture:
            return str(escape(label))
        label = ": ".join(filter(None, [prose.t("block.image_missing"), tokens[idx].content]))
        return str(Markup('<span class="missing">{}{}</span>').format(label, _path(source)))

    def heading_open(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        token, level = tokens[idx], int(tokens[idx].tag[1])
        tag = tokens[idx + 2].tag = env["prose"].heading_tag(level)
        return f'<{tag} class="heading level-{level}"{self.renderAttrs(token)}>'

    def ordered_list_open(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        digits = max(len(item.meta["marker"]) for item in tokens[idx].meta["items"]) - 1
        if digits > 1:
            tokens[idx].attrs["class"] = "digits-2" if digits == 2 else "digits-4" if digits <= 4 else "digits-9"
        return self.renderToken(tokens, idx, options, env)

    def list_item_open(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        token, marker = tokens[idx], tokens[idx].meta["marker"]
        if marker in _SIGNS:
            token.attrs["class"] = _SIGNS[marker]
        elif token.info:
            token.attrs["value"] = int(marker[:-1])
            if marker != f"{token.attrs['value']}.":
                token.attrs["data-marker"] = marker
        return self.renderToken(tokens, idx, options, env)

    def table_open(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return f'<div class="table" tabindex="0"{self.renderAttrs(tokens[idx])}><table>'

    def table_close(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return "</table></div>"

    def td_open(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        """Alignment as a class, since the CSP forbids style attributes."""
        if alignment := str(tokens[idx].attrs.pop("style", "")).removeprefix("text-align:"):
            tokens[idx].attrs["class"] = f"align-{alignment}"
        return f"<{tokens[idx].tag}{self.renderAttrs(tokens[idx])}>"

    def th_open(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        is_empty = not tokens[idx + 1].content
        if is_empty:  # a corner cell heads nothing, and a screen reader should not be told that it does
            tokens[idx].tag = tokens[idx + 2].tag = "td"
        return self.td_open(tokens, idx, options, env)


def _link(url: str, label: str) -> Markup:
    return _LINK_OPEN.format(url) + label + Markup("</a>")


def _path(target: str) -> Markup:
    return Markup(" (<code>{}</code>)").format(reveal_html(unquote(target)))


def _as_written(text: str) -> Markup:
    return Markup('<p class="plain">{}</p>').format(reveal_html(text))


_PARSER = prepared(Parser("js-default", {"html": False, "breaks": True}, renderer_cls=_Renderer))
