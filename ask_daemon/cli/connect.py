"""`askd connect` and `askd disconnect`."""

import sys
import time
from datetime import UTC, datetime
from typing import Any

import click

from ask_daemon.cli.output import say, warn
from ask_daemon.client.api import Client
from ask_daemon.model.errors import Conflict, Invalid
from ask_daemon.render.i18n import translator
from ask_daemon.surfaces.chat.connectors import SERVICES, ChatService, slack_app
from ask_shim.connection import Refused

POLL_SECONDS = 0.3
_SERVICES = {service.name: service for service in SERVICES}

service_argument = click.argument("name", type=click.Choice(list(_SERVICES), case_sensitive=False))


@click.command()
@service_argument
@click.option(
    "--print", "only_print", is_flag=True, help="Print only the pairing link or code. The tokens must be set already."
)
def connect(name: str, only_print: bool) -> None:
    """Answer from a private chat: give its tokens, pair your account, and get a test message."""
    client = Client(owner=True)
    if only_print:
        pairing = client.request("POST", f"/api/v1/chats/{name}/pairing")
        say(pairing["link"] or pairing["code"])
    else:
        Setup(client, _SERVICES[name]).run()


@click.command()
@service_argument
def disconnect(name: str) -> None:
    """Unpair a chat, and remove its tokens from the config file."""
    status = Client(owner=True).request("DELETE", f"/api/v1/chats/{name}")
    say(f"Disconnected {status['title']}.")


class Setup:
    """At a terminal a wrong token is asked for again. From a pipe, which has one token a line, it is an error."""

    def __init__(self, client: Client, service: ChatService) -> None:
        self._client, self._service, self._path = client, service, f"/api/v1/chats/{service.name}"
        self._t, self._is_terminal = translator("en"), sys.stdin.isatty()

    def run(self) -> None:
        if missing := self._status()["missingTokens"]:
            self._explain()
        pairing = self._start_pairing(missing)
        try:
            self._show(pairing)
            account = self._await_pairing(datetime.fromisoformat(pairing["expiresAt"]))
        except KeyboardInterrupt:
            self._client.close()  # it may be in the middle of a request
            self._client.request("DELETE", f"{self._path}/pairing")
            raise
        self._client.request("POST", f"{self._path}/test")
        say(f"Connected{f' to {account}' if account else ''}, and a test message was sent.")
        say("When you leave the desk, run `askd away on`.")

    def _status(self) -> dict[str, Any]:
        chats: list[dict[str, Any]] = self._client.request_with_retry("GET", "/api/v1/chats")["chats"]
        return next(chat for chat in chats if chat["name"] == self._service.name)

    def _explain(self) -> None:
        if self._service.name == "telegram":
            say(f"{self._t('connect.telegram.create')}\n  https://t.me/BotFather\n")
            return
        say(f"The manifest of askd's Slack app:\n\n{slack_app.MANIFEST_TEXT}\n")
        say(f"1. {self._t('connect.slack.create')}\n\n{slack_app.CREATE_URL}\n")
        say(f"2. {self._t('connect.slack.bot_token')}\n3. {self._t('connect.slack.app_token')}\n")

    def _start_pairing(self, needed: list[str]) -> dict[str, Any]:
        while True:
            self._take_tokens(needed)
            try:
                return dict(self._client.request("POST", f"{self._path}/pairing"))
            except Refused as refusal:
                if refusal.body.get("problem") != "unauthorized" or (needed and not self._is_terminal):
                    raise
                warn(str(refusal))
                needed = list(self._service.tokens)

    def _take_tokens(self, needed: list[str]) -> None:
        while needed:
            label = self._t(f"connect.{needed[0]}")
            try:
                saved = self._client.request("PUT", f"{self._path}/tokens", {"tokens": [self._read(label)]})["saved"]
            except Refused as refusal:
                if refusal.status != 400 or not self._is_terminal:
                    raise
                warn(str(refusal))
                continue
            if needed[0] not in saved:
                say(f"Saved as the other token: {self._t(f'connect.{saved[0]}')}.")
            needed = [key for key in needed if key not in saved]

    def _read(self, label: str) -> str:
        if self._is_terminal:
            return str(click.prompt(f"{label}, not shown as you paste", hide_input=True))
        for line in sys.stdin:
            if line.strip():
                return line
        raise Invalid(f"{label}: none was given. Run this in a terminal, or pipe in one token a line.")

    def _show(self, pairing: dict[str, Any]) -> None:
        if pairing["link"]:
            import segno

            say(self._t("connect.scan"))
            segno.make_qr(pairing["link"]).terminal(compact=True)
        else:
            say(self._t("connect.send_code", bot=pairing["bot"]))
        say(f"\n  {pairing['link'] or pairing['code']}\n\n{self._t('connect.waiting')}")

    def _await_pairing(self, expiry: datetime) -> str:
        problem = None
        while (status := self._status())["pairing"]:
            if status["problem"] not in (None, problem):
                problem = status["problem"]
                warn(problem["message"])
            time.sleep(POLL_SECONDS)
        if not status["paired"] or datetime.now(UTC) >= expiry:
            raise Conflict(f"The code lapsed or was cancelled. Run `askd connect {self._service.name}` for another.")
        return str(status["account"] or "")
