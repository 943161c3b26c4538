"""An order of events that a real server brings about only now and then."""

import asyncio
from unittest.mock import AsyncMock, MagicMock

from ask_daemon.model.chat import Bot, ChatError
from ask_daemon.surfaces.chat.surface import ChatSurface
from tests.support.waiting import run_async


def test_the_old_tokens_last_error_is_not_taken_for_the_new_ones():
    async def replace_the_token():
        polls = asyncio.Queue()

        async def listen(handle, on_ready):
            polls.put_nowait(reply := asyncio.Future())
            await reply

        connector = AsyncMock(listen=listen, identify=AsyncMock(return_value=Bot("1", "bot")))
        services = MagicMock(**{"tasks.start": asyncio.create_task, "config.current.retry_seconds": 5})
        services.open_chat.return_value = MagicMock(is_pairing=False, **{"pairing.bot": "1"})
        service = MagicMock(load=lambda: lambda settings: connector, missing_tokens=lambda settings: [])
        surface = ChatSurface(services, service)

        (await polls.get()).set_exception(ChatError("unauthorized"))
        service.values.return_value = ["another token"]
        surface._follow_settings()
        await polls.get()
        return surface.status(MagicMock())["problem"]

    assert run_async(replace_the_token()) is None
