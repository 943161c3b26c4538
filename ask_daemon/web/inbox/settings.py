"""The settings that the inbox shows and changes."""

from typing import Any, get_args

from aiohttp import web

from ask_daemon.config.settings import Settings
from ask_daemon.config.sources import variable_name
from ask_daemon.model.ask import Surface
from ask_daemon.model.base import shorten
from ask_daemon.model.errors import Invalid
from ask_daemon.render.i18n import LANGUAGES, Translator, translator
from ask_daemon.web.bodies import read_object
from ask_daemon.web.inbox.fragments import html_response, language_of
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()

SHOWN = ("timeoutMs", "autoOpenBrowser", "notification", "turnNotification", "sound", "closeTab", "theme", "language")
_MINUTE, _HOUR = 60_000, 3_600_000
_TIMEOUTS = {_MINUTE, 5 * _MINUTE, 10 * _MINUTE, 30 * _MINUTE, _HOUR, 8 * _HOUR, 24 * _HOUR}


@routes.add("GET", "/ui/settings", Role.OWNER)
async def settings_page(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    from ask_daemon.surfaces.chat.connectors import slack_app

    config, t = daemon.config, translator(language_of(request, daemon))
    entries = {entry.key: entry for entry in config.entries() if entry.key in SHOWN}
    return await html_response(
        "settings.html",
        t.language,
        entries=entries,
        choices=choices_for(config.current, t),
        variables={key: variable_name(key) for key in SHOWN},
        path=str(config.path),
        problem=config.problem,
        phones=daemon.phone_health.statuses(),
        chats=[(chat.status(t), chat.service.tokens) for chat in daemon.chats.values()],
        slack_app=slack_app,
        has_links=config.current.reachable,
    )


@routes.add("PATCH", "/ui/settings", Role.OWNER)
async def change_settings(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    changes = await read_object(request)
    if stray := changes.keys() - SHOWN:
        raise Invalid(f"{shorten(min(stray), 80)}: this cannot be set from the inbox. Use `askd config`.")
    daemon.config.update(changes)
    return web.json_response({"saved": True})


def choices_for(settings: Settings, t: Translator) -> dict[str, dict[Any, str]]:
    """The values on offer, with their labels, for each setting that is picked from a list."""
    timeouts = sorted(_TIMEOUTS | {settings.timeout_ms or _MINUTE})
    return {
        "timeoutMs": {None: t("settings.timeout_default"), 0: t("settings.timeout_never")}
        | {milliseconds: _duration(milliseconds, t) for milliseconds in timeouts},
        "turnNotification": {name: t(f"settings.turns_{name}") for name in ("unwatched", "always", "never")},
        "theme": {theme: t(f"settings.theme_{theme}") for theme in ("system", "light", "dark")},
        "language": {"auto": t("settings.language_auto"), **LANGUAGES},
        "surface": {surface: surface for surface in get_args(Surface)},
    }


def _duration(milliseconds: int, t: Translator) -> str:
    for key, unit in (("settings.hours", _HOUR), ("settings.minutes", _MINUTE), ("settings.seconds", 1000)):
        if milliseconds % unit == 0:
            return t(key, count=milliseconds // unit)
    return t("settings.seconds", count=milliseconds / 1000)
