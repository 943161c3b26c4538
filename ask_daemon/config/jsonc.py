"""JSON with comments and trailing commas: reading it, and editing one member while the rest stays as typed."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ask_daemon.config.textfile import append_lines, cut_lines, newline_in
from ask_daemon.model.errors import Invalid

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_STRING_OR_COMMENT = re.compile(_STRING + r'|"[^\n]*|(//[^\r\n]*|/\*.*?(?:\*/|\Z))', re.DOTALL)
_STRING_OR_TRAILING_COMMA = re.compile(_STRING + r'|"[^\n]*|(,)(?=\s*[}\]])')
_SPACE = re.compile(r"[\s,:]*")
_EMPTY = re.compile(r"\{\s*\}|\[\s*\]|null")
_DECODER = json.JSONDecoder()


def _blank(pattern: re.Pattern[str], text: str) -> str:
    """Spaces in place of the pattern's first group, so that every position stays true."""
    return pattern.sub(lambda match: re.sub(r"[^\r\n]", " ", match[0]) if match[1] else match[0], text)


def _strict(text: str) -> str:
    return _blank(_STRING_OR_TRAILING_COMMA, _blank(_STRING_OR_COMMENT, text))


def loads(text: str, name: str) -> Any:
    """The value in `text`; a file with nothing but comments holds an empty object."""
    strict = _strict(text)
    try:
        return json.loads(strict) if strict.strip() else {}
    except json.JSONDecodeError as error:
        raise Invalid(f"{name}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}).") from None
    except (RecursionError, ValueError):
        raise Invalid(f"{name}: the JSON is nested too deeply, or a number in it is too long.") from None


def load_object(text: str, name: str) -> dict[str, Any]:
    value = loads(text, name)
    if not isinstance(value, dict):
        raise Invalid(f"{name}, line 1: expected a JSON object, as in {{ … }}.")
    return value


@dataclass(frozen=True)
class _Member:
    start: int
    value_start: int
    end: int


def _skip(strict: str, position: int) -> int:
    match = _SPACE.match(strict, position)
    return match.end() if match else position


def _members(strict: str, opening: int) -> tuple[dict[str, _Member], int]:
    """The members of the object whose brace is at `opening`, and the place of its closing brace."""
    members = {}
    position = _skip(strict, opening + 1)
    while strict[position] != "}":
        key, key_end = _DECODER.raw_decode(strict, position)
        value_start = _skip(strict, key_end)
        _, end = _DECODER.raw_decode(strict, value_start)
        members[key] = _Member(position, value_start, end)
        position = _skip(strict, end)
    return members, position


def line_of(text: str, key: str) -> int:
    """The line of a top-level key that is known to be there."""
    strict = _strict(text)
    members, _ = _members(strict, strict.index("{"))
    return text.count("\n", 0, members[key].start) + 1


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _first_member(text: str) -> _Member | None:
    strict = _strict(text)
    return next(iter(_members(strict, strict.index("{"))[0].values()), None)


def _step(text: str) -> str:
    """One level of the file's own indentation."""
    first = _first_member(text)
    return (_indent_at(text, first.start) if first else "") or "  "


def _space(text: str) -> str:
    """What the file has after a colon."""
    first = _first_member(text)
    return "" if first and text[first.value_start - 1] == ":" else " "


def _serialized(text: str, value: object, indent: str | None) -> str:
    """On one line if there is no `indent`."""
    if indent is None:
        return json.dumps(value, separators=("," + _space(text), ":" + _space(text)), ensure_ascii=False)
    return json.dumps(value, indent=_step(text), ensure_ascii=False).replace("\n", newline_in(text) + indent)


def _starts_line(text: str, position: int) -> bool:
    return text[:position].rstrip(" \t").endswith("\n")


def assign(text: str, path: Sequence[str], value: object) -> str:
    """`text`, which must hold an object, with the member at `path` set to `value`."""
    if not _strict(text).strip():
        text = append_lines(text, "{}")
    strict = _strict(text)
    opening = strict.index("{")
    members, _ = _members(strict, opening)

    key, *rest = path
    while rest and key in members and strict[members[key].value_start] == "{":
        opening = members[key].value_start
        members, _ = _members(strict, opening)
        key, *rest = rest
    for inner in reversed(rest):
        value = {inner: value}

    if member := members.get(key):
        indent = _indent_at(text, member.start) if _starts_line(text, member.start) else None
        return text[: member.value_start] + _serialized(text, value, indent) + text[member.end :]
    return _add_child(text, opening, f"{json.dumps(key, ensure_ascii=False)}:{_space(text)}", value)


