"""Callers' prose for places that have no escaping of their own: terminals, notifications, dialogs."""

import re

from ask_daemon.render.invisible import reveal

# Less than `reveal` marks in code: prose needs its joiners and no-break spaces.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """`text` with escape codes and direction overrides spelled out."""
    return _CONTROLS.sub(lambda match: reveal(match[0]), text.replace("\r\n", "\n"))
