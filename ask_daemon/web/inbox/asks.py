"""The list of asks, the page of one ask, and its draft."""

import contextlib
from typing import Any

from aiohttp import web

from ask_daemon.model.ask import Ask
from ask_daemon.model.errors import StorageFailed
from ask_daemon.model.form_state import Draft
from ask_daemon.render.forms import approved_edits, unsent_texts
from ask_daemon.service.previous_answers import PreviousAnswer
from ask_daemon.web.bodies import read_model
from ask_daemon.web.inbox.agents import agent_values
from ask_daemon.web.inbox.fragments import html_response, language_of
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()

PENDING_SHOWN = 200
RECENT_SHOWN = 12


@routes.add("GET", "/ui/list", Role.OWNER)
async def ask_list(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    recent = daemon.history.latest(RECENT_SHOWN)
    values = (
        pending_values(daemon)
        | agent_values(daemon)
        | {"recent": recent, "trouble_count": daemon.outbox.trouble_count()}
    )
    values["edited"] = {
        record.summary.id
        for record in recent
        if any(answer.text for answer in record.response.answers)
        and approved_edits(record.response, daemon.asks.questions(record.summary))
    }
    values["phones"] = daemon.phone_health.statuses()
    values["offering_links"] = daemon.forms.library.offering_links()
    return await html_response("list.html", language_of(request, daemon), **values)


@routes.add("GET", "/ui/asks/{id}", Role.OWNER)
async def ask_page(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    """`?context=no` leaves out the blocks, for a page that already has them."""
    ask = daemon.asks.get(request.match_info["id"])
    return await _ask_response(
        "ask.html",
        ask,
        request,
        daemon,
        **page_values(daemon, ask, with_context=request.query.get("context") != "no"),
        previous_answers={} if ask.response else await _previous_answers(daemon, ask),
        offer=daemon.rules.offer(ask) if ask.form.prompt and not ask.response else None,
    )


@routes.add("GET", "/ui/asks/{id}/thread", Role.OWNER)
async def ask_thread(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    return await _ask_response("thread.html", daemon.asks.get(request.match_info["id"]), request, daemon)


@routes.add("GET", "/ui/asks/{id}/attachments", Role.OWNER)
async def ask_attachments(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    return web.json_response(uploaded_files(daemon, daemon.asks.get(request.match_info["id"])))


@routes.add("GET", "/ui/asks/{id}/status", Role.OWNER)
async def ask_status(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    return await _ask_response("status.html", daemon.asks.get(request.match_info["id"]), request, daemon)


@routes.add("GET", "/ui/asks/{id}/draft", Role.OWNER)
async def read_draft(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    return web.json_response(daemon.asks.draft(daemon.asks.get(request.match_info["id"])))


@routes.add("PUT", "/ui/asks/{id}/draft", Role.OWNER)
async def save_draft(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    draft = await read_model(request, Draft)
    return web.json_response({"saved": store_draft(daemon, daemon.asks.get(request.match_info["id"]), draft)})


def store_draft(daemon: Daemon, ask: Ask, draft: Draft) -> bool:
    """Unless a later one is stored already."""
    stored = daemon.asks.draft(ask)
    is_newest = not isinstance(stored, dict) or draft.at > stored.get("at", 0)
    if is_newest:
        # A surface that cannot show these leaves them out, which must not remove them.
        unsaid = {"attachments", "comments"} - draft.model_fields_set
        kept = {key: stored[key] for key in unsaid if isinstance(stored, dict) and key in stored}
        daemon.asks.save_draft(ask.id, draft.model_dump(exclude_none=True) | kept)
    return is_newest


def page_values(daemon: Daemon, ask: Ask, *, with_context: bool) -> dict[str, object]:
    """What the page of an ask needs from that ask alone."""
    draft = daemon.asks.draft(ask)
    unsent = unsent_texts(ask.form, draft, ask.response) if ask.response else []
    return {"with_context": with_context, "draft": draft, "unsent": unsent, "uploaded": uploaded_files(daemon, ask)}


def pending_values(daemon: Daemon) -> dict[str, object]:
    """What a template needs to list the open asks."""
    groups, room = daemon.asks.askers.groups()[:PENDING_SHOWN], PENDING_SHOWN
    shown = []
    for group in groups:
        shown.append(group.ask_ids[: max(1, room)])  # however many the others have, each agent gets a row
        room -= len(shown[-1])
    summaries = daemon.asks.summaries([ask_id for ask_ids in shown for ask_id in ask_ids])
    return {
        "groups": [(group, [summaries[one] for one in ids]) for group, ids in zip(groups, shown, strict=True)],
        "pending": sorted(summaries.values(), key=lambda ask: ask.seq),
        "presence": {ask_id: daemon.asks.presence(ask_id) for ask_id in summaries},
        "deserted": set(filter(daemon.asks.is_deserted, summaries)),
        "replied": {ask_id for ask_id in summaries if daemon.asks.last_to_speak(ask_id) == "agent"},
        "open_count": daemon.asks.open_count,
        "unlisted_count": daemon.asks.open_count - sum(len(group.ask_ids) for group in groups),
    }


def uploaded_files(daemon: Daemon, ask: Ask) -> list[dict[str, Any]]:
    return [file.model_dump(include={"id", "name", "kind"}) for file in daemon.attachments.of(ask).values()]


async def _previous_answers(daemon: Daemon, ask: Ask) -> dict[str, PreviousAnswer]:
    with contextlib.suppress(StorageFailed):  # a full disk must not hide the question
        await daemon.history.catch_up()
    return daemon.previous_answers.find(ask)


async def _ask_response(
    template: str, ask: Ask, request: web.Request, daemon: Daemon, **values: object
) -> web.Response:
    language = language_of(request, daemon, ask.form.locale)
    values["links"] = [
        daemon.links.personal(ask.id, n) for n in range(len(ask.routing.recipients) if ask.routing else 0)
    ]
    return await html_response(template, language, ask=ask, presence=daemon.asks.presence(ask.id), **values)
