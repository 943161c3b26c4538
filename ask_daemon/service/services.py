"""The services of one daemon, and what each is given."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ask_daemon.config.sources import Config
from ask_daemon.model.ask import Ask
from ask_daemon.model.events import SettingsChanged
from ask_daemon.service.access import Access
from ask_daemon.service.agent_messages import AgentMessages
from ask_daemon.service.agents import Agents
from ask_daemon.service.asks import Asks
from ask_daemon.service.attachments import Attachments
from ask_daemon.service.audit import Audit
from ask_daemon.service.channels import Channels
from ask_daemon.service.chats import Chat
from ask_daemon.service.compactor import Compactor
from ask_daemon.service.consent import Consent
from ask_daemon.service.events import Events
from ask_daemon.service.forms import Forms
from ask_daemon.service.history import History
from ask_daemon.service.links import Links
from ask_daemon.service.outbox import Outbox
from ask_daemon.service.phone_health import PhoneHealth
from ask_daemon.service.presence import Presence
from ask_daemon.service.previous_answers import PreviousAnswers
from ask_daemon.service.recipients import Recipients
from ask_daemon.service.rules import Rules
from ask_daemon.service.shown import Shown
from ask_daemon.service.tasks import BackgroundTasks
from ask_daemon.service.timekeeper import Timekeeper
from ask_daemon.store.agents import AgentMessageTable, AgentTable
from ask_daemon.store.artifacts import Artifacts, Backlog
from ask_daemon.store.asks import AskTable
from ask_daemon.store.attachments import AttachmentTable
from ask_daemon.store.channels import ChannelTable
from ask_daemon.store.chats import ChatTable
from ask_daemon.store.compaction import Compaction
from ask_daemon.store.consents import ConsentTable
from ask_daemon.store.database import Database
from ask_daemon.store.history import HistoryTable
from ask_daemon.store.outbox import OutboxTable
from ask_daemon.store.published import PublishedTable
from ask_daemon.store.rules import RuleTable
from ask_daemon.store.shown import ShownTable


@dataclass(frozen=True)
class Services:
    config: Config
    events: Events
    tasks: BackgroundTasks
    access: Access
    links: Links
    asks: Asks
    agents: Agents
    agent_messages: AgentMessages
    presence: Presence
    phone_health: PhoneHealth
    timekeeper: Timekeeper
    attachments: Attachments
    history: History
    compactor: Compactor
    rules: Rules
    previous_answers: PreviousAnswers
    audit: Audit
    outbox: Outbox
    shown: Shown
    consent: Consent
    recipients: Recipients
    channels: Channels
    forms: Forms
    open_chat: Callable[[str], Chat]  # by its service's name


def create_services(
    database: Database,
    events: Events,
    config: Config,
    access: Access,
    *,
    url: str,
    data: Path,
    recorded_result: Callable[[Ask], object],
    callback_body: Callable[[Ask], Mapping[str, Any]],
    clock: Callable[[], float] = time.time,
) -> Services:
    """`recorded_result` and `callback_body` speak a tool's dialect, which no service knows."""
    config.on_reload = lambda: events.notify(SettingsChanged())
    tasks, links = BackgroundTasks(), Links(access, config, url)
    asks = Asks(AskTable(database), events, config, clock)
    agents, presence = Agents(AgentTable(database), events, clock), Presence(database, events)
    history = History(HistoryTable(database), events, asks, config)
    outbox = Outbox(OutboxTable(database), events, config, tasks, clock)
    shown = Shown(ShownTable(database), events, outbox)
    consent = Consent(ConsentTable(database), events, asks, outbox, config)
    channels = Channels(ChannelTable(database), events, outbox, consent, config, clock)
    return Services(
        config=config,
        events=events,
        tasks=tasks,
        access=access,
        links=links,
        asks=asks,
        agents=agents,
        agent_messages=AgentMessages(AgentMessageTable(database), events, agents, asks, presence, tasks),
        presence=presence,
        phone_health=PhoneHealth(events, outbox, clock),
        timekeeper=Timekeeper(events, asks, config),
        attachments=Attachments(AttachmentTable(database), asks, data),
        history=history,
        compactor=Compactor(Compaction(database), AgentTable(database), events),
        rules=Rules(RuleTable(database), events, asks, agents, history),
        previous_answers=PreviousAnswers(database, events),
        audit=Audit(Artifacts(data), Backlog(database), events, asks, history, config, recorded_result),
        outbox=outbox,
        shown=shown,
        consent=consent,
        recipients=Recipients(AskTable(database), events, asks, outbox, shown, consent, links, config, callback_body),
        channels=channels,
        open_chat=lambda service: Chat(ChatTable(database, service), events, clock),
        forms=Forms(PublishedTable(database), events, outbox, access, links, channels, consent, config, clock),
    )
