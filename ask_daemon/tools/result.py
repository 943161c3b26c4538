"""The result object: what `ask_user` and the HTTP API return, and what every tool returns while an ask is open."""

from typing import Any

from ask_daemon.model.actor import Via
from ask_daemon.model.answers import Answer, Response
from ask_daemon.model.ask import Ask
from ask_daemon.model.base import iso_time
from ask_daemon.model.form import Form, Question
from ask_daemon.model.lifecycle import Status

NO_CONSENT = "this is not an answer or an approval"


def result_of(ask: Ask, *, replayed: bool = False, unseen: bool = False) -> dict[str, Any]:
    result: dict[str, Any] = {"id": ask.id, "status": ask.status.value, "message": message_for(ask, unseen)}
    response = ask.response or Response()
    if ask.status is Status.ANSWERED and ask.settled_at is not None:
        result |= {"answeredAt": iso_time(ask.settled_at), "answeredBy": response.by, "via": response.via}
        result["answers"] = [answer_entry(ask.form, question, answer, response) for question, answer in ask.answered]
        if [question.kind for question in ask.form.questions] == ["approve"]:
            result["approved"] = response.grants_approval
    if response.rules:
        result["rules"] = [rule.model_dump() for rule in response.rules]
    if response.via == Via.CLIENT:
        result["via"] = response.via
    if response.ran:
        result["ran"] = True
    if response.reason:
        result["reason"] = response.reason
    if response.comments:
        result["comments"] = [comment.model_dump(exclude_none=True) for comment in response.comments]
    if ask.awaiting_reply:
        result["userMessage"] = "\n\n".join(ask.awaiting_reply)
    elif ask.thread and ask.status is not Status.OPEN:
        result["conversation"] = [message.model_dump(include={"author", "text"}) for message in ask.thread]
    if unseen and ask.status is Status.OPEN:
        result["unseen"] = True
    if replayed:
        result["replayed"] = True
    return result


def answer_entry(form: Form, question: Question, answer: Answer, response: Response) -> dict[str, Any]:
    entry: dict[str, Any] = {"id": answer.id, "question": form.wording(question), "selected": [], "freeText": None}
    entry |= answer.model_dump(mode="json", exclude_defaults=True)
    if answer.text is not None:
        entry["edited"] = answer.text != question.editable
    if answer.attachments:
        attached = (file for file in response.attachments if file.id in answer.attachments)
        entry["attachments"] = [
            file.model_dump(exclude={"id", "scaled_path"}, exclude_defaults=True) for file in attached
        ]
    return entry


def message_for(ask: Ask, unseen: bool = False) -> str:
    response = ask.response or Response()
    match ask.status:
        case Status.OPEN if ask.awaiting_reply:
            return (
                "The user has not answered yet, and asks you something first in userMessage: do not guess; "
                f'call ask_status with id "{ask.id}" and your response in reply, which waits on for their answer.'
            )
        case Status.OPEN if unseen:
            return (
                "The user has not seen this, because no browser or terminal could be opened: ask them to run "
                "`askd answer` or `askd open` in a terminal of their own (never run either yourself), do not guess, "
                f'then call ask_status with id "{ask.id}" to wait for the answer.'
            )
        case Status.OPEN:
            return (
                "The user has not answered yet and the question is still open: do not guess and do not ask again; "
                f'call ask_status with id "{ask.id}" to keep waiting.'
            )
        case Status.ANSWERED if any(answer.approved is False for answer in response.answers):
            return "The user rejected something: do not do what was rejected, and follow any notes and comments."
        case Status.ANSWERED if any(question.kind == "approve" and answer.skipped for question, answer in ask.answered):
            return "The user answered but skipped an approval: do not do what was not approved, and follow any notes."
        case Status.ANSWERED if any(answer.text not in (None, question.editable) for question, answer in ask.answered):
            return "The user edited the text before approving it: use the final text exactly, and follow any notes."
        case Status.ANSWERED:
            return "The user answered: go on according to the answers and any notes and comments."
        case Status.DECLINED:
            advice = "follow their reason" if response.reason else "do not ask the same thing again"
            return f"The user declined to answer, so {NO_CONSENT}: {advice}."
        case Status.EXPIRED:
            return (
                f"Nobody answered in time, so {NO_CONSENT}: do not ask the same thing again in a loop; "
                "go on only with work that does not depend on it, and say what is still undecided."
            )
        case Status.CANCELLED if response.via == Via.WINDOW_CLOSED:
            return unanswered_sentence(ask)
        case Status.CANCELLED:
            who = " by the user" if response.by == "owner" else ""
            return f"The question was withdrawn{who} before it was answered, so {NO_CONSENT}."


def unanswered_sentence(ask: Ask) -> str:
    """For dialects whose only way to say that nobody answered is in words."""
    response = ask.response or Response()
    if ask.status is Status.EXPIRED:
        return f"The question timed out unanswered, so {NO_CONSENT}. Do not ask the same thing again in a loop."
    if ask.status is Status.DECLINED:
        reason = f" Their reason: {response.reason}" if response.reason else ""
        return f"The user declined and left the question unanswered, so {NO_CONSENT}.{reason}"
    if response.via == Via.WINDOW_CLOSED:
        return f"The user closed the window and left the question unanswered, so {NO_CONSENT}."
    return f"The question was cancelled and is unanswered, so {NO_CONSENT}."
