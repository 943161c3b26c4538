"""Which agent a person means."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from ask_daemon.model.errors import Invalid, NotFound
from ask_daemon.model.text import shorten
from ask_daemon.render.agents import client_title, entry_label

MAX_LISTED = 10


def agent_path(agent_id: str, action: str = "") -> str:
    return f"/api/v1/agents/{agent_id}{action}"


def _folded(text: str | None) -> str:
    return " ".join(unicodedata.normalize("NFKC", text or "").casefold().split())


def choose_agent(agents: Sequence[dict[str, Any]], given: str) -> dict[str, Any]:
    """By its id or the start of that, its title or its project; else by its title's start, its branch or client."""
    wanted = _folded(given)
    is_id = re.fullmatch("[0-9a-f]{4,}", wanted)
    found = [
        agent
        for agent in agents
        if (is_id and agent["id"].startswith(wanted)) or wanted in (_folded(agent["title"]), _folded(agent["project"]))
    ]
    # A list cuts a long title, and that is what gets copied.
    found = found or [agent for agent in agents if _folded(agent["title"]).startswith(wanted.removesuffix("..."))]
    client = client_title(wanted)
    found = found or [
        one for one in agents if wanted == _folded(one["branch"]) or client == client_title(one["client"])
    ]
    if not (found and wanted.strip(".")):
        raise NotFound(f'No agent goes by "{shorten(given, 80)}". `askd agents` lists them.')
    if len(found) > 1:
        lines = "".join(f"\n  {agent['id'][:8]}  {entry_label(agent)}" for agent in found[:MAX_LISTED])
        ended = " that have ended" if all(agent.get("state") == "ended" for agent in found) else ""
        raise Invalid(f'"{shorten(given, 80)}" fits {len(found)} agents{ended}. Give the id of one:{lines}')
    return found[0]
