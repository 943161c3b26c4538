"""Retries, limits and channels, with real receivers and a clock that the test moves."""

import functools
import json
from email.utils import formatdate

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from standardwebhooks import Webhook

from ask_daemon.model import actor
from ask_daemon.model.actor import Actor, Via
from ask_daemon.model.ask import Agent, Caller, Proposal
from ask_daemon.model.form import Form, Question
from ask_daemon.model.messages import Message
from ask_daemon.render.mail import compose
from ask_daemon.render.slack import slack_message
from tests.support.waiting import run_async

AGENT, DAY = Agent(name="tester"), 86400


def on_a_loop(test):
    return functools.wraps(test)(lambda **fixtures: run_async(test(**fixtures)))


def hook(url):
    return Message("webhook", url, "hook", "form:f", {"body": {}})


def open_ask(daemon, text):
    form = Form(questions=(Question(id="q1", kind="text", text=text),))
    return daemon.asks.open(Proposal(form, "ask_user"), Caller(AGENT, keeps_id=True))[0]


def push_due(daemon):
    daemon.router._sweep()
    daemon.router._phones[0]._sweep()


def respond(daemon, name):
    daemon.channels.send(name, topic="form:f", title="Deploy", lines=[("Why?", "<!channel> <b>")], body={"n": "é"})


@on_a_loop
async def test_it_backs_off_under_one_id_then_gives_up(parts, receiver):
    receiver.replies += [(503, {})] * 12
    with parts() as daemon:
        queued = daemon.outbox.enqueue(hook(receiver.url))
        for pause, attempts, trouble in [(0, 1, 0), (4, 1, 0), (2, 2, 0), (29, 2, 0), (2, 3, 1)]:
            await daemon.work(after=pause)
            assert (len(receiver.requests), daemon.outbox.trouble_count()) == (attempts, trouble)
        daemon.outbox.dismiss_trouble()
        for _ in range(12):
            await daemon.work(after=DAY + 1)
        [ended] = daemon.outbox.in_trouble(9)
    assert [request.headers["webhook-id"] for request in receiver.requests] == [queued.id] * 12
    assert (ended.status, ended.error, ended.can_retry) == ("failed", "The receiver answered 503.", True)


@on_a_loop
async def test_retry_after_holds_back_everything_for_that_url_only(parts, receiver):
    with parts() as daemon:
        receiver.replies += [(429, {"Retry-After": 600}), (200, {})]
        receiver.replies += [(503, {"Retry-After": formatdate(daemon.now + 900, usegmt=True)})]
        for _ in range(2):
            daemon.outbox.enqueue(hook(receiver.url + "/busy"))
        await daemon.work()
        for path in ("/busy", "/other"):
            daemon.outbox.enqueue(hook(receiver.url + path))
        await daemon.work(after=599)
        assert [request.path for request in receiver.requests] == ["/busy", "/other"]
        for pause, requests in [(2, 3), (600, 3), (400, 6)]:
            await daemon.work(after=pause)
            assert len(receiver.requests) == requests


@on_a_loop
async def test_the_mail_limit_survives_a_restart_and_lets_asks_go_first(parts, mail):
    def enqueue(daemon, subject, topic):
        daemon.outbox.enqueue(Message("email", "ana@example.com", "ana", topic, compose(subject, ["Hi"], "en")))

    with parts(**mail.settings, mailPerHour=2, mailAllowed="example.com") as daemon:
        for subject in "1234":
            enqueue(daemon, subject, "form:f")
        await daemon.work()
    with parts() as daemon:
        enqueue(daemon, "approval", "ask:a")
        await daemon.work(after=3000)
        assert len(mail.messages) == 2
        await daemon.work(after=700)
    assert [message["Subject"] for message in mail.messages] == ["1", "2", "approval", "3"]


@on_a_loop
async def test_waiting_mail_is_retried_at_once_when_the_mail_settings_change(parts, mail):
    mail.refuse["ana@example.com"] = "451 Try later"
    with parts(**mail.settings, mailAllowed="example.com", retrySeconds=600) as daemon:
        daemon.outbox.enqueue(Message("email", "ana@example.com", "ana", "ask:a", compose("Hi", ["Hi"], "en")))
        await daemon.work()
        daemon.config.update({"forwardMinutes": 9})
        await daemon.work()
        assert len(mail.attempts) == 1
        mail.refuse.clear()
        daemon.config.update({"mailFrom": "other@example.com"})
        await daemon.work()
    assert len(mail.messages) == 1


@on_a_loop
async def test_each_kind_of_channel_gets_its_own_shape(parts, receiver, mail):
    with parts(**mail.settings, mailAllowed="example.com") as daemon:
        secret = daemon.channels.create("hook", "webhook", receiver.url, AGENT).secret
        daemon.channels.create("slack", "slack", receiver.url, AGENT)
        daemon.channels.create("mail", "email", "ana@example.com", AGENT)
        for name in ("hook", "slack", "MAIL"):
            respond(daemon, name)
        await daemon.work()
    signed, slack = sorted(receiver.requests, key=lambda request: "blocks" in request.json)  # they go out together
    assert Webhook(secret).verify(signed.body, dict(signed.headers)) == {"n": "é"}
    assert slack.json["blocks"][1]["text"]["text"] == "Why?\n&lt;!channel&gt; &lt;b&gt;"
    assert "&lt;b&gt;" in mail.next().get_body(["html"]).get_content()


