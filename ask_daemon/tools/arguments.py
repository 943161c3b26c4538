"""Arguments as models really send them. Whatever has one clear meaning is repaired here, for every tool."""

import contextlib
import functools
import json
import re
import types
import typing
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, ValidationInfo, model_validator
from pydantic.alias_generators import to_camel

from ask_daemon.model import limits
from ask_daemon.model.base import shorten
from ask_daemon.model.errors import Invalid
from ask_daemon.model.parsing import InvalidField, Tally, TooManyParts, parse_json, squash


class Arguments(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="ignore", allow_inf_nan=False, defer_build=True)

    synonyms: ClassVar[dict[str, str]] = {}  # other names for fields
    bare: ClassVar[str | None] = None  # the field that a plain value in place of the object stands for
    is_short: ClassVar[bool] = False  # a string in place of a list of these may be several, so it is not taken for one

    @model_validator(mode="before")
    @classmethod
    def _repair(cls, value: object, info: ValidationInfo) -> object:
        tally: Tally = info.context or Tally()
        tally.add(objects=1)
        if cls.bare and isinstance(value, str | int | float):
            value = _object_with(cls.bare, value) or {cls.bare: value}
        return cls.reshape(cls.repaired(value, tally), value) if isinstance(value, dict) else value

    @classmethod
    def repaired(cls, sent: dict[str, Any], tally: Tally | None = None) -> dict[str, Any]:
        """The known fields of `sent` under their proper names, without those that were meant to be left out."""
        fields, result = _fields_of(cls), {}
        for name, value in sent.items():
            if (found := fields.get(squash(name))) is None:
                continue
            alias, annotation = found
            try:
                value = _coerced(value, annotation, tally or Tally())
            except TooManyParts:
                raise
            except Invalid as error:
                raise InvalidField(alias, f"it was sent as a string. {str(error).rstrip('.')}") from None
            omitted = value is None or (isinstance(value, str) and not value.strip())
            if not omitted and (alias not in result or name == alias):
                result[alias] = value
        return result

    @classmethod
    def reshape(cls, repaired: dict[str, Any], sent: dict[str, Any]) -> dict[str, Any]:
        """For mistakes in the shape of one particular object."""
        return repaired


@functools.cache
def _fields_of(model: type[Arguments]) -> dict[str, tuple[str, Any]]:
    aliased = ((field.alias or name, field.annotation) for name, field in model.model_fields.items())
    fields = {squash(alias): (alias, annotation) for alias, annotation in aliased}
    return {squash(other): fields[squash(name)] for other, name in model.synonyms.items()} | fields


@functools.cache
def _without_none(annotation: Any) -> Any:
    if typing.get_origin(annotation) is Annotated:
        return _without_none(typing.get_args(annotation)[0])
    if typing.get_origin(annotation) in (typing.Union, types.UnionType):
        kinds = [kind for kind in typing.get_args(annotation) if kind is not type(None)]
        return _without_none(kinds[0]) if len(kinds) == 1 else annotation
    return annotation


def _coerced(value: Any, annotation: Any, tally: Tally) -> Any:
    """Guided by the field's type, so that text which merely looks like JSON stays text."""
    annotation = _without_none(annotation)
    origin = typing.get_origin(annotation)
    if annotation is str:
        return json.dumps(value) if isinstance(value, int | float) else value
    if origin is Literal and isinstance(value, str):
        return next((word for word in typing.get_args(annotation) if squash(str(word)) == squash(value)), value)
    is_object = origin is dict or (isinstance(annotation, type) and issubclass(annotation, BaseModel))
    if isinstance(value, str) and (origin is list or is_object):
        value = _unquoted(value)
    if origin is list and value is not None:
        item_type = typing.get_args(annotation)[0]
        if (
            isinstance(value, str)
            and getattr(item_type, "is_short", False)
            and re.search(r"[,;|\n，、]", value.strip())
        ):
            raise Invalid('It must be a list, as in ["Red", "Blue"].')
        items = _items_in(value, item_type)
        tally.add(values=len(items))  # again, for a list that came as a string
        plain = item_type is str or typing.get_origin(item_type) is list
        return [_coerced("" if item is None else item, item_type, tally) for item in items] if plain else items
    return value


def _items_in(value: Any, item_type: Any) -> list[Any]:
    """Models that write their calls in XML wrap a list, or each of its items, in an object with one key."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0] if _wrapper_key(value[0], item_type) else value
    while key := _wrapper_key(value, item_type):
        value = _unquoted(value[key]) if isinstance(value[key], str) else value[key]
    if isinstance(value, dict) and value and list(value) == [str(index) for index in range(len(value))]:
        value = list(value.values())
    items = value if isinstance(value, list) else [] if value is None else [value]
    return [item["item"] if isinstance(item, dict) and list(item) == ["item"] else item for item in items]


def _wrapper_key(value: Any, item_type: Any) -> str | None:
    if not isinstance(value, dict) or len(value) != 1:
        return None
    ((key, inner),) = value.items()
    is_arguments = isinstance(item_type, type) and issubclass(item_type, Arguments)
    field = _fields_of(item_type).get(squash(key)) if is_arguments else None
    if field and typing.get_origin(_without_none(field[1])) is list:
        return None  # an item that has only its own list
    return key if key in ("item", "items") or isinstance(inner, list) else None


def _object_with(key: str, value: object) -> dict[str, Any] | None:
    """An item of a list that was itself sent as a string of JSON, known by a field that it must have."""
    with contextlib.suppress(Invalid):
        if isinstance(value, str) and value.startswith("{") and key in (parsed := parse_json(value)):
            return dict(parsed)
    return None


def _unquoted(text: str) -> Any:
    if text.strip() in ("", "null"):
        return None
    if fenced := re.fullmatch(r"```(?:json)?\n(\[.*\])\n```", text.strip(), re.DOTALL):
        text = fenced[1]
    looks_like_json = re.match(r"""\s*(\[\s*[\[\]{"'\d]|\{\s*["'}])""", text)
    return parse_json(text) if looks_like_json else text


def check_unique(ids: Iterable[str], path: str, what: str) -> None:
    """`path` has {} where the position goes."""
    seen = set()
    for position, identifier in enumerate(ids):
        if identifier in seen:
            text = f'two {what} have the id "{shorten(identifier, 60)}"; give each an id of its own'
            raise InvalidField(path.format(position), text)
        seen.add(identifier)


def check_bounds(low: float | None, high: float | None, low_name: str, high_name: str) -> None:
    if low is not None and high is not None and low > high:
        raise InvalidField(low_name, f"{low} is above {high_name} ({high}), so no answer could fit")


def lifetime(timeout_seconds: float | None) -> float | None:
    """A requested timeout, brought within what a person can meet. 0 stays 0, for never."""
    if not timeout_seconds:
        return timeout_seconds
    return min(max(timeout_seconds, limits.SHORTEST_TIMEOUT_SECONDS), limits.LONGEST_TIMEOUT_SECONDS)
