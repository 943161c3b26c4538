"""Checks of the settings that say where messages go. None quotes a value that may be a secret."""

import base64
import ipaddress
import re
import unicodedata

SECRET_PREFIX = "whsec_"
_HOST_NAME = re.compile(r"([\w-]+\.)*[^\W\d][\w-]*\.?")


def signing_secret(value: str) -> str:
    """As Standard Webhooks has it."""
    encoded = value.strip().removeprefix(SECRET_PREFIX).rstrip("=")
    try:
        size = len(base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True))
    except ValueError:
        size = 0
    if not 24 <= size <= 64:
        raise ValueError(
            f"must be {SECRET_PREFIX} and then 24 to 64 random bytes in base64, as `openssl rand -base64 32` prints"
        )
    return value.strip()


def destinations(entries: tuple[str, ...]) -> tuple[str, ...]:
    for entry in entries:
        if not (network_of(entry) or _HOST_NAME.fullmatch(entry)):
            raise ValueError("each must be a host name, an address or a network such as 10.0.0.0/8, with no port")
    return entries


def is_host(text: str) -> bool:
    return bool(_HOST_NAME.fullmatch(text) or (network_of(text) and not set(text) & set("/[")))


def network_of(entry: str) -> ipaddress.IPv4Network | ipaddress.IPv6Network | None:
    try:
        return ipaddress.ip_network(entry.strip("[]"), strict=False)
    except ValueError:
        return None


def push_urls(value: object) -> object:
    """Only white space separates them, since a URL can hold commas."""
    urls = value.split() if isinstance(value, str) else value
    if isinstance(urls, list | tuple) and not all(re.match(r"[A-Za-z0-9]+://", str(url)) for url in urls):
        raise ValueError("each must be an Apprise URL, such as ntfys://ntfy.sh/your-topic")
    return urls


def as_pasted(token: str) -> str:
    """Without the quotes and spaces around it, or the invisible characters that copying leaves in."""
    visible = "".join(character for character in token if unicodedata.category(character) != "Cf")
    return visible.strip().strip("\"'`<>\u2018\u2019\u201c\u201d\u201e\u00ab\u00bb\u300c\u300d").strip()


def telegram_token(value: str) -> str:
    """It becomes part of a URL's path. People also paste it as it stands there, after "bot"."""
    token = re.sub(r"^bot(?=\d+:)", "", as_pasted(value))
    if not re.fullmatch(r"[\w:-]+", token, re.ASCII):
        raise ValueError("must be the token alone, as BotFather gives it: digits, a colon, and then letters and digits")
    return token


def slack_token(prefix: str, value: str) -> str:
    if not re.fullmatch(rf"{prefix}[\w.-]+", token := as_pasted(value), re.ASCII):
        raise ValueError(f"must be the token that begins with {prefix}, with no spaces")
    return token


def api_url(value: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", value.strip()):
        raise ValueError("must be an http:// or https:// address, with no login or query")
    return value.strip()
