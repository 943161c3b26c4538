"""Answering a request with a rendered template."""

import asyncio

from aiohttp import web

from ask_daemon.render.i18n import negotiate
from ask_daemon.web.state import Daemon


def language_of(request: web.Request, daemon: Daemon, form_locale: str | None = None) -> str:
    """The person's setting comes first, then what the form asks for, then the browser."""
    accepted = request.headers.get("Accept-Language", "")
    return negotiate(daemon.config.current.language, f"{form_locale},{accepted}" if form_locale else accepted)


async def html_response(template: str, language: str, /, **values: object) -> web.Response:
    return web.Response(text=await rendered(template, language, **values), content_type="text/html")


async def rendered(template: str, language: str, /, **values: object) -> str:
    """`values` cross to another thread, so they must be plain data and never the database."""
    return await asyncio.to_thread(_render, template, language, values)


def _render(template: str, language: str, values: dict[str, object]) -> str:
    from ask_daemon.render.pages import render  # Jinja, Markdown and Pygments would slow the daemon's start

    return render(template, language, **values)
