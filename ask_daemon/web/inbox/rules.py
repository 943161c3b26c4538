"""The rules page, and the preview of a rule on a prompt's page."""

from aiohttp import web

from ask_daemon.model.parsing import storable
from ask_daemon.model.rules.rule import Project, Rule
from ask_daemon.web.bodies import query_number, read_model
from ask_daemon.web.inbox.fragments import html_response, language_of
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.rules import Preview
from ask_daemon.web.state import Daemon

routes = Routes()

CALLS_SHOWN = 20


@routes.add("GET", "/ui/rules", Role.OWNER)
async def rules_page(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    by_project: dict[Project, list[Rule]] = {}
    for rule in daemon.rules.all():
        by_project.setdefault(rule.project, []).append(rule)
    return await html_response("rules.html", language_of(request, daemon), by_project=by_project)


@routes.add("GET", "/ui/rules/{id}/calls", Role.OWNER)
async def allowed_calls(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    before = int(query_number(request, "before", 0)) or None
    calls = daemon.rules.allowed_by(storable(request.match_info["id"]), before, CALLS_SHOWN + 1)
    language = language_of(request, daemon)
    return await html_response(
        "rule_calls.html", language, calls=calls[:CALLS_SHOWN], has_more=len(calls) > CALLS_SHOWN
    )


@routes.add("POST", "/ui/asks/{id}/offer", Role.OWNER)
async def preview(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    sent = await read_model(request, Preview)
    offer = daemon.rules.offer(daemon.asks.get(request.match_info["id"]), sent.pattern, sent.text)
    return await html_response("offer.html", language_of(request, daemon), offer=offer, is_untyped=sent.pattern is None)
