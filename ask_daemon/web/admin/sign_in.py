"""Signing a browser in with the owner's token, for where `askd open` cannot be run."""

import math
import time
import weakref
from collections import deque

from aiohttp import web

from ask_daemon.model.base import Value
from ask_daemon.model.errors import TooMany, Unauthorized
from ask_daemon.render.i18n import translator
from ask_daemon.service.access import Access, Credential
from ask_daemon.web.bodies import read_model
from ask_daemon.web.inbox.fragments import language_of
from ask_daemon.web.inbox.shell import session_response
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()

MAX_FAILURES, WINDOW_SECONDS = 10, 60


class Failures:
    """Counted for the whole daemon: on loopback or behind a proxy, every caller has the same address."""

    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=MAX_FAILURES)

    def add(self, now: float) -> None:
        self._times.append(now)

    def seconds_to_wait(self, now: float) -> int:
        return max(0, math.ceil(self._times[0] + WINDOW_SECONDS - now)) if len(self._times) == MAX_FAILURES else 0


_FAILURES: weakref.WeakKeyDictionary[Access, Failures] = weakref.WeakKeyDictionary()


class _Attempt(Value):
    token: str


@routes.add("POST", "/ui/admin/signin", Role.ANYONE)
async def sign_in(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    attempt = await read_model(request, _Attempt)
    t = translator(language_of(request, daemon))
    failures, now = _FAILURES.setdefault(daemon.access, Failures()), time.monotonic()
    if seconds := failures.seconds_to_wait(now):
        raise TooMany(t("admin.too_many", seconds=seconds))
    if daemon.access.identify(attempt.token.strip()) is not Credential.OWNER:
        failures.add(now)
        raise Unauthorized(t("admin.wrong_token"))
    token = daemon.access.admit_browser(request.headers.get("User-Agent", ""))
    return session_response(token, "/admin", request, daemon)
