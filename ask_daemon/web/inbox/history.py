"""The history page: searching, exporting and deleting."""

import contextlib

from aiohttp import web

from ask_daemon import integrations
from ask_daemon.model.errors import Invalid
from ask_daemon.model.lifecycle import Status
from ask_daemon.render.forms import gist
from ask_daemon.render.i18n import translator
from ask_daemon.store.history import Decision, Query, Record
from ask_daemon.web.bodies import query_number
from ask_daemon.web.inbox import export
from ask_daemon.web.inbox.fragments import html_response, language_of
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()

PAGE = 50
_STATUSES = {status.value: status for status in Status if status is not Status.OPEN}
_DECISIONS: dict[str, Decision] = {"approved": "approved", "rejected": "rejected"}
_OUTCOMES = [*_DECISIONS, *_STATUSES]
_EXPORTS = {"json": ("application/json", export.as_json), "csv": ("text/csv", export.as_csv)}


def _client(name: str) -> str:
    """A client gives its hooks and its MCP servers different names for itself."""
    known = integrations.find(name)
    return known.name if known else name


def _query(request: web.Request, daemon: Daemon) -> Query:
    status = request.query.get("status", "")
    if status and status not in _OUTCOMES:
        raise Invalid(f"status: it must be one of {', '.join(_OUTCOMES)}.")
    agent = _client(request.query["agent"]) if request.query.get("agent") else None
    names = tuple(name for name in daemon.history.agents() if _client(name) == agent) if agent else ()
    return Query(
        text=request.query.get("q", ""),
        project=request.query.get("project") or None,
        agent=agent,
        agent_names=() if names == (agent,) else names,
        status=_STATUSES.get(status),
        decision=_DECISIONS.get(status),
        settled_before=query_number(request, "settledBefore", 0) or None,
        hide_allowed=not request.query.get("rules"),
    )


def _in_admin(request: web.Request) -> bool:
    return request.query.get("under") == "/admin"


@routes.add("GET", "/ui/history", Role.OWNER)
async def history_page(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    return await html_response(
        "history.html",
        language_of(request, daemon),
        query=_query(request, daemon),
        projects=daemon.history.projects(),
        agents=sorted(set(map(_client, daemon.history.agents())), key=str.casefold),
        statuses=_OUTCOMES,
        in_admin=_in_admin(request),
    )


@routes.add("GET", "/ui/history/rows", Role.OWNER)
async def history_rows(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    query = _query(request, daemon)
    records = await daemon.history.find(query, int(query_number(request, "before", 0)) or None, PAGE + 1)
    language = language_of(request, daemon)
    return await html_response(
        "history_rows.html",
        language,
        gists=[_gist(record, language, daemon) for record in records[:PAGE]],
        records=records[:PAGE],
        has_more=len(records) > PAGE,
        is_filtered=query != Query(hide_allowed=query.hide_allowed),
        in_admin=_in_admin(request),
    )


def _gist(record: Record, language: str, daemon: Daemon) -> str:
    needs_form = any(answer.selected or answer.text for answer in record.response.answers)
    return gist(record.response, daemon.asks.questions(record.summary) if needs_form else (), translator(language))


@routes.add("GET", "/ui/history/count", Role.OWNER)
async def history_count(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    """`asOf` lets the deletion that follows spare whatever is settled while the person thinks it over."""
    await daemon.history.catch_up()
    return web.json_response({"count": daemon.history.count(_query(request, daemon)), "asOf": daemon.asks.clock()})


@routes.add("GET", "/ui/history/export.{format:json|csv}", Role.OWNER)
async def export_history(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    content_type, write = _EXPORTS[request.match_info["format"]]
    batches = daemon.history.whole(_query(request, daemon))
    response = web.StreamResponse(headers={"Content-Type": f"{content_type}; charset=utf-8"})
    await response.prepare(request)
    with contextlib.suppress(ConnectionError):
        async for text in write(batches):
            await response.write(text.encode())
    return response


@routes.add("DELETE", "/ui/history", Role.OWNER)
async def delete_matching(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    if deleted := await daemon.history.delete_matching(_query(request, daemon)):
        daemon.compactor.remove_copies()
    return web.json_response({"deleted": deleted})


@routes.add("DELETE", "/ui/asks/{id}", Role.OWNER)
async def delete_one(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    daemon.history.delete(request.match_info["id"])
    daemon.compactor.remove_copies()
    return web.json_response({"deleted": 1})
