"""Who is asking, from what a request says of itself and from its credential."""

import re

from aiohttp import web

from ask_daemon.config.settings import TimeoutMs
from ask_daemon.model.ask import Agent, Caller
from ask_daemon.model.base import Value, shorten
from ask_daemon.model.parsing import parse_json, validated
from ask_daemon.service.access import Credential
from ask_daemon.web.guard import CREDENTIAL
from ask_daemon.web.state import Daemon


class Introduction(Value):
    """Sent by a shim when it connects, and by other programs as JSON in the Askd-Agent header."""

    name: str | None = None
    folder: str | None = None
    branch: str | None = None
    timeout_ms: TimeoutMs | None = None
    keeps_id: bool = True  # false for a command that blocks: if it is killed, nobody has the id
    lease: bool = False  # its ask is cancelled once it stops polling
    desktop: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)


def agent_of(name: str, folder: str | None, branch: str | None, credential: Credential) -> Agent:
    project = re.split(r"[/\\]", folder.rstrip("/\\"))[-1] if folder else None
    return Agent(
        name=shorten(name, 80),
        project=shorten(project, 80) if project else None,
        path=folder[:4096] if folder else None,
        branch=shorten(branch, 120) if branch else None,
        verified=credential is not Credential.NONE,
    )


def scope_of(credential: Credential) -> str:
    """Calls can join only within one of these."""
    return "owner" if credential.is_owner else "agent"


def http_caller(request: web.Request, daemon: Daemon) -> Caller:
    introduction = validated(Introduction, parse_json(request.headers.get("Askd-Agent", "{}")))
    credential = request[CREDENTIAL]
    if credential is Credential.LOCAL_AGENT:
        # BROWSER names a program to run, so only someone who could run it anyway may set it.
        daemon.desktop.offer(introduction.desktop)
    agent = agent_of(introduction.name or "HTTP API", introduction.folder, introduction.branch, credential)
    return Caller(
        agent,
        scope_of(credential),
        project_folder=introduction.folder if credential is Credential.LOCAL_AGENT else None,
        keeps_id=introduction.keeps_id,
        lease=introduction.lease,
        timeout_ms=introduction.timeout_ms,
    )
