"""Slack's Web API and Socket Mode on loopback, with their documented limits."""

import asyncio
import html
import json
import re
import secrets
import threading
import time

from aiohttp import web

from ask_daemon.surfaces.chat.connectors.slack_app import MANIFEST
from tests.chat.fake import OWNER, FakeChat, Message, Tapped

BURST = 20  # new messages, beyond one a second
RESERVED = {"/away", "/dnd", "/me", "/msg", "/mute", "/open", "/remind", "/search", "/status", "/who"}
NEEDS = {
    "chat.postMessage": "chat:write",
    "chat.postEphemeral": "chat:write",
    "chat.update": "chat:write",
    "files.getUploadURLExternal": "files:write",
    "files.completeUploadExternal": "files:write",
    "files.info": "files:read",
    "users.info": "users:read",
    "bots.info": "users:read",
}


class Refusal(Exception):
    def __init__(self, error, status=200, **headers):
        self.response = web.json_response({"ok": False, "error": error}, status=status, headers=headers)


class FakeSlack(FakeChat):
    """The app is the one that askd's manifest makes.

    Slack sends an event again until it is acknowledged. It sends a tap or a command once, and shows the person that
    it failed. This person then tries again once askd is back, unless `tries_again` is off.
    """

    name = "slack"

    def __init__(self):
        super().__init__()
        self.commands = {each["command"] for each in MANIFEST["features"]["slash_commands"]}
        assert (
            not self.commands & RESERVED and "message.im" in MANIFEST["settings"]["event_subscriptions"]["bot_events"]
        )
        self.scopes, self.app_id = list(MANIFEST["oauth_config"]["scopes"]["bot"]), "A0SHOP"
        self.bot_token, self.app_token = f"xoxb-1-{secrets.token_hex(12)}", f"xapp-1-A0SHOP-1-{secrets.token_hex(12)}"
        self.team, self.locales = f"T{secrets.token_hex(4)}", {}
        self.tries_again, self.has_rival, self.socket_mode, self.is_scanning = True, False, True, False
        self.unacknowledged, self.connections, self.stored = {}, 0, {}
        self._socket, self._tickets, self._uploads, self._last_tap = None, set(), {}, None
        self._not_before, self._paced_until = {}, 0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._start())

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(30)

    async def _start(self):
        app = web.Application(client_max_size=2**25)
        app.router.add_route("*", "/api/{method}", self._serve)
        app.router.add_get("/link", self._link)
        app.router.add_post("/upload/{id}", self._upload)
        app.router.add_get("/files/{id}", self._download)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    @property
    def settings(self):
        return {"slackBotToken": self.bot_token, "slackAppToken": self.app_token, "slackApiUrl": f"{self.url}/api/"}

    @property
    def secrets(self):
        return [token.rpartition("-")[2] for token in (self.bot_token, self.app_token)]

    def close(self):
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _ts(self):
        return f"1700000000.{next(self.ids):06}"

    # The person

    def pair(self, pairing, who=OWNER, private=True, language="en"):
        assert pairing["link"] is None
        self.locales[f"U{who}"] = language
        self.say(pairing["code"], who=who, **({} if private else {"channel": "C5", "channel_type": "channel"}))

    def say(self, text, reply_to=None, who=OWNER, photo=None, wire_text=None, **more):
        event = {"type": "message", "channel_type": "im", "channel": f"D{who}", "user": f"U{who}", "ts": self._ts()}
        event["text"] = wire_text or html.escape(text, quote=False)
        if reply_to:
            event["thread_ts"] = reply_to.reply_to or reply_to.id  # threads are flat
        if photo:
            self.stored[file_id := secrets.token_hex(4)] = photo
            file = {"name": "photo.jpg", "size": len(photo), "url_private_download": f"{self.url}/files/{file_id}"}
            event |= {"subtype": "file_share", "files": [file]}
        return self.deliver({"type": "events_api", "payload": {"type": "event_callback", "event": event | more}})

    def command(self, name, chat=f"D{OWNER}"):
        assert "/askd" in self.commands and "commands" in self.scopes
        payload = {"command": "/askd", "text": name, "user_id": f"U{OWNER}", "channel_id": chat}
        self.deliver({"type": "slash_commands", "payload": payload | {"trigger_id": self._ts()}})

    def tap(self, message, label, who=OWNER):
        action = {"type": "button", "value": message.buttons[label], "action_ts": self._ts()}
        payload = {"type": "block_actions", "user": {"id": f"U{who}"}, "channel": {"id": f"D{message.to}"}}
        payload |= {"container": {"type": "message", "message_ts": message.id}, "actions": [action]}
        return Tapped(action["action_ts"], self.deliver({"type": "interactive", "payload": payload}))

    def toast(self, tapped):
        """What askd says comes after its acknowledgement, and before it takes the next envelope."""
        self.deliver({"type": "events_api", "payload": {"event": {"type": "app_home_opened"}}})
        self.wait(lambda: not self.unacknowledged, "every envelope to be acknowledged")
        return super().toast(tapped)

    def deliver(self, wire):
        asyncio.run_coroutine_threadsafe(self._push(self._enveloped(wire)), self._loop)
        return wire

    def _enveloped(self, wire):
        envelope = wire | {"envelope_id": secrets.token_hex(8)}
        with self.news:
            self.unacknowledged[envelope["envelope_id"]] = envelope
        return envelope

    # Socket Mode

    async def _push(self, envelope):
        if self._socket is not None and envelope["envelope_id"] not in self._pushed:
            self._pushed.add(envelope["envelope_id"])
            await self._socket.send_json(envelope)

    def refresh(self):
        """As Slack does every few hours."""
        self._run(self._socket.send_json({"type": "disconnect", "reason": "refresh_requested"}))

    def hang_up(self):
        self._run(self._socket.close())

    async def _link(self, request):
        self._tickets.remove(request.query["ticket"])  # each works once
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        if not self.socket_mode:
            await socket.send_json({"type": "disconnect", "reason": "link_disabled"})
            return socket
        await socket.send_json({"type": "hello", "num_connections": 1 + self.has_rival})
        self._socket, self._pushed = socket, set()
        try:
            with self.news:
                for key, envelope in list(self.unacknowledged.items()):
                    if envelope["type"] != "events_api" and not self.tries_again:
                        del self.unacknowledged[key]
                waiting = list(self.unacknowledged.values())
                self.connections += 1
                self.news.notify_all()
            for envelope in waiting:
                await self._push(envelope | {"retry_attempt": 1})
            async for frame in socket:
                self._acknowledged(json.loads(frame.data)["envelope_id"])
        except ConnectionError:
            pass
        finally:
            if self._socket is socket:
                self._socket = None
        return socket

    def _acknowledged(self, envelope_id):
        with self.news:
            if (envelope := self.unacknowledged.pop(envelope_id, None)) and envelope["type"] == "interactive":
                self._last_tap = envelope["payload"]["actions"][0]["action_ts"]
                self.toasts[self._last_tap] = ""
            self.news.notify_all()

    # The Web API

    async def _serve(self, request):
        method = request.match_info["method"]
        self.requests.append(method)
        body = await request.json() if request.content_type == "application/json" else dict(await request.post())
        body |= request.query
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.down or (method.startswith("files.") and self.files == "down"):
            return web.Response(status=503, text=f"<html>No server for {token}</html>", content_type="text/html")
        try:
            self._require(not any(secret in repr(body) for secret in self.secrets), "token_outside_its_header")
            if self.revoked or token not in (self.bot_token, self.app_token):
                raise Refusal("token_revoked" if self.revoked else "invalid_auth")
            self._require((token == self.app_token) == (method == "apps.connections.open"), "not_allowed_token_type")
            if method in NEEDS and NEEDS[method] not in self.scopes:
                raise Refusal("missing_scope")
            if method in ("chat.postMessage", "chat.update"):
                self._admit(method)
            result = getattr(self, "_" + method.replace(".", "_"))(**body)
        except Refusal as refusal:
            return refusal.response
        if method == "chat.postMessage":
            await asyncio.to_thread(self.on_send, self.messages[result["ts"]])
        return web.json_response({"ok": True, **result}, headers={"x-oauth-scopes": ",".join(self.scopes)})

    def _require(self, condition, error):
        if not condition:
            self.violations.append(error)
            raise Refusal(error)

    def _admit(self, method):
        now, is_new = time.monotonic(), method == "chat.postMessage"
        if now < self._not_before.get(method, 0) or (is_new and self._paced_until - now > BURST):
            self.violations.append("too soon")
            raise Refusal("ratelimited", 429, **{"Retry-After": "1"})
        if self.retry_after:
            self._not_before[method] = now + (seconds := self.retry_after.pop(0))
            raise Refusal("ratelimited", 429, **{"Retry-After": str(seconds)})
        self._paced_until = max(self._paced_until, now) + is_new

    def _auth_test(self):
        return {"team_id": self.team, "user_id": "UBOT", "user": "askd", "bot_id": "B1"}

    def _bots_info(self, bot):
        return {"bot": {"id": bot, "app_id": self.app_id}}

    def _users_info(self, user, include_locale):
        return {"user": {"id": user, "name": "ada", "locale": self.locales.get(user, "en-US")}}

    def _apps_connections_open(self):
        self._tickets.add(ticket := secrets.token_hex(8))
        return {"url": f"{self.url.replace('http', 'ws')}/link?ticket={ticket}"}

    def _message(self, ts, thread_ts, channel, blocks, text, parse=None, link_names=False):
        self._require(0 < len(blocks) <= 50, "invalid_blocks")
        self._require(len(json.dumps(blocks, ensure_ascii=False)) <= 13_000, "msg_blocks_too_long")
        self._require(0 < len(text) <= 4000, "msg_too_long")
        shown, buttons = [], []
        for block in blocks:
            self._require(block["elements"], "invalid_blocks")
            if block["type"] == "actions":
                self._require(len(block["elements"]) <= 25, "invalid_blocks")
                buttons += block["elements"]
                continue
            self._require(block["type"] == "rich_text", "invalid_blocks")
            for part in block["elements"]:
                pieces = part["elements"]
                self._require(
                    pieces and all(each["type"] == "text" and each["text"] for each in pieces), "invalid_blocks"
                )
                shown.append("".join(each["text"] for each in pieces))
        self._require(len({button["action_id"] for button in buttons}) == len(buttons), "invalid_blocks")
        for button in buttons:
            label = button["text"]
            self._require(label["type"] == "plain_text" and 0 < len(label["text"]) <= 75, "invalid_blocks")
            self._require(len(button["action_id"]) <= 255 and 0 < len(button["value"]) <= 2000, "invalid_blocks")
        active = re.findall(r"<[^>]*>", text)
        active += re.findall(r"\w+://\S+", text) * (parse != "none") + re.findall(r"[@#]\w+", text) * bool(link_names)
        labelled = {button["text"]["text"]: button["value"] for button in buttons}
        return Message(ts, int(channel.removeprefix("D")), "\n".join(shown), labelled, tuple(active), thread_ts)

    def _chat_postMessage(self, thread_ts=None, mrkdwn=True, unfurl_links=False, unfurl_media=True, **body):
        self._require(not (mrkdwn or unfurl_links or unfurl_media), "would_format_or_unfurl")
        self._require(not (thread_ts in self.messages and self.messages[thread_ts].reply_to), "thread_in_a_thread")
        self.put(message := self._message(self._ts(), thread_ts, **body))
        # An app hears its own messages.
        self.say(message.text, who=message.to, user="UBOT", bot_id="B1", ts=message.id)
        return {"channel": body["channel"], "ts": message.id}

    def _chat_postEphemeral(self, user, **body):
        with self.news:
            self.toasts[self._last_tap] = self._message("", None, **body).text
        return {"message_ts": self._ts()}

    def _chat_update(self, ts, **body):
        if not (before := self.messages.get(ts)):
            raise Refusal("message_not_found")
        self.put(self._message(ts, before.reply_to, **body))
        return {"ts": ts}

    def _files_getUploadURLExternal(self, filename, length):
        if self.files == "refused":
            raise Refusal("file_uploads_disabled")
        self._require(int(length), "invalid_arguments")
        return {"file_id": (file_id := f"F{next(self.ids)}"), "upload_url": f"{self.url}/upload/{file_id}"}

    async def _upload(self, request):
        self.stored[request.match_info["id"]] = await request.read()
        return web.Response(text="OK")

    def _files_completeUploadExternal(self, files, channel_id, thread_ts):
        file_id = json.loads(files)[0]["id"]
        to = int(channel_id.removeprefix("D"))
        self._uploads[file_id] = Message(self._ts(), to, reply_to=thread_ts, file=self.stored[file_id])
        return {"files": [{"id": file_id, "shares": {}}]}

    def _files_info(self, file):
        if self.is_scanning:
            return {"file": {"id": file, "shares": {}}}
        self.put(message := self._uploads[file])
        return {"file": {"id": file, "shares": {"private": {f"D{message.to}": [{"ts": message.id}]}}}}

    async def _download(self, request):
        self.requests.append("download")
        if request.headers.get("Authorization") != f"Bearer {self.bot_token}" or "files:read" not in self.scopes:
            return web.Response(text="<html>Sign in</html>", content_type="text/html")
        if isinstance(stored := self.stored[request.match_info["id"]], str):
            raise web.HTTPFound(stored)
        return web.Response(body=stored)
