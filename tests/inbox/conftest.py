import pytest

from tests.inbox.driving import armed
from tests.support.sandbox import Sandbox


@pytest.fixture(scope="package")
def _running(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("inbox")) as sandbox:
        yield sandbox.start()


@pytest.fixture
def daemon(_running):
    """A running daemon with no asks, no fake agents and plain settings. It is reused, since a start takes seconds."""
    _running.settings = {}
    _running.configure(autoOpenBrowser=False, notification=False)
    for ask in _running.asks("open"):
        _running.owner("POST", f"/api/v1/asks/{ask['id']}/cancel")
    while _running.fake_agents:
        _running.fake_agents.pop().report("ended")
    _running.owner("DELETE", "/ui/history")
    return _running


@pytest.fixture(scope="package")
def shim(_running):
    return _running.shim("--wait-budget", "3600")


@pytest.fixture(params=["desktop", "phone"])
def device(request):
    """Options for `open_page`."""
    return {"viewport": {"width": 390, "height": 800}, "has_touch": True} if request.param == "phone" else {}


@pytest.fixture
def call(daemon, shim, open_page, device):
    """Calls `ask_user` through a real shim; an armed page on the ask, its id, and the id of the waiting call."""

    def begin(arguments):
        request_id = shim.begin("ask_user", arguments)
        ask_id = daemon.waiting()
        return armed(open_page(daemon.link(ask_id), **device)), ask_id, request_id

    return begin


@pytest.fixture
def show(daemon, open_page):
    """Opens an ask and a signed-in page on it; both."""

    def show_ask(arguments, **context_options):
        ask_id = daemon.ask(arguments)
        page = open_page(daemon.link(ask_id), **context_options)
        page.wait_for_selector(".form")
        return page, ask_id

    return show_ask
