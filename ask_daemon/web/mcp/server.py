"""The SDK's low-level server, bound to the tools."""

import base64
import contextlib
from pathlib import Path
from typing import Any

import mcp_types as types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel.server import Server
from mcp.shared.exceptions import MCPError

from ask_daemon.model.errors import AskdError
from ask_daemon.model.parsing import storable
from ask_daemon.model.tokens import token_name_in
from ask_daemon.service.access import Credential
from ask_daemon.tools.base import Reply, Watch
from ask_daemon.tools.catalog import ASK_THE_OWNER, Toolbox, UnknownTool
from ask_daemon.web.mcp.apps import FRAME_TOOL, Apps
from ask_daemon.web.mcp.exchange import Exchange
from ask_daemon.web.mcp.waiting import Wait
from ask_daemon.web.state import Daemon

Context = ServerRequestContext[Any, Any]
SCOPE_KEY = "askd.exchange"


def toolbox_for(exchange: Exchange, daemon: Daemon) -> Toolbox:
    names = exchange.client.tools or daemon.config.current.tools
    return Toolbox(
        names, verified=exchange.credential is not Credential.NONE, named=bool(token_name_in(exchange.scope))
    )


def _exchange(context: Context) -> Exchange:
    """The link attaches it to each message; over HTTP the SDK passes on its request, which has it in its scope."""
    request: Any = context.request
    exchange: Exchange = request if isinstance(request, Exchange) else request.scope[SCOPE_KEY]
    return exchange


def _client_name(context: Context) -> str:
    introduced = context.session.client_params
    return (storable(introduced.client_info.name).strip() if introduced else "") or "MCP client"


def _session(context: Context) -> str | None:
    """Codex names the conversation in each call, as it does to its hooks."""
    session = dict(context.meta or {}).get("sessionId")
    return storable(session)[:200] if isinstance(session, str) else None


def _to_result(reply: Reply) -> types.CallToolResult:
    content: list[types.ContentBlock] = [types.TextContent(text=text) for text in reply.texts]
    for path in map(Path, reply.images):
        try:
            data = base64.b64encode(path.read_bytes()).decode()
            content.append(types.ImageContent(data=data, mime_type=f"image/{path.suffix[1:]}"))
        except OSError:
            content.append(types.TextContent(text="An attached image is no longer on the disk."))
    return types.CallToolResult(
        content=content,
        # Given a structure, some clients show the model nothing else.
        structured_content=None if reply.structured is None or reply.images else dict(reply.structured),
        is_error=reply.is_error,
    )


def build_server(daemon: Daemon) -> Server[Any]:
    apps = Apps(daemon)

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        exchange = _exchange(context)
        tools = [types.Tool.model_validate(tool.listing) for tool in toolbox_for(exchange, daemon).tools.values()]
        return types.ListToolsResult(tools=apps.with_frames(tools) if apps.is_on(context, exchange) else tools)

    async def list_resources(context: Context, params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=[])  # a host finds the frame's page by its tools

    async def read_resource(context: Context, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        return await apps.read(params.uri)

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        exchange = _exchange(context)
        has_frames = apps.is_on(context, exchange)
        if has_frames and params.name == FRAME_TOOL.name:
            return await apps.serve(params.arguments or {}, exchange)
        is_framed = has_frames and params.name in ASK_THE_OWNER
        client_name = _client_name(context)
        wait = Wait(daemon, exchange, context, client_name)
        outcome: Reply | Watch | types.InputRequiredResult
        try:
            tool = toolbox_for(exchange, daemon).find(params.name)
            arguments = storable(params.arguments or {})
            if params.request_state:
                outcome = await wait.after_dialog(params)
            else:
                call = daemon.call_by(exchange.caller(client_name, _session(context), daemon), wait.pause)
                outcome = await tool.run(call, arguments)
            if isinstance(outcome, Watch):
                framed = apps.blocked(outcome.ask, exchange, context.request_id, arguments)
                with framed if is_framed else contextlib.nullcontext():
                    outcome = await wait.run(outcome)
        except UnknownTool as error:
            raise MCPError(types.INVALID_PARAMS, storable(str(error))) from None
        except AskdError as error:
            kept = f' The ask is kept: call ask_status with id "{exchange.ask_id}".' if exchange.ask_id else ""
            outcome = Reply.error(f"{error}{kept}")
        if not isinstance(outcome, Reply):
            return outcome
        return apps.with_ticket(_to_result(outcome), exchange) if is_framed else _to_result(outcome)

    async def offer_apps(ctx: Context, call_next: CallNext) -> HandlerResult:
        """To any other client, askd has no resources."""
        if ctx.method.startswith("resources/") and not apps.is_on(ctx, _exchange(ctx)):
            raise MCPError(types.METHOD_NOT_FOUND, "Method not found", ctx.method)
        result = await call_next(ctx)
        if ctx.method in ("initialize", "server/discover") and isinstance(result, dict):
            apps.advertise(result["capabilities"], ctx, _exchange(ctx))
        return result

    async def add_instructions(ctx: Context, call_next: CallNext) -> HandlerResult:
        """They name a tool, so they depend on the client's toolsets."""
        result = await call_next(ctx)
        if ctx.method in ("initialize", "server/discover") and isinstance(result, dict):
            result["instructions"] = toolbox_for(_exchange(ctx), daemon).instructions
        return result

    async def note_agent(ctx: Context, call_next: CallNext) -> HandlerResult:
        if ctx.session.client_params and (sighting := _exchange(ctx).sighting(_client_name(ctx))):
            with contextlib.suppress(AskdError):  # a full disk must not cost the client its handshake
                daemon.agents.shim_connected(sighting)
        return await call_next(ctx)

    server: Server[Any] = Server(
        "askd",
        version=daemon.runtime.version,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_read_resource=read_resource,
        get_tool_input_schema=lambda name: None,  # no argument travels in a header
    )
    # In place of the SDK's tracing, which has no exporter here.
    server.middleware[:] = [note_agent, add_instructions, offer_apps]
    return server
