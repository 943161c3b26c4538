"""The parts of an ask as rich renderables: its blocks, questions, options and review."""

from collections.abc import Iterator
from typing import assert_never

from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.text import Text

from ask_daemon.model.base import shorten
from ask_daemon.model.blocks import Block, TreeNode
from ask_daemon.model.form import Form, Question
from ask_daemon.model.form_state import DraftComment
from ask_daemon.render import prompts
from ask_daemon.render.agents import client_title
from ask_daemon.render.forms import hints
from ask_daemon.render.headlines import plain_wording
from ask_daemon.render.i18n import Translator
from ask_daemon.render.pictures import has_pictures, without_data
from ask_daemon.tui.ask import QueuedAsk
from ask_daemon.tui.entry import Entry
from ask_daemon.tui.permission import PermissionEntry
from ask_daemon.tui.prose import Prose, markdown
from ask_daemon.tui.renderables import Hanging, code, plain, spaced

BRIEF_CHARACTERS = 300

_COLOURS = {"info": "blue", "warn": "yellow", "success": "green", "active": "blue", "done": "green", "muted": "dim"}


def context(ask: QueuedAsk) -> RenderableType:
    form, t, prose = ask.form, ask.t, Prose()
    title = prompts.heading(form.prompt, t) if form.prompt else form.title
    heading = [plain(text, style) for text, style in ((title, "bold"), (form.subtitle, "dim")) if text]
    parts: list[RenderableType] = [Group(*heading)] if heading else []
    texts = [block.markdown for block in form.blocks if block.type == "markdown"]
    texts += [text for each in form.questions for text in (each.text, *(row.preview or "" for row in each.options))]
    if any(map(has_pictures, texts)):
        parts.append(_in_browser(ask, "terminal.pictures", "yellow"))
    parts += [_block(block, prose, t) for block in form.blocks]
    if form.prompt and form.prompt.folder:
        parts.append(plain(t("prompt.folder", folder=form.prompt.folder), "dim"))
    if form.layout == "page" and len(form.questions) > 1:
        numbered = enumerate(form.questions, 1)
        parts.append(Group(*(Hanging(f"{number}. ", _wording(form, each, prose)) for number, each in numbered)))
    if form.blocks and ask.details.get("takesExtras") and not form.prompt:
        parts.append(_in_browser(ask, "terminal.extras", "dim"))
    return Group(*parts) if form.density == "compact" else spaced(parts)


def _in_browser(ask: QueuedAsk, key: str, style: str) -> Text:
    return plain(ask.t(key, command=f"askd open {ask.id[:8]}"), style)


def message(ask: QueuedAsk, index: int) -> RenderableType:
    """One turn of the exchange. The margin keeps an agent from writing a turn of the person's."""
    said, t = ask.conversation[index], ask.t
    if said["author"] == "person":
        parts: list[RenderableType] = [plain(t("terminal.you"), "bold cyan")]
        parts.append(Hanging("│ ", plain(said["text"]), "cyan", "│ "))
        if index == len(ask.conversation) - 1 and not ask.outcome:
            parts.append(plain(t("terminal.awaiting"), "dim"))
    else:
        parts = [
            plain(client_title(ask.details["agent"]["name"]), "bold blue"),
            Hanging("│ ", markdown(said["text"]), "blue", "│ "),
        ]
        if has_pictures(said["text"]):
            parts.append(_in_browser(ask, "terminal.pictures", "yellow"))
    return Group(*parts)


def editable(entry: Entry) -> RenderableType:
    """All of it, with nothing left out or invisible: this is what gets approved."""
    heading = plain(entry.t("terminal.edited" if entry.edited else "terminal.editable"), "bold")
    lines = entry.edit.split("\n")
    digits = len(str(len(lines)))
    numbered = enumerate(lines, 1)
    return Group(
        heading, *(Hanging(f"{n:>{digits}} ▏ ", code(line), "dim", f"{'':{digits}} ▏ ") for n, line in numbered)
    )


def _block(block: Block, prose: Prose, t: Translator) -> RenderableType:
    match block.type:
        case "heading":
            return plain(block.text, "bold underline" if block.level == 1 else "bold")
        case "paragraph":
            return plain(block.text)
        case "markdown":
            return prose.markdown(block.markdown)
        case "callout":
            colour = _COLOURS[block.variant]
            body = Group(plain(t(f"block.{block.variant}"), f"bold {colour}"), plain(block.text))
            return Hanging("┃ ", body, colour, "┃ ")
        case "steps":
            return Group(*(Hanging(f"{number}. ", plain(item)) for number, item in enumerate(block.items, 1)))
        case "option_card":
            details = [plain(text, "dim") for text in (block.description, block.meta) if text]
            return Hanging("▪ ", Group(plain(block.title, "bold"), *details))
        case "table":
            return prose.table([block.headers, *block.rows])
        case "divider":
            return Rule(style="dim")
        case "diff":
            return prose.diff(block.diff, block.path)
        case "tree":
            return _tree(block.root, t)
        case _:
            assert_never(block)


def _tree(node: TreeNode, t: Translator) -> RenderableType:
    title = Text.assemble(plain(node.title), plain(f"  {node.meta}" if node.meta else "", "dim"))
    if node.status != "neutral":
        title.append(f"  [{t(f'tree.{node.status}')}]", _COLOURS[node.status])
    parts: list[RenderableType] = [title, *([plain(node.note, "dim")] if node.note else [])]
    for number, child in enumerate(node.children, 1):
        first, rest = ("└─ ", "   ") if number == len(node.children) else ("├─ ", "│  ")
        parts.append(Hanging(first, _tree(child, t), "dim", rest))
    return Group(*parts)


