"""Reading the result object, for programs that receive it. Hooks load this, so it uses no library."""

import json
from collections.abc import Mapping
from typing import Any


def answer_lines(answer: Mapping[str, Any]) -> list[str]:
    """An entry of a result's `answers`, one line for each thing chosen."""
    if "approved" in answer:
        return ["approved" if answer["approved"] else "rejected"]
    if "value" in answer:
        return [json.dumps(answer["value"])]
    return [*answer["selected"], *filter(None, [answer["freeText"]])]
