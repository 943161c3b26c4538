"""The live queue of asks, however it is shown."""

import asyncio
import contextlib
import os
import time
from collections.abc import Callable, Coroutine
from typing import Any

from ask_daemon.client.api import ask_path
from ask_daemon.client.exits import Exit
from ask_daemon.config.current import current_config
from ask_daemon.model import codec
from ask_daemon.model.answers import InvalidAnswer
from ask_daemon.model.base import shorten
from ask_daemon.model.errors import AlreadySettled, AskdError, Invalid
from ask_daemon.model.rules.rule import Offer
from ask_daemon.render.forms import problem_text
from ask_daemon.render.headlines import headline
from ask_daemon.render.i18n import Translator, negotiate, translator
from ask_daemon.render.pictures import without_data
from ask_daemon.render.prompts import declined_text, ending
from ask_daemon.render.rules import remembered_text
from ask_daemon.service.tasks import BackgroundTasks
from ask_daemon.tui import connection
from ask_daemon.tui.agents import AgentList
from ask_daemon.tui.ask import QueuedAsk
from ask_daemon.tui.drafts import SAVE_AFTER_SECONDS, DraftSync
from ask_daemon.tui.entry import InvalidEntry
from ask_shim.connection import DaemonError, Refused

TYPING_SECONDS = 5
CONFIRMATION_SECONDS = 1
# An ask is shown once the keyboard has been still for this long, so that keys meant for something else miss it.
QUIET_SECONDS = 0.4


def _language_setting() -> str:
    try:
        return current_config().current.language
    except AskdError:  # a running daemon outlives a broken config file, and its asks still need answers
        return "auto"


def language_for(setting: str, form_locale: str | None = None) -> Translator:
    """The person's setting comes first, then what the form asks for, then their locale."""
    system = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    return translator(negotiate(setting, f"{form_locale or ''},{system.partition('.')[0]}"))


