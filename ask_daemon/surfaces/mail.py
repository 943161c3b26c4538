"""Handing a message to the owner's mail server."""

import asyncio
import contextlib
import os
import re
import ssl
from datetime import UTC, datetime
from email import policy
from email.header import Header
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import format_datetime, parseaddr
from typing import Any

import aiosmtplib
from yarl import URL

from ask_daemon.config.settings import Settings
from ask_daemon.config.sources import MASK
from ask_daemon.model.messages import Delivery, TryLater, Undeliverable

PORTS = {"starttls": 587, "tls": 465, "none": 25}
STEP_SECONDS = 30
# RFC 5321's figure. A server that is slow to say yes already has the message, so giving up would send it twice.
ACCEPTANCE_SECONDS = 600
LONGEST_SECONDS = ACCEPTANCE_SECONDS + 120
LOGIN_REQUIRED = 530  # a 5xx that is about askd's settings, not about the recipient
_FULL_DOMAIN = re.compile(r"[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+")
_SEVEN_BIT = policy.SMTP.clone(cte_type="7bit", refold_source="none")


class _Client(aiosmtplib.SMTP):
    began_data = False  # from then on, the server may have the message

    async def data(self, *arguments: Any, **options: Any) -> aiosmtplib.SMTPResponse:
        self.began_data = True
        return await super().data(*arguments, **options)


async def send(delivery: Delivery, settings: Settings) -> str:
    """Returns its Message-ID. A fault in the settings is tried again, since the owner can mend it."""
    if not settings.smtp_host:
        raise Undeliverable("askd has no mail server: smtpHost is not set.")
    sender, recipient = sender_of(settings), _address(delivery.message.destination)
    if recipient is None:
        raise Undeliverable("It is not an email address.")
    client = await _client(settings)
    options = [] if (sender.addr_spec + recipient.addr_spec).isascii() else ["SMTPUTF8"]
    content = _content(delivery, sender, recipient).as_bytes(policy=_SEVEN_BIT.clone(utf8=bool(options)))
    try:
        async with asyncio.timeout(LONGEST_SECONDS):
            await client.connect()
            await _introduce(client, settings)
            await client.sendmail(
                sender.addr_spec, [recipient.addr_spec], content, mail_options=options, timeout=ACCEPTANCE_SECONDS
            )
    except (aiosmtplib.SMTPException, OSError, ValueError) as error:
        raise _verdict(error, settings) from None
    except asyncio.CancelledError:
        if client.began_data:  # so the owner decides whether to risk a second copy
            raise Undeliverable("askd stopped before the mail server confirmed it. It may have arrived.") from None
        raise
    else:
        # It is sent, however the goodbye goes.
        with contextlib.suppress(aiosmtplib.SMTPException, OSError, asyncio.CancelledError):
            await client.quit(timeout=2)
    finally:
        client.close()
    return _message_id(delivery, sender)


async def probe(settings: Settings) -> str | None:
    """Connect and log in, sending nothing; what went wrong, if anything."""
    try:
        sender_of(settings)
        async with await _client(settings) as client:
            await _introduce(client, settings)
            return None
    except TryLater as error:
        return str(error)
    except (aiosmtplib.SMTPException, OSError, ValueError) as error:
        return str(_verdict(error, settings))


async def _client(settings: Settings) -> _Client:
    return _Client(
        hostname=settings.smtp_host,
        port=settings.smtp_port or PORTS[settings.smtp_security],
        use_tls=settings.smtp_security == "tls",
        start_tls=False,  # until `_introduce`
        tls_context=await asyncio.to_thread(tls_context, settings.smtp_ca_file),
        timeout=STEP_SECONDS,
    )


async def _introduce(client: aiosmtplib.SMTP, settings: Settings) -> None:
    # The library greets with the machine's name as it is, but RFC 5321 allows only a full domain or an address.
    if not _FULL_DOMAIN.fullmatch(client.local_hostname or ""):
        address = client.get_transport_info("sockname")[0].partition("%")[0]
        client.local_hostname = f"[IPv6:{address}]" if ":" in address else f"[{address}]"
    if settings.smtp_security == "starttls":
        await client.starttls()
    if settings.smtp_user:
        await client.login(settings.smtp_user, settings.smtp_password or "")


