"""The surfaces that open a window on the owner's desktop: a browser tab, or a terminal."""

import asyncio
import logging
from collections.abc import Awaitable
from pathlib import Path
from typing import Any

from ask_daemon.model.ask import Ask
from ask_daemon.model.errors import StorageFailed
from ask_daemon.service.services import Services
from ask_daemon.service.surface import Surface
from ask_daemon.service.tasks import resolved
from ask_daemon.surfaces import browser, terminal
from ask_daemon.surfaces.desktop import Desktop
from ask_daemon.surfaces.terminals import Terminals
from ask_daemon.surfaces.viewers import Viewers
from ask_shim.places import Places

log = logging.getLogger(__name__)


class BrowserSurface(Surface):
    """Asks that arrive together share one new tab. Open tabs follow the event stream by themselves."""

    name = "browser"

    def __init__(self, services: Services, desktop: Desktop, viewers: Viewers, url: str, folder: Path) -> None:
        """`url` is the daemon's address on this machine; `folder` is a private one, for redirect files."""
        self._services, self._desktop, self._viewers, self._url, self._folder = services, desktop, viewers, url, folder
        self._opening: asyncio.Future[bool] | None = None

    def show(self, ask: Ask) -> asyncio.Future[bool]:
        if self._opening is None or self._opening.done():
            may_have_tab = self._viewers.present.is_set() or self._viewers.may_return_within
            if not may_have_tab and not browser.openers(self._desktop.variables):
                return resolved(False)
            self._opening = self._services.tasks.start(self._open_unless_one_confirms(ask.id))
        return self._opening

    async def open(self, ask_id: str) -> bool:
        return await self.open_page(f"/asks/{ask_id}" if self._services.asks.is_open(ask_id) else "/")

    async def open_page(self, page: str) -> bool:
        """In a tab that is open, if one can come into view. Whether a tab is connected in the end."""
        if await self._viewers.show_in_tab(page):
            return True
        settings = self._services.config.current
        try:
            link = self._url + self._services.access.sign_in_path(page)
            commands = browser.commands(link, self._desktop.variables, self._folder if settings.redirect_file else None)
        except (StorageFailed, OSError) as error:
            log.warning("Cannot open the browser: %s", error)
            return False
        connected = await _launch(self._desktop, commands, self._viewers.wait(settings.tab_wait_seconds), self.name)
        return connected or self._viewers.present.is_set()

    async def _open_unless_one_confirms(self, ask_id: str) -> bool:
        if await asyncio.shield(self._viewers.check("browser")):
            return True
        if await self._viewers.wait(self._viewers.may_return_within) or not self._services.asks.open_count:
            return True
        return await self.open(ask_id)


class TerminalSurface(Surface):
    """A connected terminal takes every ask. A new one pops up only for an ask that wants it."""

    name = "terminal"

    def __init__(self, services: Services, desktop: Desktop, viewers: Viewers, terminals: Terminals) -> None:
        self._services, self._desktop, self._viewers, self._terminals = services, desktop, viewers, terminals
        self._popping_up: asyncio.Future[bool] | None = None

    def show(self, ask: Ask) -> asyncio.Future[bool]:
        if self._terminals.present.is_set():
            self._terminals.rely_on_for(ask.id)
            self._viewers.check("terminal")  # if they are dropped, the ask is presented again
            return resolved(True)
        if ask.surface != self.name:
            return resolved(False)
        if self._popping_up is None or self._popping_up.done():
            run = terminal.program(ask.id, Places().home)
            if not (commands := terminal.commands(run, self._desktop.terminal_variables)):
                return resolved(False)
            self._popping_up = self._services.tasks.start(self._pop_up_unless_one_returns(commands))
        self._terminals.rely_on_for(ask.id)
        return self._popping_up

    def withdraw(self, ask: Ask) -> None:
        self._terminals.forget(ask.id)

    async def _pop_up_unless_one_returns(self, commands: list[list[str]]) -> bool:
        patience = max(self._viewers.may_return_within, self._terminals.may_return_within)
        if await self._terminals.wait(patience) or not self._services.asks.open_count:
            return True
        connection = self._terminals.wait(self._services.config.current.tab_wait_seconds)
        if await _launch(self._desktop, commands, connection, self.name):
            return True
        self._terminals.stop_relying()
        return False


async def _launch(desktop: Desktop, commands: list[list[str]], connection: Awaitable[bool], kind: str) -> bool:
    """Try each command until one does not fail; whether what it opened has connected."""
    connected = asyncio.ensure_future(connection)
    try:
        for command in commands:
            status = desktop.launch(command)
            either: list[asyncio.Future[Any]] = [status, connected]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if connected.done() or status.result() == 0:
                return await connected
            log.warning("The %s command %s failed with status %s", kind, command[0], status.result())
        return False
    finally:
        connected.cancel()
