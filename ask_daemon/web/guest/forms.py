"""A published form's page, by its public address or by invitation."""

import contextlib
import secrets

from aiohttp import web

from ask_daemon.config.settings import is_loopback
from ask_daemon.model import codec
from ask_daemon.model.answers import InvalidAnswer
from ask_daemon.model.errors import Invalid, StorageFailed, TooLarge, TooMany
from ask_daemon.model.form import Form
from ask_daemon.model.form_state import FormState, QuestionState
from ask_daemon.model.published import Invitation, Published
from ask_daemon.render.agents import client_title
from ask_daemon.service.forms.responses import VISITOR_SECONDS, context_of
from ask_daemon.web.guest.pages import for_people, guest_page
from ask_daemon.web.guest.posted import answers_in, locale_of, read_fields, state_in, text_of
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()

PUBLIC, INVITED = "/f/{slug}", "/i/{invitation}/{signature}"
_REFUSALS = {TooMany: "forms.too_many", TooLarge: "forms.too_long", StorageFailed: "forms.not_stored"}


def _form_and_invitation(request: web.Request, daemon: Daemon) -> tuple[Published, Invitation | None]:
    path = request.match_info
    if "slug" in path:
        return daemon.forms.library.get(path["slug"]), None
    invitation = daemon.forms.invitations.behind(path["invitation"], path["signature"])
    return daemon.forms.library.get(invitation.slug), invitation


def _obstacle(request: web.Request, form: Published, invitation: Invitation | None) -> tuple[str, int] | None:
    """Why this link cannot answer: a sentence's key, and the status of a GET."""
    if form.private and invitation is None:
        return "forms.by_invitation", 403
    if invitation and invitation.answered:
        return "forms.already", 200
    if form.closed:
        return "forms.is_closed", 200
    try:
        context_of(form, request.query)
    except Invalid:
        return "forms.link_incomplete", 400
    return None


def _visitor(request: web.Request) -> str:
    """A proxy on this machine adds the address that it saw to the end; the rest is the visitor's own claim."""
    peer = request.remote or ""
    forwarded = ",".join(request.headers.getall("X-Forwarded-For", ())).rpartition(",")[2].strip()
    return forwarded[:64] if forwarded and is_loopback(peer) else peer


def _carried_over(old: Form, state: FormState, new: Form) -> tuple[FormState, list[str]]:
    """What was entered for questions that have not changed, and the texts that are left over.

    A decision is made afresh, as its grounds may have changed.
    """
    given = dict(zip(old.questions, codec.split_state(old, state), strict=True))
    kept = {asked: given.pop(asked) for asked in new.questions if asked in given and asked.kind != "approve"}
    left = [text for asked, entered in given.items() for text in codec.typed_texts(asked, entered)]
    return codec.join_states(new, [kept.get(asked, QuestionState()) for asked in new.questions]), left


async def _form_page(request: web.Request, form: Published, status: int = 200, **shown: object) -> web.Response:
    blank = {"state": None, "problems": (), "failure": None, "unsent": (), "ticket": secrets.token_hex(16)}
    values = {
        **blank,
        **shown,
        "version": form.version,
        "private": form.private,
        "agent": client_title(form.agent.name),
    }
    return await guest_page("published.html", request, form.document.form, status, **values)


@routes.add("GET", PUBLIC, Role.RECIPIENT)
@routes.add("GET", INVITED, Role.RECIPIENT)
@for_people
async def show(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    form, invitation = _form_and_invitation(request, daemon)
    if obstacle := _obstacle(request, form, invitation):
        return await guest_page("unavailable.html", request, None, obstacle[1], title=obstacle[0], unsent=())
    return await _form_page(request, form)


@routes.add("POST", PUBLIC, Role.RECIPIENT)
@routes.add("POST", INVITED, Role.RECIPIENT)
@for_people
async def submit(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    fields = await read_fields(request)
    # Nothing is awaited from here until the response is stored, so two posts cannot both use one invitation.
    form, invitation = _form_and_invitation(request, daemon)
    library, responses, current = daemon.forms.library, daemon.forms.responses, form.document.form

    # Controls are named by position, so they are read against the version that the page showed.
    version = text_of(fields, "version") or "1"
    seen = library.document(form.slug, int(version)) if version.isdecimal() and len(version) < 10 else None
    state = state_in(seen.form, fields, locale_of(request)) if seen else FormState()
    ticket = f"{text_of(fields, 'ticket') or secrets.token_hex(16)} {request.query_string}"
    with contextlib.suppress(InvalidAnswer):
        if seen and responses.exists(sent := responses.id_for(form, ticket, answers_in(seen.form, state))):
            raise web.HTTPSeeOther(responses.receipt_path(sent))
    if obstacle := _obstacle(request, form, invitation):
        status = 409 if obstacle[1] == 200 else obstacle[1]
        unsent = codec.unsent_texts(seen.form, state) if seen else []
        return await guest_page("unavailable.html", request, None, status, title=obstacle[0], unsent=unsent)
    if seen is None or seen.form != current:
        kept, unsent = _carried_over(seen.form, state, current) if seen else (None, [])
        return await _form_page(request, form, 409, state=kept, failure="forms.changed", unsent=unsent)

    try:
        answers = answers_in(current, state)
        response_id = responses.id_for(form, ticket, answers)
        responses.submit(form, response_id, answers, context_of(form, request.query), invitation or _visitor(request))
    except InvalidAnswer as error:
        return await _form_page(request, form, 400, state=state, problems=error.problems, failure="guest.check")
    except (TooMany, TooLarge, StorageFailed) as error:
        page = await _form_page(request, form, error.http_status, state=state, failure=_REFUSALS[type(error)])
        if isinstance(error, TooMany):
            page.headers["Retry-After"] = str(VISITOR_SECONDS)
        return page
    raise web.HTTPSeeOther(responses.receipt_path(response_id))
