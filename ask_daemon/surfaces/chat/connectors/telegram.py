"""Telegram's Bot API. The token is in every URL, so no error of the HTTP client is ever quoted."""

import asyncio
import contextlib
import json
import re
import time
from collections.abc import Callable, Iterator
from typing import Any

import aiohttp

from ask_daemon.config.settings import Settings
from ask_daemon.config.sources import MASK
from ask_daemon.model.base import shorten, utf16_length
from ask_daemon.model.chat import (
    Account,
    Bot,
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

POLL_SECONDS = 30
SHORTEST_POLL_SECONDS = 0.25  # for a server that does not hold a poll open
REQUEST_SECONDS = 15
FILE_SECONDS = 120
MAX_ENTITIES = 100  # Telegram drops the rest
LONGEST_TOAST = 200

_PROBLEMS: dict[int, Problem] = {
    400: "refused",
    401: "unauthorized",
    403: "blocked",
    404: "unauthorized",  # a token of the wrong shape
    409: "conflict",
    413: "refused",
    429: "rate_limited",
}
_ENTITIES = {"heading": "bold", "hint": "italic", "code": "pre"}
# Telegram makes mentions, commands, tags and links of such words, except in code.
_ACTIVE = re.compile(r"[@/#]\S|\$[A-Za-z]|\S\.\w|\+\d")


class Telegram:
    limits = Limits(text=4096, buttons=100, label=64)
    command_prefix = "/"

    def __init__(self, settings: Settings) -> None:
        self._token, self._url = settings.telegram_token or "", settings.telegram_api_url.rstrip("/")
        self._session = aiohttp.ClientSession(trust_env=True)  # some networks reach Telegram only through a proxy

    async def identify(self) -> Bot:
        match await self._call("getMe", {}):
            case {"id": int(bot_id), "username": str(name)}:
                return Bot(str(bot_id), name)
        raise _not_telegram()

    def pairing_link(self, bot: Bot, code: str) -> str:
        return f"https://t.me/{bot.name}?start={code}"

    async def listen(self, handle: Handler, on_ready: Callable[[], None]) -> None:
        # An offset is sent once, to confirm a batch, and not kept: after a quiet week ids start anew, at random.
        options: dict[str, Any] = {"timeout": 0}
        while True:
            started = time.monotonic()
            body = options | {"allowed_updates": ["message", "callback_query"]}
            batch = await self._call("getUpdates", body, POLL_SECONDS + REQUEST_SECONDS)
            if not isinstance(batch, list):
                raise _not_telegram()
            on_ready()
            options = {"timeout": POLL_SECONDS}
            for given in batch:
                if update := _read(given):
                    toast = await handle(update)
                    if isinstance(update, Tap):
                        await self._acknowledge(given["callback_query"]["id"], toast)
                options["offset"] = given["update_id"] + 1
            if not batch:
                await asyncio.sleep(started + SHORTEST_POLL_SECONDS - time.monotonic())

    async def _acknowledge(self, query_id: str, toast: str | None) -> None:
        with contextlib.suppress(ChatError):  # it is refused for a tap of some time ago
            words = {"text": shorten(toast, LONGEST_TOAST), "show_alert": True} if toast else {}
            await self._call("answerCallbackQuery", {"callback_query_id": query_id, **words})

    async def send(self, account: Account, content: Content, reply_to: str | None) -> str:
        body = _message(account, content) | _replying(reply_to)
        if content.wants_reply:
            body["reply_markup"] = {"force_reply": True}
        elif not content.buttons:
            del body["reply_markup"]
        return _message_id(await self._call("sendMessage", body))

    async def edit(self, account: Account, message_id: str, content: Content) -> None:
        try:
            await self._call("editMessageText", _message(account, content) | {"message_id": int(message_id)})
        except ChatError as error:
            if "message is not modified" not in error.detail:
                raise

    async def send_file(self, account: Account, file: File, reply_to: str) -> str:
        form = aiohttp.FormData({"chat_id": account.chat})
        form.add_field("reply_parameters", json.dumps(_replying(reply_to)["reply_parameters"]))
        form.add_field("disable_notification", "true")
        form.add_field("document", file.data, filename=file.name)
        return _message_id(await self._call("sendDocument", form, FILE_SECONDS))

    async def download(self, upload: Upload) -> bytes:
        path = (await self._call("getFile", {"file_id": upload.id})).get("file_path")
        url, data = f"{self._url}/file/bot{self._token}/{path}", bytearray()
        with _without_url():
            async with asyncio.timeout(FILE_SECONDS), self._session.get(url, allow_redirects=False) as response:
                if response.status != 200:
                    raise ChatError("unreachable", f"HTTP {response.status}")
                async for chunk in response.content.iter_any():
                    data += chunk
                    if len(data) > ATTACHMENT_BYTES:
                        raise ChatError("refused", "file is too big")
        return bytes(data)

    async def close(self) -> None:
        await self._session.close()

    async def _call(
        self, method: str, body: dict[str, Any] | aiohttp.FormData, seconds: float = REQUEST_SECONDS
    ) -> Any:
        url = f"{self._url}/bot{self._token}/{method}"
        sent: dict[str, Any] = {"json" if isinstance(body, dict) else "data": body}
        with _without_url():
            async with asyncio.timeout(seconds), self._session.post(url, allow_redirects=False, **sent) as response:
                data = await response.read()
        try:
            reply = json.loads(data)
        except ValueError:
            reply = None
        match reply:
            case {"ok": True}:
                return reply.get("result")
            case {"error_code": int(code), "description": str(description)}:
                detail = shorten(description.replace(self._token, MASK), 200)
                problem = "blocked" if "chat not found" in detail else _PROBLEMS.get(code, "unreachable")
                raise ChatError(problem, detail, float(reply.get("parameters", {}).get("retry_after", 0)))
        raise ChatError("refused" if response.status == 413 else "unreachable", f"HTTP {response.status}")


create = Telegram


@contextlib.contextmanager
def _without_url() -> Iterator[None]:
    try:
        yield
    except (aiohttp.ClientError, OSError, ValueError) as error:
        raise ChatError("unreachable", type(error).__name__) from None


def _not_telegram() -> ChatError:
    return ChatError("unreachable", "the reply is not the Bot API's")


def _message_id(result: Any) -> str:
    match result:
        case {"message_id": int(message_id)}:
            return str(message_id)
    raise _not_telegram()


def _replying(message_id: str | None) -> dict[str, Any]:
    if message_id is None:
        return {}
    return {"reply_parameters": {"message_id": int(message_id), "allow_sending_without_reply": True}}


def _message(account: Account, content: Content) -> dict[str, Any]:
    """With entities in place of markup, there is nothing to escape."""
    text, entities = "", []
    for line in content.lines:
        text += "\n" * bool(text)
        offset = utf16_length(text)
        for piece, kind in _pieces(line):
            if kind and piece.strip():
                entities.append({"type": kind, "offset": offset, "length": utf16_length(piece)})
            offset += utf16_length(piece)
        text += line.text
    if len(entities) > MAX_ENTITIES:
        entities = [{"type": "pre", "offset": 0, "length": utf16_length(text)}]
    keyboard = [[{"text": button.label, "callback_data": button.data} for button in row] for row in content.buttons]
    return {
        "chat_id": int(account.chat),
        "text": text,
        "entities": entities,
        "link_preview_options": {"is_disabled": True},
        "reply_markup": {"inline_keyboard": keyboard},
    }


def _pieces(line: Line) -> Iterator[tuple[str, str | None]]:
    """The line's text, cut where its entity changes: code cannot be inside another entity."""
    kind, at = _ENTITIES.get(line.style), 0
    if line.style not in ("code", "help"):
        for word in re.finditer(r"\S+", line.text):
            if _ACTIVE.search(word[0]):
                yield line.text[at : word.start()], kind
                yield word[0], "code"
                at = word.end()
    yield line.text[at:], kind


def _read(update: Any) -> Update | None:
    match update:
        case {"callback_query": {"id": query_id, "data": str(data), "from": user, "message": message}}:
            if account := _account(user, message):
                return Tap(f"tap:{query_id}", account, _id_of(message), data)
        case {"message": {"message_id": message_id, "from": user} as message}:
            if account := _account(user, message):
                return Text(
                    f"message:{account.chat}:{message_id}",
                    account,
                    message.get("text") or message.get("caption") or "",
                    str(message_id),
                    _id_of(message.get("reply_to_message") or {}),
                    _uploads(message),
                    has_more="media_group_id" in message,
                )
    return None


def _id_of(message: dict[str, Any]) -> str | None:
    return str(message["message_id"]) if "message_id" in message else None


def _account(user: Any, message: Any) -> Account | None:
    match user, message:
        case {"id": int(user_id)}, {"chat": {"id": int(chat), "type": "private"}} if not user.get("is_bot"):
            name = f"@{user['username']}" if user.get("username") else user.get("first_name", "")
            return Account(id=str(user_id), chat=str(chat), name=name, language=user.get("language_code", ""))
    return None


def _uploads(message: dict[str, Any]) -> tuple[Upload, ...]:
    match message:
        case {"photo": [*_, file]}:  # its sizes, smallest first
            name = "photo.jpg"
        case {"document": file}:
            name = file.get("file_name", "file")
        case _:
            return ()
    return (Upload(file["file_id"], name, file.get("file_size", 0)),)
