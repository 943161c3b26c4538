"""An agent in plain words: which one it is, and what it last said."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ask_daemon import integrations
from ask_daemon.model.text import closing_question, shorten

if TYPE_CHECKING:  # the list commands load this module, and pydantic would triple their time
    from ask_daemon.model.agents import AgentRecord, AgentStatus
    from ask_daemon.model.ask import Agent, Ask
    from ask_daemon.render.i18n import Translator

EXCERPT_CHARACTERS = 300
PART_CHARACTERS = 40
_MARKUP = re.compile(r"^ *(#+ |> |```.*)|\*\*", re.MULTILINE)
_UNMARKED_BREAK = re.compile(r"(?<=[\w`)]) *\n\s*\n")  # as after a heading or a list


def client_title(name: str) -> str:
    known = integrations.find(name)
    return known.title if known else name


def agent_label(agent: "Agent", longest: int = PART_CHARACTERS) -> str:
    """For the owner alone, since the title is the start of their prompt. Other people get `client_title`.

    Each part is cut by itself, so that a long one cannot push out the rest.
    """
    return _label(agent.name, agent.token_name, vars(agent), longest)


def _label(client: str, token_name: str | None, facts: Mapping[str, Any], longest: int = PART_CHARACTERS) -> str:
    title, project, branch, host = map(facts.get, ("title", "project", "branch", "host"))
    parts = (title, client_title(client), project, branch, host and f"@{host}")
    label = " · ".join(shorten(part, longest) for part in parts if part)
    return f"[{token_name}] {label}" if token_name else label


def who(ask: Mapping[str, Any]) -> str:
    """Who asks, and of whom, for an ask as the HTTP API lists it."""
    agent = ask["agent"]
    names = _label(agent["name"], agent.get("tokenName"), agent)
    names += "" if agent.get("verified", True) else " (unverified)"
    return f"{names} → {', '.join(ask['recipients'])}" if ask.get("recipients") else names


def entry_label(entry: Mapping[str, Any]) -> str:
    """Of an agent as the HTTP API lists it."""
    return _label(entry["client"], entry.get("tokenName"), entry)


def entry_state(entry: Mapping[str, Any]) -> str:
    return _shown_state(entry["state"], bool(entry["asks"]), entry["reportsState"])


def shown_state(status: "AgentStatus") -> str:
    return _shown_state(status.state.value, bool(status.ask_ids), status.record.reported_at is not None)


def _shown_state(state: str, has_asks: bool, reports_state: bool) -> str:
    """The state, or "terminal" for a wait that askd cannot end, or "connected" if only its shim is known."""
    if state == "waiting" and not has_asks:
        return "terminal"
    return "connected" if state == "working" and not reports_state else state


def news_key(ask: "Ask") -> str:
    """Of the words that announce it."""
    return "notify.approval" if ask.form.prompt else "notify.one"


def stop_heading(record: "AgentRecord", t: "Translator") -> str:
    """Of an agent that has finished its turn, or waits in its terminal."""
    ending = "failed" if record.message_note == "error" else "finished"
    return t(f"notify.{'terminal' if record.state == 'waiting' else ending}", agent=agent_label(record.agent))


def stop_text(record: "AgentRecord", t: "Translator") -> str:
    if record.state == "waiting":
        return t("agent.terminal_help", client=shorten(client_title(record.client), PART_CHARACTERS))
    return record.last_message or ""


def excerpt(message: str, width: int = EXCERPT_CHARACTERS) -> str:
    """One line of a message: the question that it ends with, or else its start."""
    if len(message) <= width or not (question := closing_question(message)):
        return shorten(_UNMARKED_BREAK.sub(" · ", _MARKUP.sub("", message[: 8 * width]).strip()), width)
    line = " ".join(_MARKUP.sub("", question).split())
    return line if len(line) <= width else "…" + re.sub(r"^\S{0,20} ", "", line[1 - width :])
