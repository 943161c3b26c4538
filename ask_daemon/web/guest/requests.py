"""The page behind a personal link."""

import contextlib

from aiohttp import web

from ask_daemon.model import codec
from ask_daemon.model.actor import Actor
from ask_daemon.model.answers import InvalidAnswer
from ask_daemon.model.ask import Ask
from ask_daemon.model.errors import AlreadySettled, AskdError, Invalid, StorageFailed
from ask_daemon.model.form_state import Draft, FormState
from ask_daemon.model.lifecycle import Status
from ask_daemon.render.agents import client_title
from ask_daemon.render.i18n import translator
from ask_daemon.service.links import OWNER, holder_name
from ask_daemon.web.guest.pages import for_people, form_page, guest_language, guest_page
from ask_daemon.web.guest.posted import answers_in, locale_of, read_fields, state_in
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()

PATH = "/r/{id}/{holder}/{signature}"


def _ask_and_holder(request: web.Request, daemon: Daemon) -> tuple[Ask, str]:
    ask_id, holder, signature = (request.match_info[part] for part in ("id", "holder", "signature"))
    daemon.links.check(ask_id, holder, signature)
    ask = daemon.asks.get(ask_id)
    return ask, holder_name(ask, holder)


def _lead(request: web.Request, ask: Ask) -> str:
    t = translator(guest_language(request, ask.form))
    deadline = t("mail.deadline", time=t.moment(ask.deadline)) if ask.deadline else ""
    return f"{t('mail.asks', agent=client_title(ask.agent.name))} {deadline}"


async def _open_page(
    request: web.Request, daemon: Daemon, ask: Ask, state: FormState | None = None, error: AskdError | None = None
) -> web.Response:
    """Only on the owner's own link does the template get the ask itself."""
    own = ask if request.match_info["holder"] == OWNER else None
    along = {}
    if own:
        draft = _draft(daemon, own)
        state = state or draft
        along = {"comments.title": len(codec.read_comments(draft)), "files.title": len(daemon.attachments.of(own))}
    return await form_page(request, ask.form, state, error, lead=_lead(request, ask), own=own, along=along)


def _draft(daemon: Daemon, ask: Ask) -> FormState:
    """The owner's, or else the defaults. This page has no box for an unsent message, so it is put in a note."""
    stored = daemon.asks.draft(ask)
    draft = FormState.model_validate(stored or {})
    states = codec.split_state(ask.form, draft) if stored else [*map(codec.default_state, ask.form.questions)]
    uploaded = daemon.attachments.of(ask)
    unnamed = [file for file in uploaded if not any(file in each.attachments for each in states)]
    first = states[0]
    note = "\n\n".join(filter(None, [first.note, draft.message]))
    states[0] = first.model_copy(update={"note": note, "attachments": (*first.attachments, *unnamed)})
    state = codec.join_states(ask.form, states, reason=draft.reason)
    files = {name: [file for file in named if file in uploaded] for name, named in state.attachments.items()}
    return state.model_copy(update={"comments": draft.comments, "attachments": files})


def _is_repeat(ask: Ask, name: str, state: FormState, declines: bool) -> bool:
    """Whether this very response settled the ask, as after a double tap."""
    if ask.response is None or ask.response.by != name:
        return False
    if declines:
        return ask.status is Status.DECLINED and ask.response.reason == codec.read_reason(ask.form, state)
    try:
        return answers_in(ask.form, state) == ask.response.answers
    except InvalidAnswer:
        return False


def _onward(request: web.Request, daemon: Daemon, ask: Ask) -> dict[str, object]:
    """The owner's link leads on only to the asks that shared its push, or an old push would open every later ask."""
    if request.match_info["holder"] != OWNER:
        return {"is_own": False, "next_path": None}
    following = daemon.shown.next_open_with(ask.id, "push")
    return {"is_own": True, "next_path": following and daemon.links.personal_path(following, OWNER)}


async def _late_page(
    request: web.Request, daemon: Daemon, ask: Ask, name: str, state: FormState, declines: bool
) -> web.Response:
    late = not _is_repeat(ask, name, state, declines)
    unsent = codec.unsent_texts(ask.form, state) if late else []
    shown = {"late": late, "unsent": unsent, **_onward(request, daemon, ask)}
    return await guest_page("settled.html", request, ask.form, 409, ask=ask, name=name, **shown)


@routes.add("GET", PATH, Role.RECIPIENT)
@for_people
async def show(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    ask, name = _ask_and_holder(request, daemon)
    if ask.status is Status.OPEN:
        return await _open_page(request, daemon, ask)
    shown = {"late": False, "unsent": [], **_onward(request, daemon, ask)}
    return await guest_page("settled.html", request, ask.form, ask=ask, name=name, **shown)


@routes.add("POST", PATH, Role.RECIPIENT)
@for_people
async def submit(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    fields = await read_fields(request)
    ask, name = _ask_and_holder(request, daemon)
    state, declines = state_in(ask.form, fields, locale_of(request)), "decline" in fields and ask.form.allow_decline
    if request.match_info["holder"] == OWNER:
        draft = _draft(daemon, ask)
        state = state.model_copy(update={"comments": draft.comments, "attachments": draft.attachments})
    if ask.status is not Status.OPEN:
        return await _late_page(request, daemon, ask, name, state, declines)
    try:
        comments = codec.read_comments(state)
        if declines:
            daemon.asks.decline(ask.id, codec.read_reason(ask.form, state), Actor.link_holder(name), comments)
        else:
            daemon.asks.answer(ask.id, answers_in(ask.form, state), Actor.link_holder(name), comments)
    except AlreadySettled:
        return await _late_page(request, daemon, daemon.asks.get(ask.id), name, state, declines)
    except (Invalid, StorageFailed) as error:
        shown = error if isinstance(error, Invalid) else StorageFailed("Your answer was not stored. Please try again.")
        return await _open_page(request, daemon, ask, state, shown)
    if request.match_info["holder"] == OWNER and daemon.asks.draft(ask):
        # Or the inbox would offer the texts as they stood before as not sent.
        with contextlib.suppress(StorageFailed):
            sent = Draft(**dict(state), at=daemon.asks.clock() * 1000)
            daemon.asks.save_draft(ask.id, sent.model_dump(exclude_none=True))
    raise web.HTTPSeeOther(request.path)
