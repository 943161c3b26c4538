"""A client's config as data that can be edited, while all that is not edited stays as it was typed."""

import contextlib
import copy
import json
import re
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ask_daemon.config import jsonc
from ask_daemon.config.textfile import append_lines, cut_lines
from ask_daemon.model.errors import Invalid

Keys = tuple[str, ...]
# The empty objects and lists of the user's that askd has put something in, as they were typed. Others go once empty.
Empties = dict[Keys, str]


class Document(ABC):
    """Each edit is made to the data and to the text, and is refused unless the text then reads as the data."""

    def __init__(self, text: str, name: str, empties: Empties | None = None) -> None:
        self.text, self.name = text, name
        self.empties = {} if empties is None else empties
        self.data = self._parse(text)
        self.touched: list[object] = []  # the values that went in or came out

    def get(self, keys: Keys, kind: type = object) -> Any:
        """None if there is nothing at `keys`."""
        value = self.get(keys[:-1], dict) if keys[:-1] else self.data
        value = (value or {}).get(keys[-1])
        if value is not None and not isinstance(value, kind):
            raise Invalid(f"{self.name}: {'.'.join(keys)} should be {'a list' if kind is list else 'an object'}.")
        return value

    def set(self, keys: Keys, value: object) -> None:
        """An object is merged into the one that is there."""
        present = self.get(keys)
        if isinstance(value, dict) and isinstance(present, dict):
            for key, inner in value.items():
                self.set((*keys, key), inner)
        elif present != value:
            self.touched += [present, value]
            self._before_adding(keys[:-1])
            self._parent(keys)[keys[-1]] = copy.deepcopy(value)
            self._take_first_valid(self._with(keys, value))

    def remove(self, keys: Keys) -> None:
        if keys[-1] in (self.get(keys[:-1], dict) or {} if keys[:-1] else self.data):
            self.touched.append(self._parent(keys).pop(keys[-1]))
            self._take_first_valid(self._without(keys))
            self._after_removing(keys[:-1])

    def _parent(self, keys: Keys) -> dict[str, Any]:
        parent = self.data
        for key in keys[:-1]:
            parent[key] = parent.get(key) or {}
            parent = parent[key]
        return parent

    def _take_first_valid(self, candidates: Iterator[str]) -> None:
        for text in candidates:
            with contextlib.suppress(Invalid):
                if _canonical(data := self._parse(text)) == _canonical(self.data):
                    self.text, self.data = text, data
                    return
        raise Invalid(f"{self.name}: askd cannot edit this file without changing something else in it.")

    def _before_adding(self, parent: Keys) -> None:  # noqa: B027 (TOML has nothing to do)
        pass

    def _after_removing(self, parent: Keys) -> None:  # noqa: B027
        pass

    @abstractmethod
    def _parse(self, text: str) -> dict[str, Any]: ...

    @abstractmethod
    def _with(self, keys: Keys, value: object) -> Iterator[str]: ...

    @abstractmethod
    def _without(self, keys: Keys) -> Iterator[str]: ...


def _canonical(data: dict[str, Any]) -> str:
    """In TOML a table that was only implied goes with its last member, so empty ones do not count."""
    return json.dumps({key: value for key, value in data.items() if value != {}}, sort_keys=True, default=str)


class Json(Document):
    def add(self, keys: Keys, item: object) -> None:
        """To the list at `keys`, unless it is there."""
        if item not in (items := self.get(keys, list) or []):
            self.touched.append(item)
            self._before_adding(keys)
            self._parent(keys)[keys[-1]] = [*items, item]
            self._take_first_valid(iter([jsonc.append(self.text, keys, item)]))

    def discard(self, keys: Keys, unwanted: Callable[[Any], bool]) -> None:
        """From the list at `keys`."""
        items = self.get(keys)
        found = [index for index, item in enumerate(items) if unwanted(item)] if isinstance(items, list) else []
        for index in reversed(found):
            self.touched.append(self.get(keys).pop(index))
            self._take_first_valid(iter([jsonc.remove(self.text, (*keys, index))]))
        if found:
            self._after_removing(keys)

    def _parse(self, text: str) -> dict[str, Any]:
        return jsonc.load_object(text, self.name)

    def _with(self, keys: Keys, value: object) -> Iterator[str]:
        yield jsonc.assign(self.text, keys, value)

    def _without(self, keys: Keys) -> Iterator[str]:
        yield jsonc.remove(self.text, keys)

    def _before_adding(self, parent: Keys) -> None:
        for keys in (parent[:length] for length in range(len(parent) + 1)):
            if (typed := jsonc.empty_text(self.text, keys)) is not None:
                self.empties[keys] = typed
            elif keys and self.get(keys) is None:
                self.empties.pop(keys, None)

    def _after_removing(self, parent: Keys) -> None:
        if jsonc.empty_text(self.text, parent) is None:
            return
        if parent and parent not in self.empties:
            self.remove(parent)
            return
        typed = self.empties.pop(parent, "{}")
        if typed == "null":
            self._parent(parent)[parent[-1]] = None
        self._take_first_valid(iter([jsonc.replace_empty(self.text, parent, typed)]))


