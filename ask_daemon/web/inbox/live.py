"""The WebSocket that tells tabs and terminals what has changed."""

import asyncio
import contextlib
import json
import weakref
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any

from aiohttp import WSCloseCode, WSMessage, WSMsgType, web

from ask_daemon.config.settings import Settings
from ask_daemon.model.events import (
    AccessRevoked,
    AdminEvent,
    AgentChanged,
    AlertRaised,
    AskEvent,
    ChatChanged,
    MutingChanged,
    PresenceChanged,
    RulesChanged,
    SettingsChanged,
)
from ask_daemon.service.asks import Asks
from ask_daemon.surfaces.terminals import Terminal
from ask_daemon.surfaces.viewers import Kind
from ask_daemon.web.inbox.build import build_id
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()

SIGN_IN_SECONDS = 5
HEARTBEAT_SECONDS = 45
BACKLOG = 5_000  # a viewer this far behind is dropped; it reloads what it shows when it reconnects
UNAUTHORIZED = 4401


@dataclass(eq=False)
class _Viewer:
    kind: Kind
    token: str
    terminal: Terminal | None = None
    outbox: asyncio.Queue[dict[str, object]] = field(default_factory=lambda: asyncio.Queue(BACKLOG))
    dropped: asyncio.Event = field(default_factory=asyncio.Event)

    def send(self, message: dict[str, object]) -> None:
        try:
            self.outbox.put_nowait(message)
        except asyncio.QueueFull:
            self.dropped.set()

    def drop_as_silent(self) -> None:
        if self.terminal:
            self.terminal.silent = True
        self.dropped.set()


# Each daemon's viewers, the most recently used last.
_VIEWERS: weakref.WeakKeyDictionary[Asks, list[_Viewer]] = weakref.WeakKeyDictionary()


def attach(daemon: Daemon) -> None:
    viewers = _VIEWERS.setdefault(daemon.asks, [])

    def tabs() -> list[_Viewer]:
        return [viewer for viewer in viewers if viewer.kind == "browser"]

    def tell_all(message: dict[str, object]) -> None:
        for viewer in viewers:
            viewer.send(message)

    def on_alert(alert: AlertRaised) -> None:
        # The tab used last is the likeliest to be allowed sound. An alert has text, so it must still be signed in.
        tab = next((tab for tab in reversed(tabs()) if daemon.access.identify(tab.token).is_owner), None)
        if tab:
            settings = daemon.config.current
            text = {"type": "alert", "ids": list(alert.ask_ids), "title": alert.title, "body": alert.body}
            text |= {"agent": alert.agent_id} if alert.agent_id else {}
            tab.send({**text, "chime": settings.sound, "notify": settings.notification and not alert.on_desktop})

    def on_settings(event: SettingsChanged) -> None:
        message = _settings_message(daemon.config.current)
        for tab in tabs():
            tab.send(message)

    def on_admin(event: AdminEvent) -> None:
        for tab in tabs():
            tab.send({"type": "delivery"})

    def on_revoked(event: AccessRevoked) -> None:
        for viewer in viewers:
            if not daemon.access.identify(viewer.token).is_owner:
                viewer.dropped.set()

    daemon.events.subscribe(AskEvent, lambda event: tell_all({"type": event.wire_name, "id": event.ask_id}))
    daemon.events.subscribe(AgentChanged, lambda event: tell_all({"type": "agent", "agent": event.agent_id}))
    daemon.events.subscribe(PresenceChanged, lambda event: tell_all({"type": "presence", "away": event.away}))
    daemon.events.subscribe(MutingChanged, lambda _: tell_all({"type": "muting"}))
    daemon.events.subscribe(RulesChanged, lambda _: tell_all({"type": "rules"}))
    daemon.events.subscribe(ChatChanged, lambda _: tell_all({"type": "chat"}))
    daemon.events.subscribe(AlertRaised, on_alert)
    daemon.events.subscribe(SettingsChanged, on_settings)
    daemon.events.subscribe(AdminEvent, on_admin)
    daemon.events.subscribe(AccessRevoked, on_revoked)


