"""The `askd answer` command."""

import contextlib
import os
import sys

import click

from ask_daemon.cli.completion import open_ask_ids


@click.command()
@click.argument("ask_id", metavar="[ID]", required=False, shell_complete=open_ask_ids)
@click.option("--plain", is_flag=True, help="Numbered prompts, line by line, as on a dumb terminal.")
@click.option("--popup", is_flag=True, hidden=True)
def answer(ask_id: str | None, plain: bool, popup: bool) -> int:
    """Answer asks in this terminal as they arrive; with ID, only that one."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise click.UsageError("Only a person answers, so this needs a terminal: it takes no piped input or output.")

    import asyncio

    from ask_daemon.client.api import whole_id
    from ask_daemon.tui.queue import AskQueue

    queue = AskQueue(ask_id and whole_id(ask_id), popup=popup)
    if plain or (sys.platform != "win32" and os.environ.get("TERM", "").lower() in ("", "dumb", "unknown")):
        from ask_daemon.tui.prompts import Prompts

        with contextlib.suppress(KeyboardInterrupt):
            asyncio.run(queue.serve(Prompts(queue).run()))
    else:
        from ask_daemon.tui.screen import Screen

        asyncio.run(queue.serve(Screen(queue).run()))
    return queue.exit_status
