"""Desktop notifications."""

import asyncio
import contextlib
import html
import json
import logging
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ask_daemon.surfaces.desktop import Desktop, has_screen

if TYPE_CHECKING:
    from desktop_notifier import DesktopNotifier

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 5


def bus_address(variables: dict[str, str]) -> str | None:
    if address := variables.get("DBUS_SESSION_BUS_ADDRESS"):
        return address
    socket = os.path.join(variables.get("XDG_RUNTIME_DIR", os.devnull), "bus")
    return f"unix:path={socket}" if os.path.exists(socket) else None


def mac_script(title: str, body: str) -> str:
    """JavaScript for osascript, in which JSON strings are literals: the text cannot become code."""
    return (
        "const app = Application.currentApplication(); app.includeStandardAdditions = true;"
        f"app.displayNotification({json.dumps(body)}, {{withTitle: {json.dumps(title)}}});"
    )


class Notifier:
    def __init__(self, desktop: Desktop, platform: str = sys.platform) -> None:
        self._desktop = desktop
        self._platform = platform
        self._backend: DesktopNotifier | None = None
        self._address: str | None = None

    async def show(self, title: str, body: str, on_click: Callable[[], object]) -> str | None:
        """An id to withdraw it by, or None unless it is known to have been shown."""
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                if self._platform == "darwin":
                    # Outside an app bundle, desktop-notifier silently shows nothing on macOS.
                    await self._show_on_mac(title, body)
                    return None  # it also succeeds where Script Editor may not notify, so a tab must notify too
                return await self._show(title, body, on_click)
        except Exception as error:  # each backend has errors of its own, and none may get in an ask's way
            log.info("No desktop notification: %r", error)
            self._forget_backend()
            return None

    async def withdraw(self, identifier: str) -> None:
        if self._backend and not self._is_cut_off:
            with contextlib.suppress(Exception):  # the user may have dismissed it already
                await asyncio.wait_for(self._backend.clear(identifier), PATIENCE_SECONDS)

    async def _show(self, title: str, body: str, on_click: Callable[[], object]) -> str | None:
        if self._platform != "win32":
            address = bus_address(self._desktop.variables)
            if address is None:
                return None
            if address != self._address or self._is_cut_off:
                self._forget_backend()
                self._address = os.environ["DBUS_SESSION_BUS_ADDRESS"] = address  # the library reads it from there
        if self._backend is None:
            self._backend = await asyncio.to_thread(_new_backend)
        backend, loop = self._backend, asyncio.get_running_loop()
        await backend.get_capabilities()  # raises where `send` would only log
        # The library neither escapes a freedesktop body nor passes on whether the server reads it as markup.
        server = self._inner("interface")
        if server and "body-markup" in await server.call_get_capabilities():
            body = html.escape(body, quote=False)
        identifier = await backend.send(title, body, on_clicked=lambda: loop.call_soon_threadsafe(on_click))
        return identifier if identifier in await backend.get_current_notifications() else None

    def _inner(self, name: str) -> Any:
        """A part of the library's D-Bus backend; None elsewhere, and before it has connected."""
        return getattr(getattr(self._backend, "_backend", None), name, None)

    @property
    def _is_cut_off(self) -> bool:
        """A new login can bring a new bus at the old address, and the library never reconnects."""
        bus = self._inner("bus")
        return bus is not None and not bus.connected

    def _forget_backend(self) -> None:
        # The library has no way to close, and would leave a socket open for each failed attempt.
        if bus := self._inner("bus"):
            bus.disconnect()
        self._backend = None

    async def _show_on_mac(self, title: str, body: str) -> None:
        if not has_screen(self._desktop.variables, self._platform):
            return
        # The script goes through stdin, since arguments are visible to other users.
        process = await asyncio.create_subprocess_exec(
            "osascript", "-l", "JavaScript", stdin=asyncio.subprocess.PIPE, stdout=asyncio.subprocess.DEVNULL
        )
        await process.communicate(mac_script(title, body).encode())


def _new_backend() -> "DesktopNotifier":
    from desktop_notifier import DesktopNotifier

    return DesktopNotifier(app_name="askd", app_icon=None)
