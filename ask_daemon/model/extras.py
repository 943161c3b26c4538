"""What a person can give besides a click: files, comments on the context, and words to the agent."""

from typing import Literal, Self

from pydantic import Field, model_validator

from ask_daemon.model import limits
from ask_daemon.model.base import Value
from ask_daemon.model.parsing import InvalidField


class Attachment(Value):
    id: str
    name: str
    kind: Literal["image", "text", "file"]  # by its content, never by its name
    media_type: str
    size: int
    path: str
    scaled_path: str | None = None  # an image, as model APIs accept it
    text: str | None = None  # a text file's content, or its beginning
    truncated: bool = False
    note: str | None = None  # why an image is delivered as a file, or what its copy lacks


class Comment(Value):
    """On a passage of the context or, with a side, on lines of a diff."""

    text: str = Field(pattern=r"\S", max_length=limits.ANSWER_CHARACTERS)
    quote: str = Field(max_length=limits.ANSWER_CHARACTERS)
    file: str | None = Field(None, max_length=4096)
    side: Literal["old", "new"] | None = None
    start_line: int | None = Field(None, ge=0, lt=10**13)
    end_line: int | None = Field(None, ge=0, lt=10**13)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start_line is not None and self.end_line is not None and self.end_line < self.start_line:
            raise InvalidField("endLine", "it is before startLine")
        return self


class ThreadMessage(Value):
    """One turn of the exchange that can go on while an ask is open."""

    author: Literal["person", "agent"]
    text: str
    at: float
    key: str | None = None  # the same for a request that is sent again
