"""Asking named people by email, with the tool names that Leafslip has."""

from typing import Any

from ask_daemon.model.answers import Answer, Response
from ask_daemon.model.ask import Ask, Proposal
from ask_daemon.model.errors import Invalid, Unauthorized
from ask_daemon.model.form import Question
from ask_daemon.model.lifecycle import Status
from ask_daemon.model.parsing import validated
from ask_daemon.model.routing import Callback, Recipient, Routing
from ask_daemon.service.consent import REFUSED, refusal_sentence
from ask_daemon.surfaces.network import check_url
from ask_daemon.tools.arguments import lifetime
from ask_daemon.tools.base import REACHES_OTHERS, WITHDRAWS, Call, Reply, Tool, Watch, withdraw
from ask_daemon.tools.result import result_of
from ask_daemon.tools.schema import array, boolean, enum, number, record, string
from ask_daemon.tools.specs.people import RequestSpec

LONGEST_WAIT_SECONDS = 30 * 60
DEFAULT_LIFETIME_SECONDS = 3 * 24 * 3600
LEGACY_FORM_ID = "answer"  # marks the one question of a call that gave `question`
_NO_MAIL = {
    "no_server": "askd has no mail server",
    "no_base_url": "askd has no baseUrl that other people can reach",
}


def open_request(call: Call, arguments: dict[str, Any], dialect: str = "ask_human") -> Watch:
    """Also the entry point for POST /api/ask."""
    spec, settings = validated(RequestSpec, arguments), call.config.current
    if (spec.approvers or spec.resume_url) and not call.caller.agent.verified:
        raise Unauthorized("Asking anyone but the owner takes a token. `askd token` prints it.")
    if spec.resume_url:
        try:
            check_url(spec.resume_url, settings)
        except Invalid as error:
            raise Invalid(f"resume_url: {error}") from None
    form = spec.form()
    if spec.is_legacy_form:
        form = form.model_copy(update={"questions": (form.questions[0].model_copy(update={"id": LEGACY_FORM_ID}),)})
    routing = Routing(
        recipients=tuple(Recipient(address=address) for address in dict.fromkeys(p.email for p in spec.approvers)),
        quiet_seconds=spec.chase_seconds or settings.chase_seconds,
        callback=Callback(url=spec.resume_url, state=spec.resume_state) if spec.resume_url else None,
    )
    proposal = Proposal(
        form,
        dialect,
        # The audit trail keeps the arguments, and this one can hold a secret.
        {name: value for name, value in arguments.items() if value is None or value != spec.resume_url},
        timeout_seconds=lifetime(spec.timeout_seconds),
        default_timeout_seconds=DEFAULT_LIFETIME_SECONDS,
        idempotency_key=spec.idempotency_key,
        routing=routing if routing.recipients or routing.callback else None,
    )
    return call.open(proposal, block=spec.wait)


async def _ask_human(call: Call, arguments: dict[str, Any]) -> Watch:
    return open_request(call, arguments)


async def _request_approval(call: Call, arguments: dict[str, Any]) -> Watch:
    spec = validated(RequestSpec, arguments)
    if spec.questions or spec.options:
        raise Invalid("question: request_approval takes one question to approve or reject. For more, use ask_human.")
    return open_request(call, arguments, REQUEST_APPROVAL.name)


def request_result(ask: Ask, replayed: bool = False, unseen: bool = False) -> dict[str, Any]:
    result = result_of(ask, replayed=replayed, unseen=unseen)
    result["answered"] = ask.status is Status.ANSWERED
    if ask.status is Status.DECLINED:
        result |= {"status": Status.CANCELLED.value, "declinedBy": (ask.response or Response()).by}
    if ask.answered:
        result["answers"] = {answer.id: _value(*pair) for pair in ask.answered if not (answer := pair[1]).skipped}
        if notes := {answer.id: answer.note for _, answer in ask.answered if answer.note}:
            result["notes"] = notes
        question, answer = ask.answered[0]
        if [question.id for question in ask.form.questions] == [LEGACY_FORM_ID] and not answer.skipped:
            result["answer"] = answer.selected[0] if answer.selected else _value(question, answer)
    if ask.routing:
        result |= _progress(ask.routing)
        if ask.routing.recipients and (ask.routing.no_mail or ask.status is not Status.ANSWERED):
            advice = result["message"].replace("The user has not answered", "Nobody has answered")
            if refused := [person.address for person in ask.routing.recipients if person.error == REFUSED]:
                advice = f"{refusal_sentence(refused)} {advice}"
            result["message"] = f"{_mail_sentence(ask.routing)} {advice}"
    return result


