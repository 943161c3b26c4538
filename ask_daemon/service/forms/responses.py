"""Taking responses, and telling their senders what became of them."""

import dataclasses
import hmac
import json
from collections import deque
from collections.abc import Callable, Mapping, Sequence

from ask_daemon.config.sources import Config
from ask_daemon.model.answers import Answer
from ask_daemon.model.ask import Agent
from ask_daemon.model.base import shorten
from ask_daemon.model.errors import AlreadySettled, Conflict, Invalid, NotFound, TooLarge, TooMany
from ask_daemon.model.events import ResponsesChanged
from ask_daemon.model.messages import Delivery, Message
from ask_daemon.model.published import FINAL, Invitation, Progress, Published, Submission
from ask_daemon.model.validation import check_answers
from ask_daemon.render.i18n import translator
from ask_daemon.render.mail import compose, mail_title
from ask_daemon.service.access import Access
from ask_daemon.service.consent import Consent
from ask_daemon.service.events import Events
from ask_daemon.service.forms.dispatch import Dispatch
from ask_daemon.service.forms.library import responses_topic
from ask_daemon.service.links import Links
from ask_daemon.service.outbox import Outbox
from ask_daemon.store.published import PublishedTable

RESPONSE_CHARACTERS = 200_000
CONTEXT_CHARACTERS = 2_000
VISITOR_LIMIT, VISITOR_SECONDS = 30, 600
HOUR = 3600


def context_of(form: Published, query: Mapping[str, str]) -> dict[str, str]:
    """The hidden values. A private form reads none from its link, where they could mark one person's."""
    context = {}
    for hidden in form.document.hidden:
        value = (None if form.private else query.get(hidden.name)) or hidden.default
        if len(value or "") > CONTEXT_CHARACTERS or (hidden.required and not value and not form.private):
            raise Invalid(f"The link has no usable value for {hidden.name}.")
        if value:
            context[hidden.name] = value
    return context


class Responses:
    def __init__(
        self,
        table: PublishedTable,
        events: Events,
        outbox: Outbox,
        access: Access,
        links: Links,
        dispatch: Dispatch,
        consent: Consent,
        config: Config,
        clock: Callable[[], float],
    ) -> None:
        self._table, self._events, self._outbox = table, events, outbox
        self._access, self._links, self._clock = access, links, clock
        self._dispatch, self._consent, self._config = dispatch, consent, config
        self._visits: deque[tuple[float, str]] = deque()  # in memory only: who sent what is not kept

    def get(self, response_id: str) -> Submission:
        if submission := self._table.submission(response_id):
            return submission
        raise NotFound(f'There is no response "{shorten(response_id, 60)}". The owner may have deleted it.')

    def exists(self, response_id: str) -> bool:
        return self._table.submission(response_id) is not None

    def count(self, slug: str) -> int:
        return self._table.response_count(slug)

    def after(self, slug: str, number: int, limit: int, context: dict[str, str] | None = None) -> list[Submission]:
        return self._table.after(slug, number, limit, context)

    def before(self, slug: str, number: int, limit: int) -> list[Submission]:
        return self._table.before(slug, number, limit)

    def id_for(self, form: Published, ticket: str, answers: Sequence[Answer]) -> str:
        """The same for a page that is sent twice. `ticket` is random for each page load, and is not stored."""
        said = json.dumps([form.slug, ticket, [answer.model_dump() for answer in answers]])
        return "resp_" + self._access.sign("response", said)[:20]

    def submit(
        self,
        form: Published,
        response_id: str,
        answers: Sequence[Answer],
        context: dict[str, str],
        sender: Invitation | str,
    ) -> Submission:
        """`sender` is an invitation, or for a public form the visitor's network address."""
        if form.closed or (isinstance(sender, Invitation) and sender.answered):
            raise AlreadySettled("This form takes no more answers from this link.")
        checked = check_answers(form.document.form, answers)
        if sum(len(answer.free_text or "") + len(answer.note or "") for answer in checked) > RESPONSE_CHARACTERS:
            raise TooLarge(f"A response may have at most {RESPONSE_CHARACTERS:,} characters.")
        now = self._clock()
        if isinstance(sender, str):
            self._check_rate(form, sender, now)
        number, moment = form.last_number + 1, None if form.private else now
        new = Submission(form.slug, number, response_id, form.version, form.document.form, checked, context, moment)
        with self._table.database.transaction():
            self._table.add(new)
            if isinstance(sender, Invitation):
                self._table.mark_answered(sender)
            self._dispatch.send(form, new)
            self._events.publish(ResponsesChanged(form.slug))
        if isinstance(sender, str):
            self._visits.append((now, sender))
        else:
            self._table.database.drop_log()  # it keeps the pages of the flag and of the response together
        return new

    def update(self, submission: Submission, status: Progress, message: str | None, agent: Agent) -> Delivery | None:
        """The mail that tells the submitter, if there is one."""
        if (submission.status, submission.message) == (status, message):
            return None
        if submission.status in FINAL:
            raise Conflict(f'This response is already "{submission.status}", which is final.')
        changed = dataclasses.replace(submission, status=status, message=message)
        with self._table.database.transaction():
            self._table.set_status(changed)
            self._events.publish(ResponsesChanged(changed.slug))
            if status in FINAL and changed.address and not self._config.current.why_no_mail:
                return self._mail(changed, changed.address, agent)
        return None

    def delete(self, slug: str, response_id: str) -> None:
        with self._table.database.transaction():
            self._table.delete_response(slug, response_id)
            self._outbox.forget_response(responses_topic(slug), response_id)
        self._events.publish(ResponsesChanged(slug))

    def receipt_path(self, response_id: str) -> str:
        return f"/receipt/{response_id}/{self._access.sign('receipt', response_id)}"

    def behind(self, response_id: str, signature: str) -> Submission:
        expected = self._access.sign("receipt", response_id)
        if not hmac.compare_digest(signature.encode(errors="replace"), expected.encode()):
            raise NotFound("This link is not valid.")
        return self.get(response_id)

    def _check_rate(self, form: Published, visitor: str, now: float) -> None:
        while self._visits and self._visits[0][0] < now - VISITOR_SECONDS:
            self._visits.popleft()
        too_eager = sum(address == visitor for _, address in self._visits) >= VISITOR_LIMIT
        if too_eager or self._table.submitted_since(form.slug, now - HOUR) >= self._config.current.responses_per_hour:
            raise TooMany("Too many responses have come in. Try again later.")

    def _mail(self, submission: Submission, address: str, agent: Agent) -> Delivery:
        t, title = translator(self._config.current.language), mail_title(submission.form)
        self._outbox.check_room()
        self._consent.seek([address], agent, t("forms.mail_purpose", title=title))
        subject = f"{title}: {t(f'forms.status_{submission.status}')}"
        link = (t("forms.see_receipt"), self._links.url(self.receipt_path(submission.id)))
        mail = compose(subject, [subject, submission.message or ""], t.language, link, t("forms.mail_reason"))
        topic = responses_topic(submission.slug)
        return self._consent.enqueue(Message("email", address, address, topic, mail, response_id=submission.id))
