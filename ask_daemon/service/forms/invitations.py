"""Who may answer a private form. Each link is derived from its invitation, so none is stored."""

import dataclasses
import hmac
import secrets
from collections.abc import Sequence

from ask_daemon.config.sources import Config
from ask_daemon.model.ask import Agent
from ask_daemon.model.base import shorten
from ask_daemon.model.errors import Conflict, NotFound, TooMany
from ask_daemon.model.events import DeliveryUpdated, FormChanged
from ask_daemon.model.messages import Delivery, Message
from ask_daemon.model.published import Invitation, Published
from ask_daemon.render.agents import client_title
from ask_daemon.render.i18n import translator
from ask_daemon.render.mail import compose, mail_title
from ask_daemon.service.access import Access
from ask_daemon.service.consent import REFUSED, Consent
from ask_daemon.service.events import Events
from ask_daemon.service.forms.library import invitations_topic
from ask_daemon.service.links import Links
from ask_daemon.service.outbox import Outbox
from ask_daemon.store.published import PublishedTable

MAX_INVITATIONS = 1_000


class Invitations:
    def __init__(
        self,
        table: PublishedTable,
        events: Events,
        outbox: Outbox,
        access: Access,
        links: Links,
        consent: Consent,
        config: Config,
    ) -> None:
        self._table, self._events, self._outbox, self._access, self._links = table, events, outbox, access, links
        self._consent, self._config = consent, config
        events.subscribe_in_transaction(DeliveryUpdated, lambda event: self._follow(event.delivery))

    def of(self, slug: str) -> list[Invitation]:
        return self._table.invitations(slug)

    def offering_links(self) -> list[str]:
        """The slugs of the forms with invitations that the owner must pass on by hand."""
        return self._table.offering_links()

    def invite(self, form: Published, addresses: Sequence[str], agent: Agent, note: str = "") -> list[Invitation]:
        """Those made or mailed anew: none of anyone who has answered, or whose mail is out or on its way."""
        if not form.private:
            raise Conflict("This form is public, so share its url. Invitations are for a form with a @private line.")
        if form.closed:
            raise Conflict("The owner has closed this form.")
        known = {invitation.address: invitation for invitation in self._table.invitations(form.slug)}
        if len(known.keys() | addresses) > MAX_INVITATIONS:
            raise TooMany(f"A form takes {MAX_INVITATIONS:,} invitations, which is the limit.")
        due = []
        for address in dict.fromkeys(addresses):
            earlier = known.get(address)
            if earlier is None or earlier.revoked:
                due.append(Invitation(form.slug, address, secrets.token_hex(8)))
            elif earlier.needs_passing_on:
                due.append(earlier)
        with self._table.database.transaction():
            if not self._config.current.why_no_mail:
                self._outbox.check_room()
                self._consent.seek((invitation.address for invitation in due), agent, form.title)
                due = [self._mail(form, invitation, agent, note) for invitation in due]
            for invitation in due:
                self._table.save_invitation(invitation)
            if any(one.mail == "unmailed" and one != known.get(one.address) for one in due):
                self._table.set_offers_links(form.slug, True)
            self._events.publish(FormChanged(form.slug))
        return due

    def revoke(self, slug: str, who: str) -> Invitation:
        """`who` is an address or an invitation's id."""
        found = next((one for one in self._table.invitations(slug) if who.lower() in (one.address, one.id)), None)
        if found is None:
            raise NotFound(f'"{shorten(who, 80)}" has no invitation to this form. list_invites shows who has.')
        if found.answered:
            raise Conflict(f"{found.address} has already answered, and nothing says which response is theirs.")
        with self._table.database.transaction():
            self._table.save_invitation(dataclasses.replace(found, revoked=True))
            if found.message_id:
                self._outbox.withdraw(found.message_id)
            self._events.publish(FormChanged(slug))
        return self._table.invitations(found.id, "id")[0]

    def dismiss_links(self, form: Published) -> None:
        """The owner has passed them on, or will not."""
        self._table.set_offers_links(form.slug, False)
        self._events.publish(FormChanged(form.slug))

    def link(self, invitation: Invitation) -> str:
        return self._links.url(f"/i/{invitation.id}/{self._signature(invitation.id)}")

    def behind(self, invitation_id: str, signature: str) -> Invitation:
        is_signed = hmac.compare_digest(signature.encode(errors="replace"), self._signature(invitation_id).encode())
        found = self._table.invitations(invitation_id, "id") if is_signed else []
        if not found or found[0].revoked:
            raise NotFound("This link is not valid.")
        return found[0]

    def _signature(self, invitation_id: str) -> str:
        return self._access.sign("invitation", invitation_id)

    def _mail(self, form: Published, invitation: Invitation, agent: Agent, note: str) -> Invitation:
        t = translator(self._config.current.language)
        title = mail_title(form.document.form)
        paragraphs = [t("forms.invited", agent=client_title(agent.name)), title, note, t("forms.private_lead")]
        mail = compose(title, paragraphs, t.language, (t("mail.open"), self.link(invitation)), t("forms.once"))
        address = invitation.address
        if invitation.message_id:  # or the failed one could be sent again too
            self._outbox.withdraw(invitation.message_id)
        delivery = self._consent.enqueue(Message("email", address, address, invitations_topic(form.slug), mail))
        return dataclasses.replace(invitation, mail=delivery.status, error=delivery.error, message_id=delivery.id)

    def _follow(self, delivery: Delivery) -> None:
        for invitation in self._table.invitations(delivery.id, "message_id"):
            # Withdrawn by closing the form, it must still reach its person if the form is reopened.
            mail = "unmailed" if delivery.status == "withdrawn" and not invitation.revoked else delivery.status
            self._table.save_invitation(dataclasses.replace(invitation, mail=mail, error=delivery.error))
            if mail == "unmailed" or (mail == "failed" and delivery.error != REFUSED):
                self._table.set_offers_links(invitation.slug, True)
