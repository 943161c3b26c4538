"""The parts of a running daemon, as request handlers see them."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from ask_daemon.model.ask import Caller
from ask_daemon.service.services import Services
from ask_daemon.service.waiting import Waiting
from ask_daemon.store.templates import TemplateFolder
from ask_daemon.surfaces.chat.surface import ChatSurface
from ask_daemon.surfaces.desktop import Desktop
from ask_daemon.surfaces.frames import FrameSurface
from ask_daemon.surfaces.router import Router
from ask_daemon.surfaces.terminals import Terminals
from ask_daemon.surfaces.viewers import Viewers
from ask_daemon.tools.base import Call
from ask_shim.places import Places
from ask_shim.runtime import Runtime


@dataclass(frozen=True)
class Daemon(Services):
    places: Places
    runtime: Runtime
    templates: TemplateFolder
    desktop: Desktop
    viewers: Viewers
    terminals: Terminals
    frames: FrameSurface
    router: Router
    chats: dict[str, ChatSurface]
    waiting: Waiting
    stopping: asyncio.Event

    def call_by(self, caller: Caller, pause: Callable[[asyncio.Future[Any]], Awaitable[None]] | None = None) -> Call:
        return Call(caller, self.asks, self.templates, self.config, self.channels, self.forms, pause=pause)
