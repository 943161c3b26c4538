"""The commands of `askd`, and the exit status for each kind of failure."""

import importlib

import click

from ask_daemon.cli.output import warn
from ask_daemon.client.exits import Exit
from ask_daemon.model.errors import AskdError, Invalid
from ask_shim import __version__
from ask_shim.connection import DaemonError, Refused

# Each is loaded only when it is run: a script's question should not wait for the rest.
COMMANDS = {
    "agents": "agents:agents",
    "answer": "answer:answer",
    "ask": "asking:ask",
    "away": "agents:away",
    "backup": "backup:backup",
    "cancel": "inbox:cancel",
    "completion": "completion:completion",
    "config": "settings:config_group",
    "connect": "connect:connect",
    "decline": "inbox:decline",
    "demo": "demo:demo",
    "disconnect": "connect:disconnect",
    "doctor": "doctor:doctor",
    "hook": "hook:hook",
    "install": "install:install",
    "install-commands": "commands:install_commands",
    "jump": "agents:jump",
    "list": "inbox:list_asks",
    "open": "opening:open_inbox",
    "restore": "backup:restore",
    "rules": "rules:rules",
    "serve": "daemon:serve",
    "show": "inbox:show",
    "sign-out": "daemon:sign_out",
    "status": "daemon:status",
    "stop": "daemon:stop",
    "tell": "agents:tell",
    "test-phone": "phone:test_phone",
    "token": "daemon:token",
    "uninstall": "install:uninstall",
    "wait": "asking:wait",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, _, name = COMMANDS[cmd_name].partition(":")
        command: click.Command = getattr(importlib.import_module(f"ask_daemon.cli.{module}"), name)
        return command


# No -h: `askd ask "-hotfix?"` would print help and exit 0, which reads as an approval.
@click.group(cls=_LazyGroup, context_settings={"max_content_width": 110})
@click.version_option(__version__, message="askd %(version)s")
def askd() -> None:
    """One inbox for every question your AI agents need answered."""


def run() -> int:
    """Every failure gets a status of its own: Python's and click's usual 1 would read as "rejected"."""
    try:
        return int(askd.main(prog_name="askd", standalone_mode=False, windows_expand_args=False) or 0)
    except click.ClickException as error:
        error.show()
        return Exit.USAGE
    except click.Abort:
        return Exit.FAILURE
    except (AskdError, DaemonError, OSError) as error:
        warn(f"askd: {error}")
        bad_input = isinstance(error, Invalid) or (isinstance(error, Refused) and error.status in (400, 413))
        return Exit.USAGE if bad_input else Exit.FAILURE
    except Exception:
        import traceback

        traceback.print_exc()
        return Exit.FAILURE
