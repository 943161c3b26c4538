"""What deleting, closing, stopping and sending again do to the messages that they concern."""

import asyncio
import signal
import threading

import psutil
import pytest
from playwright.sync_api import expect

from ask_daemon.model.answers import Answer
from ask_daemon.model.errors import Conflict
from ask_daemon.model.form import Form, Question
from ask_daemon.model.messages import Message
from ask_daemon.model.published import Document
from ask_daemon.render.mail import compose
from tests.delivery.test_daemon import BASE_URL, call_back
from tests.delivery.test_outbox import AGENT, DAY, hook, on_a_loop
from tests.support.receivers import MailServer
from tests.support.waiting import PATIENCE, until

FORM = Form(title="Lunch", questions=(Question(id="who", kind="text", text="Who?", format="email"),))
MAY_MAIL = {"baseUrl": BASE_URL, "mailAllowed": "example.com"}


def publish(daemon, **document):
    return daemon.forms.library.publish("Lunch", Document(form=FORM, **document), AGENT)


def respond(daemon, form, name):
    answers = [Answer(id="who", free_text=f"{name}@example.com")]
    return daemon.forms.responses.submit(daemon.forms.library.get(form.slug), name, answers, {}, "visitor")


class SlowServer(MailServer):
    """It has the message, and says so only once `confirm` is set."""

    def __init__(self):
        super().__init__()
        self.confirm = threading.Event()

    async def handle_DATA(self, server, session, envelope):
        reply = await super().handle_DATA(server, session, envelope)
        await asyncio.to_thread(self.confirm.wait, PATIENCE)
        return reply


@on_a_loop
async def test_a_deleted_response_is_sent_nowhere(parts, receiver, mail):
    with parts(**mail.settings, **MAY_MAIL) as daemon:
        daemon.channels.create("team", "email", "team@example.com", AGENT)
        form = publish(daemon, webhooks=(receiver.url,), channels=("team",))
        for name in ("ana", "bo"):
            daemon.forms.responses.update(respond(daemon, form, name), "done", None, AGENT)
        daemon.forms.responses.delete(form.slug, "ana")
        daemon.forms.responses.delete(publish(daemon).slug, "bo")  # not that form's
        await daemon.work()
    assert [request.json["id"] for request in receiver.requests] == ["bo"]
    assert mail.attempts == ["team@example.com", "bo@example.com"]


@on_a_loop
async def test_a_destination_that_an_edit_removes_gets_nothing_more(parts, receiver):
    with parts() as daemon:
        daemon.channels.create("team", "webhook", f"{receiver.url}/team", AGENT)
        form = publish(daemon, webhooks=(f"{receiver.url}/old", f"{receiver.url}/kept"), channels=("Team",))
        respond(daemon, form, "ana")
        daemon.forms.library.edit(form, "Edited", Document(form=FORM, webhooks=(f"{receiver.url}/kept",)))
        await daemon.work()
    assert [request.path for request in receiver.requests] == ["/kept"]


@on_a_loop
async def test_closing_a_form_stops_its_invitations_and_they_can_be_sent_once_it_reopens(parts, mail):
    with parts(**mail.settings, **MAY_MAIL) as daemon:
        forms, form = daemon.forms, publish(daemon, private=True)
        forms.invitations.invite(form, ["ana@example.com", "eve@elsewhere.test"], AGENT)
        forms.library.set_closed(form.slug, True)
        await daemon.work()
        daemon.consent._sweep()
        assert (mail.attempts, daemon.asks.open_count, forms.invitations.offering_links()) == ([], 0, [])
        forms.library.set_closed(form.slug, False)
        assert forms.invitations.offering_links() == [form.slug]
        forms.invitations.invite(form, ["ana@example.com"], AGENT)
        await daemon.work()
    assert mail.attempts == ["ana@example.com"]


@on_a_loop
async def test_a_failed_response_is_sent_again_under_its_id_and_stops_counting_as_a_problem(parts, receiver):
    receiver.replies += [(404, {})] * 2
    with parts() as daemon:
        form = publish(daemon, webhooks=(receiver.url,))
        for name in ("ana", "bo"):
            respond(daemon, form, name)
        await daemon.work()
        for left, failed in zip(([1], []), daemon.outbox.in_trouble(9), strict=True):
            daemon.outbox.retry(failed.id)
            await daemon.work()
            assert [problem["count"] for problem in daemon.forms.dispatch.problems(form)] == left
            with pytest.raises(Conflict):
                daemon.outbox.retry(failed.id)
        assert {(sent.status, sent.message.destination) for sent in daemon.outbox.recent(9)} == {("sent", "")}
    sent = [(request.headers["webhook-id"], request.body) for request in receiver.requests]
    assert sent[2:] == sent[1::-1]


