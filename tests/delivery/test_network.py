"""The guard and the HTTP sender. Only the test's own server is ever a target; other addresses are only classified."""

import socket

import pytest
from aiohttp.abc import AbstractResolver
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from ask_daemon.config.settings import Settings
from ask_daemon.model.errors import Invalid
from ask_daemon.model.messages import TryLater, Undeliverable
from ask_daemon.surfaces import webhook
from ask_daemon.surfaces.network import check_url
from tests.support.receivers import HttpReceiver

NOT_PUBLIC = """127.0.0.1 localhost LOCALHOST. a.localhost 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.0.1
    100.64.0.1 224.0.0.1 192.0.0.8 2130706433 0x7f.1 0177.0.0.1 127.1 0 １２７.０.０.１ example.com@127.0.0.1
    [::1] [::] [fe80::1] [fd00::1] [fec0::1] [ff0e::1] [::ffff:127.0.0.1] [::127.0.0.1] [64:ff9b::10.0.0.1]
    [64:ff9b:1::1] [2002:7f00:1::] [2001::1]"""
LOOPBACK = {"allowedDestinations": ["127.0.0.1"]}


class ToLoopback(AbstractResolver):
    async def resolve(self, host, port=0, family=0):
        return [{"hostname": host, "host": "127.0.0.1", "port": port, "family": socket.AF_INET, "proto": 0, "flags": 0}]

    async def close(self):
        pass


@pytest.fixture
def call(attempt):
    def run(url, settings=LOOPBACK, **options):
        attempt(webhook.send, "webhook", url, {"body": {"ok": "да"}}, settings, ToLoopback(), **options)

    return run


@pytest.mark.parametrize("host", NOT_PUBLIC.split())
def test_a_url_that_is_plainly_not_public_is_refused_unquoted(host):
    with pytest.raises(Invalid, match="allowedDestinations") as refusal:
        check_url(f"http://{host}/s3cret", Settings())
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize("host", ["example.com", "bücher.example", "8.8.8.8", "[2600::1]", "[64:ff9b::8.8.8.8]"])
def test_a_public_url_passes(host):
    assert check_url(f"https://{host}:8443/hook", Settings()) is None


@pytest.mark.parametrize(
    "url", ["", "example.com", "ftp://example.com", "http://", "http://a:0", "http://a:x", "http://[", "http://[]@"]
)
def test_what_is_not_an_http_url(url):
    with pytest.raises(Invalid, match="full http"):
        check_url(url, Settings())


@given(st.text("[]:@/\\.%#?019afx。 \0\né", max_size=20))
def test_any_text_is_passed_or_refused_cleanly(text):
    try:
        check_url(f"http://{text}", Settings())
    except Invalid as error:
        assert str(error).startswith(("it ", "its "))


@pytest.mark.parametrize("allowed", [[], ["other.example.com", "example.com", "10.0.0.0/8"]])
def test_a_name_that_resolves_to_loopback_is_never_connected_to(call, receiver, allowed):
    with pytest.raises(Undeliverable, match="allowedDestinations"):
        call(f"http://hooks.example.com:{receiver.port}/", {"allowedDestinations": allowed})
    assert receiver.requests == []


@pytest.mark.parametrize("entry", ["Hooks.Example.com", "127.0.0.1", "127.0.0.0/8"])
def test_the_owner_can_allow_a_name_an_address_or_a_network(call, receiver, entry):
    call(f"http://hooks.example.com:{receiver.port}/", {"allowedDestinations": entry})
    assert receiver.next().json == {"ok": "да"}


def test_the_owners_own_destination_needs_no_entry(call, receiver):
    call(receiver.url, {}, trusted=True)
    assert "webhook-signature" not in receiver.next().headers


def test_neither_a_redirect_nor_a_proxy_is_followed(call, receiver, monkeypatch):
    with HttpReceiver() as elsewhere:
        monkeypatch.setenv("http_proxy", elsewhere.url)
        monkeypatch.setenv("no_proxy", "")
        receiver.replies.append((307, {"Location": elsewhere.url}))
        with pytest.raises(Undeliverable, match="no redirects"):
            call(receiver.url)
    assert (len(receiver.requests), elsewhere.requests) == (1, [])


def test_a_reply_is_not_waited_for_or_read_without_end(call, receiver, monkeypatch):
    receiver.replies += [(200, {"Content-Length": 10**12}), (None, {})]
    call(receiver.url)
    monkeypatch.setattr(webhook, "LONGEST_SECONDS", 0.05)
    with pytest.raises(TryLater, match="did not answer"):
        call(receiver.url)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("120", 120), ("Thu, 01 Jan 1970 00:02:00 GMT", 60), ("Thu Jan  1 00:02:00 1970", 60), ("-1", None), ("", None)],
)
def test_retry_after_in_both_forms(header, seconds):
    assert webhook.retry_after(header, now=60) == seconds


@pytest.mark.parametrize(
    ("key", "value", "advice"),
    [
        ("webhookSecret", "correct horse", "openssl rand"),
        ("webhookSecret", "whsec_c2hvcnQ=", "24 to 64"),
        ("allowedDestinations", "http://ci.internal:8080", "no port"),
        ("allowedDestinations", "10.0.0.0/99", "network"),
        ("pushUrls", "my-topic", "Apprise URL"),
    ],
)
def test_a_bad_setting_says_what_it_should_be(key, value, advice):
    with pytest.raises(ValidationError, match=advice):
        Settings.model_validate({key: value})
