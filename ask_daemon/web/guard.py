"""Who may make a request at all, and who may use which route."""

from urllib.parse import urlsplit

from aiohttp import web

from ask_daemon.config.settings import is_loopback
from ask_daemon.model.errors import Forbidden, Unauthorized
from ask_daemon.service.access import Credential
from ask_daemon.web.routes import Role
from ask_daemon.web.state import Daemon

CREDENTIAL = web.RequestKey("credential", Credential)
SCOPE = web.RequestKey("scope", str)

SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data: blob:; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cache-Control": "no-store",
}
_OWNERS = {Credential.OWNER, Credential.BROWSER}
_ADMITTED = {
    Role.ANYONE: set(Credential),
    Role.RECIPIENT: set(Credential),
    Role.ASKER: {Credential.AGENT, Credential.LOCAL_AGENT, *_OWNERS},
    Role.AGENT: {Credential.AGENT, Credential.LOCAL_AGENT, *_OWNERS},
    Role.LOCAL: {Credential.LOCAL_AGENT, *_OWNERS},
    Role.OWNER: _OWNERS,
}
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")


def _hostname(authority: str) -> str:
    """Empty for anything but a plain host with an optional port."""
    try:
        url = urlsplit(f"//{authority}")
        url.port  # noqa: B018 (reading it checks it)
    except ValueError:
        return ""
    return (url.hostname or "") if url.netloc == authority and "@" not in authority else ""


def check_origin(request: web.Request, daemon: Daemon) -> None:
    """Refuse a name that was rebound to this machine, and a request made by any page but askd's own."""
    settings = daemon.config.current
    host = request.headers.get("Host", "").lower()
    names = {daemon.config.at_start.host, urlsplit(settings.base_url or "").hostname}
    names |= {_hostname(entry.lower().rpartition("://")[2].rstrip("/")) for entry in settings.allowed_hosts}
    name = _hostname(host)
    # Any loopback port will do, since `ssh -L` may forward another one.
    if not name or not (is_loopback(name) or name in names - {"0.0.0.0", "::"}):
        raise Forbidden("This Host is not one of askd's. To use it, set baseUrl or add it to allowedHosts.")
    origin = request.headers.get("Origin")
    if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}", settings.base_url):
        raise Forbidden("Requests from other sites are refused.")


def scope_of(credential: Credential) -> str:
    """Calls can join, and rules apply, only within a scope. Each named token has its own."""
    return "owner" if credential.is_owner else "agent"


def check_role(request: web.Request, daemon: Daemon, role: Role) -> None:
    header = request.headers.get("Authorization")
    scheme, _, token = (header or "").partition(" ")
    credential = daemon.access.identify(token.strip()) if scheme.lower() == "bearer" else Credential.NONE
    named = daemon.access.named.identify(token.strip()) if credential is Credential.AGENT else None
    request[CREDENTIAL], request[SCOPE] = credential, named.scope if named else scope_of(credential)
    if credential in _ADMITTED[role]:
        return
    if credential is not Credential.NONE:
        raise Forbidden("Only the owner may do this. An agent's token can ask, wait and cancel.")
    if header is not None:
        raise Unauthorized("This token is not valid. `askd token` prints the agent's; `askd open` signs a browser in.")
    if not (role is Role.ASKER and _may_ask_without_token(request, daemon)):
        raise Unauthorized("This needs a token, sent as Authorization: Bearer. `askd token` prints the agent's.")


def _may_ask_without_token(request: web.Request, daemon: Daemon) -> bool:
    return (
        daemon.config.at_start.private
        and daemon.config.current.private
        and is_loopback(_hostname(request.host.lower()))
        and not any(header in request.headers for header in _PROXY_HEADERS)
    )