@pytest.mark.parametrize("action", ["close", "revoke", "invite again"])
@on_a_loop
async def test_a_failed_invitation_that_is_no_longer_wanted_cannot_be_sent_again(parts, mail, action):
    mail.refuse["ana@example.com"] = "550 No such user"
    with parts(**mail.settings, **MAY_MAIL) as daemon:
        forms, form = daemon.forms, publish(daemon, private=True)
        [invitation] = forms.invitations.invite(form, ["ana@example.com"], AGENT)
        await daemon.work()
        assert daemon.outbox.find(invitation.message_id).can_retry
        {
            "close": lambda: forms.library.set_closed(form.slug, True),
            "revoke": lambda: forms.invitations.revoke(form.slug, invitation.id),
            "invite again": lambda: forms.invitations.invite(form, [invitation.address], AGENT),
        }[action]()
        ended = daemon.outbox.find(invitation.message_id)
        assert (ended.status, ended.can_retry, ended.message.payload) == ("failed", False, {})


@on_a_loop
async def test_a_failed_message_is_kept_for_thirty_days(parts, receiver):
    receiver.replies.append((404, {}))
    with parts() as daemon:
        daemon.outbox.enqueue(hook(receiver.url))
        await daemon.work()
        for days, kept in ((29, 1), (2, 0)):
            daemon.now += days * DAY
            daemon.outbox.start()
            daemon.outbox.stop()
            assert len(daemon.outbox.recent(9)) == kept


def test_a_stop_waits_for_the_mail_server_to_confirm(askd):
    with SlowServer() as server:
        shim = askd.configure(**server.settings, **MAY_MAIL).shim("--tools", "all")
        shim.call("request_approval", {"question": "Ship?", "approvers": ["ana@example.com"], "wait": False})
        server.next()
        process = psutil.Process(askd.runtime["pid"])
        process.send_signal(signal.SIGTERM)
        until(lambda: "Stopping" in askd.log)
        with pytest.raises(psutil.TimeoutExpired):
            process.wait(0.7)
        server.confirm.set()
        until(lambda: not askd.daemons())
    assert [tuple(row) for row in askd.sql("SELECT status FROM outbox")] == [("sent",)]


@on_a_loop
async def test_a_mail_that_a_stop_leaves_unconfirmed_is_repeated_only_by_the_owner(parts):
    with SlowServer() as server, parts(**server.settings, **MAY_MAIL) as daemon:
        queued = daemon.outbox.enqueue(Message("email", "ana@example.com", "ana", "t", compose("Hi", ["Hi"], "en")))
        daemon.outbox._sweep()
        await asyncio.to_thread(server.next)
        await daemon.tasks.cancel()
        server.confirm.set()
        daemon.restart()
        await daemon.work(after=DAY)
        ended = daemon.outbox.find(queued.id)
        assert (len(server.messages), ended.status, ended.can_retry) == (1, "failed", True)
        assert "may have arrived" in ended.error


def test_the_owner_sends_one_or_all_again(askd, receiver, open_page):
    receiver.replies += [(404, {})] * 3
    for _ in range(3):
        call_back(askd.configure(allowedDestinations=["127.0.0.1"]), receiver.url)
    page = open_page(askd.link())
    page.wait_for_selector("main h1")
    page.goto(f"{askd.url}/admin/delivery")
    buttons = page.get_by_role("button", name="Send again")
    expect(buttons).to_have_count(3)
    buttons.first.click()
    expect(page.locator(".badge", has_text="Sent")).to_have_count(1)
    page.get_by_role("button", name="Send all again").click()
    expect(page.locator(".badge", has_text="Sent")).to_have_count(3)
    assert len(receiver.requests) == 6


def test_the_owners_page_deletes_a_response_and_closes_a_form_for_good(askd, receiver, mail, open_page):
    receiver.replies.append((503, {}))
    mail.refuse["ana@example.com"] = "451 Try later"
    askd.configure(**mail.settings, **MAY_MAIL, allowedDestinations=["127.0.0.1"], retrySeconds=600)
    shim = askd.shim("--tools", "forms")
    public = shim.call("create_form", {"source": f"# Lunch\n@webhook {receiver.url}\n\n## Where?"})["slug"]
    private = shim.call("create_form", {"source": "# Mood\n@private\n\n## How?"})["slug"]
    shim.call("invite_to_form", {"slug": private, "emails": ["ana@example.com"]})
    page = open_page(askd.link())
    page.wait_for_selector("main h1")
    page.goto(f"{askd.url}/f/{public}")
    page.get_by_role("textbox").first.fill("Here")
    page.get_by_role("button", name="Submit").click()
    receiver.next()

    page.goto(f"{askd.url}/admin/forms/{public}")
    page.locator("[data-action=forget]").click()
    page.locator("#confirm").get_by_role("button", name="Delete").click()
    expect(page.locator("[data-action=forget]")).to_have_count(0)
    page.goto(f"{askd.url}/admin/forms/{private}")
    page.get_by_role("button", name="Close").click()
    page.get_by_role("link", name="Delivery").click()
    expect(page.locator("[data-key=recent] .badge")).to_have_text(["Withdrawn"])
