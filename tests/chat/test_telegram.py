"""What is particular to Telegram."""

import contextlib
import json
import shutil
import socket
import subprocess
import sys
import urllib.request

import pytest

from tests.chat.driver import approval, await_problem, settled, start_pairing
from tests.chat.fake_telegram import FakeTelegram
from tests.support.sandbox import ROOT
from tests.support.waiting import PATIENCE, until

only_telegram = pytest.mark.parametrize("service", [FakeTelegram], indirect=True, ids=["telegram"])


def test_no_chat_code_is_loaded_until_it_is_connected():
    code = "import sys, ask_daemon.daemon.serving; print([name for name in sys.modules if 'chat' in name])"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "chat.surface" in loaded
    assert not any(name in loaded for name in ("telegram", "slack", "render.chat", "chat.connection"))


@only_telegram
def test_connect_prints_the_link_and_the_account_gives_the_language(askd, service):
    link = askd.run("connect", "telegram", "--print").stdout
    service.pair({"link": link.removesuffix("\n")}, language="ja")
    assert "/agents" in service.shown("askd に接続しました").active


@only_telegram
def test_a_second_poller_a_block_and_another_bot_are_each_named(askd, phone):
    phone.has_rival = True
    assert "Another program" in await_problem(askd, phone, "conflict")["message"]
    phone.has_rival = False
    await_problem(askd, phone, None)
    phone.blocked = True
    approval(askd)
    await_problem(askd, phone, "blocked")
    phone.blocked = False
    phone.shown("Deploy?")
    phone.token = f"{phone.bot_id}:replaced"
    askd.configure(**phone.settings)
    phone.press("Deploy?", "Approve")
    phone.bot_id, phone.token = 1, "1:another"
    askd.configure(**phone.settings)
    await_problem(askd, phone, "other_bot")


@only_telegram
def test_update_ids_may_start_anew(askd, phone):
    polls = phone.requests.count("getUpdates")
    until(lambda: phone.requests.count("getUpdates") > polls + 1)
    phone.next_update = 7
    phone.sync()


@pytest.mark.skipif(
    not (shutil.which("node") and (ROOT / "node_modules/telegram-test-api").exists()), reason="needs npm install"
)
def test_against_telegram_test_api(askd):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    code = f"new (require('telegram-test-api'))({{host: '127.0.0.1', port: {port}}}).start().then(() => console.log())"
    server = askd.spawn("node", "-e", code, cwd=ROOT)
    server.stdout.readline()
    url, token = f"http://127.0.0.1:{port}", "666:sample"
    person = {"botToken": token, "from": {"id": 1, "first_name": "Ada"}, "chat": {"id": 1, "type": "private"}}

    def post(path, body):
        request = urllib.request.Request(url + path, json.dumps(body).encode(), {"Content-Type": "application/json"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=PATIENCE) as reply:
            return json.load(reply)["result"]

    def shown(words):
        def found():
            history = post("/getUpdatesHistory", {"token": token})
            return [each for each in history if words in each.get("message", {}).get("text", "")]

        return until(found, words)[-1]

    with contextlib.ExitStack() as stack:
        stack.callback(server.kill)
        stack.callback(askd.owner, "DELETE", "/api/v1/chats/telegram")
        askd.configure(telegramToken=token, telegramApiUrl=url)
        stack.callback(askd.settings.pop, "telegramToken")
        post("/sendMessage", person | {"text": f"/start {start_pairing(askd, FakeTelegram)['code']}"})
        shown("askd is connected")
        asked = askd.ask({"questions": [{"question": "Name?"}, {"question": "Deploy?", "kind": "approve"}]})
        post("/sendMessage", person | {"text": "shop", "reply_to_message": {"message_id": shown("Name?")["messageId"]}})
        question = shown("Deploy?")
        button = question["message"]["reply_markup"]["inline_keyboard"][0][0]
        message = {"message_id": question["messageId"], "chat": person["chat"]}
        post("/sendCallback", person | {"message": message, "data": button["callback_data"]})
        name, approved = settled(askd, asked)["answers"]
        assert (name["freeText"], button["text"], approved["approved"]) == ("shop", "Approve", True)
        assert shown("Deploy?\nAnswered · in Telegram")["message"]["reply_markup"] == {"inline_keyboard": []}
