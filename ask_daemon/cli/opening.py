"""`askd open`: the inbox in a browser."""

import contextlib
import os
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import click

from ask_daemon.cli.completion import open_ask_ids
from ask_daemon.cli.output import say, warn
from ask_daemon.client.api import Client, whole_id
from ask_daemon.config.current import current_config
from ask_daemon.config.settings import is_loopback
from ask_daemon.model.errors import Invalid
from ask_daemon.surfaces import browser
from ask_daemon.surfaces.desktop import spawn
from ask_shim import desktop
from ask_shim.places import Places


@click.command("open")
@click.argument("ask_id", metavar="[ID]", required=False, shell_complete=open_ask_ids)
@click.option("--print", "print_only", is_flag=True, help="Print the single-use link and open nothing.")
@click.option("--base", metavar="URL", help="The address at which the browser reaches askd, as with a mapped port.")
@click.option("--qr", is_flag=True, help="Show the link as a QR code, to sign in a phone.")
@click.option("--admin", is_flag=True, help="Open the admin page.")
@click.option("--no-link", is_flag=True, help="Never print the link, as where an agent reads the output.")
def open_inbox(ask_id: str | None, print_only: bool, base: str | None, qr: bool, admin: bool, no_link: bool) -> None:
    """Open the inbox in a browser, signed in."""
    if base and not base.lower().startswith(("http://", "https://")):
        raise click.BadParameter("it must begin with http:// or https://", param_hint="--base")
    client = Client(owner=True)
    issued = client.request("POST", "/api/v1/sign-in-links", {"ask": ask_id and whole_id(ask_id), "admin": admin})
    link = (base or issued["baseUrl"] or client.connection.url).rstrip("/") + issued["path"]
    if no_link:
        say("Opened in the browser." if _open_in_browser(link) else "No browser could be opened here.")
    elif qr:
        _show_as_qr(link)
    elif print_only:
        say(link)
    elif not _open_in_browser(link):
        warn("No browser could be opened here. This link signs in one browser, within two minutes:")
        say(link)
        if not (base or issued["baseUrl"]):
            port = urlsplit(link).port
            warn(f"Over SSH, forward the port first (ssh -L {port}:127.0.0.1:{port} HOST), or use `askd answer`.")


def _open_in_browser(link: str) -> bool:
    variables = desktop.variables()
    folder = Path(Places().runtime_folder) if current_config().current.redirect_file else None
    try:
        commands = browser.commands(link, variables, folder)
    except OSError:  # on a full disk, the link can still be printed
        return False
    for command in commands:
        with contextlib.suppress(OSError):
            try:
                if spawn(command, {**os.environ, **variables}).wait(2) == 0:
                    return True
            except subprocess.TimeoutExpired:
                return True  # the command is the browser itself
    return False


def _show_as_qr(link: str) -> None:
    import segno

    if is_loopback(urlsplit(link).hostname or ""):
        raise Invalid("A phone cannot reach this machine's loopback address. Set baseUrl, or give --base.")
    segno.make_qr(link).terminal(compact=True)
    say(f"{link}\nIt signs in one browser, within two minutes.")
