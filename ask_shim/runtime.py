"""The runtime file, in which a running daemon says how to reach it. One left behind means that it crashed."""

from __future__ import annotations

import json
import re

from ask_shim import files
from ask_shim.places import Places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Runtime:
    pid: int
    started: float  # the process's start time, which tells it from a later one with the same pid
    version: str
    url: str
    secret: str  # keys the challenge; never sent
    local_token: str
    agent_token: str
    owner_token: str
    config: str
    data: str
    overrides: dict[str, Any]  # its flags and variables, which a successor after a crash or an upgrade inherits
    from_variables: list[str]  # which of those were variables

    def __init__(self, **fields: object) -> None:
        vars(self).update(fields)

    def write(self, places: Places) -> None:
        files.write_private(places.runtime_file, json.dumps(vars(self)).encode(), durable=False)

    def proof(self, nonce: str) -> str:
        """The answer to a challenge. It covers the address, so another process cannot relay the real daemon's."""
        import hmac  # not before `openssl.block` has had its turn

        return hmac.new(self.secret.encode(), f"{self.url} {nonce}".encode(errors="replace"), "sha256").hexdigest()

    def older_than(self, version: str) -> bool:
        return _version_numbers(self.version) < _version_numbers(version)


def read(places: Places) -> Runtime | None:
    stored = files.read_object(places.runtime_file)
    kinds = {"pid": int, "started": float, "overrides": dict, "from_variables": list}
    if all(isinstance(stored.get(name), kinds.get(name, str)) for name in Runtime.__annotations__):
        return Runtime(**{name: stored[name] for name in Runtime.__annotations__})
    return None


def _version_numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)[:3]]
