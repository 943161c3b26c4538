"""Write the reference's tables of settings, commands and limits from the code itself."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from ask_daemon.cli.group import askd
from ask_daemon.config.settings import KEYS, NEED_RESTART, Settings
from ask_daemon.model import limits
from scripts.dev import ROOT

REFERENCE = ROOT / "docs" / "reference"
MIB = 1024 * 1024


def settings_table() -> Iterator[tuple[str, ...]]:
    yield "Key", "Default", "Meaning"
    for key, name in KEYS.items():
        field = Settings.model_fields[name]
        default = "" if field.default in (None, ()) else f"`{json.dumps(field.default)}`"
        yield f"`{key}`", default, f"{field.description}{' (restart)' if key in NEED_RESTART else ''}"


def commands_table() -> Iterator[tuple[str, ...]]:
    yield "Command", "Flag", "What it does"
    yield from _subcommands(click.Context(askd, info_name="askd"))


def _subcommands(parent: click.Context) -> Iterator[tuple[str, ...]]:
    if not isinstance(group := parent.command, click.Group):
        return
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        assert command
        context = click.Context(command, parent, name)
        arguments = [piece for param in command.params for piece in param.get_usage_pieces(context)]
        path = " ".join([*_names(context), *arguments])
        yield f"`{path}`", "", " ".join(f"{command.help} {command.epilog or ''}".split())
        for option in command.params:
            if isinstance(option, click.Option) and (record := option.get_help_record(context)):
                yield "", f"`{record[0]}`", " ".join(record[1].split())
        yield from _subcommands(context)


def _names(context: click.Context) -> list[str]:
    return [*(_names(context.parent) if context.parent else []), str(context.info_name)]


def limits_table() -> Iterator[tuple[str, ...]]:
    yield "What", "At most"
    yield "A message", f"{limits.MESSAGE_BYTES // MIB} MiB, nested {limits.NESTING} levels, {limits.VALUES:,} values"
    yield "Questions in an ask", f"{limits.QUESTIONS}"
    yield "Options, blocks and tree nodes in a call", f"{limits.OBJECTS:,} together"
    yield "`context`", f"{limits.CONTEXT_CHARACTERS:,} characters"
    yield "Options in a question", f"{limits.OPTIONS:,}"
    yield "A text answer, note or reason", f"{limits.ANSWER_CHARACTERS:,} characters"
    yield "Attachments of an ask", f"{limits.ATTACHMENTS}, of {limits.ATTACHMENT_BYTES // MIB} MiB each"
    yield "Comments on an ask", f"{limits.COMMENTS}"
    yield "Messages on an ask", f"{limits.THREAD_MESSAGES}"
    yield "Open asks", f"{limits.OPEN_ASKS:,}"
    yield "Open asks of [one agent](inbox.md#an-agent-that-asks-too-much)", f"{limits.OPEN_ASKS_OF_AN_AGENT:,}"
    yield "Running agents", f"{limits.LIVE_AGENTS:,}"


TABLES: dict[Path, Callable[[], Iterator[tuple[str, ...]]]] = {
    REFERENCE / "settings.md": settings_table,
    REFERENCE / "commands.md": commands_table,
    REFERENCE / "tools.md": limits_table,
}


def with_table(page: Path) -> str:
    """The page's text, with a fresh table between its markers."""
    heading, *rows = TABLES[page]()
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |\n" for row in (heading, *rows)]
    lines.insert(1, "|---" * len(heading) + "|\n")
    text = page.read_text(encoding="utf-8")
    return re.sub(r"(?s)(<!-- \w+ -->\n).*?(?=<!-- end -->)", lambda match: match[1] + "".join(lines), text, count=1)


if __name__ == "__main__":
    for page in TABLES:
        page.write_text(with_table(page), encoding="utf-8")
