"""Every setting, with where its value comes from."""

import asyncio
from pathlib import Path

from aiohttp import web

from ask_daemon.config.settings import NEED_RESTART, SECRETS
from ask_daemon.config.sources import MASK, known_key
from ask_daemon.model.errors import Invalid
from ask_daemon.render.i18n import translator
from ask_daemon.web.bodies import read_object
from ask_daemon.web.inbox.fragments import html_response, language_of
from ask_daemon.web.inbox.settings import choices_for
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.setting_checks import check_changes, history_left_behind, problems
from ask_daemon.web.state import Daemon

routes = Routes()


@routes.add("GET", "/ui/admin/settings", Role.OWNER)
async def settings_page(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    config, t = daemon.config, translator(language_of(request, daemon))
    unusable = await asyncio.to_thread(problems, config, config.current)
    data = Path(daemon.runtime.data)
    now, at_start = config.current.model_dump(), config.at_start.model_dump()
    return await html_response(
        "admin/settings.html",
        t.language,
        entries=config.entries(),
        choices=choices_for(config.current, t),
        secrets=SECRETS,
        awaiting_restart={key for key in NEED_RESTART if now[key] != at_start[key]},
        path=str(config.path),
        problem=" ".join(filter(None, [config.problem, *config.warnings, *unusable])),
        left_behind=data if history_left_behind(config, data) else None,
    )


@routes.add("PATCH", "/ui/admin/settings", Role.OWNER)
async def change_settings(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    changes = {known_key(name): value for name, value in (await read_object(request)).items()}
    for key in changes.keys() & SECRETS:
        if changes[key] == MASK:
            raise Invalid(f"{key}: that is the mask, not a secret. Type the new value itself.")
    await asyncio.to_thread(check_changes, daemon.config, changes)
    daemon.config.update(changes)
    return web.json_response({"saved": True})