def proof_for(browser_id: str, request: web.Request, daemon: Daemon) -> str:
    """What shows a tab that it has reached this daemon.

    It covers the port, or a stranger on the tab's port could fetch the proof from the daemon's new one.
    """
    return daemon.access.sign("browser", f"{browser_id}:{request.get_extra_info('sockname', (None, None))[1]}")


@routes.add("POST", "/api/v1/asks/{id}/typing", Role.OWNER)
async def typing(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    """For a terminal, where a key that edits nothing still shows that the person is at work."""
    daemon.asks.typing(daemon.asks.get(request.match_info["id"]))
    return web.json_response({"ok": True})


@routes.add("GET", "/ws", Role.ANYONE)
async def live(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    socket = web.WebSocketResponse(heartbeat=HEARTBEAT_SECONDS, max_msg_size=4096, compress=False, timeout=1)
    await socket.prepare(request)
    await _until_one_ends(_serve(socket, request, daemon), daemon.stopping.wait())
    await socket.close(code=WSCloseCode.GOING_AWAY)
    return socket


async def _serve(socket: web.WebSocketResponse, request: web.Request, daemon: Daemon) -> None:
    try:
        async with asyncio.timeout(SIGN_IN_SECONDS):
            viewer = await _admit(socket, request, daemon)
    except TimeoutError:
        return
    if viewer is None:
        await socket.close(code=UNAUTHORIZED)
        return

    viewer.send({"type": "ready"})
    if viewer.kind == "browser":
        viewer.send(_settings_message(daemon.config.current))
    viewers = _VIEWERS[daemon.asks]
    viewers.insert(0, viewer)
    try:
        with contextlib.ExitStack() as presence:
            presence.enter_context(daemon.viewers.watching(viewer))
            if viewer.terminal:
                presence.enter_context(daemon.terminals.connected(viewer.terminal))
            await _until_one_ends(_write(socket, viewer), _read(socket, viewer, daemon), viewer.dropped.wait())
    finally:
        viewers.remove(viewer)


async def _admit(socket: web.WebSocketResponse, request: web.Request, daemon: Daemon) -> _Viewer | None:
    message = _object_in(await socket.receive())
    if isinstance(browser_id := message.get("id"), str):
        await socket.send_json({"type": "proof", "proof": proof_for(browser_id, request, daemon)})
        message = _object_in(await socket.receive())
    token = message.get("token")
    if not isinstance(token, str) or not daemon.access.identify(token).is_owner:
        return None
    if message.get("viewer") != "terminal":
        return _Viewer("browser", token)
    popup_for = message.get("popup")
    return _Viewer("terminal", token, Terminal(popup_for if isinstance(popup_for, str) else None))


async def _write(socket: web.WebSocketResponse, viewer: _Viewer) -> None:
    while True:
        await socket.send_json(await viewer.outbox.get())


async def _read(socket: web.WebSocketResponse, viewer: _Viewer, daemon: Daemon) -> None:
    viewers = _VIEWERS[daemon.asks]
    async for message in socket:
        said = _object_in(message)
        if said.get("type") == "used":
            viewers.remove(viewer)
            viewers.append(viewer)
        elif said.get("type") == "confirm":
            daemon.viewers.confirmed(viewer)
        elif said.get("type") == "shown":
            daemon.viewers.shown.set()
        elif said.get("type") == "holding" and viewer.terminal:
            viewer.terminal.queued.add(str(said.get("id")))


async def _until_one_ends(*coroutines: Coroutine[Any, Any, object]) -> None:
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        with contextlib.suppress(ConnectionError):
            task.result()


def _object_in(message: WSMessage) -> dict[str, Any]:
    with contextlib.suppress(ValueError, RecursionError):
        if message.type is WSMsgType.TEXT and isinstance(value := json.loads(message.data), dict):
            return value
    return {}


def _settings_message(settings: Settings) -> dict[str, object]:
    return {"type": "settings", "build": build_id(), **settings.model_dump(include={"theme", "language", "close_tab"})}
