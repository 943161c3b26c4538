"""What is particular to Slack."""

import contextlib

import pytest

from tests.chat.driver import approval, await_problem, is_away, is_open, settled, start_pairing, status
from tests.chat.fake_slack import FakeSlack
from tests.support.waiting import until

pytestmark = pytest.mark.parametrize("service", [FakeSlack], indirect=True, ids=["slack"])


def test_connect_prints_the_code_and_the_account_gives_the_language(askd, service):
    code = askd.run("connect", "slack", "--print").stdout
    service.pair({"code": f"`{code.strip()}`", "link": None}, language="ja-JP")
    service.shown("askd に接続しました", "/askd agents")
    assert status(askd, service)["account"] == "@ada"


def test_a_command_never_pairs_and_counts_only_in_the_bots_chat(askd, phone):
    phone.command(f"start {start_pairing(askd, phone)['code']}", chat="D5")
    phone.command("away", chat="C5")
    phone.sync()
    assert status(askd, phone)["pairing"] and not is_away(askd)
    phone.command(" Away ")
    phone.shown("Away is on")


def test_a_reply_arrives_as_it_was_typed(askd, phone):
    asked = askd.ask("Which?")
    wire = "<http://setup.py|setup.py> &amp;&amp; &lt;b&gt; &amp;lt; <https://a.example/?a&amp;b>"
    wire += " <mailto:a@b.example|a@b.example>"
    phone.say("", phone.shown("Which?"), wire_text=f"{wire} <https://a.example|the docs> <#C1|shop> <!here>")
    typed = "setup.py && <b> &lt; https://a.example/?a&b a@b.example the docs (https://a.example) #shop @here"
    assert settled(askd, asked)["answers"][0]["freeText"] == typed


def test_an_edited_reply_is_no_second_reply(askd, phone):
    asked = askd.ask("Which?")
    phone.say("changed", phone.shown("Which?"), subtype="message_changed")
    phone.sync()
    assert is_open(askd, asked)


def test_an_agents_reply_has_its_own_thread_so_asking_more_does_not_answer(askd, phone):
    shim = askd.shim()
    call = shim.begin("ask_user", {"questions": [{"question": "Which?"}]})
    phone.press("Which?", "Ask back")
    invitation = phone.shown("your question for the agent")
    phone.say("Why?", invitation)
    assert phone.shown("Sent to the agent").reply_to == invitation.id
    asked = shim.result(call)["id"]
    shim.begin("ask_status", {"id": asked, "reply": "For speed."})
    phone.say("How much?", phone.shown("The agent replied", "For speed."))
    phone.wait(lambda: len(phone.all("Sent to the agent")) == 2, "it to be sent as a question")
    assert is_open(askd, asked)


def test_a_tap_that_slack_lost_can_be_made_again_and_a_reply_is_kept(askd, phone):
    approve, name = approval(askd), askd.ask("Which name?")
    message, question = phone.shown("Deploy?"), phone.shown("Which name?")
    until(lambda: not status(askd, phone)["queued"])
    phone.tries_again = False
    askd.kill()
    phone.tap(message, "Reject")
    phone.say("shop", question)
    askd.start()
    assert settled(askd, name)["answers"][0]["freeText"] == "shop"
    phone.press("Deploy?", "Approve")
    assert settled(askd, approve)["answers"][0]["approved"] is True


def test_it_reconnects_when_told_to_or_hung_up_on(askd, phone):
    for end in (phone.refresh, phone.hang_up):
        before = phone.connections
        end()
        phone.wait(lambda: phone.connections > before, "a new connection")  # noqa: B023
        phone.sync()
        assert status(askd, phone)["problem"] is None


def test_a_second_program_and_socket_mode_turned_off_are_named(askd, phone):
    phone.has_rival = True
    phone.refresh()
    await_problem(askd, phone, "conflict")
    phone.sync()  # it listens all the same
    phone.has_rival = False
    await_problem(askd, phone, None)
    phone.socket_mode = False
    phone.refresh()
    assert "link_disabled" in await_problem(askd, phone, "unreachable")["message"]


def test_pairing_says_which_token_is_wrong(askd, service):
    def refusal():
        return askd.owner("POST", "/api/v1/chats/slack/pairing").json["error"]

    service.app_id = "A0OTHER"
    assert "different apps" in refusal()
    service.app_token += "2"
    assert "the app-level token: invalid_auth" in refusal()
    service.scopes.remove("files:write")
    assert "lacks files:write" in refusal()
    service.bot_token += "2"
    assert "the bot token: invalid_auth" in refusal()


def test_approve_waits_until_slack_shows_the_file(askd, phone):
    phone.is_scanning = True
    approval(askd, context="step\n" * 2000)
    until(lambda: phone.requests.count("files.info") > 1)
    assert "Approve" not in phone.shown("follows as a file").buttons
    phone.is_scanning = False
    assert phone.shown("attached file", button="Approve").id == phone.file().reply_to


def test_the_token_follows_no_file_to_another_server(askd, phone):
    asked = askd.ask("Which?")
    with contextlib.closing(FakeSlack()) as other:
        phone.stored["moved"] = elsewhere = f"{other.url}/files/1"
        for url in (elsewhere, f"{phone.url}/files/moved"):
            phone.say("see", phone.shown("Which?"), files=[{"name": "a.txt", "size": 1, "url_private": url}])
        phone.wait(lambda: len(phone.all("was not added", "is not Slack")) == 2, "both to be refused")
        assert other.requests == [] and is_open(askd, asked)
