"""Channels, and what became of the messages that left this machine."""

from aiohttp import web

from ask_daemon.model.channel import Channel
from ask_daemon.surfaces.network import host_of
from ask_daemon.web.inbox.fragments import html_response, language_of
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()

SHOWN = 50


def _place_of(channel: Channel) -> str:
    return channel.destination if channel.kind == "email" else host_of(channel.destination)


@routes.add("GET", "/ui/admin/delivery", Role.OWNER)
async def delivery_page(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    channels, outbox = daemon.channels, daemon.outbox
    trouble = outbox.in_trouble(SHOWN)
    return await html_response(
        "admin/delivery.html",
        language_of(request, daemon),
        channels=[(channel, _place_of(channel), channels.status(channel)) for channel in channels.all()],
        trouble=trouble,
        trouble_count=outbox.trouble_count(),
        recent=[delivery for delivery in outbox.recent(SHOWN) if delivery not in trouble],
    )


@routes.add("POST", "/ui/admin/delivery/dismiss", Role.OWNER)
async def dismiss(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    daemon.outbox.dismiss_trouble()
    return web.json_response({"dismissed": True})


@routes.add("POST", "/ui/admin/delivery/retry", Role.OWNER)
async def retry_all(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    daemon.outbox.retry_trouble()
    return web.json_response({"ok": True})


@routes.add("POST", "/ui/admin/delivery/{id}/retry", Role.OWNER)
async def retry(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    daemon.outbox.retry(request.match_info["id"])
    return web.json_response({"ok": True})


@routes.add("DELETE", "/ui/admin/channels/{name}", Role.OWNER)
async def remove_channel(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    return web.json_response({"removed": daemon.channels.remove(request.match_info["name"])})
