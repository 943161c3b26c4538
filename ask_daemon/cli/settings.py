"""`askd config`: reading and changing settings, with or without a daemon."""

import contextlib
import json
from pathlib import Path

import click

from ask_daemon.cli.asking import json_option
from ask_daemon.cli.output import say, say_json, warn
from ask_daemon.config.current import config_path, current_config
from ask_daemon.config.sources import NO_OPEN, Config, Entry, known_key
from ask_daemon.model.errors import Invalid
from ask_daemon.web.setting_checks import check_changes, history_left_behind, problems
from ask_shim import runtime
from ask_shim.places import Places


def _entry(config: Config, name: str) -> Entry:
    key = known_key(name).replace(NO_OPEN, "autoOpenBrowser")
    return next(entry for entry in config.entries() if entry.key == key)


@click.group("config", invoke_without_command=True)
@json_option
@click.pass_context
def config_group(context: click.Context, as_json: bool) -> None:
    """Show the settings and where each comes from, or change one."""
    if context.invoked_subcommand:
        return
    config = current_config()
    for warning in (*config.warnings, *problems(config, config.current)):
        warn(warning)
    if as_json:
        say_json({entry.key: entry.value for entry in config.entries()})
        return
    say(f"# {config.path}")
    for entry in config.entries():
        source = "" if entry.source == "default" else f"  ({entry.source})"
        say(f"{entry.key:18} {json.dumps(entry.value, ensure_ascii=False)}{source}")


@config_group.command()
def path() -> None:
    """Print the config file's path."""
    say(str(config_path()))


@config_group.command()
@click.argument("key")
def get(key: str) -> None:
    """Print one setting."""
    value = _entry(current_config(), key).value
    say(value if isinstance(value, str) else json.dumps(value))


@config_group.command("set")
@click.argument("key")
@click.argument("value")
def set_value(key: str, value: str) -> None:
    """Write one setting to the config file. A list is given with commas between."""
    _change(key, value)


@config_group.command()
@click.argument("key")
def unset(key: str) -> None:
    """Restore a setting's default."""
    _change(key, None)


def _change(key: str, value: str | None) -> None:
    config = current_config()
    check_changes(config, {key: value})
    running = runtime.read(Places())
    data = Path(running.data) if running else None
    with contextlib.suppress(Invalid):  # this change may be what mends it
        data = data or config.data_folder()
    config.update({key: value})
    entry = _entry(config, key)
    if entry.source in ("flag", "variable"):
        warn(f"Saved, but a {entry.source} overrides {entry.key}.")
    elif entry.needs_restart and running:
        warn("Saved. It applies after `askd stop`.")
    if entry.key == "dataDir" and data and history_left_behind(config, data):
        warn(
            f"Your history stays in {data}, with open asks, forms and templates, and askd will not show them. "
            f"To keep them, run `askd stop` and copy that folder's contents to {config.data_folder()}."
        )