def _value(question: Question, answer: Answer) -> object:
    if question.options:
        return {"selected": list(answer.selected)} | ({"other": answer.free_text} if answer.free_text else {})
    return next(value for value in (answer.approved, answer.value, answer.free_text) if value is not None)


def _progress(routing: Routing) -> dict[str, Any]:
    shown = {"address", "status", "error"}
    progress: dict[str, Any] = {}
    if routing.recipients:
        progress["approvers"] = [person.model_dump(include=shown, exclude_none=True) for person in routing.recipients]
    if routing.callback:
        progress["resume"] = routing.callback.model_dump(include=shown, exclude_none=True)
    return progress


def _mail_sentence(routing: Routing) -> str:
    statuses = {recipient.status for recipient in routing.recipients}
    if routing.no_mail:
        return f"No mail went out, because {_NO_MAIL[routing.no_mail]}; the owner's inbox offers each link to pass on."
    if "sent" in statuses:
        return f"Mail went to {', '.join(person.address for person in routing.recipients if person.status == 'sent')}."
    if routing.is_stalled:
        return (
            "No mail has gone out, because the mail server is failing (see approvers): askd keeps trying, and the "
            "owner's inbox offers each link to pass on."
        )
    if "held" in statuses:
        return "No mail has gone out yet: the owner is being asked to allow the address."
    if statuses == {"failed"}:
        return "No mail went out: it failed for every approver, so the owner's inbox offers each link to pass on."
    return "No mail has gone out yet." if "queued" in statuses else "No mail went out."


def callback_body(ask: Ask) -> dict[str, Any]:
    """What `resume_url` is sent."""
    outcome = {name: value for name, value in request_result(ask).items() if name != "resume"}
    return {"resume_state": ask.routing.callback.state if ask.routing and ask.routing.callback else None, **outcome}


def _report(ask: Ask, replayed: bool) -> Reply:
    return Reply.of(request_result(ask, replayed))


def _report_open(ask: Ask, replayed: bool, unseen: bool) -> Reply:
    return Reply.of(request_result(ask, replayed, unseen))


_TERMS = {
    "subject": string("The mail's subject and the page's heading"),
    "context": string("Markdown: all that they need to decide"),
    "approvers": array(string(), "Email addresses, asked in order. Leave out to ask the owner"),
    "chase_seconds": number("Silence before the next approver is asked too"),
    "timeout_seconds": number("Until it expires; default 3 days, 0 never"),
    "idempotency_key": string("Repeating a key returns the same request, which may be answered by then"),
    "wait": boolean("Default true; false returns the id at once"),
    "resume_url": string("Gets a POST with resume_state and the outcome"),
    "resume_state": string("Returned to resume_url as it is"),
}
_OPTIONS = array(record({"id": string(), "label": string(), "description": string()}, "label"))
_QUESTION = record(
    {
        "id": string("The key of its answer"),
        "prompt": string(),
        "kind": enum("text", "choice", "multi", "boolean", "number", "decision"),
        "options": _OPTIONS,
        "allowOther": boolean(),
        "required": boolean("Default true"),
        "help": string(),
        "default": string("Prefilled, never assumed. For multi, option ids with commas between"),
        "minimum": number(),
        "maximum": number(),
        "integer": boolean(),
    },
    *("id", "prompt", "kind"),
)
_OUTCOMES = 'Only status "open" means keep waiting, with ask_status. Expired or cancelled is never approved.'

ASK_HUMAN = Tool(
    name="ask_human",
    description=f"Ask named people by email, each in turn until one answers, and wait for the answer. {_OUTCOMES}",
    properties={
        "questions": array(_QUESTION),
        "question": string("One question, in place of questions; with no options it is a decision"),
        "options": _OPTIONS,
        "visibility": enum("invite", description="Every request is by personal link"),
        **_TERMS,
    },
    run=_ask_human,
    report=_report,
    report_open=_report_open,
    names_ask_on_failure=True,
    longest_wait=LONGEST_WAIT_SECONDS,
    annotations=REACHES_OTHERS,
)
REQUEST_APPROVAL = Tool(
    name="request_approval",
    description=f"Get a yes or no from named people by email, each in turn, by a deadline. {_OUTCOMES}",
    properties={"question": string("What is to be approved"), **_TERMS},
    required=("question",),
    run=_request_approval,
    report=_report,
    report_open=_report_open,
    names_ask_on_failure=True,
    longest_wait=LONGEST_WAIT_SECONDS,
    annotations=REACHES_OTHERS,
)
CANCEL_APPROVAL = Tool(
    name="cancel_approval",
    description="Withdraw an open request. Its links then say so, and nobody more is mailed.",
    properties={"id": string()},
    required=("id",),
    run=withdraw,
    annotations=WITHDRAWS,
)
