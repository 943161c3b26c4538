"""What a check found."""

from typing import Literal, NamedTuple

Level = Literal["ok", "warning", "fault"]


class Finding(NamedTuple):
    level: Level
    subject: str
    text: str
    fix: str = ""
