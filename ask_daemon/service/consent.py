"""The owner's say over who gets mail, so that an agent cannot name its own mailbox as the approver."""

import dataclasses
import logging
from collections.abc import Iterable

from ask_daemon.config.sources import Config
from ask_daemon.model.actor import ASKD, Via
from ask_daemon.model.ask import Agent, Ask, Caller, Proposal
from ask_daemon.model.blocks import Callout, Paragraph
from ask_daemon.model.errors import AskdError
from ask_daemon.model.events import AdminEvent, AskSettled, RoutingChanged, SettingsChanged, ShowRequested
from ask_daemon.model.form import Form, Option, Question
from ask_daemon.model.messages import Delivery, Message
from ask_daemon.render.i18n import translator
from ask_daemon.service.alarm import Alarm
from ask_daemon.service.asks import Asks
from ask_daemon.service.events import Events
from ask_daemon.service.outbox import Outbox
from ask_daemon.store.consents import ConsentTable

log = logging.getLogger(__name__)

REFUSED = "The owner did not allow mail to this address."
REFUSAL_DAYS = 7


def refusal_sentence(addresses: Iterable[str]) -> str:
    """For the agent."""
    return (
        f"The owner did not allow mail to {', '.join(addresses)}, so do not try again: a refusal stands for "
        f"{REFUSAL_DAYS} days, unless the owner adds the address to mailAllowed."
    )


class Consent:
    def __init__(self, table: ConsentTable, events: Events, asks: Asks, outbox: Outbox, config: Config) -> None:
        self._table, self._events, self._asks, self._outbox, self._config = table, events, asks, outbox, config
        self._database = table.database
        self._alarm = Alarm(self._sweep)
        events.subscribe_in_transaction(AskSettled, lambda event: self._decide(event.ask))
        self._stop_releasing = events.subscribe(SettingsChanged, lambda _: self._release_allowed())
        for kind in (RoutingChanged, AdminEvent, SettingsChanged):
            events.subscribe(kind, lambda _: self._alarm.ring_within(0))

    def start(self) -> None:
        self._save_allowed()
        self._release_allowed()
        self._alarm.start()

    def stop(self) -> None:
        self._alarm.stop()
        self._stop_releasing()

    def seek(self, addresses: Iterable[str], agent: Agent, purpose: str) -> None:
        """Ask the owner, once, about those of `addresses` that are new. Call it before mailing them."""
        asked = self._table.pending().keys() | self._table.refused_since(self._oldest_refusal())
        settings = self._config.current
        new = [name for name in dict.fromkeys(addresses) if name not in asked and not self._outbox.may_mail(name)]
        if not new:
            return
        t = translator(settings.language)
        # Escaped, so that a look-alike letter from another alphabet shows.
        options = tuple(
            Option(id=address, label=address.encode("ascii", "backslashreplace").decode()) for address in new
        )
        # With several, the owner picks: an agent could list its own mailbox beside a real approver's.
        question = (
            Question(id="q1", kind="approve", text=f"`{options[0].label}`")
            if len(options) == 1
            else Question(id="q1", kind="multi", text=t("consent.pick"), options=options, required=False)
        )
        form = Form(
            title=t("consent.title", count=len(new)),
            subtitle=t("consent.purpose", purpose=purpose),
            blocks=(
                Callout(variant="warn", text=t("consent.warning")),
                Paragraph(text=t("consent.stands", days=REFUSAL_DAYS)),
            ),
            questions=(question,),
        )
        # No agent learns this ask's id, so none can cancel it or be offered it as a dialog.
        proposal = Proposal(form, "mail consent", {"addresses": new}, timeout_seconds=0)
        with self._database.transaction():
            ask, _ = self._asks.open(proposal, Caller(agent, keeps_id=True))
            self._table.add(new, ask.id)
            self._events.publish(ShowRequested(ask))

    def ask_about(self, address: str) -> str | None:
        """The id of the open ask on which its mail waits."""
        return self._table.ask_about(address)

    def is_refused(self, address: str) -> bool:
        """Whether mail to it would be held with nobody left to decide."""
        return not self.ask_about(address) and not self._outbox.may_mail(address)

    def enqueue(self, message: Message) -> Delivery:
        """Mail to a refused address fails at once, or it would be held for ever."""
        with self._database.transaction():
            delivery = self._outbox.enqueue(message)
            if delivery.status == "held" and self.is_refused(message.destination):
                self._outbox.refuse(message.destination, REFUSED)
                return dataclasses.replace(delivery, status="failed", error=REFUSED)
        return delivery

    def _oldest_refusal(self) -> float:
        return self._asks.clock() - REFUSAL_DAYS * 24 * 3600

    def _decide(self, ask: Ask) -> None:
        for address in self._table.addresses_in(ask.id):
            if any(answer.approved or address in answer.selected for _, answer in ask.answered):
                self._table.allow(address)
                self._outbox.release(address)
                self._database.after_commit(self._save_allowed)
                continue
            self._table.forget(address)
            self._outbox.refuse(address, REFUSED)
            if ask.response and ask.response.by and ask.response.via != Via.WINDOW_CLOSED:
                self._table.log_refusal(address, self._asks.clock(), self._oldest_refusal())

    def _sweep(self) -> None:
        """Withdraw each ask that has no address left to decide on."""
        if not (pending := self._table.pending()):
            return
        wanted = self._table.wanted()
        needed = {ask_id for name, ask_id in pending.items() if name in wanted and not self._outbox.may_mail(name)}
        for ask_id in set(pending.values()) - needed:
            self._release_allowed()  # first, since a withdrawal fails what is still held
            self._asks.cancel(ask_id, ASKD)

    def _save_allowed(self) -> None:
        """In the config file, where the owner can see them and take them out again."""
        if allowed := self._table.allowed():
            try:
                self._config.update(
                    {"mailAllowed": list(dict.fromkeys([*self._config.current.mail_allowed, *allowed]))}
                )
                for address in filter(self._config.current.allows_mail_to, allowed):  # unless a variable overrides
                    self._table.forget(address)
            except AskdError as error:
                log.warning("The newly allowed addresses are not saved yet. %s", error)

    def _release_allowed(self) -> None:
        for address in self._outbox.held_addresses():
            if self._config.current.allows_mail_to(address):
                self._outbox.release(address)
