"""Channels, pushes and failures, through a real daemon."""

import base64
import json
import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.support.waiting import until

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()
BASE_URL = "http://ask.example.com"


@pytest.fixture
def askd(askd):
    return askd.configure(allowedDestinations=["127.0.0.1"], retrySeconds=0.05)


def call_back(askd, url):
    shim = askd.shim("--tools", "all")
    request = shim.call("ask_human", {"question": "Ship?", "resume_url": url, "wait": False})
    shim.call("cancel_approval", {"id": request["id"]})
    return shim


def phone(receiver):
    return [f"json://127.0.0.1:{receiver.port}/s3cret?:tags=a,b"]


def test_a_call_cut_off_by_a_crash_is_repeated_with_its_id(askd, receiver):
    receiver.replies.append((None, {}))
    shim = call_back(askd.configure(webhookSecret=SECRET), receiver.url)
    first = receiver.next()
    shim.kill()
    askd.kill()
    askd.start()
    second = receiver.next()
    assert (second.headers["webhook-id"], second.body) == (first.headers["webhook-id"], first.body)
    assert Webhook(SECRET).verify(second.body, dict(second.headers))["status"] == "cancelled"


def test_the_channel_tools_keep_secrets_and_can_be_repeated(askd, receiver):
    shim = askd.shim("--tools", "forms")
    wanted = {"name": "#Deploys", "kind": "webhook", "url": f"{receiver.url}/s3cret"}
    created = shim.call("create_channel", wanted)
    assert created["line"] == "@channel deploys" and shim.call("create_channel", wanted) == created
    assert "is taken" in shim.refusal("create_channel", wanted | {"kind": "slack"})
    assert "one email address" in shim.refusal("create_channel", wanted | {"kind": "email"})
    assert "name" in shim.refusal("create_channel", wanted | {"name": wanted["url"]})
    mailed = shim.call("create_channel", {"name": "ops", "kind": "email", "address": "Ops <OPS@example.com>"})
    assert (mailed["address"], mailed["status"], len(askd.asks("open"))) == ("ops@example.com", "no_mail_server", 1)
    assert [channel["name"] for channel in shim.call("list_channels", {})["channels"]] == ["deploys", "ops"]
    assert [shim.call("remove_channel", {"name": "deploys"})["removed"] for _ in range(2)] == [True, False]
    askd.configure(allowedDestinations=[])
    assert "allowedDestinations" in shim.refusal("create_channel", wanted)
    assert not re.search("s3cret|whsec_", json.dumps(shim.messages) + askd.log)
    assert askd.agent("GET", "/ui/admin/delivery").status in (401, 403)


def test_the_owner_notices_a_failure_and_manages_channels(askd, receiver, open_page):
    page = open_page(askd.link())
    expect(page.locator("#list [data-key=none]")).to_be_visible()
    receiver.replies.append((410, {}))
    shim = call_back(askd, f"{receiver.url}/s3cret")
    shim.call("create_channel", {"name": "deploys", "kind": "webhook", "destination": f"{receiver.url}/s3cret"})
    page.get_by_role("link", name="did not get through: 1").click()
    expect(page.locator(".delivery .error")).to_have_text("The receiver answered 410.")
    page.get_by_role("button", name="Dismiss").click()
    expect(page.locator(".list-warning, [data-dismiss]")).to_have_count(0)
    page.get_by_text("Signing secret").click()
    expect(page.get_by_text("whsec_")).to_be_visible()
    assert "s3cret" not in page.content()
    page.get_by_role("button", name="Remove deploys").click()
    page.locator("dialog[open] button").last.click()
    expect(page.get_by_text("No agent has created a channel.")).to_be_visible()
    assert shim.call("list_channels", {})["channels"] == []


def test_an_ask_left_open_is_pushed_once_with_a_link_that_answers_it(askd, receiver, open_page):
    askd.configure(pushUrls=phone(receiver), forwardMinutes=0.001, baseUrl=BASE_URL)
    receiver.replies.append((500, {}))
    ask_id = askd.ask("Which port?")
    refused, push = receiver.next().json, receiver.next().json
    assert refused == push and push["tags"] == "a,b" and push["title"] == "Claude Code · shop · main has a question"
    until(lambda: ">Sent<" in askd.owner("GET", "/ui/admin/delivery").text, "the push to be recorded")
    askd.kill()
    askd.start().ask("Another?")
    assert receiver.next().json["message"].startswith("Another?")

    question, link = push["message"].splitlines()
    page = open_page(link.replace(BASE_URL, f"{BASE_URL}:{urlsplit(askd.url).port}"))
    page.locator("textarea, input[type=text]").first.fill("8080")
    page.locator("button[type=submit], button.primary").first.click()
    assert (question, askd.result(ask_id, wait=30)["answers"][0]["freeText"]) == ("Which port?", "8080")
    assert "s3cret" not in askd.log


