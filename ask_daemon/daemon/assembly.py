"""Which parts a daemon has, and what each is given."""

import asyncio
import contextlib
from pathlib import Path
from typing import Protocol

from ask_daemon.config.sources import Config
from ask_daemon.model.errors import StorageFailed
from ask_daemon.service.access import Access
from ask_daemon.service.asks import Asks
from ask_daemon.service.attachments import Attachments
from ask_daemon.service.channels import Channels
from ask_daemon.service.consent import Consent
from ask_daemon.service.forms import Forms, Library
from ask_daemon.service.forwarding import Forwarding
from ask_daemon.service.history import History
from ask_daemon.service.links import Links
from ask_daemon.service.outbox import Outbox
from ask_daemon.service.previous_answers import PreviousAnswers
from ask_daemon.service.recipients import Recipients
from ask_daemon.service.tasks import BackgroundTasks
from ask_daemon.service.timekeeper import Timekeeper
from ask_daemon.store.asks import AskTable
from ask_daemon.store.channels import ChannelTable
from ask_daemon.store.consents import ConsentTable
from ask_daemon.store.database import Database
from ask_daemon.store.forwards import ForwardTable
from ask_daemon.store.outbox import OutboxTable
from ask_daemon.store.published import PublishedTable
from ask_daemon.store.templates import TemplateFolder
from ask_daemon.surfaces.attention import Attention
from ask_daemon.surfaces.senders import senders
from ask_daemon.surfaces.viewers import Viewers
from ask_daemon.tools.audit import Audit
from ask_daemon.tools.families.people import callback_body
from ask_daemon.tools.specs.templates import STARTERS
from ask_daemon.web.state import Daemon
from ask_shim.places import Places
from ask_shim.runtime import Runtime


class Worker(Protocol):
    def start(self) -> None: ...
    def stop(self) -> None: ...


def assemble(places: Places, config: Config, database: Database, access: Access, runtime: Runtime) -> Daemon:
    stopping, tasks = asyncio.Event(), BackgroundTasks()
    asks = Asks(AskTable(database), config)
    templates = TemplateFolder(Path(runtime.data) / "templates")
    with contextlib.suppress(StorageFailed):  # the next start tries again
        templates.install(STARTERS)
    viewers = Viewers(database, stopping)
    history = History(asks, config)
    attention = Attention(asks, config, access, viewers, tasks, runtime.url, Path(places.runtime_folder))
    links = Links(access, config, runtime.url)
    outbox = Outbox(OutboxTable(database), config, tasks, asks.clock)
    outbox.senders |= senders(config)
    consent = Consent(ConsentTable(database), asks, outbox, config, attention.present)
    channels = Channels(ChannelTable(database), outbox, consent, config, asks.clock)
    forwarding = Forwarding(ForwardTable(database), asks, outbox, consent, links, config)
    attention.phone = forwarding
    recipients = Recipients(asks, outbox, consent, links, config, callback_body)
    history.on_deleted.append(recipients.forget)
    previous_answers = PreviousAnswers(database)
    history.on_filing.append(previous_answers.record)
    return Daemon(
        places=places,
        runtime=runtime,
        config=config,
        access=access,
        asks=asks,
        templates=templates,
        history=history,
        audit=Audit(Path(runtime.data), asks, history, config),
        attention=attention,
        links=links,
        outbox=outbox,
        consent=consent,
        recipients=recipients,
        channels=channels,
        forms=Forms(Library(PublishedTable(database), outbox, access, links, asks.clock), channels, consent, config),
        forwarding=forwarding,
        attachments=Attachments(asks, database, Path(runtime.data)),
        previous_answers=previous_answers,
        tasks=tasks,
        stopping=stopping,
    )


def workers(daemon: Daemon) -> list[Worker]:
    """The parts that work in the background."""
    timekeeper = Timekeeper(daemon.asks, daemon.config)
    return [
        timekeeper,
        daemon.audit,
        daemon.history,
        daemon.outbox,
        daemon.consent,
        daemon.recipients,
        daemon.forwarding,
    ]
