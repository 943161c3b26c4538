"""What is still there after `askd uninstall`. Nothing is started to find out."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from ask_daemon.install import guidance, hook_entries, remote
from ask_daemon.install.changes import PendingEdits
from ask_daemon.install.checks import scopes
from ask_daemon.integrations import all_clients
from ask_daemon.integrations.base import Integration
from ask_daemon.model.errors import AskdError
from ask_shim import discovery
from ask_shim.places import Places


def describe() -> Iterator[str]:
    for client in all_clients().values():
        for project in scopes(client):
            with contextlib.suppress(AskdError):
                yield from _in_client(client, project)
    with contextlib.suppress(AskdError):
        if guidance.remove(Path.cwd()):
            yield "askd's lines in ./AGENTS.md. `askd uninstall --agents-md` removes them."

    places = Places()
    data, config = places.data_folder, places.config_file
    if connection := discovery.find(places):
        connection.close()
        assert connection.runtime
        data, config = connection.runtime.data, connection.runtime.config
        yield f"The daemon, running at {connection.url}. `askd stop` ends it."
    if os.path.exists(os.path.join(data, places.database_name)):
        yield f"Your history and rules, in {data}. The rules apply again if you reinstall; `askd rules` lists them."
    if os.path.exists(config):
        yield f"Your settings, in {config}."
    if os.path.isdir(remote.token_folder()):
        yield f"The token of each daemon elsewhere, in {remote.token_folder()}."
    if os.path.isdir(backups := os.path.join(places.runtime_folder, "backups")):
        yield f"Copies of the clients' files, with any secrets that they held, in {backups}."


def _in_client(client: Integration, project: Path | None) -> Iterator[str]:
    if PendingEdits().document(file := client.file(project)).get(client.entry_keys, dict):
        yield f"{client.title}'s server entry, in {file}."
    if client.hooks and hook_entries.installed(client, project):
        yield f"{client.title}'s hooks, in {client.hooks.file(project)}."
