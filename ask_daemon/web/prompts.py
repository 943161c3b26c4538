"""Permission prompts: the only way for an ask to get an action."""

import asyncio
import dataclasses

from aiohttp import web

from ask_daemon.model.action import PermissionRequest
from ask_daemon.tools.families.core import proposal_of
from ask_daemon.tools.permissions import ask_arguments, prompt_form
from ask_daemon.web.api import begin_and_reply
from ask_daemon.web.bodies import read_model
from ask_daemon.web.callers import http_caller
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()


@routes.add("POST", "/api/v1/prompts", Role.AGENT)
async def create(request: web.Request, daemon: Daemon) -> web.Response:
    sent, caller = await read_model(request, PermissionRequest), http_caller(request, daemon)
    form = await asyncio.to_thread(prompt_form, sent)  # comparing a large file is slow
    proposal = await proposal_of(daemon.call_by(caller), ask_arguments(form, sent.idempotency_key))
    checkout = sent.checkout and sent.checkout.model_copy(update={"credential": caller.credential})
    form = form.model_copy(update={"pictures": proposal.form.pictures, "checkout": checkout})
    return await begin_and_reply(request, daemon, *daemon.rules.open(dataclasses.replace(proposal, form=form), caller))
