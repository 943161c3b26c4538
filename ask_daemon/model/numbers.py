"""Reading a number from text."""

import contextlib
import math
import re
from decimal import Decimal, DecimalException

# Stated here, because Babel keeps each locale that it loads, and a guest can name any. A test compares the two.
DECIMAL_COMMA_LANGUAGES = frozenset(
    re.findall(
        r"\w+",
        "af az be bg bs ca cs da de el es et eu fi fr gl hr hu hy id is it ka kk ky lt lv mk nb nl nn no pl pt ro ru"
        " sk sl sq sr sv tr uk uz vi",
    )
)
_DECIMAL_POINT_REGIONS = re.compile(
    r"az-(arab|cyrl)|kk-arab|fr-rw|(de|it)-(ch|li)|es-(419|br|bz|cu|do|gt|hn|mx|ni|pa|pe|pr|sv|us)"
)
_PLAIN_SIGNS = str.maketrans("−－＋，．’٫\u00a0\u2009\u202f\u3000", "--+,.'.    ")
_NUMBER = re.compile(
    r"(?P<sign>[-+]?)"
    r"(?P<whole>\d*|(?!0)\d{1,3}(?P<group>[ ,.'])(?:\d{3}(?P=group))*\d{3}|(?!0)\d{1,2}(?:,\d\d)+,\d{3})"
    r"(?:(?!(?P=group))(?P<mark>[.,])(?P<fraction>\d*))?(?P<exponent>[eE][-+]?\d+)?"
)


class AmbiguousNumber(ValueError):
    """Its one separator may mark thousands or decimals. Both readings are written as the person should type them."""

    def __init__(self, whole: str, decimal: str) -> None:
        self.whole, self.decimal = whole, decimal


class InexactNumber(ValueError):
    """It has more digits than a float holds."""


def read_number(text: str) -> int | float | None:
    """As a program writes it."""
    for kind in (int, float):
        with contextlib.suppress(ValueError, OverflowError):
            if math.isfinite(number := kind(text)):
                return number
    return None


def read_typed_number(text: str, locale: str | None) -> int | float:
    """As a person writes it, exactly. Raises `ValueError`, or one of the two above."""
    text = text.translate(_PLAIN_SIGNS).strip()
    if not (found := _NUMBER.fullmatch(text)):
        raise ValueError
    sign, whole, mark, fraction, exponent = (
        found[name] or "" for name in ("sign", "whole", "mark", "fraction", "exponent")
    )
    own_mark = "," if uses_decimal_comma(locale) else "."
    may_be_grouped = re.fullmatch(r"[-+]?(?!0)\d{1,3}\.\d{3}", text)
    if mark not in ("", own_mark) and whole.isdecimal() and int(whole[:9]) and (mark == "," or may_be_grouped):
        raise AmbiguousNumber(f"{sign}{whole}{fraction}{exponent}", f"{sign}{whole}{own_mark}{fraction}{exponent}")
    try:
        number = Decimal(f"{sign}{''.join(filter(str.isdecimal, whole))}.{fraction}{exponent}")
    except DecimalException:
        raise ValueError from None
    if number.adjusted() < 100 and number == number.to_integral_value():
        return int(number)
    if Decimal(repr(float(number))) != number:
        raise InexactNumber
    return float(number)


def uses_decimal_comma(locale: str | None) -> bool:
    """For a tag such as "de-AT" or "pt_BR.UTF-8"."""
    tag = (locale or "").lower().replace("_", "-")
    return re.split(r"\W", tag)[0] in DECIMAL_COMMA_LANGUAGES and not _DECIMAL_POINT_REGIONS.match(tag)


def plain_number(number: float | None) -> float | None:
    """3 for 3.0."""
    return int(number) if isinstance(number, float) and number.is_integer() and abs(number) < 1e15 else number
