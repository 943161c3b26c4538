"""Reading a number from text."""

import contextlib
import math


def read_number(text: str) -> int | float | None:
    """As a program writes it."""
    for kind in (int, float):
        with contextlib.suppress(ValueError, OverflowError):
            if math.isfinite(number := kind(text)):
                return number
    return None


def plain_number(number: float | None) -> float | None:
    """3 for 3.0."""
    return int(number) if isinstance(number, float) and number.is_integer() and abs(number) < 1e15 else number
