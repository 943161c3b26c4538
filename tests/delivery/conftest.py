import functools
import time

import pytest

from ask_daemon.config.settings import Settings
from ask_daemon.model.messages import Delivery, Message
from tests.support.daemon import unstarted_daemon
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
def parts(tmp_path, monkeypatch):
    return functools.partial(unstarted_daemon, tmp_path, monkeypatch)
