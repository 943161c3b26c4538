"""`askd hook`, with all its options. `main.py` runs the usual forms directly."""

import click

from ask_daemon.hooks.run import FAILED, Flags, run
from ask_daemon.integrations import all_clients
from ask_daemon.integrations.base import HOOK_WAIT_SECONDS

_HOOKS = {name: client.hooks for name, client in all_clients().items() if client.hooks}


class _NeverBlocking(click.Command):
    """A client reads click's exit status for bad usage, 2, as a refusal of the call."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            error.show()
            ctx.exit(FAILED)


@click.command(cls=_NeverBlocking)
@click.argument("client", type=click.Choice(list(_HOOKS), case_sensitive=False))
@click.option("--home", metavar="DIR", help="As ASKD_HOME.")
@click.option("--url", help="Use the daemon at this address, and never start one here.")
@click.option("--token-file", metavar="FILE", help="Holds the agent token for --url; ASKD_TOKEN unless given.")
@click.option("--role", metavar="NAME", help="Which of an event's hooks this is, where it has several.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=HOOK_WAIT_SECONDS,
    metavar="SECONDS",
    help="Leave the prompt to the client after this long.",
)
def hook(client: str, timeout: float, **flags: str | None) -> int:
    """Send a client's state and its own prompts to the inbox.

    The client runs this, with the hook's JSON on standard input. `askd install --hooks` sets that up.
    """
    return run(client, _HOOKS[client], Flags(**flags), timeout)
