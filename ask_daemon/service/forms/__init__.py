"""Published forms: the only writer of them, their responses and their invitations."""

from collections.abc import Callable

from ask_daemon.config.sources import Config
from ask_daemon.service.access import Access
from ask_daemon.service.channels import Channels
from ask_daemon.service.consent import Consent
from ask_daemon.service.events import Events
from ask_daemon.service.forms.dispatch import Dispatch
from ask_daemon.service.forms.invitations import Invitations
from ask_daemon.service.forms.library import Library
from ask_daemon.service.forms.responses import Responses
from ask_daemon.service.links import Links
from ask_daemon.service.outbox import Outbox
from ask_daemon.store.published import PublishedTable


class Forms:
    def __init__(
        self,
        table: PublishedTable,
        events: Events,
        outbox: Outbox,
        access: Access,
        links: Links,
        channels: Channels,
        consent: Consent,
        config: Config,
        clock: Callable[[], float],
    ) -> None:
        self.library = Library(table, events, outbox, access, links, clock)
        self.invitations = Invitations(table, events, outbox, access, links, consent, config)
        self.dispatch = Dispatch(table, events, outbox, channels, config)
        self.responses = Responses(table, events, outbox, access, links, self.dispatch, consent, config, clock)
