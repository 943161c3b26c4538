"""The command line and variables of `askd-mcp`."""

from __future__ import annotations

import os

from ask_shim import __version__
from ask_shim.connection import DaemonError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Flag, key, placeholder, help. Values stay strings here; the daemon checks them.
CLIENT_FLAGS = (
    ("--tools", "tools", "SETS", "toolsets to offer, with commas between, or 'all'"),
    ("--wait-budget", "waitBudget", "SECONDS", "how long a call may block before it returns 'open'"),
    ("--timeout-ms", "timeoutMs", "MS", "how long this client's asks stay open; 0 is for ever"),
    ("--surface", "surface", "NAME", "what opens for this client's asks: auto, apps, browser or terminal"),
    ("--name", "name", "NAME", "the agent's name in the inbox"),
)
DAEMON_FLAGS = (
    ("--port", "port", "PORT", "the port to listen on; 0 takes any"),
    ("--host", "host", "ADDRESS", "the address to listen on"),
    ("--base-url", "baseUrl", "URL", "the address at which others reach the daemon"),
    ("--config", "config", "FILE", "the config file"),
    ("--data-dir", "dataDir", "FOLDER", "where the database lives"),
    ("--retention-days", "retentionDays", "DAYS", "delete settled asks older than this; 0 keeps them"),
    ("--auth-token", "authToken", "TOKEN", "the agent token"),
    ("--admin-token", "adminToken", "TOKEN", "the owner's token"),
)
PATH_KEYS = ("config", "dataDir")


def variable(flag: str) -> str | None:
    """A flag's variable: askd's own name for it, or else ask-mcp's."""
    name = flag[2:].upper().replace("-", "_")
    return os.environ.get(f"ASKD_{name}") or os.environ.get(f"ASK_MCP_{name}") or None


def absolute_paths(flags: dict[str, Any]) -> dict[str, Any]:
    """The daemon runs in another folder."""
    return flags | {key: os.path.abspath(os.path.expanduser(flags[key])) for key in PATH_KEYS if key in flags}


class Options:
    def __init__(self, arguments: list[str]) -> None:
        given = parse_pairs(arguments) or (parse(arguments) if arguments else {})
        self.url: str | None = given.get("url") or os.environ.get("ASKD_URL") or None
        self.client = _flag_values(CLIENT_FLAGS, given)
        if no_open := given.get("noOpen") or variable("--no-open"):
            self.client["noOpen"] = no_open
        # The daemon reads the variables itself. They are here too, to be compared with a running daemon's settings.
        self.daemon_flags = absolute_paths({key: given[key] for _, key, _, _ in DAEMON_FLAGS if given.get(key)})
        self.requested_settings = absolute_paths(_flag_values(DAEMON_FLAGS, given))
        self._token_file: str | None = given.get("tokenFile")

    def token(self) -> str | None:
        """For `url`. The file is read for each connection, so a new token needs no restart."""
        if not self._token_file:
            return os.environ.get("ASKD_TOKEN", "").strip() or self.requested_settings.get("authToken")
        try:
            with open(os.path.expanduser(self._token_file), encoding="utf-8-sig") as file:
                return file.read().strip()
        except (OSError, ValueError) as error:
            raise DaemonError(f"Cannot read the token in {self._token_file}: {error}.") from None


def _flag_values(flags: tuple[tuple[str, str, str, str], ...], given: dict[str, Any]) -> dict[str, Any]:
    return {key: value for flag, key, _, _ in flags if (value := given.get(key) or variable(flag))}


def parse_pairs(arguments: list[str]) -> dict[str, Any] | None:
    """`--flag value`, as `askd install` writes it, without loading argparse into every shim. None for all else."""
    keys = {flag: key for flag, key, _, _ in (*CLIENT_FLAGS, *DAEMON_FLAGS)}
    keys |= {"--url": "url", "--token-file": "tokenFile"}
    flags, values = arguments[::2], arguments[1::2]
    if len(flags) != len(values) or not keys.keys() >= set(flags) or any(value.startswith("-") for value in values):
        return None
    return {keys[flag]: value for flag, value in zip(flags, values, strict=True)}


def parse(arguments: list[str]) -> dict[str, Any]:
    import argparse

    parser = argparse.ArgumentParser(
        prog="askd-mcp",
        description="The MCP server that clients start. It relays stdio to the shared askd daemon.",
        allow_abbrev=False,
        # Measuring the terminal would load shutil, and three compression libraries with it.
        formatter_class=lambda prog: argparse.HelpFormatter(prog, width=100),
    )
    for flag, key, placeholder, text in CLIENT_FLAGS:
        parser.add_argument(flag, dest=key, metavar=placeholder, help=text)
    parser.add_argument("--no-open", dest="noOpen", action="store_true", help="open nothing for this client's asks")
    parser.add_argument("--url", help="use the daemon at this address, with the token in ASKD_TOKEN")
    parser.add_argument(
        "--token-file", dest="tokenFile", metavar="FILE", help="holds the token, in place of ASKD_TOKEN"
    )
    parser.add_argument("--timeout", dest="timeoutMs", metavar="MS", help="the same as --timeout-ms")
    parser.add_argument("--stdio", action="store_true", help="accepted for ask-mcp's sake; it is always stdio")
    group = parser.add_argument_group("for the daemon, if this shim is the one to start it")
    for flag, key, placeholder, text in DAEMON_FLAGS:
        group.add_argument(flag, dest=key, metavar=placeholder, help=text)
    parser.add_argument("--version", action="version", version=f"askd {__version__}")
    return vars(parser.parse_args(arguments))
