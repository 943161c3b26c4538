"""Commands about the daemon itself."""

import contextlib
import os
import sys
from collections.abc import Callable
from typing import Any

import click

from ask_daemon.cli.asking import json_option
from ask_daemon.cli.output import say, say_json, warn
from ask_daemon.client.api import Client, local_runtime
from ask_shim import discovery, files
from ask_shim.options import DAEMON_FLAGS, absolute_paths
from ask_shim.places import Places

_STOP_OUTCOMES = {
    "stopped": "Stopped.",
    "killed": "It did not answer, so it was killed.",
    "absent": "askd is not running.",
}
_WHILE_STOPPED = "Permission prompts stay in their own terminals until `askd open`, or an ask, starts it again."


def _daemon_flags(command: Callable[..., None]) -> Callable[..., None]:
    for flag, key, placeholder, text in reversed(DAEMON_FLAGS):
        command = click.option(flag, key, metavar=placeholder, help=text[0].upper() + text[1:] + ".")(command)
    return command


@click.command()
@_daemon_flags
@click.option("--tools", metavar="SETS", help="Toolsets for clients that do not choose their own.")
@click.option("--timeout-ms", "--timeout", "timeoutMs", metavar="MS", help="How long asks stay open; 0 is for ever.")
@click.option("--surface", metavar="NAME", help="What opens for an ask: auto, browser or terminal.")
@click.option("--no-open", is_flag=True, help="Never open a browser or a terminal.")
@click.option("--stdio", is_flag=True, help="Speak MCP on standard input and output, as askd-mcp does.")
def serve(no_open: bool, stdio: bool, **given: Any) -> None:
    """Run the daemon in the foreground. Clients start it by themselves, so this is for service managers."""
    if stdio:
        from ask_shim.main import main as run_shim

        run_shim(sys.argv[sys.argv.index("serve") + 1 :])
        return
    from ask_daemon.daemon.process import run

    flags = absolute_paths({key: value for key, value in given.items() if value})
    if no_open:
        flags["autoOpenBrowser"] = False
    run(flags, lambda url: say(f"askd is listening at {url}. `askd open` shows the inbox."), foreground=True)


@click.command()
def stop() -> None:
    """Stop the daemon. Open asks are kept, and a call that is waiting for one starts it again."""
    from ask_shim import launch

    places = Places()
    with contextlib.suppress(OSError):
        files.write_private(places.stopped_file, b"", durable=False)  # or a hook would start it again
    connection = discovery.find(places)
    if connection is None:
        files.remove(places.runtime_file)  # or idle shims would take what follows for a crash
    say(_STOP_OUTCOMES[launch.stop(places, connection)])
    warn(_WHILE_STOPPED)


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Say whether the daemon is running and answering, without starting it."""
    places = Places()
    connection = discovery.find(places)
    if connection and (found := connection.runtime):
        facts = {"running": True, "answering": True, "pid": found.pid, "url": found.url, "version": found.version}
        text = f"askd {found.version} is running at {found.url} (pid {found.pid})."
    else:
        from ask_shim import launch, processes

        process = launch.daemon_process(places)
        facts = {"running": bool(process), "answering": False, "pid": process and process.pid}
        facts |= {"url": None, "version": None}
        outlook = _WHILE_STOPPED if os.path.exists(places.stopped_file) else "It starts when something needs it."
        text = processes.not_answering(process) if process else f"askd is not running. {outlook}"
    if as_json:
        say_json(facts)
    else:
        say(text)


@click.command()
@click.option("--owner", is_flag=True, help="The owner's token, which can read and answer. Never give it to an agent.")
@click.option("--rotate", is_flag=True, help="Replace it first. Whatever has the old one is refused from then on.")
@click.option("--name", help="A token for one remote agent, made if it is new. It sees only its own asks.")
@click.option("--list", "listing", is_flag=True, help="List the named tokens.")
@click.option("--revoke", metavar="NAME", help="End a named token, cancel its open asks and remove its rules.")
def token(owner: bool, rotate: bool, name: str | None = None, listing: bool = False, revoke: str | None = None) -> None:
    """Print the token with which agents ask."""
    if sum([owner, name is not None, listing, revoke is not None]) > 1 or (rotate and (listing or revoke is not None)):
        raise click.UsageError(
            "Give only one of --owner, --name, --list and --revoke. --rotate goes with the first two."
        )
    path = "/api/v1/named-tokens"
    if name is not None:
        say(Client(owner=True).request("POST", path, {"name": name, "rotate": rotate})["token"])
    elif revoke is not None:
        say(f"Revoked {Client(owner=True).request('POST', f'{path}/revoke', {'name': revoke})['name']}.")
    elif listing:
        if not (tokens := Client(owner=True).request("GET", path)["tokens"]):
            warn("No named tokens. `askd token --name NAME` makes one.")
        for named in tokens:
            say(f"{named['createdAt'][:10]}  {named['name']}")
    elif rotate:
        say(Client(owner=True).request("POST", f"/api/v1/tokens/{'owner' if owner else 'agent'}/rotate")["token"])
    else:
        found = local_runtime()
        say(found.owner_token if owner else found.agent_token)


@click.command("sign-out")
def sign_out() -> None:
    """Sign every browser out. `askd open` signs one in again."""
    count = Client(owner=True).request("POST", "/api/v1/sign-out")["browsers"]
    say(f"Signed out {count} browser{'' if count == 1 else 's'}.")
