"""Images brought within what model APIs accept and every browser shows."""

import json
import threading
from typing import NamedTuple

from ask_daemon.render import worker

MAX_BYTES = 700_000  # under 1 MB once it is base64
TIME_LIMIT_SECONDS = 60

_DECODING = threading.Lock()  # one image at a time: a large one takes hundreds of megabytes


class Scaled(NamedTuple):
    media_type: str  # the original's
    copy: bytes
    copy_type: str
    loss: str | None  # what a reader of the copy should know


class Unreadable(Exception):
    """An image that cannot be shown. The message says why, and follows the image's name."""


def scaled(data: bytes, for_page: bool = False) -> Scaled | None:
    """An upright sRGB copy that fits; None if it is not an image. On a page, it may be of any length. Slow."""
    if b"\0" not in data[:4096]:  # text, which every format's header tells apart in this way
        return None
    with _DECODING:
        output = worker.run("ask_daemon.render.image_worker", TIME_LIMIT_SECONDS, data, "page" if for_page else "model")
    if output is None:
        raise Unreadable("could not be decoded in the time and memory that there are")
    header, _, copy = output.partition(b"\n")
    facts = json.loads(header)
    if "problem" in facts:
        raise Unreadable(facts["problem"])
    return Scaled(copy=copy, **facts) if facts else None
