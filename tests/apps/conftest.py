import contextlib
import subprocess

import pytest
from anyio.from_thread import start_blocking_portal

from tests.apps.hosting import Host, serving
from tests.support.sandbox import ROOT, Sandbox


@pytest.fixture(scope="package")
def _running(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("apps")) as sandbox:
        yield sandbox.configure(appsForAgentTokens=True).start()


@pytest.fixture
def daemon(_running):
    """A running daemon with no open asks, whose owner lets every agent's token draw asks."""
    for ask in _running.asks("open"):
        _running.owner("POST", f"/api/v1/asks/{ask['id']}/cancel")
    return _running


@pytest.fixture(scope="package")
def _script():
    if not (ROOT / "node_modules/@modelcontextprotocol/ext-apps").exists():
        pytest.skip("The MCP Apps bridge is not installed; run `npm install`")
    command = [ROOT / "node_modules/.bin/esbuild", "--bundle", "--format=esm", "--log-level=error"]
    return subprocess.check_output([*command, ROOT / "tests/apps/host.js"])


@pytest.fixture
def open_host(_script, open_page):
    with contextlib.ExitStack() as stack:
        portal = stack.enter_context(start_blocking_portal())

        def connect(askd, *flags, over="stdio", **context_options):
            url = stack.enter_context(portal.wrap_async_context_manager(serving(askd, _script, flags)))
            return Host(stack.enter_context(open_page(url, **context_options)), over)

        yield connect


@pytest.fixture
def host(daemon, open_host):
    return open_host(daemon, "--tools", "all")
