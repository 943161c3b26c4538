"""Slack, by its SDK: the Web API for sending, and Socket Mode for listening."""

import asyncio
import contextlib
import html
import itertools
import json
import logging
import re
import urllib.request
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.web.async_client import AsyncWebClient
from yarl import URL

from ask_daemon.config.settings import Settings
from ask_daemon.model.base import shorten
from ask_daemon.model.chat import (
    Account,
    Bot,
    Button,
    ChatError,
    Content,
    File,
    Limits,
    Line,
    Problem,
    Tap,
    Text,
    Update,
    Upload,
)
from ask_daemon.model.limits import ATTACHMENT_BYTES
from ask_daemon.surfaces.chat.connectors import Handler
from ask_daemon.surfaces.chat.connectors.slack_app import COMMAND, SCOPES

REQUEST_SECONDS = 15
FILE_SECONDS = 120
RECOUNT = 6  # how long a connection that is not the app's only one is kept, in multiples of retrySeconds
LONGEST_NOTIFICATION = 600  # escaped, it is still within what an edit may hold
THREAD = "thread:"

_PROBLEMS: dict[Problem, str] = {
    "unauthorized": "invalid_auth not_authed token_revoked token_expired account_inactive missing_scope "
    "not_allowed_token_type",
    "blocked": "channel_not_found is_archived messages_tab_disabled restricted_action",
    "rate_limited": "ratelimited rate_limited message_limit_exceeded",
    "unreachable": "internal_error fatal_error service_unavailable request_timeout",
}
_FILE_HOST = re.compile(r"files(-\w+)?\.slack\.com")
_STYLES = {"heading": {"style": {"bold": True}}, "hint": {"style": {"italic": True}}}
_SDK_LOG = logging.Logger("slack_sdk", logging.CRITICAL + 1)  # it would quote messages, and the socket's secret URL


class _Socket(SocketModeClient):
    """One connection. The SDK would handle frames side by side, and reconnect without saying what had failed."""

    def __init__(self, web: AsyncWebClient, url: str) -> None:
        super().__init__("", logger=_SDK_LOG, web_client=web)
        self.wss_uri = url
        self.frames: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        if urllib.request.proxy_bypass(URL(url).host or ""):  # the SDK reads HTTPS_PROXY, but not NO_PROXY
            self.proxy = None

    async def enqueue_message(self, message: str) -> None:
        self.frames.put_nowait(json.loads(message))

    async def connect_to_new_endpoint(self, force: bool = False) -> None:
        self.frames.put_nowait({"type": "disconnect"})


