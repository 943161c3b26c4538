"""Real Chromium for tests, with pages that fail their test on any script, console or CSP error."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import pytest
from playwright.sync_api import Browser, BrowserContext, ConsoleMessage, Page, Playwright, expect, sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_NO_BACKGROUND_TRAFFIC = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP ask.example.com 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
# Started for every profile, though no test sees them. They cost about a third of the time that opening a page takes.
_EXTRA_RENDERERS = ("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess")
# Chromium logs these itself, however well the page handles them: a daemon that is away, and the API's refusals.
_DAEMON_AWAY = re.compile(
    r"net::ERR_(CONNECTION_\w+|SOCKET_NOT_CONNECTED|EMPTY_RESPONSE|CONTENT_LENGTH_MISMATCH|INCOMPLETE_CHUNKED_ENCODING)"
    r"|^WebSocket connection to .* failed"
)
_REFUSAL = re.compile(r"^Failed to load resource: .* status of (400|401|404|409|507)")
PATIENCE_MS = 30_000
_LAG_MS = int(os.environ.get("ASKD_TEST_LAG", 0))


class OpenPage(Protocol):
    def __call__(self, url: str, **context_options: Any) -> Page: ...


def launch(playwright: Playwright, *flags: str) -> Browser:
    path = os.environ.get("ASKD_TEST_CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)
    return playwright.chromium.launch(executable_path=path, args=[*_NO_BACKGROUND_TRAFFIC, *flags])


def _without_extra_renderers(playwright: Playwright) -> str:
    """Chromium heeds only the last such flag, so this one has to repeat Playwright's own."""
    with launch(playwright) as browser:
        command = browser.new_browser_cdp_session().send("SystemInfo.getInfo")["commandLine"]
    return "--disable-features=" + ",".join([*re.findall(r"--disable-features=(\S+)", command), *_EXTRA_RENDERERS])


def _is_fault(message: ConsoleMessage) -> bool:
    if message.type != "error" or _DAEMON_AWAY.search(message.text):
        return False
    return not (_REFUSAL.search(message.text) and re.search("/(api|ui|r|f|i)/", message.location["url"]))


@pytest.fixture(scope="session")
def chromium() -> Iterator[Browser]:
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = launch(playwright, _without_extra_renderers(playwright))
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium: Browser) -> Iterator[OpenPage]:
    """Opens a URL in a browser profile of its own. For a second tab of that profile, use `page.context.new_page()`."""
    contexts: list[BrowserContext] = []
    faults: list[str] = []

    def open_in_new_profile(url: str, **context_options: Any) -> Page:
        defaults: dict[str, Any] = {"viewport": {"width": 1360, "height": 860}, "locale": "en-US"}
        context = chromium.new_context(**defaults | context_options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        if _LAG_MS:
            context.add_init_script(f"{Path(__file__).with_name('lag.js').read_text()}addLag({_LAG_MS});")
        context.on("console", lambda message: faults.append(message.text) if _is_fault(message) else None)
        context.on("weberror", lambda error: faults.append(error.error.stack or error.error.message))
        page = context.new_page()
        page.goto(url)
        return page

    yield open_in_new_profile
    for context in contexts:
        context.close()
    assert not faults, "The browser reported errors:\n" + "\n".join(faults)
