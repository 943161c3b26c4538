"""Publishing forms and inviting people to them, with the tool names that Leafslip has."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from ask_daemon.model.base import iso_time
from ask_daemon.model.formtext import InvalidForm, Reading
from ask_daemon.model.parsing import validated
from ask_daemon.model.published import Invitation, Published
from ask_daemon.service.consent import REFUSED, refusal_sentence
from ask_daemon.tools.base import REACHES_OTHERS, REMOVES, Call, Reply, Tool
from ask_daemon.tools.form_results import NO_MAIL, cursor_at, problems_of
from ask_daemon.tools.schema import array, string
from ask_daemon.tools.specs.forms import (
    EditSpec,
    FormReference,
    InviteSpec,
    RevokeSpec,
    SearchSpec,
    SourceSpec,
    checked,
)

MAX_LISTED = 50


def _outline(reading: Reading) -> dict[str, Any]:
    """How the source was understood."""
    document = reading.document
    questions = [
        {"id": asked.id, "prompt": asked.text, "kind": asked.kind.replace("approve", "decision")}
        | ({"required": True} if asked.required else {})
        for asked in document.form.questions
    ]
    outline = {"title": document.form.title, "private": document.private, "questions": questions}
    warnings = {"warnings": list(map(str, reading.warnings))} if reading.warnings else {}
    return {**outline, "hidden": [hidden.name for hidden in document.hidden], **warnings}


def _address(call: Call, form: Published) -> dict[str, Any]:
    return {"slug": form.slug, "url": call.forms.library.url(form.slug), "version": form.version}


def _read(call: Call, source: str) -> Reading:
    return checked(source, call.config.current, call.channels)


async def _create_form(call: Call, arguments: dict[str, Any]) -> Reply:
    source, library = validated(SourceSpec, arguments).source, call.forms.library

    def publish() -> dict[str, Any]:
        reading = _read(call, source)
        form = library.publish(source, reading.document, call.caller.agent)
        if form.private:
            message = "Published. Its url admits nobody: call invite_to_form, then await_response."
        else:
            message = "Published, and nobody has been told: share the url, then call await_response."
            if not call.config.current.reachable:
                message += " The url works only on this machine, because askd has no baseUrl that others can reach."
        return {**_address(call, form), "message": message, "cursor": cursor_at(form, 0), **_outline(reading)}

    return Reply.of(library.once(call.caller.call_key, publish))


async def _check_form(call: Call, arguments: dict[str, Any]) -> Reply:
    spec, library = validated(SourceSpec, arguments), call.forms.library
    source = library.unmasked(spec.source, _form(call, {"slug": spec.slug})) if spec.slug else spec.source
    try:
        return Reply.of({"valid": True, "errors": [], **_outline(_read(call, source))})
    except InvalidForm as error:
        return Reply.of({"valid": False, "errors": [dataclasses.asdict(fault) for fault in error.faults]})


async def _update_form(call: Call, arguments: dict[str, Any]) -> Reply:
    spec, library = validated(EditSpec, arguments), call.forms.library

    def edit() -> dict[str, Any]:
        form = library.get(spec.slug)
        if spec.base_source and library.unmasked(spec.base_source, form).strip() != form.source.strip():
            raise _Stale(form)
        source = library.unmasked(spec.source, form)
        reading = _read(call, source)
        form = library.edit(form, source, reading.document)
        return {**_address(call, form), "message": "Updated. Its url and responses are kept.", **_outline(reading)}

    try:
        return Reply.of(library.once(call.caller.call_key, edit))
    except _Stale as stale:
        message = "Nothing was changed: base_source is out of date. Make your edit again on this source."
        current = library.masked(stale.form.source)
        conflict = {"code": "conflict", "message": message, **_address(call, stale.form), "source": current}
        return dataclasses.replace(Reply.of(conflict), is_error=True)


class _Stale(Exception):
    def __init__(self, form: Published) -> None:
        self.form = form


def _form(call: Call, arguments: dict[str, Any]) -> Published:
    return call.forms.library.get(validated(FormReference, arguments).slug)


def _listing(call: Call, form: Published) -> dict[str, Any]:
    return {
        **_address(call, form),
        "title": form.title,
        "private": form.private,
        "closed": form.closed,
        "project": form.agent.project,
        "createdAt": iso_time(form.created_at),
        "responses": call.forms.responses.count(form.slug),
        "cursor": cursor_at(form, form.last_number),
        **problems_of(call, form),
    }


async def _list_forms(call: Call, arguments: dict[str, Any]) -> Reply:
    spec, library = validated(SearchSpec, arguments), call.forms.library
    if spec.slug:
        form = _form(call, arguments)
        return Reply.of({"forms": [_listing(call, form) | {"source": library.masked(form.source)}], "total": 1})
    words = spec.query.casefold().split()
    found = [
        form
        for form in library.newest_first()
        if all(word in f"{form.title} {form.slug} {form.agent.project or ''}".casefold() for word in words)
    ]
    return Reply.of({"forms": [_listing(call, form) for form in found[:MAX_LISTED]], "total": len(found)})


def _invite_entry(invitation: Invitation) -> dict[str, Any]:
    entry = {"email": invitation.address, "status": invitation.status, "mail": invitation.mail}
    return {**entry, "answered": bool(invitation.answered), **({"error": invitation.error} if invitation.error else {})}


def _mail_sentence(call: Call, fresh: Sequence[Invitation]) -> str:
    if not fresh:
        return "No mail went out: each of them was already invited."
    if why := call.config.current.why_no_mail:
        return f"No mail went out, because {NO_MAIL[why]}. The owner's inbox offers each link to pass on."
    sentences = []
    if refused := [invitation.address for invitation in fresh if invitation.error == REFUSED]:
        sentences.append(refusal_sentence(refused))
    if held := [invitation.address for invitation in fresh if invitation.mail == "held"]:
        sentences.append(f"No mail has gone out yet to {', '.join(held)}: the owner is being asked to allow it.")
    if any(invitation.mail == "queued" for invitation in fresh):
        sentences.append(f"The {'other ' if sentences else ''}mail is queued; list_invites shows whether it went out.")
    return " ".join(sentences)


async def _invite_to_form(call: Call, arguments: dict[str, Any]) -> Reply:
    spec, library = validated(InviteSpec, arguments), call.forms.library
    addresses = [person.email for person in spec.emails]

    def invite() -> dict[str, Any]:
        fresh = call.forms.invitations.invite(library.get(spec.slug), addresses, call.caller.agent, spec.message)
        named = [_invite_entry(one) for one in call.forms.invitations.of(spec.slug) if one.address in addresses]
        return {"slug": spec.slug, "message": _mail_sentence(call, fresh), "invites": named}

    return Reply.of(library.once(call.caller.call_key, invite))


async def _list_invites(call: Call, arguments: dict[str, Any]) -> Reply:
    form = _form(call, arguments)
    invitations = call.forms.invitations.of(form.slug)
    result = {"slug": form.slug, "invites": [_invite_entry(invitation) for invitation in invitations]}
    if unmailed := [invitation.address for invitation in invitations if invitation.needs_passing_on]:
        result["message"] = f"No mail went out to {', '.join(unmailed)}. The owner has their links, in Admin > Forms."
    return Reply.of(result)


async def _revoke_invite(call: Call, arguments: dict[str, Any]) -> Reply:
    spec = validated(RevokeSpec, arguments)

    def revoke() -> dict[str, Any]:
        revoked = call.forms.invitations.revoke(_form(call, arguments).slug, spec.email.strip())
        return {"slug": spec.slug, **_invite_entry(revoked)}

    return Reply.of(call.forms.library.once(call.caller.call_key, revoke))


# For a client that has no tool that asks the owner.
INSTRUCTIONS = (
    "Call create_form instead of guessing when you need answers from people: a survey, a sign-off, requests. "
    "Share its url, or call invite_to_form if it is private; then await_response waits for the answer. "
    'If the status is "open", nobody has answered yet: call it again with its cursor. No answer is never consent, '
    "and a response to a public form could be anyone's."
)
_LANGUAGE = (
    "A .form text. Line 1 is the title, with any description under it. After a blank line, each question: its text, "
    'help lines, "- option" lines, then @ lines, one to a line. Kinds: @text (default), @line, @email, @url, @date, '
    "@number, @integer, @boolean, @decision, @multi. Also @required, @other, @default X, @min N, @max N, @id NAME, "
    "@hidden (filled from ?name=value on the url). For the whole form: @private, @webhook URL, @channel NAME"
)

CREATE_FORM = Tool(
    name="create_form",
    description="Publish a web form that many people can answer, and get its slug and url. Public unless @private.",
    properties={"source": string(_LANGUAGE)},
    required=("source",),
    run=_create_form,
    annotations=REACHES_OTHERS,
)
CHECK_FORM = Tool(
    name="check_form",
    description="Validate a .form text, as for create_form, without publishing it. Errors name their line.",
    properties={"source": string(), "slug": string("The form that it would replace, if any")},
    required=("source",),
    run=_check_form,
)
UPDATE_FORM = Tool(
    name="update_form",
    description="Replace a form's source. Its url and its responses are kept.",
    properties={
        "slug": string(),
        "source": string("The whole new .form text"),
        "base_source": string(
            "The source that you edited. If it is stale, nothing changes and you get the current one"
        ),
    },
    required=("slug", "source"),
    run=_update_form,
    annotations=REACHES_OTHERS | {"destructiveHint": True, "idempotentHint": True},
)
LIST_FORMS = Tool(
    name="list_forms",
    description="Find published forms, newest first. Each has a cursor for the responses that come from now on.",
    properties={"query": string("Words of the title or project"), "slug": string("Only this form, with its source")},
    run=_list_forms,
)
INVITE_TO_FORM = Tool(
    name="invite_to_form",
    description="Email people a personal link to a @private form, good for one response. You never see the links.",
    properties={"slug": string(), "emails": array(string()), "message": string("Added to the mail")},
    required=("slug", "emails"),
    run=_invite_to_form,
    annotations=REACHES_OTHERS,
)
LIST_INVITES = Tool(
    name="list_invites",
    description="Who is invited to a private form, whether their mail went out, and who has answered.",
    properties={"slug": string()},
    required=("slug",),
    run=_list_invites,
)
REVOKE_INVITE = Tool(
    name="revoke_invite",
    description="End one person's unused link to a private form.",
    properties={"slug": string(), "email": string()},
    required=("slug", "email"),
    run=_revoke_invite,
    annotations=REMOVES,
)
