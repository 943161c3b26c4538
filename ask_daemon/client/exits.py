"""Exit statuses. Scripts rely on 0 meaning that a person answered and rejected nothing."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any


class Exit(IntEnum):
    ANSWERED = 0
    REJECTED = 1
    USAGE = 2
    UNANSWERED = 3
    EXPIRED = 4
    FAILURE = 5
    OPEN = 6


def exit_for(result: Mapping[str, Any]) -> Exit:
    if result["status"] == "answered":
        rejected = any(answer.get("approved") is False for answer in result["answers"])
        return Exit.REJECTED if rejected else Exit.ANSWERED
    return {"open": Exit.OPEN, "expired": Exit.EXPIRED}.get(result["status"], Exit.UNANSWERED)