class AskQueue:
    """With an id it holds only that ask. A popup also takes those that come after it, and ends when none is left."""

    def __init__(self, ask_id: str | None, *, popup: bool) -> None:
        self._language = _language_setting()
        self.t = language_for(self._language)
        self.asks: dict[str, QueuedAsk] = {}  # the first is the one in front of the person
        self.notices: list[str] = []
        self.online = self.loaded = False
        self.on_change: Callable[[], object] = lambda: None
        self.exit_status = Exit.OPEN if ask_id and not popup else Exit.ANSWERED
        self.tasks = BackgroundTasks()
        self._id, self.is_popup = ask_id and ask_id.strip(), popup
        self.shows_agents = not ask_id
        self.agents = AgentList(self.t, self.tasks, lambda: self.on_change())
        self._since = ""
        self._gone: set[str] = set()
        self._typed_at: dict[str, float] = {}
        self._drafts: dict[str, DraftSync] = {}
        self._saving: asyncio.TimerHandle | None = None
        self._events = connection.EventStream(self._id if popup else None, self._on_message)

    @property
    def current(self) -> QueuedAsk | None:
        return next(iter(self.asks.values()), None)

    @property
    def finished(self) -> bool:
        return bool(self._id) and self.loaded and not self.asks

    async def serve(self, view: Coroutine[Any, Any, None]) -> None:
        both = [asyncio.create_task(self._events.follow()), asyncio.create_task(view)]
        try:
            done, _ = await asyncio.wait(both, return_when=asyncio.FIRST_COMPLETED)
            if self.is_popup and self.finished:
                await asyncio.sleep(CONFIRMATION_SECONDS)
        finally:
            for task in both:
                task.cancel()
            await asyncio.gather(*both, return_exceptions=True)
            await self.tasks.cancel()
            await self._save_drafts()
        for task in done:
            task.result()

    def rotate(self, steps: int) -> None:
        """Bring another ask to the front."""
        pairs = list(self.asks.items())
        self.asks = dict(pairs[steps:] + pairs[:steps])
        self.on_change()

    def remove(self, ask: QueuedAsk) -> None:
        self.asks.pop(ask.id, None)
        self._drafts.pop(ask.id, None)
        self._gone.add(ask.id)
        self.on_change()

    def typing(self, ask: QueuedAsk) -> None:
        async def report() -> None:
            with contextlib.suppress(DaemonError):
                await connection.request("POST", ask_path(ask.id, "/typing"))

        now = time.monotonic()
        if self.online and now >= self._typed_at.get(ask.id, -TYPING_SECONDS) + TYPING_SECONDS:
            self._typed_at[ask.id] = now
            self.tasks.start(report())

    def save_soon(self, ask: QueuedAsk) -> None:
        """After anything that may have changed the ask: its draft is saved soon."""

        def save() -> None:
            self._saving = None
            if self.online:  # a request would start a daemon that was stopped
                self.tasks.start(self._save_drafts())

        if self.online and ask.permission and ask.permission.preview_wanted is not None:
            self.tasks.start(self.load_offer(ask))
        if (draft := self._drafts.get(ask.id)) and draft.notice_edit() and not self._saving:
            self._saving = self.tasks.later(SAVE_AFTER_SECONDS, save)

    async def load_offer(self, ask: QueuedAsk) -> None:
        """The rules that a prompt's pattern and command would make now. Until they come, none can be made."""
        if (entry := ask.permission) and (preview := entry.preview_wanted) is not None:
            with contextlib.suppress(DaemonError):
                offer = await connection.request("POST", ask_path(ask.id, "/offer"), preview)
                if preview == entry.preview_wanted:
                    entry.set_offer(Offer.model_validate(offer), preview)
                    self.on_change()

    async def _save_drafts(self) -> None:
        for draft in list(self._drafts.values()):
            await draft.save()

    async def send(self, ask: QueuedAsk, *, decline: bool = False) -> str | None:
        """Keeps trying while the daemon is away. Returns the reason if it refuses, and the ask stays."""
        ask.sending = True
        try:
            state = ask.state
            body: dict[str, Any] = {"comments": [comment.model_dump() for comment in codec.read_comments(state)]}
            body["key"] = os.urandom(16).hex()  # so that a second try is not too late for the first
            if decline:
                body["reason"] = codec.read_reason(ask.form, state)
            elif ask.permission:
                body |= ask.permission.submission(codec.read_answers(ask.form, state)[0], bool(body["comments"]))
            else:
                body["answers"] = [answer.model_dump(mode="json") for answer in codec.read_answers(ask.form, state)]
            self.save_soon(ask)
            if draft := self._drafts.get(ask.id):
                await draft.save()  # or the page would offer an earlier state of it as text that was not sent
            while True:
                try:
                    await self._post(ask, "/decline" if decline else "/answer", body)
                    return None
                except Refused as error:
                    self.tasks.start(self._catch_up(ask))
                    return ask.t("page.not_stored", error=error)
                except DaemonError:
                    await asyncio.sleep(connection.RETRY_SECONDS)
        except InvalidAnswer as error:  # a draft from elsewhere has changed an earlier answer
            ask.step = ask.first_invalid
            return problem_text(error.problems[0], ask.t)
        except InvalidEntry as problem:
            ask.step = 0
            return str(problem)
        except Invalid as error:
            return ask.t("page.not_stored", error=error)
        finally:
            ask.sending = False
            self.on_change()

    async def ask_back(self, ask: QueuedAsk) -> str | None:
        """Send the ask's message, as `send` does its answers. The ask stays open."""
        body = {"text": ask.message, "key": os.urandom(16).hex()}  # with a key, a second try is no second message
        ask.sending, refusal = True, None
        try:
            while ask.message and not refusal:
                try:
                    await connection.request("POST", ask_path(ask.id, "/messages"), body)
                    ask.message = ""
                except Refused as error:
                    refusal = ask.t("page.not_stored", error=error)
                except DaemonError:
                    await asyncio.sleep(connection.RETRY_SECONDS)
        finally:
            ask.sending = False
        self.save_soon(ask)
        self.tasks.start(self._catch_up(ask))
        return refusal

    async def _catch_up(self, ask: QueuedAsk) -> None:
        """Word of an ask's end or of its draft is passed over while its ask is sending."""
        with contextlib.suppress(DaemonError):  # a new connection loads everything again
            await self._refresh(ask.id)
        self.on_change()

    async def _post(self, ask: QueuedAsk, action: str, body: dict[str, Any]) -> None:
        declined = action == "/decline"
        try:
            result = await connection.request("POST", ask_path(ask.id, action), body)
        except Refused as error:
            if error.status not in (404, 409):
                raise
            self._ended(ask, await _details(ask.id))
            return
        self.exit_status = Exit.ANSWERED
        sent = declined_text(ask.form, ask.client, ask.t) if declined else ask.t("page.sent")
        self._note(ask, remembered_text(result["alsoAllowed"], ask.t) if "alsoAllowed" in result else sent)
        self.remove(ask)

    async def _on_message(self, message: dict[str, Any]) -> None:
        kind, ask_id = message["type"], message.get("id", "")
        if self.shows_agents:
            self.agents.on_message(message)
        if kind == "offline":
            self.online = False
        elif kind == "ready":
            await self._load()
        elif kind == "opened":
            if self.is_popup or not self._id:
                await self._refresh(ask_id)
        elif kind == "drafted":
            if draft := self._drafts.get(ask_id):
                await draft.load()
            if ask := self.asks.get(ask_id):
                await self.load_offer(ask)
        elif ask_id in self.asks:
            await self._refresh(ask_id)
        self.on_change()

    async def _load(self) -> None:
        if self._id and not self.loaded:
            first = await connection.request("GET", ask_path(self._id, "/details"))
            if first["status"] != "open" and not self.is_popup:
                raise AlreadySettled(f"This ask is already {first['status']}.")
            self._since = first["createdAt"]
        ids = [*self.asks, *filter(None, [self._id])]
        if self.is_popup or not self._id:
            ids += [each["id"] for each in await connection.open_asks() if each["createdAt"] >= self._since]
        self.online = True
        for ask_id in dict.fromkeys(ids):
            await self._refresh(ask_id)
            self.on_change()
        self.loaded = True
        await self._save_drafts()

    async def _refresh(self, ask_id: str) -> None:
        details = await _details(ask_id)
        if ask_id in self._gone or self.finished:
            return
        ask = self.asks.get(ask_id)
        if details["status"] == "open":
            if not ask:
                await self._add(details)
            else:
                if len(details.get("conversation", ())) >= len(ask.conversation):  # two refreshes can cross
                    ask.details = details
                await self._drafts[ask_id].load()
            await self._events.tell({"type": "holding", "id": ask_id})
        elif ask and not ask.sending:
            self._ended(ask, details)

    async def _add(self, details: dict[str, Any]) -> None:
        ask = QueuedAsk(details, language_for(self._language, details["form"].get("locale")))
        draft = DraftSync(ask)
        await self.load_offer(ask)  # before the draft, since the agent's own command decides the rows
        await draft.load(with_step=True)
        await self.load_offer(ask)
        if not self.finished:
            self.asks[ask.id], self._drafts[ask.id] = ask, draft

    def _ended(self, ask: QueuedAsk, details: dict[str, Any]) -> None:
        """An ask with typing on it stays until the person has seen that it was not sent."""
        if ask.outcome:
            return
        self.save_soon(ask)
        ask.details = ask.details | details
        t, status, via = ask.t, details["status"], f"via.{details.get('via')}"
        ask.outcome = t(f"status.{status}")
        if how := ending(ask.client, status, details.get("via"), "ran" in details, t, ask.form):
            ask.outcome = how
        elif status in ("expired", "cancelled"):
            ask.outcome += ". " + t(f"outcome.{status}")
        elif via in t.catalogue:
            ask.outcome += " " + t(via)
        if self.exit_status is Exit.OPEN:
            self.exit_status = Exit.EXPIRED if status == "expired" else Exit.UNANSWERED
        self._note(ask, ask.outcome)
        if not ask.typed:
            self.remove(ask)

    def _note(self, ask: QueuedAsk, sentence: str) -> None:
        self.notices.append(f"{shorten(without_data(headline(ask.form)), 40)} — {sentence}")


async def _details(ask_id: str) -> dict[str, Any]:
    try:
        return dict(await connection.request("GET", ask_path(ask_id, "/details")))
    except Refused as error:
        if error.status != 404:
            raise
        return {"status": "cancelled"}  # settled, and deleted since
