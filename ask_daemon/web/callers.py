"""Who is asking, from what a request says of itself and from its credential."""

import re
import socket

from aiohttp import web
from pydantic import Field

from ask_daemon import integrations
from ask_daemon.config.settings import TimeoutMs
from ask_daemon.model.ask import Agent, Caller
from ask_daemon.model.base import Value, shorten
from ask_daemon.model.parsing import parse_json, validated
from ask_daemon.model.tokens import token_name_in
from ask_daemon.service.access import Credential
from ask_daemon.service.agents import Sighting
from ask_daemon.web.guard import CREDENTIAL, SCOPE
from ask_daemon.web.state import Daemon


class Introduction(Value):
    """Sent by a shim when it connects, and by other programs as JSON in the Askd-Agent header."""

    name: str | None = None
    folder: str | None = None
    branch: str | None = None
    in_other_worktree: bool = False  # than `folder`, and `branch` is that one's
    keeps_branch: bool = False  # `branch` was read long ago
    host: str | None = None
    session: str | None = Field(None, max_length=200)  # the client's id for the conversation
    client_pid: int | None = Field(None, gt=0, lt=2**31)  # of the client, or of a shell that it has started
    timeout_ms: TimeoutMs | None = None
    keeps_id: bool = True  # false for a command that blocks: if it is killed, nobody has the id
    lease: bool = False  # its ask is cancelled once it stops polling
    desktop: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)


def agent_of(
    name: str, introduction: Introduction, branch: str | None, credential: Credential, scope: str = "agent"
) -> Agent:
    folder, host = introduction.folder, introduction.host
    is_here = credential is Credential.LOCAL_AGENT or host == socket.gethostname()
    project = re.split(r"[/\\]", folder.rstrip("/\\"))[-1] if folder else None
    return Agent(
        name=shorten(name, 80),
        project=shorten(project, 80) if project else None,
        path=folder[:4096] if folder else None,
        branch=shorten(branch, 120) if branch else None,
        verified=credential is not Credential.NONE,
        host=shorten(host, 255) if host and not is_here else None,
        token_name=token_name_in(scope),
    )


def sighting_of(client: str, agent: Agent, introduction: Introduction, credential: Credential, scope: str) -> Sighting:
    """A client gives its hooks and its MCP servers different names for itself."""
    known = integrations.find(client)
    agent = agent.model_copy(update={"name": known.name if known else shorten(client, 80)})
    is_local = credential is Credential.LOCAL_AGENT
    return Sighting(
        agent,
        scope,
        is_local,
        introduction.session,
        introduction.client_pid,
        in_other_worktree=introduction.in_other_worktree,
        keeps_branch=introduction.keeps_branch,
    )


def identified(agent: Agent, sighting: Sighting | None, daemon: Daemon) -> Agent:
    if sighting is None:
        return agent
    record = daemon.agents.identify(sighting)
    branch = record.branch if record.in_other_worktree else agent.branch  # a shim stays where it was started
    return agent.model_copy(update={"id": record.id, "title": record.title, "branch": branch})


def _introduction(request: web.Request) -> Introduction:
    return validated(Introduction, parse_json(request.headers.get("Askd-Agent", "{}")))


def http_sighting(request: web.Request) -> Sighting | None:
    """None unless the caller speaks for a client's conversation."""
    introduction, credential = _introduction(request), request[CREDENTIAL]
    if not (introduction.name and introduction.session) or credential is Credential.NONE:
        return None
    agent = agent_of(introduction.name, introduction, introduction.branch, credential, request[SCOPE])
    return sighting_of(introduction.name, agent, introduction, credential, request[SCOPE])


def http_caller(request: web.Request, daemon: Daemon) -> Caller:
    introduction, credential = _introduction(request), request[CREDENTIAL]
    if credential is Credential.LOCAL_AGENT:
        # BROWSER names a program to run, so only someone who could run it anyway may set it.
        daemon.desktop.offer(introduction.desktop)
    agent = agent_of(introduction.name or "HTTP API", introduction, introduction.branch, credential, request[SCOPE])
    return Caller(
        identified(agent, http_sighting(request), daemon),
        request[SCOPE],
        project_folder=introduction.folder if credential is Credential.LOCAL_AGENT else None,
        keeps_id=introduction.keeps_id,
        lease=introduction.lease,
        is_hook=introduction.lease and introduction.session is not None,
        timeout_ms=introduction.timeout_ms,
    )
