"""The live agents, and what the person can do with one, however they are shown."""

import asyncio
import contextlib
import os
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from ask_daemon.client.agents import agent_path
from ask_daemon.model.errors import AskdError
from ask_daemon.render.agents import entry_label, entry_state, excerpt
from ask_daemon.render.i18n import Translator
from ask_daemon.service.tasks import BackgroundTasks
from ask_daemon.tui import connection
from ask_daemon.tui.prose import markdown
from ask_daemon.tui.renderables import Hanging, one_line, plain, spaced
from ask_shim import runtime
from ask_shim.connection import DaemonError
from ask_shim.places import Places

Entry = dict[str, Any]  # an agent, as the HTTP API gives it

MESSAGES_SHOWN = 3
_CAUSES = ("ready", "agent", "presence", "opened", "settled", "waiting")
_COLOURS = {"waiting": "yellow", "terminal": "yellow", "idle": "blue", "working": "green"}


class AgentList:
    def __init__(self, t: Translator, tasks: BackgroundTasks, on_change: Callable[[], object]) -> None:
        self.t, self._tasks, self._on_change = t, tasks, on_change
        self.entries: list[Entry] = []
        self.away = False
        self.opened: Entry | None = None  # with its messages; it stays when it ends
        self._keys: dict[tuple[str, str], str] = {}  # of replies that are not known to have arrived
        self._loading: asyncio.Task[None] | None = None
        self._is_stale = False

    def on_message(self, message: dict[str, Any]) -> None:
        if message["type"] in _CAUSES:
            self.refresh()

    def refresh(self) -> None:
        """In the background, so that asks are not held up. A burst of changes shares one load."""
        self._is_stale = True
        if self._loading is None or self._loading.done():
            self._loading = self._tasks.start(self._load())

    async def _load(self) -> None:
        while self._is_stale:
            self._is_stale = False
            with contextlib.suppress(DaemonError):  # a new connection loads everything again
                self.entries = (await _read("/api/v1/agents"))["agents"]
                self.away = (await _read("/api/v1/presence"))["away"]
                if opened := self.opened:
                    fresh = await _read(agent_path(opened["id"]))
                    self.opened = fresh if self.opened is opened else self.opened
            self._on_change()

    # Each of these returns the reason if it fails.

    async def tell(self, agent_id: str, text: str) -> str | None:
        key = self._keys.setdefault((agent_id, text), os.urandom(16).hex())
        if not (problem := await _attempt("POST", agent_path(agent_id, "/messages"), {"text": text, "key": key})):
            self._keys.pop((agent_id, text), None)
        return problem

    async def jump(self, agent_id: str) -> str | None:
        return await _attempt("POST", agent_path(agent_id, "/jump"), {})

    async def toggle_away(self) -> str | None:
        return await _attempt("PUT", "/api/v1/presence", {"away": not self.away})


async def _read(path: str) -> Any:
    """A daemon's last messages come as it stops, and a request would start it again."""
    if not (os.environ.get("ASKD_URL") or runtime.read(Places())):
        raise DaemonError("askd is not running.")
    return await connection.request("GET", path)


async def _attempt(method: str, path: str, body: dict[str, Any]) -> str | None:
    try:
        await connection.request(method, path, body)
    except (DaemonError, AskdError) as error:
        return str(error)
    return None


def state_text(agent: Entry, t: Translator) -> Text:
    state = entry_state(agent)
    minutes = int((datetime.now(UTC) - datetime.fromisoformat(agent["since"])).total_seconds() // 60)
    duration = t("settings.hours", count=minutes // 60) if minutes >= 120 else t("settings.minutes", count=minutes)
    return plain(t(f"agent.{state}") + (f" · {duration}" if minutes > 0 else ""), _COLOURS.get(state, "dim"))


def _note(agent: Entry, t: Translator) -> str | None:
    return t(f"agent.note.{note}") if (note := agent.get("messageNote")) else None


def row(agent: Entry, t: Translator, margin: str) -> RenderableType:
    """Always two lines."""
    below = state_text(agent, t)
    said = " ".join(filter(None, (_note(agent, t), excerpt(agent["lastMessage"] or ""))))
    below.append_text(one_line(said, "default", indent=2))
    below.no_wrap, below.overflow = True, "ellipsis"
    return Hanging(margin, Group(one_line(entry_label(agent), "bold"), below), "bold cyan")


def details(agent: Entry, t: Translator) -> RenderableType:
    state, parts = entry_state(agent), list[RenderableType]()
    if state == "terminal":
        parts.append(plain(t("agent.terminal_help", client=agent["clientTitle"]), "yellow"))
    if note := _note(agent, t):
        parts.append(plain(note, "dim"))
    if agent["lastMessage"]:
        parts.append(Hanging("│ ", markdown(agent["lastMessage"]), "blue", "│ "))
    elif state != "terminal" and not note:
        parts.append(plain(t("agent.connected_help" if state == "connected" else "agent.no_message"), "dim"))
    for message in agent.get("messages", [])[-MESSAGES_SHOWN:]:
        if state == "idle" and message["status"] == "delivered":  # it came before the last message
            continue
        status = {
            "failed": f"{t('agent.failed')} {message['error'] or t('agent.failed_ended')}",
            "delivered": t("agent.delivered"),
            "queued": t("agent.queued" if state == "idle" else "agent.queued_in_turn"),
            "taken": t("agent.taken"),
            "withdrawn": t("agent.withdrawn"),
        }[message["status"]]
        heading = plain(f"{t('terminal.you')} · {status}", "bold red" if message["status"] == "failed" else "bold cyan")
        parts.append(Group(heading, Hanging("│ ", plain(message["text"]), "cyan", "│ ")))
    return spaced(parts)


def reply_note(agent: Entry, t: Translator) -> str:
    if agent["noReply"]:
        return t(f"agent.no_reply.{agent['noReply']}")
    return t("agent.marked", client=agent["clientTitle"]) if agent["marksMessages"] else ""
