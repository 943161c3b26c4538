"""The daemon's recorded replies to a client's opening messages, which let a shim answer before any daemon is up."""

from __future__ import annotations

import json

from ask_shim import __version__, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The SDK has these in `mcp.server.apps`, which loads its whole high-level server.
APPS_EXTENSION, APP_MIME_TYPE = "io.modelcontextprotocol/ui", "text/html;profile=mcp-app"
_VERSION_IN_META = "io.modelcontextprotocol/protocolVersion"
_CAPABILITIES_IN_META = "io.modelcontextprotocol/clientCapabilities"
_LISTS = ("tools/list", "resources/list")
_MAX_ENTRIES = 64


def has_apps(capabilities: object) -> bool:
    """Whether a client says that it has MCP Apps."""
    for name in ("extensions", APPS_EXTENSION, "mimeTypes"):
        capabilities = capabilities.get(name) if isinstance(capabilities, dict) else None
    return isinstance(capabilities, list) and APP_MIME_TYPE in capabilities


def choices(overrides: dict[str, Any]) -> str:
    """Those of a daemon's flags and variables that the replies depend on."""
    return f"{overrides.get('tools')} {overrides.get('surface')}"


class Conversation:
    """Names each opening request by everything that its reply depends on. Shim and daemon keep one each."""

    def __init__(self, flags: dict[str, Any]) -> None:
        self._tools, self._surface = flags.get("tools") or "", flags.get("surface")
        self._has_apps = False
        self._handshake: object = None
        self._modern = False

    def key(self, request: dict[str, Any]) -> str | None:
        """None for a request whose reply is not to be recorded."""
        method, params = request.get("method"), request.get("params", {})
        if not isinstance(params, dict) or params.get("cursor"):
            return None
        meta = params.get("_meta")
        meta = meta if isinstance(meta, dict) else {}
        if method == "initialize":
            if self._modern or not {"clientInfo", "capabilities"} <= params.keys():
                return None
            version = self._handshake = params.get("protocolVersion")
            self._has_apps = has_apps(params["capabilities"])
        elif _VERSION_IN_META in meta:
            self._modern = self._handshake is None
            wanted = self._modern and method in ("server/discover", *_LISTS) and _CAPABILITIES_IN_META in meta
            self._has_apps = has_apps(meta.get(_CAPABILITIES_IN_META)) if self._modern else self._has_apps
            version = f"{meta[_VERSION_IN_META]} per request" if wanted else None
        else:
            version = self._handshake if method in _LISTS else None
        apps = f" apps:{self._surface}" if self._has_apps else ""
        return f"{method} {version} {self._tools}{apps}" if isinstance(version, str) else None


def load(path: str) -> dict[str, Any]:
    """Replies by key; none if another release recorded them or the settings have changed since."""
    stored = files.read_object(path)
    fresh = stored.get("version") == __version__ and stored.get("stamp") == files.stamp(str(stored.get("config")))
    return stored["replies"] if fresh and isinstance(stored.get("replies"), dict) else {}


def discard_unless(path: str, **expected: str) -> None:
    stored = files.read_object(path)
    if any(stored.get(name) != value for name, value in expected.items()):
        files.remove(path)


class Recorder:
    """The daemon's side."""

    def __init__(self, path: str, config_file: str, tools: str, listings: str) -> None:
        """`tools` and `listings` stand for what the replies depend on besides the release and the config file."""
        self._path = path
        self._header = {"version": __version__, "config": config_file, "tools": tools, "listings": listings}
        discard_unless(path, **self._header)

    def record(self, key: str, result: object) -> None:
        replies = load(self._path)
        if replies.get(key) != result and len(replies) < _MAX_ENTRIES:
            stored = {**self._header, "stamp": files.stamp(self._header["config"]), "replies": replies | {key: result}}
            files.write_private(self._path, json.dumps(stored).encode(), durable=False)
