"""Getting an ask in front of the person, and knowing when that has failed."""

import asyncio
import logging
import os
from collections.abc import Awaitable
from pathlib import Path
from typing import Any

from ask_daemon.config.sources import Config
from ask_daemon.model.ask import Ask
from ask_daemon.model.errors import StorageFailed
from ask_daemon.model.lifecycle import Status
from ask_daemon.service.access import Access
from ask_daemon.service.asks import Asks
from ask_daemon.service.events import Change
from ask_daemon.service.forwarding import Forwarding
from ask_daemon.service.tasks import BackgroundTasks
from ask_daemon.surfaces import browser, terminal
from ask_daemon.surfaces.alerts import Alerts
from ask_daemon.surfaces.desktop import Desktop
from ask_daemon.surfaces.terminals import Terminals
from ask_daemon.surfaces.viewers import Viewers
from ask_shim.places import Places

log = logging.getLogger(__name__)


class Attention:
    def __init__(
        self,
        asks: Asks,
        config: Config,
        access: Access,
        viewers: Viewers,
        tasks: BackgroundTasks,
        url: str,
        folder: Path,
    ) -> None:
        """`url` is the daemon's address on this machine; `folder` is a private one, for redirect files."""
        self._asks, self._config, self._access, self._tasks = asks, config, access, tasks
        self._url, self._folder = url, folder
        self.viewers = viewers
        self.watching = viewers.watching
        self.desktop = Desktop(os.environ)
        alerts = Alerts(asks, config, self.desktop, tasks, lambda ask_id: tasks.start(self._open_browser(ask_id)))
        self.alert_listeners = alerts.listeners
        self.terminals = Terminals(asks, tasks, viewers.stopping, self.present)
        self.phone: Forwarding | None = None  # tried for an ask that nothing here can show
        self._popping_up: asyncio.Future[bool] | None = None
        self._opening: asyncio.Future[bool] | None = None
        self._unreported: dict[str, asyncio.Future[bool]] = {}
        asks.events.subscribe(self._on_change)

    def present(self, ask: Ask) -> None:
        if _waits_on_owner(ask):
            attempt = self._unreported[ask.id] = self._or_by_phone(ask.id, self._attempt(ask))
            attempt.add_done_callback(lambda _: self._wake_if_unseen(ask.id))

    def _wake_if_unseen(self, ask_id: str) -> None:
        if self.is_unseen(ask_id):
            self._asks.waiters.nudge(ask_id)

    def _or_by_phone(self, ask_id: str, attempt: asyncio.Future[bool]) -> asyncio.Future[bool]:
        if (phone := self.phone) is None:
            return attempt

        async def in_the_end() -> bool:  # other asks share both futures
            if await asyncio.shield(attempt) or not self._asks.is_open(ask_id):
                return True
            return await asyncio.shield(phone.hurry(ask_id))

        if attempt.done():
            return attempt if attempt.result() else phone.hurry(ask_id)
        return self._tasks.start(in_the_end())

    def is_unseen(self, ask_id: str) -> bool:
        """Whether the agent has yet to be told that the ask could not be shown."""
        attempt = self._unreported.get(ask_id)
        if attempt is None or not attempt.done() or attempt.cancelled() or attempt.result():
            return False
        if self.viewers.present.is_set() or (self.phone and self.phone.was_sent(ask_id)):
            self._unreported[ask_id] = _known(True)
            return False
        return True

    def take_unseen(self, ask_id: str) -> bool:
        """True only once: the agent can then wait."""
        if unseen := self.is_unseen(ask_id):
            self._unreported[ask_id] = _known(True)
        return unseen

    def _on_change(self, change: Change) -> None:
        if change.kind == "settled":
            self._unreported.pop(change.ask_id, None)
        elif change.kind == "errand":
            ask = self._asks.get(change.ask_id)
            if not _waits_on_owner(ask):  # its mail is on its way, so it is no longer unseen
                self._unreported.pop(ask.id, None)
            elif ask.id not in self._unreported:
                self.present(ask)  # in case its last recipient has just failed

    def _attempt(self, ask: Ask) -> asyncio.Future[bool]:
        """Asks that arrive together share one new window."""
        if not (ask.auto_open and self._config.current.auto_open_browser):
            return _known(True)
        if self.terminals.present.is_set():
            self.terminals.rely_on_for(ask.id)
            return _known(True)
        if ask.surface != "terminal":
            return self._attempt_browser(ask.id)
        if self._popping_up is None or self._popping_up.done():
            run = terminal.program(ask.id, Places().home)
            if not (commands := terminal.commands(run, self.desktop.terminal_variables)):
                return self._attempt_browser(ask.id)
            self._popping_up = self._tasks.start(self._bring_terminal(ask.id, commands))
        self.terminals.rely_on_for(ask.id)
        return self._popping_up

    async def _bring_terminal(self, ask_id: str, commands: list[list[str]]) -> bool:
        patience = max(self.viewers.may_return_within, self.terminals.may_return_within)
        if await self.terminals.wait(patience) or not self._asks.open_count:
            return True
        if await self._launch(commands, self.terminals.wait(self._config.current.tab_wait_seconds), "terminal"):
            return True
        self.terminals.stop_relying()
        return not self._asks.open_count or await self._attempt_browser(ask_id)

    def _attempt_browser(self, ask_id: str) -> asyncio.Future[bool]:
        if self.viewers.present.is_set():
            return _known(True)
        if self._opening is None or self._opening.done():
            if not self.viewers.may_return_within and not browser.openers(self.desktop.variables):
                return _known(False)
            self._opening = self._tasks.start(self._bring_viewer(ask_id))
        return self._opening

    async def _bring_viewer(self, ask_id: str) -> bool:
        if await self.viewers.wait(self.viewers.may_return_within) or not self._asks.open_count:
            return True
        return await self._open_browser(ask_id)

    async def _open_browser(self, ask_id: str) -> bool:
        """Whether a tab is connected in the end."""
        settings = self._config.current
        try:
            link = self._url + self._access.sign_in_path(f"/asks/{ask_id}" if self._asks.is_open(ask_id) else "/")
            commands = browser.commands(link, self.desktop.variables, self._folder if settings.redirect_file else None)
        except (StorageFailed, OSError) as error:
            log.warning("Cannot open the browser: %s", error)
            return False
        connected = await self._launch(commands, self.viewers.wait(settings.tab_wait_seconds), "browser")
        return connected or self.viewers.present.is_set()

    async def _launch(self, commands: list[list[str]], connection: Awaitable[bool], kind: str) -> bool:
        """Try each command until one does not fail; whether what it opened has connected."""
        connected = asyncio.ensure_future(connection)
        try:
            for command in commands:
                status = self.desktop.launch(command)
                either: list[asyncio.Future[Any]] = [status, connected]
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
                if connected.done() or status.result() == 0:
                    return await connected
                log.warning("The %s command %s failed with status %s", kind, command[0], status.result())
            return False
        finally:
            connected.cancel()


def _waits_on_owner(ask: Ask) -> bool:
    """Mail that is held does too, so the agent must hear if the owner cannot be reached."""
    is_held = ask.routing is not None and any(person.status == "held" for person in ask.routing.recipients)
    return ask.status is Status.OPEN and (ask.needs_owner or is_held)


def _known(seen: bool) -> asyncio.Future[bool]:
    future: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
    future.set_result(seen)
    return future
