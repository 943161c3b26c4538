"""Which code sends mail and webhooks. Each is imported on first use, since most daemons never send anything."""

import asyncio
import functools
import importlib

from ask_daemon.config.sources import Config
from ask_daemon.model.messages import Delivery
from ask_daemon.service.outbox import Outbox


def add_senders(outbox: Outbox, config: Config) -> None:
    async def send(name: str, delivery: Delivery) -> str | None:
        module = await asyncio.to_thread(importlib.import_module, f"ask_daemon.surfaces.{name}")
        message_id: str | None = await module.send(delivery, config.current)
        return message_id

    for medium, name, at_once in (("email", "mail", 1), ("webhook", "webhook", 4), ("slack", "webhook", 2)):
        outbox.add_sender(medium, functools.partial(send, name), at_once=at_once)
