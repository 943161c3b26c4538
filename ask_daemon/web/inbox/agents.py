"""The page of one agent, and agents in the list."""

from aiohttp import web

from ask_daemon.model.agents import AgentState
from ask_daemon.render.agents import shown_state
from ask_daemon.surfaces import jump
from ask_daemon.web.agents import marks_messages
from ask_daemon.web.inbox.fragments import html_response, language_of
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()

AGENTS_SHOWN = 200
MESSAGES_SHOWN = 3  # besides those that are still on their way


@routes.add("GET", "/ui/agents/{id}", Role.OWNER)
async def agent_page(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    status = daemon.agent_messages.status(request.match_info["id"])
    record, messages = status.record, daemon.agent_messages.of(status.record.id)
    if status.state is AgentState.IDLE:  # below its last message, an earlier reply would read as the answer to that
        messages = [
            one
            for one in messages
            if one.status in ("queued", "taken") or (one.status != "delivered" and one == messages[-1])
        ]
    ask_ids = [ask_id for ask_id, agent_id, _ in daemon.agents.open_asks() if agent_id == record.id]
    return await html_response(
        "agent.html",
        language_of(request, daemon),
        status=status,
        state=shown_state(status),
        asks=[daemon.asks.get(ask_id).summary for ask_id in ask_ids[:AGENTS_SHOWN]],
        messages=[one for one in messages if one.status in ("queued", "taken") or one in messages[-MESSAGES_SHOWN:]],
        marks_messages=marks_messages(status, daemon),
        place=jump.place(record.terminal),
        can_jump=jump.can_jump(record),
    )


def agent_values(daemon: Daemon) -> dict[str, object]:
    """What a template needs to list the live agents."""
    statuses = daemon.agent_messages.statuses()
    return {
        "agents": [(status, shown_state(status)) for status in statuses[:AGENTS_SHOWN]],
        "agent_count": len(statuses),
        "away": daemon.presence.away,
    }
