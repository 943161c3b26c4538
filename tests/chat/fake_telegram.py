"""Telegram's Bot API on loopback, with its documented limits."""

import contextlib
import email
import email.policy
import itertools
import json
import re
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.chat.fake import OWNER, FakeChat, Message, Tapped

_BOT_IDS = itertools.count(7000)
BURST = 20  # new messages, beyond one a second
DETECTED = re.compile(r"(?<!\w)[@#/]\w+|\w+://\S+|\b[\w-]+\.(?:com|org|me|example)\b")


class Refusal(Exception):
    def __init__(self, code, description, **parameters):
        self.body = {"ok": False, "error_code": code, "description": description, "parameters": parameters}


def units(text):
    return len(text.encode("utf-16-le")) // 2


class FakeTelegram(FakeChat):
    name = "telegram"

    def __init__(self):
        super().__init__()
        self.bot_id, self.blocked, self.has_rival = next(_BOT_IDS), False, False
        self.token = f"{self.bot_id}:{secrets.token_urlsafe(26)}"
        self.updates, self.next_update, self.photos = [], 500, {}
        self._not_before = self._paced_until = 0
        self._is_closed = False
        fake = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, body = fake._serve(self.path, self.headers["Content-Type"], data)
                with contextlib.suppress(OSError):
                    self.send_response(status)
                    self.send_header("Content-Length", str(len(body)))
                    self.end_headers()
                    self.wfile.write(body)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def settings(self):
        return {"telegramToken": self.token, "telegramApiUrl": f"http://127.0.0.1:{self._server.server_port}"}

    @property
    def secrets(self):
        return [self.token.partition(":")[2]]

    def close(self):
        with self.news:
            self._is_closed = True
            self.news.notify_all()
        self._server.shutdown()
        self._server.server_close()

    # The person

    def pair(self, pairing, who=OWNER, private=True, language="en"):
        code = pairing["link"].removeprefix("https://t.me/shop_bot?start=")
        assert re.fullmatch(r"[\w-]{1,64}", code)
        chat = {"id": who, "type": "private"} if private else {"id": -5, "type": "group"}
        self.say(f"/start {code}", who=who, chat=chat, language=language)

    def say(self, text, reply_to=None, who=OWNER, photo=None, language="en", **more):
        user = {"id": who, "is_bot": False, "first_name": "Ada", "language_code": language}
        message = {"message_id": next(self.ids), "from": user, "chat": {"id": who, "type": "private"}, **more}
        message["caption" if photo else "text"] = text
        if reply_to:
            message["reply_to_message"] = {"message_id": int(reply_to.id)}
        if photo:
            self.photos[file_id := secrets.token_hex(4)] = photo
            message["photo"] = [{"file_id": "thumbnail", "file_size": 1}, {"file_id": file_id, "file_size": len(photo)}]
        return self.deliver({"message": message})

    def command(self, name):
        self.say(f"/{name}")

    def tap(self, message, label, who=OWNER):
        about = {"message_id": int(message.id), "chat": {"id": message.to, "type": "private"}}
        query = {"id": secrets.token_hex(6), "from": {"id": who}, "message": about, "data": message.buttons[label]}
        return Tapped(query["id"], self.deliver({"callback_query": query}))

    def deliver(self, wire):
        with self.news:
            self.updates.append(wire | {"update_id": self.next_update})
            self.next_update += 1
            self.news.notify_all()
        return wire

    # The API

    def _serve(self, path, content_type, data):
        if path.startswith(f"/file/bot{self.token}/"):
            return 200, self.photos[path.rpartition("/")[2]]
        token, _, method = path.removeprefix("/bot").partition("/")
        self.requests.append(method)
        try:
            if self.down or (method == "sendDocument" and self.files == "down"):
                return 502, f"<html>Bad Gateway for {path}</html>".encode()
            if self.revoked or token != self.token:
                raise Refusal(401, f"Unauthorized: {token}")
            if content_type == "application/json":
                body = json.loads(data)
            else:
                form = email.message_from_bytes(
                    f"Content-Type: {content_type}\r\n\r\n".encode() + data, policy=email.policy.HTTP
                )
                parts = form.iter_parts()
                body = {
                    part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
                    for part in parts
                }
            return 200, json.dumps({"ok": True, "result": getattr(self, f"_{method}")(**body)}).encode()
        except Refusal as refusal:
            return refusal.body["error_code"], json.dumps(refusal.body).encode()

    def _require(self, condition, description):
        if not condition:
            self.violations.append(description)
            raise Refusal(400, f"Bad Request: {description}")

    def _getMe(self):
        return {"id": self.bot_id, "is_bot": True, "username": "shop_bot"}

    def _getUpdates(self, timeout=0, offset=0, allowed_updates=()):
        with self.news:
            self.updates = [update for update in self.updates if update["update_id"] >= offset]
            give_up = time.monotonic() + min(timeout, 1)
            while not (self.updates or self._is_closed) and (left := give_up - time.monotonic()) > 0:
                self.news.wait(left)
            if self.has_rival:
                raise Refusal(409, "Conflict: terminated by other getUpdates request")
            return self.updates[:100]

    def _answerCallbackQuery(self, callback_query_id, text="", show_alert=False):
        self._require(len(text) <= 200, "MESSAGE_TOO_LONG")
        with self.news:
            self.toasts[callback_query_id] = text
            self.news.notify_all()
        return True

    def _admit(self, *, is_new):
        now = time.monotonic()
        if self.blocked:
            raise Refusal(403, "Forbidden: bot was blocked by the user")
        if now < self._not_before or (is_new and self._paced_until - now > BURST):
            self.violations.append("too soon")
            raise Refusal(429, "Too Many Requests", retry_after=1)
        if self.retry_after:
            self._not_before = now + (seconds := self.retry_after.pop(0))
            raise Refusal(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)
        self._paced_until = max(self._paced_until, now) + is_new

    def _message(self, message_id, reply_to, chat_id, text, entities, link_preview_options, reply_markup=None):
        self._require(text.strip() and units(text) <= 4096, "message is empty or too long")
        self._require(link_preview_options == {"is_disabled": True}, "a link would be fetched")
        self._require(
            all(0 <= each["offset"] <= units(text) - each["length"] for each in entities), "entity out of range"
        )
        buttons = [button for row in (reply_markup or {}).get("inline_keyboard", ()) for button in row]
        self._require(all(0 < len(row) <= 8 for row in (reply_markup or {}).get("inline_keyboard", ())), "bad row")
        self._require(len(buttons) <= 100 and all(button["text"].strip() for button in buttons), "bad buttons")
        self._require(all(0 < len(button["callback_data"].encode()) <= 64 for button in buttons), "BUTTON_DATA_INVALID")
        code = [
            range(each["offset"], each["offset"] + each["length"])
            for each in entities[:100]
            if each["type"] in ("code", "pre")
        ]
        active = [
            found[0]
            for found in DETECTED.finditer(text)
            if not any(units(text[: found.start()]) in span for span in code)
        ]
        labelled = {button["text"]: button["callback_data"] for button in buttons}
        return Message(str(message_id), chat_id, text, labelled, tuple(active), reply_to)

    def _sendMessage(self, reply_parameters=None, **body):
        self._admit(is_new=True)
        message = self._message(next(self.ids), reply_parameters and str(reply_parameters["message_id"]), **body)
        self.put(message)
        self.on_send(message)
        return {"message_id": int(message.id)}

    def _editMessageText(self, message_id, **body):
        self._admit(is_new=False)
        if not (before := self.messages.get(str(message_id))):
            raise Refusal(400, "Bad Request: message to edit not found")
        if (message := self._message(message_id, before.reply_to, **body)) == before:
            raise Refusal(400, "Bad Request: message is not modified")
        self.put(message)
        return {"message_id": message_id}

    def _sendDocument(self, chat_id, document, reply_parameters, disable_notification):
        self._admit(is_new=True)
        if self.files == "refused":
            raise Refusal(413, "Request Entity Too Large")
        self._require(document, "file must be non-empty")
        reply_to = str(json.loads(reply_parameters)["message_id"])
        self.put(message := Message(str(next(self.ids)), int(chat_id), reply_to=reply_to, file=document))
        return {"message_id": int(message.id)}

    def _getFile(self, file_id):
        return {"file_id": file_id, "file_path": f"photos/{file_id}"}
