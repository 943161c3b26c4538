"""Shell completion."""

import contextlib

import click
from click.shell_completion import CompletionItem, get_completion_class

from ask_daemon.client.api import Client
from ask_daemon.render.agents import entry_label
from ask_daemon.render.plain import inert
from ask_shim import discovery
from ask_shim.connection import DaemonError
from ask_shim.places import Places


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the completion script for a shell. In ~/.bashrc: eval "$(askd completion bash)"."""
    script = get_completion_class(shell)
    assert script
    click.echo(script(context.find_root().command, {}, "askd", "_ASKD_COMPLETE").source())


def open_ask_ids(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    """A press of Tab is no reason to start a daemon."""
    with contextlib.suppress(DaemonError):
        if discovery.find(Places()):
            asks = Client(owner=True).request("GET", "/api/v1/asks?status=open")["asks"]
            matching = [ask for ask in asks if ask["id"].startswith(typed)]
            return [CompletionItem(ask["id"], help=inert(" ".join(ask["title"].split())[:60])) for ask in matching]
    return []


def agent_ids(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    with contextlib.suppress(DaemonError):
        if discovery.find(Places()):
            agents = Client(owner=True).request("GET", "/api/v1/agents")["agents"]
            matching = [agent for agent in agents if agent["id"].startswith(typed)]
            return [CompletionItem(agent["id"], help=inert(entry_label(agent))) for agent in matching]
    return []