def test_the_owners_link_shows_the_conversation_and_the_draft(askd, receiver, open_page):
    askd.configure(pushUrls=phone(receiver), forwardMinutes=0, baseUrl=BASE_URL)
    (askd.project / ".git").mkdir(exist_ok=True)
    (askd.project / ".git" / "HEAD").write_text("ref: refs/heads/tidy-up\n")
    ask_id = askd.shim().call("ask_user", {"question": "Run?", "editable": "rm a\r\nrm b", "wait": False})["id"]
    path = urlsplit(receiver.next().json["message"].splitlines()[-1]).path
    assert askd.owner("POST", f"/api/v1/asks/{ask_id}/messages", {"text": "Why both?"}).status < 300
    page = askd.http("GET", path).text
    assert all(shown in page for shown in ("<bdi>shop<", "<bdi>tidy-up<", "Why both?"))
    assert not any(hidden in page for hidden in (str(askd.root), "Sent along"))

    texts = {"q0.text": "rm a\nrm c", "q0.note": "Back up first", "message": "Today?"}
    comments = [{"text": "Not this", "quote": "b", "anchor": [0]}]
    askd.owner("PUT", f"/ui/asks/{ask_id}/draft", {"picks": {}, "texts": texts, "comments": comments, "at": 1})
    page = open_page(askd.url + path)
    assert "Comments: 1" in page.get_by_role("note").inner_text()
    assert page.get_by_role("textbox", name="Note").input_value() == "Back up first\n\nToday?"
    page.get_by_role("textbox", name="Note").fill("Backed up")
    page.get_by_role("button", name="Approve").click()
    page.get_by_text("recorded").wait_for()
    result = askd.details(ask_id)
    assert (result["answers"][0]["text"], result["answers"][0]["note"]) == ("rm a\r\nrm c", "Backed up")
    assert [comment["text"] for comment in result["comments"]] == ["Not this"]
    assert "What you had typed" not in askd.owner("GET", f"/ui/asks/{ask_id}").text


def test_asks_that_fell_due_while_the_daemon_was_away_share_one_push(askd, receiver):
    askd.configure(pushUrls=phone(receiver), baseUrl=BASE_URL)
    asks = [askd.ask(f"Question {number}?") for number in range(12)]
    askd.answer(asks[0], freeText="done")
    askd.kill()
    assert receiver.requests == []
    askd.configure(forwardMinutes=0).start()
    push = receiver.next().json
    assert re.findall(r"/r/(\w+)/owner/", push["message"]) == asks[1:5]
    assert push["message"].count("Claude Code · shop · main: Question") == 4
    assert "11" in push["title"] and push["message"].endswith("More in your inbox: 7")
    askd.ask("Later?")
    assert receiver.next().json["message"].startswith("Later?")


def test_an_ask_that_nothing_can_show_is_pushed_at_once_and_unseen_only_if_that_fails(askd, receiver):
    def ask(text):
        return askd.agent("POST", "/api/v1/asks", {"questions": [{"question": text}]}).json

    askd.configure(autoOpenBrowser=True, forwardMinutes=600, tabWaitSeconds=0.01)
    assert ask("Before?")["unseen"]
    askd.configure(pushUrls=f"ntfy://127.0.0.1:{receiver.port}/topic?mode=private")
    shim = askd.shim("--tools=core,people", "--wait-budget=3600")
    call = shim.ask("After?")
    text = receiver.next().json["message"]
    assert text.startswith("After?") and "no baseUrl" in text and "/r/" not in text
    until(lambda: askd.sql("SELECT 1 FROM outbox WHERE status = 'sent'"), "the push to be recorded")
    askd.answer(askd.waiting("After?"), freeText="Seen")
    assert shim.result(call)["status"] == "answered"

    receiver.replies += [(500, {})] * 99
    assert shim.result(shim.ask("Refused?"))["unseen"]
    # Its mail is held, so what is pushed is the ask to allow the address.
    askd.configure(smtpHost="127.0.0.1", smtpPort=receiver.port, baseUrl=BASE_URL)
    assert shim.call("request_approval", {"question": "Go?", "approvers": ["new@example.com"]})["unseen"]
    assert any(request.json["message"].startswith("Allow mail") for request in receiver.requests)
