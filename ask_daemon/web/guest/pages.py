"""The frame that every guest page shares."""

import contextlib
import functools

from aiohttp import web

from ask_daemon.model.answers import InvalidAnswer
from ask_daemon.model.errors import AskdError, NotFound
from ask_daemon.model.form import Form
from ask_daemon.model.form_state import FormState
from ask_daemon.render.i18n import negotiate
from ask_daemon.web.guest.posted import read_fields, written_in
from ask_daemon.web.inbox.fragments import html_response
from ask_daemon.web.routes import Handler
from ask_daemon.web.state import Daemon


def guest_language(request: web.Request, form: Form | None = None) -> str:
    """The owner's language setting is not the guest's."""
    return negotiate((form and form.locale) or "auto", request.headers.get("Accept-Language", ""))


async def guest_page(
    template: str, request: web.Request, form: Form | None, status: int = 200, /, **values: object
) -> web.Response:
    response = await html_response(f"guest/{template}", guest_language(request, form), form=form, **values)
    response.set_status(status)
    response.headers["X-Robots-Tag"] = "noindex"
    return response


async def form_page(
    request: web.Request, form: Form, state: FormState | None = None, error: AskdError | None = None, **shown: object
) -> web.Response:
    """The form to fill in; after a refusal, with what was typed and what is wrong."""
    problems = error.problems if isinstance(error, InvalidAnswer) else ()
    failure = str(error) if error and not problems else None
    status = error.http_status if error else 200
    return await guest_page(
        "form.html", request, form, status, state=state, problems=problems, failure=failure, **shown
    )


def for_people(handler: Handler) -> Handler:
    """Refusals as a page, in place of JSON, with whatever was posted for the person to copy."""

    @functools.wraps(handler)
    async def handle(request: web.Request, daemon: Daemon) -> web.StreamResponse:
        try:
            return await handler(request, daemon)
        except AskdError as error:
            detail = None if isinstance(error, NotFound) or error.http_status >= 500 else str(error)
            title = "guest.invalid" if isinstance(error, NotFound) else "guest.failed"
            unsent: list[str] = []
            with contextlib.suppress(AskdError):
                unsent = written_in(await read_fields(request)) if request.method == "POST" else []
            shown = {"title": title, "detail": detail, "unsent": unsent}
            return await guest_page("notice.html", request, None, error.http_status, **shown)

    return handle