def _message_id(delivery: Delivery, sender: Address) -> str:
    return f"<{delivery.id}@{sender.domain}>"


def _content(delivery: Delivery, sender: Address, recipient: Address) -> EmailMessage:
    payload, mail = delivery.message.payload, EmailMessage(_SEVEN_BIT)
    mail["From"], mail["To"] = sender, recipient
    subject = " ".join(payload["subject"].split())
    # Text that looks like an encoded word is encoded itself, or a reader would decode it into anything.
    plain = subject.isascii() and subject.isprintable() and "=?" not in subject
    encoded = Header(subject, "us-ascii" if plain else "utf-8", header_name="Subject").encode(linesep="\r\n")
    mail.set_raw("Subject", encoded)
    mail["Date"] = format_datetime(datetime.fromtimestamp(delivery.created_at, UTC))
    mail.set_raw("Message-ID", _message_id(delivery, sender))
    mail["Auto-Submitted"] = "auto-generated"
    mail["X-Auto-Response-Suppress"] = "OOF, AutoReply"  # Exchange's way to say the same
    mail.set_content(payload["text"], cte="quoted-printable")
    mail.add_alternative(payload["html"], subtype="html", cte="quoted-printable")
    return mail


def _address(text: str, name: str = "") -> Address | None:
    user, _, domain = text.rpartition("@")
    if not (user and domain and text.isprintable()) or any(mark in text for mark in ' <>,;"()') or "=?" in text:
        return None
    try:
        if not domain.isascii():  # Python's own codec has the rules of 2003, which make straße.de into strasse.de
            domain = URL.build(host=domain).raw_host or domain
        return Address(" ".join(name.split()), user, domain.encode("idna").decode())
    except ValueError:
        return None


def sender_of(settings: Settings) -> Address:
    name, address = parseaddr(settings.mail_from or settings.smtp_user or "")
    if (sender := _address(address, name or "askd")) is None:
        raise TryLater("Set mailFrom to the sender's address, such as askd@example.com.")
    return sender


def tls_context(ca_file: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if ca_file:
        try:
            context.load_verify_locations(os.path.expanduser(ca_file))
        except OSError as error:
            cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
            raise TryLater(f"Cannot use smtpCaFile: {cause}.") from None
    return context


def _verdict(error: BaseException, settings: Settings) -> Undeliverable | TryLater:
    def masked(text: str) -> str:
        return " ".join((text.replace(settings.smtp_password, MASK) if settings.smtp_password else text).split())

    if isinstance(error, aiosmtplib.SMTPRecipientsRefused):
        error = error.recipients[0]
    if isinstance(error, aiosmtplib.SMTPAuthenticationError):  # whose text could echo the login, encoded
        return TryLater(f"The mail server refused the login ({error.code}). Check smtpUser and smtpPassword.")
    if isinstance(error, aiosmtplib.SMTPResponseException):
        about_message = isinstance(error, aiosmtplib.SMTPRecipientRefused | aiosmtplib.SMTPDataError)
        final = about_message and error.code >= 500 and error.code != LOGIN_REQUIRED
        # A filter's refusal can quote the message, personal link and all, and agents get to read these errors.
        said = "(about the message itself)" if isinstance(error, aiosmtplib.SMTPDataError) else error.message
        return (Undeliverable if final else TryLater)(masked(f"The mail server said: {error.code} {said}"))
    if isinstance(error, aiosmtplib.SMTPNotSupported) and "SMTPUTF8" in str(error):
        return Undeliverable("The mail server takes only ASCII addresses.")
    for cause in (error, error.__cause__):
        if isinstance(cause, ssl.SSLCertVerificationError):
            advice = "For a private authority, set smtpCaFile."
            return TryLater(f"The mail server's certificate is not trusted: {cause.verify_message}. {advice}")
    advice = "Check smtpHost, smtpPort and smtpSecurity."
    return TryLater(masked(f"Cannot use the mail server: {str(error).rstrip('.') or 'it took too long'}. {advice}"))
