"""What a frame may do with its ask. It has no network, so the inbox's requests come as tool calls."""

import asyncio
import contextlib
from typing import Any

from ask_daemon.model.actor import Actor
from ask_daemon.model.ask import Ask
from ask_daemon.model.base import Value
from ask_daemon.model.errors import NotFound
from ask_daemon.model.events import AskEvent
from ask_daemon.model.form_state import Draft
from ask_daemon.model.lifecycle import Status
from ask_daemon.model.parsing import validated
from ask_daemon.render.i18n import negotiate, translator
from ask_daemon.web.diagrams import picture
from ask_daemon.web.extras import AskBack
from ask_daemon.web.inbox import answering, asks
from ask_daemon.web.inbox.fragments import rendered
from ask_daemon.web.state import Daemon

POLL_SECONDS = 25  # hosts give a tool call a minute


class FrameRequest(Value):
    ask: str
    key: str
    route: str  # the method, and the inbox's path after the ask's id
    body: Any = None
    locale: str = ""
    on_phone: bool = False


class _Diagram(Value):
    signature: str
    source: str


async def respond(request: FrameRequest, daemon: Daemon, actor: Actor, is_local: bool) -> object:
    """HTML as a string, or else JSON. Nothing in it comes from another ask."""
    ask, body = daemon.asks.get(request.ask), request.body
    language = negotiate(daemon.config.current.language, f"{ask.form.locale or ''},{request.locale}")
    t, values = translator(language), {"ask": ask, "presence": daemon.asks.presence(ask.id), "in_frame": True}
    match request.route.split("/"):
        case ["GET " | "GET ?context=no" as route]:
            page = asks.page_values(daemon, ask, with_context=route == "GET ")
            return await rendered("ask.html", language, **values, **page)
        case ["GET ", "status" | "thread" as part]:
            return await rendered(f"{part}.html", language, **values)
        case ["GET ", "draft"]:
            return daemon.asks.draft(ask)
        case ["PUT ", "draft"]:
            return {"saved": asks.store_draft(daemon, ask, validated(Draft, body))}
        case ["GET ", "attachments"]:
            return asks.uploaded_files(daemon, ask)
        case ["DELETE ", "attachments", attachment]:
            daemon.attachments.remove(ask.id, attachment)
        case ["POST ", "check"]:
            return {"problems": answering.problems_in(ask, validated(answering.Submitted, body), t)}
        case ["POST ", "answer"]:
            state = validated(answering.Submitted, body).model_copy(update={"mode": None, "remember": None})
            return answering.submit_answer(daemon, ask, state, actor, t)
        case ["POST ", "decline"]:
            answering.submit_decline(daemon, ask, validated(answering.Submitted, body), actor)
        case ["POST ", "cancel"]:
            daemon.asks.cancel(ask.id, actor)
        case ["POST ", "messages"]:
            message = validated(AskBack, body)
            daemon.asks.add_message(ask.id, "person", message.text, message.key)
        case ["POST ", "diagram"]:
            diagram = validated(_Diagram, body)
            return await picture(diagram.signature, diagram.source)
        case ["POST ", "watch"]:
            return await _watch(ask, daemon, body)
        case ["POST ", "inbox"]:
            # The daemon signs its own browser in. A link that could do so never goes to a client.
            opened = is_local and await daemon.frames.open_inbox(ask.id)
            return {} if opened else {"url": daemon.links.url(f"/asks/{ask.id}")}
        case _:
            raise NotFound("A frame cannot do this. Use the inbox.")
    return {}


def progress_of(ask: Ask, daemon: Daemon) -> dict[str, object]:
    """What can change on its page. The first three are named after the WebSocket's messages for such a change."""
    draft = daemon.asks.draft(ask)
    return {
        "drafted": draft.get("at") if isinstance(draft, dict) else None,
        "remarked": len(ask.thread),
        "waiting": f"{ask.status} {daemon.asks.presence(ask.id)} {ask.deadline} {ask.delivered_at}",
        "open": ask.status is Status.OPEN,
        "delivered": ask.delivered_at is not None,
    }


async def _watch(ask: Ask, daemon: Daemon, known: object) -> dict[str, object]:
    """Its progress, once that is no longer what the frame knows, or the time is up."""
    changed = asyncio.Event()
    unsubscribe = daemon.events.subscribe(AskEvent, lambda event: changed.set() if event.ask_id == ask.id else None)
    try:
        with daemon.frames.watching(ask.id), contextlib.suppress(TimeoutError):
            async with asyncio.timeout(POLL_SECONDS):
                while (progress := progress_of(daemon.asks.get(ask.id), daemon)) == known:
                    await changed.wait()
                    changed.clear()
    finally:
        unsubscribe()
    return progress
