"""`askd ask` and `askd wait`: asking from a script."""

import os
import re
import sys
from collections.abc import Mapping
from typing import IO, Any, NoReturn

import click

from ask_daemon.cli.completion import open_ask_ids
from ask_daemon.cli.output import additions, discussion, quoted, say, say_answers, say_json, warn
from ask_daemon.client.api import Client, warn_if_unseen, whole_id
from ask_daemon.client.exits import Exit, exit_for
from ask_daemon.client.signals import defer_interruption
from ask_daemon.config import textfile
from ask_daemon.model import limits
from ask_daemon.model.errors import Invalid
from ask_daemon.model.results import answer_lines
from ask_daemon.render.invisible import reveal

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, as the API gives it.")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def seconds_in(duration: str) -> float:
    text = duration.strip().lower()
    part = r"(\d+(?:\.\d+)?)"
    if not re.fullmatch(rf"{part}|(?:{part}[smhd] ?)+", text):
        raise click.BadParameter(f'"{duration}" is not a duration such as 90s, 10m or 1h30m.', param_hint="--timeout")
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(part + "([smhd]?)", text))


def _text_of(file: IO[bytes]) -> str:
    data = file.read(limits.MESSAGE_BYTES + 1)
    if len(data) > limits.MESSAGE_BYTES:
        raise Invalid(f"{file.name} is larger than 4 MiB, which is the limit.")
    return textfile.decode(data, file.name)


def _as_typed(text: str) -> str:
    """Arguments are UTF-8 even where the locale says ASCII."""
    return text if sys.platform == "win32" else text.encode(errors="surrogateescape").decode(errors="replace")


@click.command()
@click.argument("text", required=False)
@click.option("-o", "--option", "options", multiple=True, help="An option to choose; repeat it for each.")
@click.option("--multi", is_flag=True, help="Allow several options.")
@click.option("--approve", is_flag=True, help="Ask for approval; a rejection exits 1.")
@click.option("--context", type=click.File("rb"), help="Markdown to show with it; - is standard input.")
@click.option("--verbatim", is_flag=True, help="Show the context as it is, like a command's output, not as Markdown.")
@click.option("--file", type=click.File("rb"), help="A JSON file with ask_user's arguments, in place of TEXT.")
@click.option("--timeout", metavar="DURATION", help="Expire after this long, as in 90s or 10m; at least 30s.")
@click.option("--no-wait", is_flag=True, help="Print the ask's id and exit 6.")
@json_option
def ask(
    text: str | None,
    options: tuple[str, ...],
    multi: bool,
    approve: bool,
    context: IO[bytes] | None,
    verbatim: bool,
    file: IO[bytes] | None,
    timeout: str | None,
    no_wait: bool,
    as_json: bool,
) -> None:
    """Ask a question and print the answer.

    Exits 0 if answered with nothing rejected, 1 rejected, 2 bad usage, 3 declined or cancelled, 4 expired, 5 failure,
    6 still open.
    """
    if file and (text or options or multi or approve):
        raise click.UsageError("--file holds the questions, so it cannot go with TEXT, -o, --multi or --approve.")
    if approve and (options or multi):
        raise click.UsageError("--approve has no options; leave out -o and --multi.")
    if verbatim and not context:
        raise click.UsageError("--verbatim needs --context.")
    if multi and not options:
        raise click.UsageError("--multi needs options; add them with -o.")
    if file:
        from ask_daemon.config import jsonc

        arguments = jsonc.load_object(_text_of(file), file.name)
    elif text:
        question = {"question": _as_typed(text), "options": [_as_typed(option) for option in options]}
        arguments = {"questions": [question | {"multiSelect": multi, "kind": "approve" if approve else None}]}
    else:
        raise click.UsageError("Give the question as TEXT, or use --file.")
    if context:
        from ask_daemon.render.fences import fence

        shown = _COLOUR.sub("", _text_of(context))
        arguments["context"] = fence(shown.replace("\r\n", "\n").rstrip("\n"), "") if verbatim else shown
    if timeout:
        arguments["timeoutSeconds"] = seconds_in(timeout)

    client = Client(owner=False)
    if no_wait or arguments.get("wait") is False:
        result = client.ask(arguments, "askd ask", will_wait=False)
        warn_if_unseen(result)
        _finish(result, as_json)
    _ask_and_wait(client, arguments, as_json)


def _ask_and_wait(client: Client, arguments: dict[str, Any], as_json: bool) -> NoReturn:
    client.connection.connect()  # starting a daemon can be interrupted at once
    resume = defer_interruption()
    result = client.ask(arguments, "askd ask", will_wait=True)

    def while_open(result: Mapping[str, Any]) -> None:
        resume()  # only from here does an interruption withdraw the ask
        warn_if_unseen(result)

    try:
        _finish(client.wait_or_cancel(result, give_up=while_open), as_json)
    except KeyboardInterrupt:
        if result.get("replayed"):
            sys.exit(Exit.OPEN)
        warn("Interrupted; the question is withdrawn.")
        sys.exit(Exit.UNANSWERED)


@click.command()
@click.argument("ask_id", metavar="ID", shell_complete=open_ask_ids)
@json_option
def wait(ask_id: str, as_json: bool) -> None:
    """Wait for an ask's answer, and exit as `askd ask` does."""
    try:
        _finish(Client(owner=False).wait(whole_id(ask_id)), as_json)
    except KeyboardInterrupt:
        sys.exit(Exit.OPEN)


def _finish(result: dict[str, Any], as_json: bool) -> NoReturn:
    """Only the answer goes to standard output, so that `$(askd ask …)` is the answer."""
    answers = result.get("answers", [])
    if as_json:
        say_json(result)
    elif result["status"] == "open":
        say(result["id"])
    elif len(answers) == 1:
        _say_only_answer(answers[0])
    elif answers:
        say_answers(answers)
    else:
        warn(f"{result['status'].capitalize()}{': ' + result['reason'] if result.get('reason') else '.'}")
    if not as_json:
        for passage in discussion(result):
            warn(passage)
    sys.exit(exit_for(result))


def _say_only_answer(answer: dict[str, Any]) -> None:
    """A pipe gets the text exactly as it was typed. For an approval of a text, the answer is that text."""
    if answer.get("approved") and "text" in answer:
        _write(reveal(answer["text"]) if os.isatty(1) else answer["text"])
        if answer["edited"]:
            warn("Approved after an edit: use the text printed, not the original.")
    else:
        (say if os.isatty(1) else _write)("\n".join(answer_lines(answer)))
        if answer.get("edited"):
            warn(quoted("Edited text", answer["text"]))
    for line in additions(answer):
        warn(line)


def _write(text: str) -> None:
    sys.stdout.write(text + "\n")
