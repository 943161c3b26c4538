import contextlib

import pytest

from tests.chat.driver import connect, status
from tests.chat.fake_slack import FakeSlack
from tests.chat.fake_telegram import FakeTelegram
from tests.support.sandbox import Sandbox
from tests.support.waiting import until

FAKES = [FakeTelegram, FakeSlack]


@pytest.fixture(scope="package")
def running(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("chat")) as sandbox:
        yield sandbox.start()


@pytest.fixture
def askd(running):
    """One daemon for all of these tests, put back as it was after each."""
    running.configure(forwardMinutes=0, retrySeconds=0.05, chatDetail="full", language="auto", autoOpenBrowser=False)
    yield running
    for ask in running.asks("open"):
        running.owner("POST", f"/api/v1/asks/{ask['id']}/cancel")
    running.owner("PUT", "/api/v1/presence", {"away": False})
    assert "Traceback" not in running.log, running.log


@pytest.fixture(params=FAKES, ids=lambda fake: fake.name)
def service(request, askd):
    """Its tokens are in the settings, and nobody is paired."""
    with contextlib.closing(request.param()) as fake:
        askd.configure(**fake.settings)
        yield fake
        assert askd.owner("DELETE", f"/api/v1/chats/{fake.name}").status == 200
        askd.settings = {key: value for key, value in askd.settings.items() if key not in fake.settings}
        assert not fake.violations
        assert not any(secret in askd.log for secret in fake.secrets)


@pytest.fixture
def phone(askd, service):
    """Paired, and the daemon has heard that its greeting arrived: a fault that a test sets up hits what follows."""
    connect(askd, service)
    until(lambda: not status(askd, service)["queued"], "the greeting to be recorded")
    return service