class Toml(Document):
    """To tomlkit, the comment above a table is the end of the table before. So whole tables come and go as text."""

    def _parse(self, text: str) -> dict[str, Any]:
        try:
            return tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise Invalid(f"{self.name}: not valid TOML: {error}.") from None

    def _with(self, keys: Keys, value: object) -> Iterator[str]:
        import tomlkit

        if isinstance(value, dict):
            lines = [f"[{'.'.join(keys)}]", *(f"{key} = {_inline(inner).as_string()}" for key, inner in value.items())]
            yield append_lines(self.text, "\n" * bool(self.text) + "\n".join(lines))
            # In an inline table. tomlkit would respace the members that are there.
            member = f"{keys[-1]} = {_inline(value).as_string()}"
            for match in re.finditer(rf"{_name(keys[-2:-1])}[ \t]*=[ \t]*\{{[ \t]*", self.text):
                rest = self.text[match.end() :]
                yield self.text[: match.end()] + member + ("" if rest.startswith("}") else ", ") + rest

        def put(table: Any) -> None:
            for key in keys[:-1]:
                table = table.setdefault(key, tomlkit.inline_table())
            table[keys[-1]] = _inline(value)

        for start, end in (*self._tables(keys[:2]), (0, len(self.text))):
            if (edited := _edited(self.text[start:end], put)) is not None:
                yield self.text[:start] + edited + self.text[end:]

    def _without(self, keys: Keys) -> Iterator[str]:
        text = self.text
        for start, end in reversed(list(self._tables(keys))):
            text = cut_lines(text, start, end)
        yield text
        for match in re.finditer(rf"{_name(keys[-1:])}[ \t]*=[ \t]*\{{(?=(.*))", self.text):
            for closing in re.finditer(r"\}(?:, ?)?", match[1]):
                yield self.text[: match.start()] + self.text[match.end() + closing.end() :]

        def delete(table: Any) -> None:
            for key in keys[:-1]:
                table = table[key]
            del table[keys[-1]]

        if (edited := _edited(self.text, delete)) is not None:
            yield edited

    def _tables(self, keys: Keys) -> Iterator[tuple[int, int]]:
        """Where the table at `keys` and those within it begin and end."""
        header = rf"(?:^\r?\n)?^[ \t]*\[[ \t]*{_name(keys)}[ \t]*[.\]].*\n?"
        up_to_its_last_value = r"(?:(?:[ \t\r]*+(?:#.*)?\n)*+[ \t]*+[^\s#\[].*\n?)*+"
        for match in re.finditer(header + up_to_its_last_value, self.text, re.MULTILINE):
            with contextlib.suppress(Invalid):
                self._parse(self.text[: match.start()])  # fails if the match is inside a string
                yield match.span()


def _name(keys: Keys) -> str:
    """A pattern for a dotted key, however it is quoted."""
    return r"[ \t]*\.[ \t]*".join(f"[\"']?{re.escape(key)}[\"']?" for key in keys)


def _edited(text: str, edit: Callable[[Any], None]) -> str | None:
    """None if tomlkit cannot make the edit, or would rearrange the text, as it does with some scattered tables."""
    import tomlkit

    all_crlf = text.count("\r\n") == text.count("\n") > 0
    text = text.replace("\r\n", "\n") if all_crlf else text
    try:
        document = tomlkit.parse(text)
        if document.as_string() != text:
            return None
        edit(document)
    except (tomlkit.exceptions.TOMLKitError, ValueError):
        return None
    return document.as_string().replace("\n", "\r\n" if all_crlf else "\n")


def _inline(value: Any) -> Any:
    import tomlkit

    if not isinstance(value, dict):
        return tomlkit.item(value)
    table = tomlkit.inline_table()
    table.update({key: _inline(inner) for key, inner in value.items()})
    return table


def parse(text: str, path: Path, empties: Empties | None = None) -> Document:
    return (Toml if path.suffix == ".toml" else Json)(text, str(path), empties)
