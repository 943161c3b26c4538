"""A terminal's connection to the daemon: requests, and a stream of events that resumes after a crash."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import aiohttp

from ask_daemon.client.api import Client, all_asks
from ask_daemon.model.errors import Unauthorized
from ask_shim import runtime
from ask_shim.connection import DaemonError
from ask_shim.places import Places

RETRY_SECONDS = 0.3
UNAUTHORIZED = 4401


async def request(method: str, path: str, body: Mapping[str, Any] | None = None) -> Any:
    return await _with_client(lambda client: client.request(method, path, body, {"Askd-Via": "terminal"}))


async def open_asks() -> list[dict[str, Any]]:
    """Oldest first."""
    return list(reversed(await _with_client(lambda client: all_asks(client, "open"))))


async def _with_client(work: Callable[[Client], Any]) -> Any:
    def run() -> Any:
        with contextlib.closing(Client(owner=True)) as client:
            return work(client)

    return await asyncio.to_thread(run)


def _locate(client: Client) -> tuple[str, str | None, bool]:
    connection = client.connection
    connection.connect()  # what listens has proved to be the daemon before it gets the token
    return connection.url, connection.token, connection.runtime is not None


class EventStream:
    def __init__(self, popup_for: str | None, on_message: Callable[[dict[str, Any]], Awaitable[None]]) -> None:
        """Besides the daemon's messages, `on_message` gets one of type "offline"."""
        self._popup_for, self._on_message = popup_for, on_message
        self._socket: aiohttp.ClientWebSocketResponse | None = None
        self._has_connected = self._is_local = False

    async def tell(self, message: Mapping[str, object]) -> None:
        if self._socket:
            with contextlib.suppress(ConnectionError):
                await self._socket.send_json(message)

    async def follow(self) -> None:
        """Until cancelled. Only a first connection that fails is an error."""
        while True:
            # A daemon that crashed leaves its runtime file, and is started again; one that was stopped is left so.
            if not self._is_local or runtime.read(Places()):
                try:
                    await self._listen()
                except (DaemonError, aiohttp.ClientError, OSError) as error:
                    if not self._has_connected:
                        raise DaemonError(str(error)) from error
                await self._on_message({"type": "offline"})
            await asyncio.sleep(RETRY_SECONDS)

    async def _listen(self) -> None:
        url, token, self._is_local = await _with_client(_locate)
        async with aiohttp.ClientSession() as session, session.ws_connect(f"{url}/ws", heartbeat=45) as socket:
            await socket.send_json({"token": token, "viewer": "terminal", "popup": self._popup_for})
            self._socket = socket
            try:
                async for message in socket:
                    if message.type is not aiohttp.WSMsgType.TEXT:
                        continue
                    if (news := message.json())["type"] == "check":
                        await self.tell({"type": "confirm"})
                    else:
                        await self._on_message(news)
                        self._has_connected = True
            finally:
                self._socket = None
            if socket.close_code == UNAUTHORIZED:
                raise Unauthorized("Only the owner may answer. `askd token --owner` prints the token for ASKD_TOKEN.")
