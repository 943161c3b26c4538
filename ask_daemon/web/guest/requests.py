"""The page behind a personal link."""

from collections.abc import Sequence

from aiohttp import web

from ask_daemon.model.actor import Actor
from ask_daemon.model.answers import Answer, InvalidAnswer, check_answers
from ask_daemon.model.ask import Ask
from ask_daemon.model.errors import AlreadySettled, AskdError, Invalid, StorageFailed
from ask_daemon.model.lifecycle import Status
from ask_daemon.render.i18n import translator
from ask_daemon.service.links import OWNER, holder_name
from ask_daemon.web.guest.drafted import has_content, is_edited
from ask_daemon.web.guest.pages import for_people, form_page, guest_language, guest_page
from ask_daemon.web.guest.posted import answers_in, read_fields, text_of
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
    return f"{t('mail.asks', agent=ask.agent.name)} {deadline}"


async def _open_page(
    request: web.Request, daemon: Daemon, ask: Ask, typed: Sequence[Answer] = (), error: AskdError | None = None
) -> web.Response:
    """Only on the owner's own link does the template get the ask itself."""
    own = ask if request.match_info["holder"] == OWNER else None
    begun = own and (daemon.attachments.of(own) or has_content(own.form, daemon.asks.draft(own)))
    return await form_page(request, ask.form, typed, error, lead=_lead(request, ask), own=own, begun=bool(begun))


def _is_repeat(ask: Ask, name: str, answers: Sequence[Answer] | None, reason: str | None) -> bool:
    """Whether this very response settled the ask, as after a double tap. A decline has no `answers`."""
    if ask.response is None or ask.response.by != name:
        return False
    if answers is None:
        return ask.status is Status.DECLINED and (ask.response.reason or "").strip() == (reason or "").strip()
    try:
        return check_answers(ask.form, answers) == ask.response.answers
    except InvalidAnswer:
        return False


def _written(ask: Ask, answers: Sequence[Answer], reason: str | None) -> list[str]:
    texts = []
    for question, answer in zip(ask.form.questions, answers, strict=True):
        edit = answer.text if is_edited(question.editable or "", answer.text or "") else None
        number = str(answer.value) if question.kind == "number" and answer.value is not None else None
        texts += [answer.free_text, number, edit, answer.note]
    return [text for text in (*texts, reason) if text and text.strip()]


@routes.add("GET", PATH, Role.RECIPIENT)
@for_people
async def show(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    ask, name = _ask_and_holder(request, daemon)
    if ask.status is Status.OPEN:
        return await _open_page(request, daemon, ask)
    return await guest_page("settled.html", request, ask.form, ask=ask, name=name, late=False, unsent=[])


@routes.add("POST", PATH, Role.RECIPIENT)
@for_people
async def submit(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    fields = await read_fields(request)
    ask, name = _ask_and_holder(request, daemon)
    answers, reason = answers_in(ask.form, fields), text_of(fields, "reason")
    declines = text_of(fields, "decline") and ask.form.allow_decline
    try:
        if declines:
            daemon.asks.decline(ask.id, reason, Actor.link_holder(name))
        else:
            daemon.asks.answer(ask.id, answers, Actor.link_holder(name))
    except AlreadySettled:
        ask = daemon.asks.get(ask.id)
        late = not _is_repeat(ask, name, None if declines else answers, reason)
        unsent = _written(ask, answers, reason) if late else []
        return await guest_page("settled.html", request, ask.form, 409, ask=ask, name=name, late=late, unsent=unsent)
    except (Invalid, StorageFailed) as error:
        shown = error if isinstance(error, Invalid) else StorageFailed("Your answer was not stored. Please try again.")
        return await _open_page(request, daemon, ask, answers, shown)
    raise web.HTTPSeeOther(request.path)
