"""Saved destinations for the responses to forms, with the tool names that Leafslip has."""

import re
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator

from ask_daemon.model.base import iso_time
from ask_daemon.model.channel import Channel, ChannelKind
from ask_daemon.model.errors import Invalid
from ask_daemon.model.parsing import validated
from ask_daemon.service.consent import refusal_sentence
from ask_daemon.surfaces.network import check_url
from ask_daemon.tools.arguments import Arguments
from ask_daemon.tools.base import REACHES_OTHERS, REMOVES, Call, Reply, Tool
from ask_daemon.tools.schema import enum, string
from ask_daemon.tools.specs.people import Person


def _name(text: str) -> str:
    """The error does not quote it, in case it is the URL in the wrong place."""
    name = "-".join(text.strip().lower().removeprefix("@channel ").lstrip("#").split())
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise ValueError("it must be 1 to 64 letters, digits, dots, - or _, such as deploys")
    return name


class Named(Arguments):
    synonyms: ClassVar = {"channel": "name", "id": "name"}

    name: Annotated[str, AfterValidator(_name)]


class NewChannel(Named):
    synonyms: ClassVar = {
        "type": "kind",
        **dict.fromkeys(("url", "webhook_url", "endpoint", "address", "email", "to", "target"), "destination"),
    }

    kind: ChannelKind
    destination: str


def _described(channel: Channel, call: Call) -> dict[str, Any]:
    """Nothing of a URL is shown: even its host can be the secret."""
    status = call.channels.status(channel)
    described: dict[str, Any] = {"name": channel.name, "kind": channel.kind, "line": channel.line, "status": status}
    if channel.kind == "email":
        described["address"] = channel.destination
        if not call.config.current.smtp_host:
            described |= {"status": "no_mail_server", "note": "askd has no mail server, so no mail goes out."}
        elif status == "awaiting_owner":
            described["note"] = "The owner is being asked to allow this address. Mail is held until then."
        elif status == "not_allowed":
            described["note"] = f"It gets no mail. {refusal_sentence([channel.destination])}"
    if channel.sent_at:
        described["lastSentAt"] = iso_time(channel.sent_at)
    if channel.failed_at:
        described["lastFailure"] = {"at": iso_time(channel.failed_at), "error": channel.failure}
    return described


async def _list(call: Call, arguments: dict[str, Any]) -> Reply:
    return Reply.of({"channels": [_described(channel, call) for channel in call.channels.all()]})


async def _create(call: Call, arguments: dict[str, Any]) -> Reply:
    spec = validated(NewChannel, arguments)
    destination = spec.destination.strip()
    try:
        if spec.kind == "email":
            destination = validated(Person, {"email": destination.removeprefix("mailto:")}).email
        else:
            check_url(destination, call.config.current)
    except Invalid as error:
        raise Invalid(f"destination: {'it must be one email address.' if spec.kind == 'email' else error}") from None
    channel = call.channels.create(spec.name, spec.kind, destination, call.caller.agent)
    message = f"Put the line `{channel.line}` in a form to send its responses here."
    if channel.secret:
        message += " Calls are signed per Standard Webhooks; the owner finds the secret under Admin, Delivery."
    return Reply.of(_described(channel, call) | {"message": message})


async def _remove(call: Call, arguments: dict[str, Any]) -> Reply:
    """One that is not there is no error, since this may be a replay of the call that removed it."""
    name = validated(Named, arguments).name
    removed = call.channels.remove(name)
    message = "Nothing more is sent to it." if removed else "There is no such channel."
    return Reply.of({"name": name, "removed": removed, "message": message, "remaining": call.channels.names()})


LIST_CHANNELS = Tool(
    name="list_channels",
    description="List the saved destinations for form responses, each with its line for a form and its last failure.",
    properties={},
    run=_list,
)
CREATE_CHANNEL = Tool(
    name="create_channel",
    description="Save a destination for form responses, and get the line to put in a form.",
    properties={
        "name": string("Short, such as deploys"),
        "kind": enum("slack", "email", "webhook"),
        "destination": string("A Slack incoming webhook's URL, an email address, or an endpoint's URL"),
    },
    required=("name", "kind", "destination"),
    run=_create,
    annotations=REACHES_OTHERS | {"idempotentHint": True},
)
REMOVE_CHANNEL = Tool(
    name="remove_channel",
    description="Remove a channel. Nothing more is sent to it, including what is queued.",
    properties={"name": string()},
    required=("name",),
    run=_remove,
    annotations=REMOVES,
)
