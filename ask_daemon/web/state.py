"""The parts of a running daemon, as request handlers see them."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from ask_daemon.config.sources import Config
from ask_daemon.model.ask import Caller
from ask_daemon.service.access import Access
from ask_daemon.service.asks import Asks
from ask_daemon.service.attachments import Attachments
from ask_daemon.service.channels import Channels
from ask_daemon.service.consent import Consent
from ask_daemon.service.forms import Forms
from ask_daemon.service.forwarding import Forwarding
from ask_daemon.service.history import History
from ask_daemon.service.links import Links
from ask_daemon.service.outbox import Outbox
from ask_daemon.service.previous_answers import PreviousAnswers
from ask_daemon.service.recipients import Recipients
from ask_daemon.service.tasks import BackgroundTasks
from ask_daemon.store.templates import TemplateFolder
from ask_daemon.surfaces.attention import Attention
from ask_daemon.tools.audit import Audit
from ask_daemon.tools.base import Call
from ask_shim.places import Places
from ask_shim.runtime import Runtime


@dataclass(frozen=True)
class Daemon:
    places: Places
    runtime: Runtime
    config: Config
    access: Access
    asks: Asks
    history: History
    audit: Audit
    templates: TemplateFolder
    attention: Attention
    links: Links
    outbox: Outbox
    consent: Consent
    recipients: Recipients
    channels: Channels
    forms: Forms
    forwarding: Forwarding
    attachments: Attachments
    previous_answers: PreviousAnswers
    tasks: BackgroundTasks
    stopping: asyncio.Event

    def call_by(self, caller: Caller, pause: Callable[[asyncio.Future[Any]], Awaitable[None]] | None = None) -> Call:
        return Call(caller, self.asks, self.templates, self.config, self.channels, self.forms, pause=pause)
