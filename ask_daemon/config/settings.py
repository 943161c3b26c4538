"""Every setting, with its default and its meaning."""

import ipaddress
import re
from functools import partial
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from ask_daemon.config import delivery
from ask_daemon.model import limits
from ask_daemon.model.ask import Surface
from ask_daemon.model.base import Value
from ask_daemon.model.routing import NoMail

DEFAULT_PORT = 13390


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _language(value: object) -> object:
    return re.split("[-_]", value.strip().lower())[0] if isinstance(value, str) else value


def _check_timeout(value: int) -> int:
    if value and value < 1000:
        raise ValueError("must be 0 (never) or at least 1000; it is in milliseconds")
    return value


Words = Annotated[tuple[str, ...], BeforeValidator(_split)]
ApiUrl = Annotated[str, AfterValidator(delivery.api_url)]
TimeoutMs = Annotated[int, Field(le=limits.LONGEST_TIMEOUT_SECONDS * 1000), AfterValidator(_check_timeout)]


class Settings(Value):
    timeout_ms: TimeoutMs | None = Field(
        None,
        description="How long an ask stays open when its call does not say; 0 is for ever. Unset: the tool's default.",
    )
    auto_open_browser: bool = Field(True, description="Open the inbox when an agent asks and no tab is connected.")
    notification: bool = Field(True, description="Show a desktop notification for new asks.")
    turn_notification: Annotated[Literal["unwatched", "always", "never"], BeforeValidator(_lower)] = Field(
        "unwatched",
        description="Notify when an agent finishes a turn: `always`, `never`, or `unwatched`, which leaves out a turn "
        "that ends within 20 seconds of a prompt typed in its terminal, unless it ends with a question or an error "
        "that is left for a minute.",
    )
    sound: bool = Field(False, description="Chime in the browser for new asks.")
    close_tab: bool = Field(False, description="Close the tab after the last answer, where the browser allows it.")
    reminder_seconds: float = Field(300, ge=0, description="Remind once of an ask left this long; 0 is never.")
    theme: Annotated[Literal["system", "light", "dark"], BeforeValidator(_lower)] = Field(
        "system", description="`system`, `light` or `dark`."
    )
    language: Annotated[Literal["auto", "en", "zh", "ko", "ja", "ru"], BeforeValidator(_language)] = Field(
        "auto", description="`auto` (follow the browser), `en`, `zh`, `ko`, `ja` or `ru`."
    )
    surface: Annotated[Surface, BeforeValidator(_lower)] = Field(
        "auto",
        description="What opens for an ask: `browser`, `terminal`, or `auto` or `apps` for the client's conversation "
        "if it has MCP Apps, and else the tool's own choice.",
    )
    apps_for_agent_tokens: bool = Field(
        False, description="Let a client with only an agent's token draw its asks with MCP Apps, and so answer them."
    )
    tools: Words = Field(("core",), description="The toolsets of clients that do not choose their own.")
    abandon_seconds: float = Field(
        600, gt=0, description="Cancel an ask whose agent has gone, after this long with no waiter and no typing."
    )
    tab_wait_seconds: float = Field(
        20, gt=0, description="How long an opened browser has to connect before the ask counts as unseen."
    )
    redirect_file: bool = Field(
        True, description="Give the browser a private file that leads to the sign-in link, not the link itself."
    )
    retention_days: float = Field(0, ge=0, description="Delete settled asks older than this; 0 keeps them.")
    allowed_retention_days: float = Field(
        30, ge=0, description="Delete the calls that rules allowed when they are older than this; 0 keeps them."
    )
    host: str = Field("127.0.0.1", description="The address to listen on.")
    port: int | None = Field(
        None,
        ge=0,
        le=65535,
        description=f"The port; 0 takes any. Unset: {DEFAULT_PORT}, or if that is taken the last one used, or any.",
    )
    base_url: str | None = Field(None, description="The address at which others reach the daemon, as behind a proxy.")
    allowed_hosts: Words = Field((), description="Further names to accept in the `Host` header, as for containers.")
    data_dir: str | None = Field(None, description="Where the database lives, if not in the usual place.")
    auth_token: str | None = Field(None, description="The agent token. Setting it ends asking without a token.")
    admin_token: str | None = Field(None, description="The owner's token.")
    smtp_host: str | None = Field(None, description="The mail server. Without one, askd offers links to pass on.")
    smtp_port: int | None = Field(None, ge=1, le=65535, description="Unset: 587, or 465 for `tls`, or 25 for `none`.")
    smtp_security: Annotated[Literal["starttls", "tls", "none"], BeforeValidator(_lower)] = Field(
        "starttls", description="`starttls`, `tls` or `none`."
    )
    smtp_user: str | None = Field(None, description="The name to log in to the mail server with.")
    smtp_password: str | None = Field(None, description="Its password.")
    smtp_ca_file: str | None = Field(None, description="A PEM file of more authorities to trust for its certificate.")
    mail_from: str | None = Field(None, description="The sender, as in `askd <askd@example.com>`. Unset: `smtpUser`.")
    mail_allowed: Words = Field((), description="Addresses and domains that may be mailed without asking you first.")
    mail_per_hour: int = Field(60, ge=1, description="Mail beyond this many an hour waits its turn.")
    responses_per_hour: int = Field(600, ge=1, description="How many responses each public form takes in an hour.")
    chase_seconds: float = Field(3600, gt=0, description="How long an approver has before the next is asked too.")
    retry_seconds: float = Field(5, gt=0, description="The first pause after a failed delivery; later ones grow.")
    webhook_secret: Annotated[str, AfterValidator(delivery.signing_secret)] | None = Field(
        None, description="Signs calls to `resume_url` and `@webhook`."
    )
    allowed_destinations: Annotated[Words, AfterValidator(delivery.destinations)] = Field(
        (), description="Private host names, addresses and networks that agents may have askd call."
    )
    push_urls: Annotated[tuple[str, ...], BeforeValidator(delivery.push_urls)] = Field(
        (), description="Apprise URLs of your own push services, with spaces between."
    )
    forward_minutes: float = Field(
        5, ge=0, description="Send an open ask to your phone after this long; at once while away."
    )
    telegram_token: Annotated[str, AfterValidator(delivery.telegram_token)] | None = Field(
        None, description="Your Telegram bot's token. `askd connect telegram` sets it."
    )
    telegram_api_url: ApiUrl = Field("https://api.telegram.org", description="Where Telegram's Bot API is.")
    slack_bot_token: Annotated[str, AfterValidator(partial(delivery.slack_token, "xoxb-"))] | None = Field(
        None, description="Your Slack app's bot token, `xoxb-…`. `askd connect slack` sets it."
    )
    slack_app_token: Annotated[str, AfterValidator(partial(delivery.slack_token, "xapp-"))] | None = Field(
        None, description="Its app-level token, `xapp-…`, for Socket Mode."
    )
    slack_api_url: ApiUrl = Field("https://slack.com/api/", description="Where Slack's Web API is.")
    chat_detail: Annotated[Literal["full", "titles"], BeforeValidator(_lower)] = Field(
        "full", description="What a chat is sent: `full`, or `titles`, which leaves nothing to approve there."
    )

    @field_validator("base_url")
    @classmethod
    def _check_origin(cls, value: str | None) -> str | None:
        if value is None:
            return None
        url = urlsplit(value.strip().lower())
        if url.scheme not in ("http", "https") or not url.hostname or url.path.strip("/") or url.query or url.username:
            raise ValueError("must be a scheme and host with no path, such as https://ask.example.com")
        default_port = url.port == {"http": 80, "https": 443}[url.scheme]
        return f"{url.scheme}://{url.netloc.rpartition(':')[0] if default_port else url.netloc}"

    @field_validator("auth_token", "admin_token")
    @classmethod
    def _check_token_characters(cls, value: str | None) -> str | None:
        if value is not None and not re.fullmatch(r"[!-~]+", value):
            raise ValueError("must be ASCII with no spaces, since it travels in an HTTP header")
        return value

    def allows_mail_to(self, address: str) -> bool:
        user, _, domain = address.lower().rpartition("@")
        covering = {address.lower()}
        if not set(user) & set("%!"):  # many servers pass user%elsewhere@domain on to elsewhere
            covering |= {domain, f"@{domain}", f"*@{domain}"}
        return any(entry.lower() in covering for entry in self.mail_allowed)

    @property
    def why_no_mail(self) -> NoMail | None:
        """A link to this machine's own loopback would be of no use to anyone else."""
        if not self.smtp_host:
            return "no_server"
        return None if self.reachable else "no_base_url"

    @property
    def reachable(self) -> bool:
        """Whether a link to the daemon can work on another device."""
        host = urlsplit(self.base_url or "").hostname or "localhost"
        return not (is_loopback(host) or host.endswith(".localhost") or host == "0.0.0.0")

    @property
    def private(self) -> bool:
        """Whether only this machine can reach the daemon, and nobody has asked for a token."""
        return is_loopback(self.host) and not self.base_url and not self.auth_token


KEYS = {field.alias or name: name for name, field in Settings.model_fields.items()}
NEED_RESTART = frozenset({"host", "port", "dataDir", "authToken", "adminToken"})
SECRETS = frozenset(
    {
        "authToken",
        "adminToken",
        "smtpPassword",
        "webhookSecret",
        "pushUrls",
        "telegramToken",
        "slackBotToken",
        "slackAppToken",
    }
)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
