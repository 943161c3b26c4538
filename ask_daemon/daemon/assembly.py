"""Which parts a daemon has, and what each is given."""

import asyncio
import contextlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from ask_daemon.config.sources import Config
from ask_daemon.model.errors import StorageFailed
from ask_daemon.service.access import Access
from ask_daemon.service.events import Events
from ask_daemon.service.services import create_services
from ask_daemon.service.terminal_waits import TerminalWaits
from ask_daemon.service.waiting import Waiting
from ask_daemon.store.database import Database
from ask_daemon.store.templates import TemplateFolder
from ask_daemon.surfaces.chat.surface import chat_surfaces
from ask_daemon.surfaces.desktop import Desktop
from ask_daemon.surfaces.frames import FrameSurface
from ask_daemon.surfaces.notifications import NotificationSurface
from ask_daemon.surfaces.phone import phone_surfaces
from ask_daemon.surfaces.router import Router
from ask_daemon.surfaces.senders import add_senders
from ask_daemon.surfaces.terminals import Terminals
from ask_daemon.surfaces.turns import TurnNotifications
from ask_daemon.surfaces.viewers import Viewers
from ask_daemon.surfaces.windows import BrowserSurface, TerminalSurface
from ask_daemon.tools.catalog import recorded_result
from ask_daemon.tools.families.people import callback_body
from ask_daemon.tools.specs.templates import STARTERS
from ask_daemon.web.state import Daemon
from ask_shim.places import Places
from ask_shim.runtime import Runtime


class Worker(Protocol):
    def start(self) -> None: ...
    def stop(self) -> None: ...


def assemble(
    places: Places,
    config: Config,
    database: Database,
    events: Events,
    access: Access,
    runtime: Runtime,
    clock: Callable[[], float] = time.time,
) -> Daemon:
    data, stopping = Path(runtime.data), asyncio.Event()
    services = create_services(
        database,
        events,
        config,
        access,
        url=runtime.url,
        data=data,
        recorded_result=recorded_result,
        callback_body=callback_body,
        clock=clock,
    )
    add_senders(services.outbox, config)
    templates = TemplateFolder(data / "templates")
    with contextlib.suppress(StorageFailed):  # the next start tries again
        templates.install(STARTERS)

    asks, tasks = services.asks, services.tasks
    desktop, viewers = Desktop(os.environ), Viewers(database, stopping)
    terminals = Terminals(events, asks, tasks, stopping)
    browser = BrowserSurface(services, desktop, viewers, runtime.url, Path(places.runtime_folder))
    TerminalWaits(services)
    TurnNotifications(services, desktop, lambda agent_id: tasks.start(browser.open_page(f"/agents/{agent_id}")))
    chats, frames = chat_surfaces(services), FrameSurface(browser.open)
    router = Router(
        services,
        viewers,
        notifications=NotificationSurface(
            events, asks, config, desktop, tasks, lambda ask_id: tasks.start(browser.open(ask_id))
        ),
        windows=[frames, TerminalSurface(services, desktop, viewers, terminals), browser],
        phones=[*phone_surfaces(services), *chats.values()],
    )
    return Daemon(
        **vars(services),
        places=places,
        runtime=runtime,
        templates=templates,
        desktop=desktop,
        viewers=viewers,
        terminals=terminals,
        frames=frames,
        router=router,
        chats=chats,
        waiting=Waiting(asks, router, tasks),
        stopping=stopping,
    )


def workers(daemon: Daemon) -> list[Worker]:
    """The parts that work in the background."""
    return [
        daemon.timekeeper,
        daemon.agents,
        daemon.audit,
        daemon.history,
        daemon.compactor,
        daemon.outbox,
        daemon.consent,
        daemon.recipients,
        daemon.router,
    ]
