"""Messages for Slack's incoming webhooks, in which nothing is markup."""

import html
import re
from collections.abc import Sequence
from typing import Any

from ask_daemon.render.plain import inert

# Slack's limits
MAX_BLOCKS, HEADER_CHARACTERS, SECTION_CHARACTERS = 50, 150, 3000
MESSAGE_CHARACTERS = 12_000  # askd's own, so that one response does not fill a channel


def slack_message(title: str, lines: Sequence[tuple[str, str]]) -> dict[str, Any]:
    heading = _truncated(" ".join(title.split()), HEADER_CHARACTERS)
    blocks, room = [_block("header", heading)], MESSAGE_CHARACTERS
    for position, (label, value) in enumerate(lines):
        if room < 100 or (len(blocks) == MAX_BLOCKS - 1 and position < len(lines) - 1):
            blocks.append(_block("section", f"… +{len(lines) - position}"))
            break
        text = _truncated(f"{label}\n{value}", min(room, SECTION_CHARACTERS))
        blocks.append(_block("section", text))
        room -= len(text)
    # `text` is what a notification shows. Slack makes links of bare addresses there, unless they are broken up.
    preview = re.sub(r"(?<=[.:@])(?=\S)", "\u200b", heading)
    return {"text": preview, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False, "blocks": blocks}


def _block(kind: str, text: str) -> dict[str, Any]:
    return {"type": kind, "text": {"type": "plain_text", "text": text, "emoji": False}}


def _truncated(text: str, most: int) -> str:
    """Escaped, never empty, and short enough even if an emoji counts as two."""
    units = html.escape(inert(text.strip()[: most + 1]), quote=False).encode("utf-16-le", errors="replace")
    if len(units) <= 2 * most:
        return units.decode("utf-16-le") or "-"
    return re.sub(r"&\w*$", "", units[: 2 * (most - 1)].decode("utf-16-le", errors="ignore")) + "…"
