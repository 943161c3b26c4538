import asyncio
import contextlib
import time

import pytest

from ask_daemon.config.settings import Settings
from ask_daemon.config.sources import Config
from ask_daemon.model.messages import Delivery, Message
from ask_daemon.service.asks import Asks
from ask_daemon.service.channels import Channels
from ask_daemon.service.consent import Consent
from ask_daemon.service.outbox import Outbox
from ask_daemon.service.tasks import BackgroundTasks
from ask_daemon.store.asks import AskTable
from ask_daemon.store.channels import ChannelTable
from ask_daemon.store.consents import ConsentTable
from ask_daemon.store.database import Database
from ask_daemon.store.outbox import OutboxTable
from ask_daemon.surfaces.senders import senders
from tests.support.receivers import HttpReceiver, MailServer
from tests.support.waiting import run_async


@pytest.fixture
def receiver():
    with HttpReceiver() as server:
        yield server


@pytest.fixture
def mail():
    with MailServer() as server:
        yield server


@pytest.fixture
def attempt():
    """One attempt by a sender, with no outbox."""

    def run(send, medium, destination, payload, settings, *more, trusted=False):
        message = Message(medium, destination, "label", "topic", payload, trusted)
        delivery = Delivery("msg_1", message, "queued", 1, None, time.time(), None)
        run_async(send(delivery, Settings.model_validate(settings), *more))

    return run


@pytest.fixture
def parts(tmp_path):
    """A daemon's services on a real database, with a clock that the test moves. Use it inside a coroutine."""

    class Parts:
        def __init__(self, settings):
            self.now = time.time()
            self.config, self.tasks = Config(tmp_path / "config.json", {}), BackgroundTasks()
            self.config.update({"allowedDestinations": ["127.0.0.1"]} | settings)
            self.database = Database(tmp_path / "askd.db")
            self.asks = Asks(AskTable(self.database), self.config, lambda: self.now)
            self.outbox = Outbox(OutboxTable(self.database), self.config, self.tasks, self.asks.clock)
            self.outbox.senders |= senders(self.config)
            self.consent = consent = Consent(
                ConsentTable(self.database), self.asks, self.outbox, self.config, lambda ask: None
            )
            self.channels = Channels(ChannelTable(self.database), self.outbox, consent, self.config, self.asks.clock)

        async def work(self, after=0):
            """Move the clock, and make every attempt that is then due."""
            self.now += after
            self.outbox._sweep()
            while self.tasks._running:
                await asyncio.wait(self.tasks._running)
                self.outbox._sweep()

    @contextlib.contextmanager
    def make(**settings):
        made = Parts(settings)
        with contextlib.closing(made.database):
            yield made

    return make
