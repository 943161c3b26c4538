import json

import pytest

from ask_daemon.config.sources import Config
from ask_daemon.model.chat import Bot
from ask_daemon.model.errors import Invalid
from tests.chat.driver import approval, is_open, start_pairing, status
from tests.chat.fake import OWNER, STRANGER
from tests.support.daemon import unstarted_daemon
from tests.support.waiting import run_async


def test_a_code_binds_one_account_in_a_private_chat_once(askd, service):
    assert not status(askd, service)["paired"]
    assert service.requests == []
    stale, pairing = start_pairing(askd, service), start_pairing(askd, service)
    service.pair(stale, who=STRANGER)
    service.pair(pairing, who=STRANGER, private=False)
    service.pair(pairing)
    service.pair(pairing, who=STRANGER)
    service.shown("askd is connected")
    service.sync()
    assert {message.to for message in service.all()} == {OWNER}
    assert status(askd, service).items() >= {"paired": True, "pairing": False, "problem": None}.items()


def test_a_code_lapses(tmp_path, monkeypatch):
    async def scenario():
        with unstarted_daemon(tmp_path, monkeypatch) as daemon:
            code = daemon.open_chat("telegram").new_code(Bot("1", "bot"))
            chat = daemon.open_chat("telegram")
            assert chat.is_code(f" {code[:6].lower()}-{code[6:]}\n")
            assert not chat.is_code("")
            daemon.now += 601
            assert not chat.is_code(code)

    run_async(scenario())


def test_a_stranger_can_do_nothing(askd, phone):
    approve, name = approval(askd), askd.ask("Which name?")
    phone.tap(phone.shown("Deploy?"), "Approve", who=STRANGER)
    phone.say("mine", phone.shown("Which name?"), who=STRANGER)
    phone.say("/agents", who=STRANGER)
    phone.sync()
    assert is_open(askd, approve) and is_open(askd, name)
    assert {message.to for message in phone.all()} == {OWNER}


def test_the_chat_speaks_the_owners_language(askd, phone):
    askd.configure(language="ru")
    approval(askd)
    assert {"Одобрить", "Отклонить"} <= phone.shown("Deploy?").buttons.keys()


def test_a_test_message_and_disconnecting(askd, phone):
    path = f"/api/v1/chats/{phone.name}"
    assert askd.agent("POST", f"{path}/pairing").status in (401, 403)
    assert askd.owner("POST", f"{path}/test").status == 200
    assert phone.all("This is a test")
    assert askd.run("disconnect", phone.name).returncode == 0
    assert not status(askd, phone)["paired"]
    assert not any(secret in (askd.home / "config.json").read_text() for secret in phone.secrets)
    assert "askd connect" in askd.owner("POST", f"{path}/test").json["error"]
    assert "Token" in askd.owner("POST", f"{path}/pairing").json["error"]


def test_no_token_is_shown_even_when_it_is_refused(askd, service):
    service.revoked = True
    refusal = askd.owner("POST", f"/api/v1/chats/{service.name}/pairing")
    assert refusal.status == 409 and "revoked" in refusal.text
    said = refusal.text + askd.run("config").stdout + askd.owner("GET", "/ui/admin/settings").text
    assert not any(secret in said + json.dumps(status(askd, service)) for secret in service.secrets)


@pytest.mark.parametrize(
    ("key", "value"),
    [("telegramToken", "12:hush/../x"), ("telegramToken", "Token: 12:hush"), ("slackBotToken", "xapp-hush")],
)
def test_a_malformed_token_is_refused_without_being_quoted(tmp_path, key, value):
    with pytest.raises(Invalid, match=key) as refusal:
        Config(tmp_path / "config.json", {}).update({key: value})
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize("pasted", ["12:ab-C_d", " 12:ab-C_d\r\n", "bot12:ab-C_d"])
def test_a_token_is_taken_as_people_paste_it(tmp_path, pasted):
    assert Config(tmp_path / "config.json", {"ASKD_TELEGRAM_TOKEN": pasted}).current.telegram_token == "12:ab-C_d"