@on_a_loop
async def test_removing_a_channel_stops_what_is_queued_and_what_follows(parts, receiver):
    receiver.replies.append((500, {}))
    with parts() as daemon:
        daemon.channels.create("hook", "webhook", receiver.url, AGENT)
        respond(daemon, "hook")
        await daemon.work()
        assert daemon.channels.all()[0].failure == "The receiver answered 500."
        assert daemon.channels.remove("hook") and not daemon.channels.exists("hook")
        respond(daemon, "hook")
        await daemon.work(after=DAY)
        assert [delivery.status for delivery in daemon.outbox.recent(9)] == ["withdrawn"]
    assert len(receiver.requests) == 1


@on_a_loop
async def test_an_email_channel_gets_nothing_unless_the_owner_allows_it(parts, mail):
    with parts(**mail.settings) as daemon:
        channel = daemon.channels.create("mail", "email", "eve@example.com", AGENT)
        respond(daemon, "mail")
        await daemon.work()
        assert daemon.channels.status(channel) == "awaiting_owner"
        daemon.asks.decline(daemon.asks.open_summaries()[0].id, None, Actor.owner(Via.BROWSER))
        respond(daemon, "mail")
        await daemon.work()
        assert [delivery.status for delivery in daemon.outbox.recent(9)] == ["failed", "failed"]
        assert (daemon.channels.status(channel), daemon.outbox.trouble_count()) == ("not_allowed", 0)
    assert mail.attempts == []


@on_a_loop
async def test_a_refusal_stands_for_a_week_unless_the_owner_allows_the_address(parts):
    with parts() as daemon:

        def status(after=0):
            daemon.now += after
            return daemon.channels.status(daemon.channels.create("mail", "email", "eve@example.com", AGENT))

        def close(via=Via.BROWSER):
            daemon.asks.cancel(daemon.consent.ask_about("eve@example.com"), Actor.owner(via))

        assert status() == "awaiting_owner"
        close(via=Via.WINDOW_CLOSED)
        assert status() == "awaiting_owner"
        close()
        assert (status(after=7 * DAY - 1), daemon.asks.open_count) == ("not_allowed", 0)
        assert status(after=2) == "awaiting_owner"
        close()
        daemon.config.update({"mailAllowed": "example.com"})
        assert status() == "ready"


@on_a_loop
async def test_a_consent_ask_goes_with_its_last_channel_or_once_the_settings_allow_it(parts, mail):
    with parts(**mail.settings) as daemon:

        def open_asks():
            daemon.consent._sweep()
            return daemon.asks.open_count

        for name in "ab":
            daemon.channels.create(name, "email", "eve@example.com", AGENT)
        assert [daemon.channels.remove(name) and open_asks() for name in "ab"] == [1, 0]

        daemon.channels.create("again", "email", "eve@example.com", AGENT)
        respond(daemon, "again")
        assert open_asks() == 1
        daemon.config.path.write_text(json.dumps(mail.settings | {"mailAllowed": ["eve@example.com"]}))
        assert open_asks() == 0
        await daemon.work()
    assert mail.attempts == ["eve@example.com"]


@on_a_loop
async def test_pushes_wait_their_minutes_are_paced_and_end_with_their_ask(parts):
    with parts(pushUrls="json://127.0.0.1/never-started", forwardMinutes=2) as daemon:

        def pushes(after):
            daemon.now += after
            push_due(daemon)
            return daemon.outbox.recent(99, "queued")

        asks = []
        for number in range(7):
            asks.append(open_ask(daemon, f"Number {number}?"))
            assert pushes(after=2) == []
        assert pushes(after=105) == []
        assert [len(pushes(after=2)) for _ in asks] == [1, 2, 3, 4, 4, 4, 4]
        assert pushes(after=60)[0].message.payload["text"].count("Number") == 3
        daemon.asks.cancel(asks[0].id, actor.AGENT)
        assert len(pushes(after=DAY)) == 4
        for ask, left in zip(asks[4:], [4, 4, 3], strict=True):
            daemon.asks.cancel(ask.id, actor.AGENT)
            assert len(pushes(after=0)) == left


@pytest.mark.filterwarnings("ignore:'imghdr' is deprecated")  # Apprise imports it
@on_a_loop
async def test_a_hurried_ask_is_seen_only_once_a_push_is_sent(parts, receiver):
    with parts(pushUrls=[f"json://127.0.0.1:{receiver.port}/{name}" for name in "ab"]) as daemon:

        async def hurry(*asks):
            outcomes = [daemon.router._forward_now(ask) for ask in asks]
            push_due(daemon)
            await daemon.work()
            return [await outcome for outcome in outcomes]

        together = [open_ask(daemon, text) for text in ("One?", "Two?")]
        receiver.replies += [(500, {})] * 2
        assert await hurry(*together) == [False, False]
        await daemon.work(after=6)
        assert daemon.shown.was_sent(together[1].id, "push")
        daemon.restart()
        assert daemon.router._forward_now(together[0]).result()  # as when a call is replayed after a restart

        receiver.replies.append((500, {}))
        assert await hurry(open_ask(daemon, "One service of two?")) == [True]


TEXT = st.builds(lambda text, times: text * times, st.text("<>&@*😀 \na.", max_size=9), st.sampled_from([1, 900]))


@given(TEXT, st.lists(st.tuples(TEXT, TEXT), max_size=8))
@example("", [("a", "b")] * 50)
def test_a_slack_message_is_plain_and_within_slacks_limits(title, lines):
    message = slack_message(title, lines)
    assert len(message["blocks"]) <= 50 and message["mrkdwn"] is False and "@a" not in message["text"]
    for block in message["blocks"]:
        text = block["text"]["text"]
        assert block["text"]["type"] == "plain_text" and not set("<>") & set(text + message["text"])
        assert 1 <= len(text.encode("utf-16-le")) / 2 <= {"header": 150, "section": 3000}[block["type"]]
