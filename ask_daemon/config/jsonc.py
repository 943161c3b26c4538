"""JSON with comments and trailing commas: reading it, and editing one member while the rest stays as typed."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ask_daemon.model.errors import Invalid

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_STRING_OR_COMMENT = re.compile(_STRING + r'|"[^\n]*|(//[^\r\n]*|/\*.*?(?:\*/|\Z))', re.DOTALL)
_STRING_OR_TRAILING_COMMA = re.compile(_STRING + r'|"[^\n]*|(,)(?=\s*[}\]])')
_SPACE = re.compile(r"[\s,:]*")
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


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _step(text: str) -> str:
    """One level of the file's own indentation."""
    strict = _strict(text)
    members, _ = _members(strict, strict.index("{"))
    return next((_indent_at(text, member.start) for member in members.values()), "") or "  "


def _serialized(text: str, value: object, indent: str) -> str:
    return json.dumps(value, indent=_step(text), ensure_ascii=False).replace("\n", _newline(text) + indent)


def assign(text: str, path: Sequence[str], value: object) -> str:
    """`text`, which must hold an object, with the member at `path` set to `value`."""
    if not _strict(text).strip():
        text += (_newline(text) if text.strip() and not text.endswith("\n") else "") + "{}" + _newline(text)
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
        return (
            text[: member.value_start] + _serialized(text, value, _indent_at(text, member.start)) + text[member.end :]
        )
    return _add_child(text, opening, f"{json.dumps(key, ensure_ascii=False)}: ", value)


def _add_child(text: str, opening: int, label: str, value: object) -> str:
    children, closing = _children(_strict(text), opening)
    newline, outer = _newline(text), _indent_at(text, opening)
    inner = outer + _step(text)
    added = f"{newline}{inner}{label}{_serialized(text, value, inner)}"
    head = text[:closing].rstrip()
    gap = text[len(head) : closing]
    if children:
        last_end = max(child.end for child in children.values())
        if "," in _blank(_STRING_OR_COMMENT, text)[last_end:closing]:
            added += ","
        else:
            head = head[:last_end] + "," + head[last_end:]
    return head + added + (gap if "\n" in gap else newline + outer) + text[closing:]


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
    if after.lstrip(" \t").startswith(("\r", "\n")):
        before = before.rstrip()
    else:
        after = after.lstrip(" \t")
    if len(before.rstrip()) == opening + 1 and not after.strip():
        before, after = before.rstrip(), ""
    edited = before + after + text[closing:]
    # An earlier member of the same name would take effect again.
    return remove(edited, path) if isinstance(path[-1], str) else edited


def _without(text: str, position: int) -> str:
    return text[:position] + text[position + 1 :]


def is_bare(text: str, path: Sequence[str]) -> bool:
    """Whether the object or array at `path` holds nothing, not even a comment."""
    opening = _container_start(_strict(text), path)
    return opening is not None and text[opening + 1 :].lstrip()[0] in "}]"
