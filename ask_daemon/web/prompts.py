"""Permission prompts: the only way for an ask to get an action."""

import asyncio

from aiohttp import web

from ask_daemon.model.action import PermissionRequest
from ask_daemon.tools.permissions import ask_arguments
from ask_daemon.web.api import open_and_reply
from ask_daemon.web.bodies import read_model
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()


@routes.add("POST", "/api/v1/prompts", Role.AGENT)
async def create(request: web.Request, daemon: Daemon) -> web.Response:
    sent = await read_model(request, PermissionRequest)
    arguments = await asyncio.to_thread(ask_arguments, sent)  # comparing a large file is slow
    return await open_and_reply(request, daemon, arguments, sent.action)
