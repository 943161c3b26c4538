"""Accepting connections on Windows, where asyncio's server stops listening for good if one is reset in the queue."""

import asyncio
import socket
from collections.abc import Callable
from typing import Any

_PAUSE_SECONDS = 0.001  # a failure that lasts must not take a whole core


async def accept_forever(listener: socket.socket, new_protocol: Callable[[], asyncio.BaseProtocol]) -> None:
    loop = asyncio.get_running_loop()
    loop.set_exception_handler(_log_unless_peer_left)
    listener.setblocking(False)
    while True:
        try:
            connection, _ = await loop.sock_accept(listener)
            await loop.connect_accepted_socket(new_protocol, connection)
        except OSError:
            await asyncio.sleep(_PAUSE_SECONDS)


def _log_unless_peer_left(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """asyncio also meets each reset in a task and a callback of its own, where nothing else can catch it."""
    source = f"{context.get('future')} {context['message']}"
    is_asyncios = "accept_coro" in source or "_call_connection_lost" in source
    if not (is_asyncios and isinstance(context.get("exception"), OSError)):
        loop.default_exception_handler(context)
