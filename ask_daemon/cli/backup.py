"""`askd backup` and `askd restore`."""

import contextlib
import os
import sqlite3
import time
from pathlib import Path

import click

from ask_daemon.cli.output import say
from ask_daemon.config.current import current_config
from ask_daemon.daemon.ownership import sole_use_of
from ask_daemon.model.errors import Conflict, Invalid, NotFound, StorageFailed
from ask_daemon.service import access
from ask_daemon.store import backup as backups
from ask_shim import discovery, files, launch, runtime
from ask_shim.places import Places


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def backup(file: Path, force: bool) -> None:
    """Save asks, attachments, rules, forms and templates in one ZIP file. The daemon may be running."""
    places, file = Places(), file.expanduser().resolve()
    database = _database(places)
    if not database.exists():
        raise NotFound(f"There is nothing to back up: {database} does not exist.")
    if not file.parent.is_dir():
        raise Invalid(f"There is no folder {file.parent}.")
    if str(file).startswith(str(database.resolve())) or (file.exists() and not file.is_file()):
        raise Invalid(f"A backup cannot take the place of {file}. Choose another name.")
    if file.exists() and not force:
        raise Conflict(f"{file} exists. --force replaces it.")
    try:
        count = backups.write(database, file, access.link_key(Path(places.token_file)))
    except (sqlite3.Error, OSError) as error:
        raise StorageFailed(f"No backup of {database} was made in {file.parent}: {error}.") from error
    say(f"Saved {_asks(count)} in {file}.")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Replace askd's data with a backup. It is checked first, and what it replaces is kept."""
    os.umask(0o077)
    places, file = Places(), file.expanduser()
    if not file.is_file():
        raise Invalid(f"There is no file {file}.")
    database, token_file = _database(places), Path(places.token_file)
    for folder in (database.parent, places.runtime_folder):
        files.make_private_folder(str(folder))
    with backups.unpacked(file, database.parent) as checked, launch.paused(places, discovery.find) as was_running:
        with sole_use_of(database):
            name = time.strftime(f"before-restore-%Y%m%d-%H%M%S-{os.urandom(2).hex()}")
            kept = backups.install(checked, database, database.parent / name, access.link_key(token_file))
        if checked.link_key:
            access.set_link_key(token_file, checked.link_key)
    say(f"Restored {_asks(checked.asks)}. Browsers are signed out: `askd open` signs one in.")
    for path in kept:
        say(f"What was there is kept in {path}")
    if was_running:
        with contextlib.closing(discovery.find_or_start(places)):
            say("askd is running again.")


def _database(places: Places) -> Path:
    running = runtime.read(places)
    return (Path(running.data) if running else current_config().data_folder()) / places.database_name


def _asks(count: int) -> str:
    return f"{count:,} ask{'' if count == 1 else 's'}"
