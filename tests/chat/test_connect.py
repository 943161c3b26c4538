"""The guided set-up, at a terminal and on the settings page."""

import json
import os
import re
import select
import signal

import pytest
from playwright.sync_api import expect

from tests.chat.driver import status
from tests.chat.fake import STRANGER
from tests.inbox.driving import hold
from tests.support.waiting import PATIENCE

CODE = r"\b[2-9A-Z]{12}\b"


@pytest.fixture
def tokens(askd, service):
    """The service's tokens, taken out of the settings."""
    keys = [key for key in service.settings if key.endswith("Token")]
    askd.configure(**dict.fromkeys(keys))
    return [service.settings[key] for key in keys]


def pair(service, text, **who):
    link = re.search(r"https://t\.me/\w+\?start=\w+", text)
    service.pair({"code": re.search(CODE, text)[0], "link": link and link[0]}, **who)


def save(askd, service, *tokens):
    return askd.owner("PUT", f"/api/v1/chats/{service.name}/tokens", {"tokens": tokens})


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_at_a_terminal_wrong_tokens_are_asked_for_again_and_none_is_echoed(askd, service, tokens):
    keyboard, terminal = os.openpty()
    child = askd.spawn(
        *(askd.programs / "askd", "connect", service.name),
        **dict.fromkeys(("stdin", "stdout", "stderr"), terminal),
        start_new_session=True,
    )
    screen = b""

    def see(words):
        nonlocal screen
        start = len(screen)
        while words.encode() not in screen[start:]:
            assert select.select([keyboard], [], [], PATIENCE)[0], screen
            screen += os.read(keyboard, 65536)
        return screen[start:].decode(errors="replace")

    def paste(text, then="as you paste"):
        os.write(keyboard, f"{text}\n".encode())
        return see(then)

    opening = see("as you paste")
    if service.name == "slack":
        assert json.loads(opening[opening.index("{") : opening.rindex("}") + 1])["settings"]["socket_mode_enabled"]
    assert "That is n" in paste("shop_bot")
    assert "refuses the token" in [paste(f"{token}x") for token in tokens][-1]
    for token in tokens[:0:-1]:
        assert "the other token" in paste(f' "{token}" ')
    shown = paste(f"\u201c{tokens[0]}\u201d ", then="Waiting")
    assert ("\u2588" in shown) == (service.name == "telegram")
    pair(service, shown)
    see("a test message was sent")
    assert child.wait(PATIENCE) == 0 and service.all("This is a test")
    assert not any(secret.encode() in screen for secret in service.secrets)
    os.close(keyboard), os.close(terminal)


def test_from_a_pipe_a_missing_or_refused_token_is_an_error(askd, service, tokens):
    missing = askd.run("connect", service.name, "--print")
    assert missing.returncode and not missing.stdout and "Token first" in missing.stderr
    refused = askd.run("connect", service.name, input="".join(f"{token}x\r\n\r\n" for token in tokens))
    assert refused.returncode and "refuses the token" in refused.stderr
    assert "none was given" in askd.run("connect", service.name).stderr


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
def test_tokens_that_are_set_are_not_asked_for_and_ctrl_c_cancels_the_code(askd, service):
    child = askd.begin("connect", service.name, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert any("Waiting" in line for line in child.stdout) and status(askd, service)["pairing"]
    child.send_signal(signal.SIGINT)
    assert "Traceback" not in child.communicate(timeout=PATIENCE)[1]
    assert child.returncode and not status(askd, service)["pairing"]


def test_tokens_are_taken_as_pasted_or_refused_with_the_cause(askd, service, tokens):
    for shape in ("{}", " {}\r\n", "'{}'", '" {} "', "`{}`", "\ufeff{}\u200b", "\u00a0{}\u3000", "<{}>"):
        assert save(askd, service, *(shape.format(token) for token in reversed(tokens))).status == 200
        assert json.loads((askd.home / "config.json").read_text()).items() >= service.settings.items()
    first, other = tokens[0], "xoxb-1-hush" if service.name == "telegram" else "12:hush"
    for given, cause in [
        ([f"{first[:20]} {first[20:]}"], "a space"),
        ([f"Token: {first}"], "a space"),
        ([first, first], "same kind"),
        ([other], "That is n"),
        (["xoxp-1-hush"], "That is n"),
        ([f"{first}\u2026"], "must be the token"),
        ([], "one or more"),
    ]:
        refusal = save(askd, service, *given)
        assert refusal.status == 400 and cause in refusal.json["error"]
        assert not any(secret in refusal.text for secret in (*service.secrets, "hush"))
    assert json.loads((askd.home / "config.json").read_text()).items() >= service.settings.items()


def test_the_settings_page_connects_shows_a_fault_and_disconnects(askd, service, tokens, open_page):
    page = open_page(askd.link())
    page.get_by_role("link", name="Settings").click()
    section = page.get_by_role("region", name=service.name)

    def submit(values):
        for box, value in zip(section.locator("input").all(), values, strict=True):
            box.fill(value)
        section.get_by_role("button", name="Continue").click()

    section.get_by_role("button", name="Connect", exact=True).click()
    submit([f"{token}x" for token in tokens])
    expect(section.get_by_role("alert")).to_contain_text("refuses the token")
    submit([f' "{token}"' for token in reversed(tokens)])
    cancelled = section.locator(".pairing").inner_text()
    cancelling = hold(page, "**/api/v1/chats/*/pairing")
    section.get_by_role("button", name="Cancel").click()
    section.get_by_role("button", name="Connect", exact=True).click()  # it waits its turn
    route = cancelling()
    reply = route.fetch()
    assert not status(askd, service)["pairing"]
    route.fulfill(response=reply)
    pair(service, cancelled, who=STRANGER)
    pair(service, section.locator(".pairing").inner_text())
    service.shown("This is a test")
    expect(section).to_contain_text("Connected to")
    expect(section.locator(".pairing")).to_have_count(0)
    assert [box.input_value() for box in section.locator("input").all()] == [""] * len(tokens)
    assert not any(secret in page.content() for secret in service.secrets)

    service.revoked = True
    askd.ask("Anyone?")
    expect(section).to_contain_text("revoked")
    section.get_by_role("button", name="Disconnect").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(section).to_contain_text("Not connected")
    assert len(status(askd, service)["missingTokens"]) == len(tokens)
