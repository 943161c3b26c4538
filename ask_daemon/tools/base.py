"""What a tool is, what it is given, and what it gives back."""

import asyncio
import json
import math
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from ask_daemon.config.sources import Config
from ask_daemon.model.actor import AGENT
from ask_daemon.model.ask import Ask, Caller, Proposal
from ask_daemon.model.errors import NotFound
from ask_daemon.model.parsing import validated
from ask_daemon.service.asks import Asks
from ask_daemon.service.channels import Channels
from ask_daemon.service.forms import Forms
from ask_daemon.store.templates import TemplateFolder
from ask_daemon.tools.arguments import Arguments

COMPATIBLE_TIMEOUT_SECONDS = 600  # the default of the tools that stand in for other servers'
REACHES_OTHERS = {"readOnlyHint": False, "destructiveHint": False, "openWorldHint": True}
WITHDRAWS = {"readOnlyHint": False, "destructiveHint": False, "idempotentHint": True, "openWorldHint": False}
REMOVES = WITHDRAWS | {"destructiveHint": True}


@dataclass(frozen=True)
class Reply:
    texts: tuple[str, ...]
    structured: Mapping[str, Any] | None = None
    is_error: bool = False
    images: tuple[str, ...] = ()  # paths of PNG and JPEG files

    @classmethod
    def of(cls, result: Mapping[str, Any]) -> "Reply":
        """Some clients show the model only the text and some only the structure, so each holds all of it."""
        return cls((json.dumps(result, ensure_ascii=False),), result)

    @classmethod
    def error(cls, text: str) -> "Reply":
        return cls((text,), is_error=True)


@dataclass(frozen=True)
class Watch:
    """The call's result is this ask's, once it has one or the wait is over."""

    ask: Ask
    block: bool = True
    asking: bool = False  # this call put the question, so it must learn if nobody can see it
    replayed: bool = False


@dataclass(frozen=True)
class Call:
    caller: Caller
    asks: Asks
    templates: TemplateFolder
    config: Config
    channels: Channels
    forms: Forms
    # Returns when the future is done or the client can wait no longer, keeping the client informed meanwhile.
    pause: Callable[[asyncio.Future[Any]], Awaitable[None]] | None = None

    def open(self, proposal: Proposal, *, block: bool = True) -> Watch:
        ask, replayed = self.asks.open(proposal, self.caller)
        return Watch(ask, block=block, asking=True, replayed=replayed)

    def find(self, ask_id: str) -> Ask:
        ask = self.asks.get(ask_id, self.caller.credential)
        if ask.agent.verified and not self.caller.agent.verified:
            raise NotFound("This ask was made with a token, so reading it takes one too.")
        return ask


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    properties: Mapping[str, Any]
    run: Callable[[Call, dict[str, Any]], Awaitable[Reply | Watch]]
    required: tuple[str, ...] = ()
    # For a tool that asks: its result for a settled ask, given whether that result is a repeat.
    report: Callable[[Ask, bool], Reply] | None = None
    report_open: Callable[[Ask, bool, bool], Reply] | None = None  # given replayed and unseen; if it says more
    longest_wait: float = math.inf
    names_ask_on_failure: bool = False  # if the daemon is lost for good, the shim's error carries the ask's id
    # Asking the owner changes nothing in the world and reaches nobody else.
    annotations: Mapping[str, bool] = field(default_factory=lambda: {"readOnlyHint": True, "openWorldHint": False})

    @property
    def listing(self) -> dict[str, Any]:
        schema: dict[str, Any] = {"type": "object", "properties": dict(self.properties)}
        if self.required:
            schema["required"] = list(self.required)
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": schema,
            "annotations": dict(self.annotations),
        }


class Reference(Arguments):
    synonyms: ClassVar = {"ask_id": "id", "request_id": "id", "approval_id": "id"}

    id: str
    wait: bool = True
    reply: str | None = None


async def withdraw(call: Call, arguments: dict[str, Any]) -> Watch:
    ask = call.find(validated(Reference, arguments).id.strip())
    return Watch(call.asks.cancel(ask.id, AGENT))
