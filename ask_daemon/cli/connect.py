"""`askd connect` and `askd disconnect`."""

import click

from ask_daemon.cli.output import say
from ask_daemon.client.api import Client

service_argument = click.argument("name", type=click.Choice(["telegram", "slack"], case_sensitive=False))


@click.command()
@service_argument
@click.option("--print", "only_print", is_flag=True, help="Print only the pairing link or code.")
def connect(name: str, only_print: bool) -> None:
    """Answer from a private chat. Its tokens must be in the settings."""
    pairing = Client(owner=True).request("POST", f"/api/v1/chats/{name}/pairing")
    if not only_print:
        say(f"Within 10 minutes, {'open this link' if pairing['link'] else 'send this code to the bot'}:")
    say(pairing["link"] or pairing["code"])


@click.command()
@service_argument
def disconnect(name: str) -> None:
    """Unpair a chat, and remove its tokens from the config file."""
    status = Client(owner=True).request("DELETE", f"/api/v1/chats/{name}")
    say(f"Disconnected {status['title']}.")
