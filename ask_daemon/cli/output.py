"""Printing other people's text without letting it drive the terminal."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import click

from ask_daemon.model.results import answer_lines
from ask_daemon.render.invisible import reveal
from ask_daemon.render.pictures import without_data
from ask_daemon.render.plain import inert

# What json.dumps leaves as it is, and a terminal would act on.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u200e\u200f\u202a-\u202e\u2066-\u2069]")


def say(text: str) -> None:
    click.echo(inert(text))


def warn(text: str) -> None:
    click.echo(inert(text), err=True)


def say_json(value: object) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    click.echo(_UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def say_answers(answers: list[dict[str, Any]]) -> None:
    for answer in answers:
        said = ", ".join(answer_lines(answer)) or ("(skipped)" if answer.get("skipped") else "(see the attachments)")
        say(f"{without_data(answer['question'])}\n  {said}")
        if "text" in answer:
            say(quoted("Edited text" if answer["edited"] else "Text", answer["text"], "  "))
        for line in additions(answer):
            say(f"  {line}")


def quoted(heading: str, text: str, indent: str = "") -> str:
    """Code, behind a margin so that none of its lines passes for askd's own."""
    lines = reveal(without_data(text).replace("\r\n", "\n")).split("\n")
    return "\n".join([f"{indent}{heading}:", *(f"{indent}  | {line}" for line in lines)])


def additions(answer: Mapping[str, Any]) -> Iterator[str]:
    if answer.get("note"):
        yield f"Note: {answer['note']}"
    for file in answer.get("attachments", ()):
        yield f"Attachment: {file['name']} ({file['path']})"


def discussion(result: Mapping[str, Any]) -> Iterator[str]:
    """The comments on the context, and the exchange with the agent."""
    for comment in result.get("comments", ()):
        numbers = dict.fromkeys(str(comment[end]) for end in ("startLine", "endLine") if end in comment)
        place = ":".join(filter(None, [comment.get("file"), "-".join(numbers)]))
        place += f" ({comment['side']})" if "side" in comment else ""
        yield f"{quoted(f'Comment on {place}'.rstrip(), comment['quote'])}\n{_indented(comment['text'])}"
    for message in result.get("conversation", ()):
        yield f"{message['author'].capitalize()}:\n{_indented(message['text'])}"


def _indented(text: str) -> str:
    return "  " + without_data(text).replace("\n", "\n  ")
