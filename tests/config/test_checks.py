"""A setting is saved only if what will use it accepts it."""

import json
import socket

import pytest
from playwright.sync_api import expect

from ask_daemon.config.sources import Config
from ask_daemon.model.errors import Invalid
from ask_daemon.store.database import Database
from ask_daemon.web.setting_checks import check_changes


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("ASKD_HOME", str(tmp_path))
    (tmp_path / "file").write_text("text")
    (tmp_path / "tokens.json").write_text('{"agent": "for-agents", "owner": "for-me"}')
    for name in ("foreign", "newer", "older"):
        (tmp_path / name).mkdir()
    (tmp_path / "foreign/askd.db").write_text("text")
    Database(tmp_path / "newer/askd.db", ["SELECT 1"] * 99).close()
    Database(tmp_path / "older/askd.db", ["CREATE TABLE t (c)"]).close()
    return Config(tmp_path / "config.json", {})


@pytest.mark.filterwarnings("ignore:'imghdr' is deprecated")  # Apprise imports it
@pytest.mark.filterwarnings("ignore::ResourceWarning")  # create_server leaves its socket open on a TypeError
@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("tools", "core,peple", 'no toolset "peple"'),
        ("host", "127.0.0.1\0", "Cannot listen"),
        ("dataDir", "file", "Cannot write"),
        ("dataDir", "file/inner", "Cannot write"),
        ("dataDir", "~no-such-user/data", "home"),
        ("dataDir", "foreign", "not an SQLite file"),
        ("dataDir", "newer", "newer askd"),
        ("mailFrom", "askd", "sender's address"),
        ("smtpHost", "localhost:25", "no port"),
        ("smtpCaFile", "missing.pem", "No such file"),
        ("pushUrls", "nosuch://s3cret", "does not understand URL 1"),
        ("authToken", "for-me", "must differ"),
        ("admin_token", "for-agents", "must differ"),
    ],
)
def test_refused(config, key, value, cause):
    with pytest.raises(Invalid, match=cause) as refusal:
        check_changes(config, {key: value})
    assert "s3cret" not in str(refusal.value)


def test_accepted_and_nothing_is_made_or_migrated(config, tmp_path):
    before = (tmp_path / "older/askd.db").read_bytes()
    config.update({"tools": "peple"})  # as by hand; it must not stand in the way of other changes
    for folder in ("new/data", "older", None):
        check_changes(config, {"dataDir": folder, "host": "localhost", "port": 0, "mailFrom": "Äskd <a@bücher.de>"})
    check_changes(config, {"smtpHost": "::1", "smtpUser": "apikey", "tools": ""})
    assert not (tmp_path / "new").exists() and (tmp_path / "older/askd.db").read_bytes() == before


def test_a_port_that_is_taken_is_refused(config):
    with socket.create_server(("127.0.0.1", 0)) as other, pytest.raises(Invalid, match="already in use"):
        check_changes(config, {"port": other.getsockname()[1]})


def test_the_command_checks_too_and_says_where_the_history_stays(askd):
    refused = askd.run("config", "set", "tools", "core,peple")
    assert refused.returncode and "peple" in refused.stderr
    askd.start()
    assert askd.run("config", "set", "port", askd.url.rpartition(":")[2]).returncode == 0  # its own
    assert f"history stays in {askd.home}" in askd.run("config", "set", "dataDir", "elsewhere").stderr
    assert "history" not in askd.run("config", "unset", "dataDir").stderr
    askd.configure(mailFrom="askd")
    assert "Set mailFrom" in askd.run("config").stderr


def test_the_page_refuses_warns_and_follows_the_file(askd, open_page):
    page = open_page(askd.start().link())
    page.wait_for_selector("main h1")
    page.goto(f"{askd.url}/admin/settings")
    for value, shown in (("tokens.json/data", "#dataDir-error"), ("elsewhere", "#dataDir-help")):
        assert "dataDir" not in json.loads((askd.home / "config.json").read_text())
        page.locator("#dataDir").fill(value)
        page.locator("#dataDir").press("Enter")
        expect(page.locator(shown)).to_contain_text("Cannot write" if "/" in value else f"stays in {askd.home}")
        expect(page.locator("#dataDir")).to_have_value(value)
    expect(page.locator("#dataDir-error")).to_have_count(0)

    page.wait_for_load_state("networkidle")
    askd.configure(theme="dark", tools="peple")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    expect(page.locator(".settings > .error")).to_contain_text("peple")