class Slack:
    limits = Limits(text=4000, buttons=40, label=75)  # each row is a block, and a message has at most 50
    command_prefix = f"{COMMAND} "

    def __init__(self, settings: Settings) -> None:
        self._app_token, self._api = settings.slack_app_token or "", URL(settings.slack_api_url)
        self._recount_seconds = RECOUNT * settings.retry_seconds
        self._times_shared = 0  # connections in a row that found another one open
        self._session = aiohttp.ClientSession(trust_env=True, middlewares=[self._only_to_slack])
        self._web = AsyncWebClient(
            settings.slack_bot_token, str(self._api), session=self._session, logger=_SDK_LOG, retry_handlers=[]
        )
        self._web.proxy = None  # the session finds it

    async def _only_to_slack(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """A file's URL comes with its message, and can be anywhere. This sees each redirect too."""
        url = request.url
        is_api = (url.scheme, url.host, url.port) == (self._api.scheme, self._api.host, self._api.port)
        if not (is_api or (url.scheme == "https" and _FILE_HOST.fullmatch(url.host or ""))):
            raise ChatError("refused", f"{url.host} is not Slack")
        return await send(request)

    async def identify(self) -> Bot:
        async with _request(about="the bot token"):
            who = await self._web.auth_test()
            bot = Bot(f"{who['team_id']}:{who['user_id']}", who["user"])
        granted = re.split(r"[,\s]+", who.headers.get("X-OAuth-Scopes", ""))
        if any(granted) and (missing := [scope for scope in SCOPES if scope not in granted]):
            raise ChatError("unauthorized", f"the bot token lacks {', '.join(missing)}")
        await self._socket_url()
        await self._check_one_app(who["bot_id"])
        return bot

    async def _check_one_app(self, bot_id: str) -> None:
        """With two apps' tokens, messages would go out and nothing would come back."""
        app = None
        if named := re.match(r"xapp-\d-(A\w+)-", self._app_token):
            with contextlib.suppress(ChatError):
                async with _request():
                    app = (await self._web.bots_info(bot=bot_id))["bot"]["app_id"]
            if app and app != named[1]:
                raise ChatError("unauthorized", "the two tokens are of different apps")

    def pairing_link(self, bot: Bot, code: str) -> None:
        return None

    async def _socket_url(self) -> str:
        async with _request(about="the app-level token"):
            return str((await self._web.apps_connections_open(app_token=self._app_token))["url"])

    async def listen(self, handle: Handler, on_ready: Callable[[], None]) -> None:
        socket = _Socket(self._web, await self._socket_url())
        try:
            async with _request():
                await socket.connect()  # type: ignore[no-untyped-call]
                hello = await socket.frames.get()
            if hello.get("type") != "hello":
                raise ChatError("unreachable", f"Socket Mode: {_code(hello.get('reason')) or 'closed'}")
            # Slack deals updates out among an app's connections. One that has just died may still be counted.
            self._times_shared = self._times_shared + 1 if hello.get("num_connections", 1) > 1 else 0
            if self._times_shared == 2:
                raise ChatError("conflict")
            await self._receive(socket, handle, on_ready)
        finally:
            with contextlib.suppress(aiohttp.ClientError, OSError):
                await socket.close()  # type: ignore[no-untyped-call]

    async def _receive(self, socket: _Socket, handle: Handler, on_ready: Callable[[], None]) -> None:
        while True:
            if not self._times_shared:
                on_ready()
            try:
                frame = await asyncio.wait_for(socket.frames.get(), self._recount_seconds)
            except TimeoutError:
                if self._times_shared:
                    return
                continue
            if frame.get("type") == "disconnect":
                return
            update = _read(frame)
            toast = await handle(await self._with_profile(update)) if update else None
            if envelope_id := frame.get("envelope_id"):
                async with _request():
                    await socket.send_socket_mode_response({"envelope_id": envelope_id})
            if toast and isinstance(update, Tap):
                await self._toast(update.account, toast)

    async def _with_profile(self, update: Update) -> Update:
        """A message names nobody. Only one that could be a pairing code needs the name and the language."""
        if isinstance(update, Text) and not update.reply_to and not update.text.startswith("/"):
            with contextlib.suppress(ChatError):
                async with _request(2):  # an envelope must be acknowledged within 3 s
                    user = (await self._web.users_info(user=update.account.id, include_locale=True))["user"]
                    profile = {"name": f"@{user['name']}", "language": user.get("locale", "")}
                return replace(update, account=update.account.model_copy(update=profile))
        return update

    async def _toast(self, account: Account, text: str) -> None:
        with contextlib.suppress(ChatError):
            async with _request(2):
                message = _message(account, Content((Line(text),)))
                await self._web.chat_postEphemeral(user=account.id, **message)

    async def send(self, account: Account, content: Content, reply_to: str | None) -> str:
        # A reply names only its thread's first message. So whatever can be replied to starts a thread of its own,
        # and only a response to the person's reply joins theirs.
        thread = reply_to.removeprefix(THREAD) if reply_to and reply_to.startswith(THREAD) else None
        async with _request():
            sent = await self._web.chat_postMessage(
                thread_ts=thread, mrkdwn=False, unfurl_links=False, unfurl_media=False, **_message(account, content)
            )
            return str(sent["ts"])

    async def edit(self, account: Account, message_id: str, content: Content) -> None:
        async with _request():
            await self._web.chat_update(ts=message_id, **_message(account, content))

    async def send_file(self, account: Account, file: File, reply_to: str) -> None:
        async with _request(FILE_SECONDS):
            sent = await self._web.files_upload_v2(
                channel=account.chat, thread_ts=reply_to, filename=file.name, file=file.data
            )
            stored, pause = sent["file"], 0.25
            while stored.get("shares") == {}:  # Slack scans a file before it shows it
                await asyncio.sleep(pause)
                stored, pause = (await self._web.files_info(file=stored["id"]))["file"], min(2 * pause, 4)

    async def download(self, upload: Upload) -> bytes:
        headers, data = {"Authorization": f"Bearer {self._web.token}"}, bytearray()
        async with _request(FILE_SECONDS), self._session.get(upload.id, headers=headers) as response:
            if response.status != 200:
                raise ChatError("unreachable", f"HTTP {response.status}")
            async for chunk in response.content.iter_any():
                data += chunk
                if len(data) > ATTACHMENT_BYTES:
                    raise ChatError("refused", "file is too big")
        return bytes(data)

    async def close(self) -> None:
        await self._session.close()


create = Slack


@contextlib.asynccontextmanager
async def _request(seconds: float = REQUEST_SECONDS, about: str = "") -> AsyncIterator[None]:
    """No error of the SDK or the HTTP client is quoted: they hold whole requests."""
    try:
        async with asyncio.timeout(seconds):
            yield
    except SlackApiError as error:
        raise _refusal(error.response, about) from None
    except (SlackClientError, aiohttp.ClientError, OSError, ValueError) as error:
        raise ChatError("unreachable", type(error).__name__) from None
    except (AttributeError, LookupError, TypeError):
        raise ChatError("unreachable", "the reply is not Slack's") from None


def _refusal(response: Any, about: str) -> ChatError:
    status, data = getattr(response, "status_code", None) or response.status, getattr(response, "data", None)
    code = _code(data.get("error")) if isinstance(data, dict) else ""
    problem: Problem = "refused" if code else "unreachable"
    problem = next((name for name, codes in _PROBLEMS.items() if code in codes.split()), problem)
    wait = response.headers.get("Retry-After", "")
    detail = f"{about}: {code}" if about and code else code or f"HTTP {status}"
    return ChatError("rate_limited" if status == 429 else problem, detail, int(wait) if wait.isdecimal() else 0)


def _code(given: object) -> str:
    """One of Slack's words for a cause, which no token can pass for."""
    return given if isinstance(given, str) and re.fullmatch(r"[a-z_]{1,60}", given) else ""


def _message(account: Account, content: Content) -> dict[str, Any]:
    """Slack parses nothing in rich text. `text` is only for the notification."""
    parts = [_part(list(lines), is_code) for is_code, lines in itertools.groupby(content.lines, _is_code)]
    rows = [{"type": "actions", "elements": [_button(button) for button in row]} for row in content.buttons]
    summary = shorten("\n".join(line.text for line in content.lines), LONGEST_NOTIFICATION)
    return {
        "channel": account.chat,
        "blocks": [{"type": "rich_text", "elements": [part for part in parts if part["elements"]]}, *rows],
        "text": html.escape(summary, quote=False),
        "parse": "none",
        "link_names": False,
    }


def _is_code(line: Line) -> bool:
    return line.style == "code"


def _part(lines: list[Line], is_code: bool) -> dict[str, Any]:
    texts = [line.text + "\n" for line in lines[:-1]] + [lines[-1].text]
    pieces = zip(texts, lines, strict=True)
    elements = [{"type": "text", "text": text, **_STYLES.get(line.style, {})} for text, line in pieces if text]
    return {"type": "rich_text_preformatted" if is_code else "rich_text_section", "elements": elements}


def _button(button: Button) -> dict[str, Any]:
    label = {"type": "plain_text", "text": button.label, "emoji": False}
    return {"type": "button", "text": label, "action_id": button.data, "value": button.data}


def _read(envelope: Mapping[str, Any]) -> Update | None:
    match payload := envelope.get("payload", {}):
        case {
            "type": "block_actions",
            "user": {"id": str(user)},
            "channel": {"id": str(chat)},
            "actions": [{"value": str(data)} as action],
        }:
            message_id = payload.get("container", {}).get("message_ts")
            tap_id = action.get("action_ts") or envelope["envelope_id"]
            return Tap(f"tap:{user}:{tap_id}", Account(id=user, chat=chat), message_id, data)
        case {"command": str(command), "user_id": str(user), "channel_id": str(chat)}:
            # It can be typed in any conversation, so it never carries a pairing code.
            word = (payload.get("text", "").strip() or command).lower().removeprefix("/")
            command_id = payload.get("trigger_id") or envelope["envelope_id"]
            text = f"/{word}" if word in ("agents", "away", "back") else "/help"
            return Text(f"command:{command_id}", Account(id=user, chat=chat), text)
        case {
            "event": {
                "type": "message",
                "channel_type": "im",
                "user": str(user),
                "channel": str(chat),
                "ts": ts,
            } as event
        } if event.get("subtype") in (None, "file_share", "thread_broadcast") and not event.get("bot_id"):
            thread, text = event.get("thread_ts"), _as_typed(event.get("text") or "")
            account, uploads = Account(id=user, chat=chat), tuple(_uploads(event))
            return Text(f"message:{chat}:{ts}", account, text, thread and THREAD + thread, thread, uploads)
    return None


def _uploads(event: Mapping[str, Any]) -> Iterator[Upload]:
    for file in event.get("files", ()):
        url = file.get("url_private_download") or file.get("url_private", "")
        yield Upload(url, file.get("name") or "file", file.get("size", 0))


def _as_typed(text: str) -> str:
    """Slack wraps whatever looks like an address, even `setup.py`, and escapes three characters."""

    def unwrap(found: re.Match[str]) -> str:
        target, _, label = found[1].partition("|")
        if target[0] in "@#!":
            return target[0].replace("!", "@") + (label.removeprefix("@") or target[1:])
        is_detected = label == re.sub(r"^(https?://|mailto:|tel:)", "", target)
        return label if is_detected else f"{label} ({target})" if label not in ("", target) else target

    return re.sub("&(amp|lt|gt);", lambda found: html.unescape(found[0]), re.sub("<([^<>|][^<>]*)>", unwrap, text))