def _add_child(text: str, opening: int, label: str, value: object) -> str:
    """In the layout of its neighbours. Only an empty container's text is changed in a way that `remove` cannot undo."""
    strict = _strict(text)
    children, closing = _children(strict, opening)
    newline, outer = newline_in(text), _indent_at(text, opening)
    end = len(text[:closing].rstrip())
    is_empty = end == opening + 1
    # An empty one is opened up if it is the whole file, or has a line to itself.
    alone = re.fullmatch(rf"\s*(?:{_STRING}\s*:\s*)?", strict[strict.rfind("\n", 0, opening) + 1 : opening])
    if is_empty and alone and "\n" not in text[end:closing]:
        return _add_child(text[:end] + newline + outer + text[closing:], opening, label, value)

    last = max(children.values(), key=lambda child: child.end, default=None)
    if line_end := re.search(r"[\r\n]", text[end:closing]):
        end += line_end.start()
        indent = _indent_at(text, last.start) if last and _starts_line(text, last.start) else outer + _step(text)
        added = newline + indent + label + _serialized(text, value, indent)
    else:
        added = ("" if is_empty else _space(text)) + label + _serialized(text, value, None)
    if last is None:
        return text[:end] + added + text[end:]
    if "," in _blank(_STRING_OR_COMMENT, text)[last.end : closing]:
        return text[:end] + added + "," + text[end:]
    return text[: last.end] + "," + text[last.end : end] + added + text[end:]


def _children(strict: str, opening: int) -> tuple[Mapping[Any, _Member], int]:
    """Like `_members`, and for an array its items by index."""
    if strict[opening] == "{":
        return _members(strict, opening)
    items: dict[int, _Member] = {}
    position = _skip(strict, opening + 1)
    while strict[position] != "]":
        _, end = _DECODER.raw_decode(strict, position)
        items[len(items)] = _Member(position, position, end)
        position = _skip(strict, end)
    return items, position


def _container_start(strict: str, path: Sequence[str | int]) -> int | None:
    """Where the object or array at `path` begins, if there is one."""
    opening = strict.find("{")
    for key in path:
        child = _children(strict, opening)[0].get(key) if opening >= 0 else None
        if child is None or strict[child.value_start] not in "{[":
            return None
        opening = child.value_start
    return opening if opening >= 0 else None


def append(text: str, path: Sequence[str], value: object) -> str:
    """`text` with `value` at the end of the array at `path`, which is made if there is none."""
    strict = _strict(text)
    opening = _container_start(strict, path)
    if opening is None or strict[opening] != "[":
        return assign(text, path, [value])
    return _add_child(text, opening, "", value)


def remove(text: str, path: Sequence[str | int]) -> str:
    """`text` without the member or item at `path`. Comments around it stay."""
    strict = _strict(text)
    if (opening := _container_start(strict, path[:-1])) is None:
        return text
    children, closing = _children(strict, opening)
    if (child := children.get(path[-1])) is None:
        return text

    with_commas = _blank(_STRING_OR_COMMENT, text)
    before, after = text[: child.start], text[child.end : closing]
    if with_commas[child.end : closing].lstrip().startswith(","):
        after = _without(after, with_commas.index(",", child.end) - child.end)
    elif (comma := with_commas.rfind(",", opening, child.start)) >= 0:
        before = _without(before, comma)
    if _starts_line(before, len(before)) and after.lstrip(" \t").startswith(("\r", "\n")):
        before = re.sub(r"\r?\n\Z", "", before.rstrip(" \t"))
    elif _starts_line(before, len(before)) or (len(before) == opening + 1 and len(children) > 1):
        after = after.lstrip(" \t")
    else:
        before = before.rstrip(" \t")
    edited = before + after + text[closing:]
    # An earlier member of the same name would take effect again.
    return remove(edited, path) if isinstance(path[-1], str) else edited


def _without(text: str, position: int) -> str:
    return text[:position] + text[position + 1 :]


def _empty_span(text: str, path: Sequence[str]) -> tuple[int, int] | None:
    strict = _strict(text)
    if (opening := _container_start(strict, path[:-1])) is None:
        return None if path else (len(text), len(text))
    if path:
        if (child := _children(strict, opening)[0].get(path[-1])) is None:
            return None
        opening = child.value_start
    match = _EMPTY.match(text, opening)
    return match.span() if match else None


def empty_text(text: str, path: Sequence[str]) -> str | None:
    """The value at `path` as it is typed, if it is null or holds nothing, not even a comment."""
    span = _empty_span(text, path)
    return text[slice(*span)] if span else None


def replace_empty(text: str, path: Sequence[str], typed: str) -> str:
    """Put back what `empty_text` gave."""
    if (span := _empty_span(text, path)) is None:
        return text
    start, end = span
    if typed:
        return text[:start] + typed + text[end:]
    return cut_lines(text, start, end + len(newline_in(text)) * text.startswith(newline_in(text), end))