def _wording(form: Form, asked: Question, prose: Prose) -> RenderableType:
    if asked.text in ("", form.title):  # a title is plain text
        return plain(without_data(form.wording(asked)))
    return prose.markdown(asked.text, exact=asked.kind == "approve")


def question(ask: QueuedAsk, entry: Entry) -> RenderableType:
    if ask.permission:
        return _permission(ask.permission)
    asked = entry.question
    parts: list[RenderableType] = [plain(asked.header, "bold cyan")] if asked.header else []
    parts.append(Hanging(f"{ask.step + 1}. ", _wording(ask.form, asked, Prose()), "bold cyan"))
    parts += [Hanging("   ", plain(text, "dim")) for text in (asked.help, " · ".join(_rules(entry))) if text]
    return Group(*parts)


def _permission(entry: PermissionEntry, with_offer: bool = True) -> RenderableType:
    """What must stay in view beside the decisions."""
    notices = [
        Hanging("! ", plain(entry.t(f"prompt.notice.{name}"), "yellow"), "yellow") for name in entry.facts.notices
    ]
    if entry.facts.subagent:
        notices.insert(0, Hanging("· ", plain(entry.t("prompt.subagent", name=entry.facts.subagent)), "dim"))
    return Group(*notices, *(Hanging("· ", plain(line), "dim") for line in entry.offer_lines if with_offer))


def _rules(entry: Entry) -> Iterator[str]:
    asked, t = entry.question, entry.t
    yield from hints(asked, t)
    if asked.format:
        yield {"email": "name@example.com", "uri": "https://…", "date": "YYYY-MM-DD"}[asked.format]
    if asked.note_required != "never":
        yield entry.note_label


def option(entry: Entry, row: int, *, pointed: bool = False, brief: bool = False) -> RenderableType:
    """`brief` is one line, cut at the edge."""
    shown, picked = entry.rows[row], row in entry.picked
    mark = ("[ ]", "[x]")[picked] if entry.kind.picks_many else ("( )", "(*)")[picked]
    margin = f" {'>' if pointed else ' '} {entry.key_of(row):>{len(str(len(entry.rows)))}} {mark} "
    colour = "cyan" if picked or pointed else "none"

    def words(text: str, style: str) -> Text:
        return plain(shorten(text, BRIEF_CHARACTERS) if brief else text, style)

    label = Text.assemble(words(shown.title or shown.label, "bold" if picked or pointed else ""), overflow="fold")
    if row == entry.other and picked and entry.text:
        label.append_text(plain(f": {shorten(entry.text, 200)}"))
    if shown.recommended:
        label.append(f"  {entry.t('form.recommended')}", "green")
    details = [words(text, "dim") for text in (shown.description, shown.meta) if text]
    if brief:
        return Text.assemble((margin, colour), Text("  ").join([label, *details]), no_wrap=True, overflow="ellipsis")
    return Hanging(margin, Group(label, *details), colour)


def review(ask: QueuedAsk) -> RenderableType:
    t, prose = ask.t, Prose()
    parts: list[RenderableType] = [plain(t("form.review_title"), "bold")]
    for number, entry in enumerate(ask.entries, 1):
        wording: RenderableType = plain(shorten(without_data(plain_wording(ask.form, entry.question)), 200))
        if ask.permission:
            wording = Group(plain(ask.form.headline), _permission(ask.permission, bool(ask.permission.remember)))
        elif entry.question.kind == "approve":
            wording = _wording(ask.form, entry.question, prose)
        lines = [wording, plain(entry.summary, "cyan")]
        if entry.shows_editable:
            lines.append(editable(entry))
        if entry.note.strip():
            lines.append(plain(f"{t('form.note')}: {entry.note}", "dim"))
        parts.append(Hanging(f"{number}. ", Group(*lines)))
    if ask.comments:
        parts.append(plain(t("comments.title"), "bold"))
        parts += [Hanging("• ", _comment(comment)) for comment in ask.comments]
    return Group(*parts)


def _comment(comment: DraftComment) -> RenderableType:
    place = ":".join(str(part) for part in (comment.file, comment.start_line) if part is not None)
    return Group(plain(shorten(f"{place} {comment.quote}", 70), "dim"), plain(comment.text, "cyan"))


def also_sent(ask: QueuedAsk, *, declining: bool = False) -> list[Text]:
    """What the draft holds that no control here shows: all of it goes along."""
    t, said = ask.t, []
    files = 0 if declining else sum(len(entry.files) for entry in ask.entries)
    counts = {"comments.title": len(ask.comments), "files.title": files}
    if what := ", ".join(f"{t(key)}: {count}" for key, count in counts.items() if count):
        said.append(plain(t("terminal.along", what=what), "yellow"))
    notes = [("form.note", entry.note) for entry in ask.entries]
    for key, text in (*(notes if declining else [("form.decline", ask.reason)]), ("terminal.ask_back", ask.message)):
        if text.strip():
            said.append(plain(f"{t(key)}: {shorten(text, 40)} — {t('terminal.message_as_note')}", "yellow"))
    return said


def unsent(ask: QueuedAsk) -> RenderableType:
    return Group(plain(f"{ask.t('ask.kept')}. {ask.t('ask.kept_help')}", "bold"), *map(plain, ask.typed))
