"""A form as lines for a chat. Markdown stays as it was written, so nothing that it holds goes unseen."""

import base64
import mimetypes
import re
from collections.abc import Iterable, Iterator, Sequence

from ask_daemon.model import blocks
from ask_daemon.model.base import utf16_length
from ask_daemon.model.chat import File, Line
from ask_daemon.model.codec import default_state
from ask_daemon.model.form import Form, Option, Question
from ask_daemon.render.i18n import Translator
from ask_daemon.render.invisible import reveal
from ask_daemon.render.plain import inert
from ask_daemon.render.prompts import fact_lines, heading

SHORT_LABEL = 32  # a phone cuts a button's label at about this length

_FENCE = re.compile(r"(`{3,}|~{3,})[\w+#-]{0,20}")
_PICTURE = r"data:(image/[\w.+-]{1,40});base64,((?:[A-Za-z0-9+/]{4})++(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)"
_INLINE_PICTURE = re.compile(rf"(?<=\]\(){_PICTURE}(?=\))")


def size(lines: Iterable[Line]) -> int:
    return sum(utf16_length(line.text) + 1 for line in lines)


def clip(text: str, units: int) -> str:
    """`text` in at most that many UTF-16 units."""
    if utf16_length(text) <= units:
        return text
    return text[:units].encode("utf-16-le")[: 2 * (units - 1)].decode("utf-16-le", "ignore") + "…"


def one_line(text: str, units: int) -> str:
    return clip(inert(" ".join(text[: units * 8].split())), units)


def beginning(lines: Sequence[Line], units: int) -> list[Line]:
    kept: list[Line] = []
    for line in lines:
        if size([line]) > units - 3:
            return [*kept, Line(clip(line.text + "…", units - 1), line.style)]
        kept.append(line)
        units -= size([line])
    return kept


def ending(lines: Sequence[Line], units: int) -> list[Line]:
    def mirrored(given: Sequence[Line]) -> list[Line]:
        return [Line(line.text[::-1], line.style) for line in reversed(given)]

    return mirrored(beginning(mirrored(lines), units))


def as_file(name: str, lines: Iterable[Line]) -> File:
    return File(name, "".join(f"{line.text}\n" for line in lines).encode())


def fits_button(text: str) -> bool:
    return text == one_line(text, SHORT_LABEL)


def needs_numbers(question: Question) -> bool:
    """Whether its options could not be told apart by their buttons alone."""
    labels = [one_line(option.title or option.label, 200) for option in question.options]
    return len(set(labels)) < len(labels) or not all(0 < utf16_length(label) <= SHORT_LABEL for label in labels)


class Body:
    """What there is to read, and the pictures that it names."""

    def __init__(self, *, exact: bool = False) -> None:
        self.lines: list[Line] = []
        self.pictures: list[File] = []
        self._prose = reveal if exact else inert

    def text(self, text: str | None, *, heading: bool = False) -> None:
        if text and text.strip():
            self.lines.append(Line(self._prose(text.strip("\n")), "heading" if heading else "text"))

    def code(self, text: str) -> None:
        if text:
            self.lines.append(Line(reveal(text), "code"))

    def markdown(self, source: str | None) -> None:
        for text, is_code in _fenced(source or ""):
            if is_code:
                self.code(text)
            else:
                self.text(_INLINE_PICTURE.sub(self._picture, text))

    def picture(self, path: str, uri: str) -> None:
        if found := re.fullmatch(_PICTURE, uri):
            self.text(f"{path}: {self._picture(found)}")

    def _picture(self, found: re.Match[str]) -> str:
        name = f"picture-{len(self.pictures) + 1}{mimetypes.guess_extension(found[1]) or ''}"
        self.pictures.append(File(name, base64.b64decode(found[2])))
        return name


def question_body(form: Form, index: int, t: Translator) -> Body:
    """The first question comes with the form's context."""
    question = form.questions[index]
    body = Body(exact=any(each.kind == "approve" for each in form.questions))
    if form.prompt:
        body.text(heading(form.prompt, t), heading=True)
        body.text("\n".join(fact_lines(form.prompt, t)))
    else:
        body.text(form.title, heading=True)
    if index == 0:
        body.text(form.subtitle)
        for block in form.blocks:
            _add_block(body, block)
        for path, uri in form.pictures.items():
            body.picture(path, uri)
    if not form.prompt:
        body.text(question.header, heading=True)
        body.markdown(None if question.text == form.title else question.text)
        body.markdown(question.help)
        body.code(question.editable or "")
        if not fits_button(default := default_state(question).text):
            body.code(default)
        for label, key in ((question.approve_label, "form.approve"), (question.reject_label, "form.reject")):
            body.text(f"{t(key)}: {label}" if label and label != t(key) else None)
        _add_options(body, question, t)
    return body


def _add_options(body: Body, question: Question, t: Translator) -> None:
    def details(option: Option) -> list[str]:
        return list(filter(None, [t("form.recommended") * option.recommended, option.meta, option.description]))

    numbered = needs_numbers(question)
    if numbered or any(details(option) or option.preview for option in question.options):
        for number, option in enumerate(question.options, 1):
            body.text(
                " — ".join([f"{f'{number}.' if numbered else '•'} {option.title or option.label}", *details(option)])
            )
            body.markdown(option.preview)


def _add_block(body: Body, block: blocks.Block) -> None:
    match block:
        case blocks.Markdown():
            body.markdown(block.markdown)
        case blocks.Heading() | blocks.Paragraph():
            body.text(block.text, heading=block.type == "heading")
        case blocks.Callout():
            body.text(f"⚠ {block.text}" if block.variant == "warn" else block.text)
        case blocks.Steps():
            body.text("\n".join(f"{number}. {item}" for number, item in enumerate(block.items, 1)))
        case blocks.OptionCard():
            body.text(" — ".join(filter(None, [block.title, block.meta, block.description])))
        case blocks.Table():
            body.code("\n".join(" | ".join(row) for row in (block.headers, *block.rows)))
        case blocks.Diff():
            body.text(block.path)
            body.code(block.diff)
        case blocks.Tree():
            body.code("\n".join(_tree(block.root)))
        case blocks.Divider():
            body.text("———")


def _tree(node: blocks.TreeNode, depth: int = 0) -> Iterator[str]:
    status = None if node.status == "neutral" else f"[{node.status}]"
    yield "  " * depth + " — ".join(filter(None, [node.title, node.meta, node.note, status]))
    for child in node.children:
        yield from _tree(child, depth + 1)


def _fenced(source: str) -> Iterator[tuple[str, bool]]:
    """Runs of text, and whether each is in a fence. Only the fences' own lines are left out."""
    run: list[str] = []
    fence = None
    for line in source.replace("\r\n", "\n").split("\n"):
        opening = None if fence else _FENCE.fullmatch(line)
        if opening or line == fence:
            yield "\n".join(run), fence is not None
            run, fence = [], opening[1] if opening else None
        else:
            run.append(line)
    yield "\n".join(run), fence is not None
