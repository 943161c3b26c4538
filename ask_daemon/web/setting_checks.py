"""Trying a setting on the code that will use it, so that one which cannot work is not saved."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import urlsplit

from ask_daemon.config.delivery import is_host
from ask_daemon.config.settings import Settings
from ask_daemon.config.sources import Config, known_key
from ask_daemon.model.errors import AskdError, Invalid
from ask_daemon.model.messages import TryLater
from ask_daemon.store.database import Database
from ask_daemon.web import ports
from ask_shim import files, runtime
from ask_shim.places import Places

# Each check imports what it needs, since the `askd config` command would otherwise load all of the daemon.


def check_changes(config: Config, changes: Mapping[str, object]) -> None:
    """Only what changes is tried, so that one bad value does not keep another from being mended. It can block."""
    settings = config.with_changes(changes)
    for key in map(known_key, changes):
        if problem := _problem(key, settings, config):
            raise Invalid(problem)


def problems(config: Config, settings: Settings) -> list[str]:
    """Of the values that are set, which an edit of the file can do unchecked. It can block."""
    keys = settings.model_dump(exclude_defaults=True)
    return list(dict.fromkeys(filter(None, (_problem(key, settings, config) for key in keys))))


def history_left_behind(config: Config, before: Path) -> bool:
    """Whether the next start will not open the database that is in the folder `before`."""
    try:
        return (before / Places().database_name).exists() and config.data_folder().resolve() != before.resolve()
    except (Invalid, OSError, ValueError):  # a folder that cannot be used, which `problems` reports
        return False


def _problem(key: str, settings: Settings, config: Config) -> str | None:
    try:
        if check := _CHECKS.get(key):
            check(settings, config)
    except (AskdError, TryLater) as error:
        return str(error)
    return None


def _tools(settings: Settings, config: Config) -> None:
    from ask_daemon.tools.catalog import Toolbox

    Toolbox(settings.tools)


def _address(settings: Settings, config: Config) -> None:
    running = runtime.read(Places())
    is_own = running and urlsplit(running.url).port == settings.port
    ports.listen(settings, [0 if is_own else settings.port or 0])[0].close()


def _data_folder(settings: Settings, config: Config) -> None:
    places, folder = Places(), config.data_folder(settings)
    running = runtime.read(places)
    try:
        if running and folder.resolve() == Path(running.data).resolve():
            return  # it works, and closing its file here would drop the daemon's locks
        nearest = next((path for path in (folder, *folder.parents) if path.exists() or path.is_symlink()), folder)
        tempfile.TemporaryFile(dir=nearest).close()
        if (folder / places.database_name).exists():
            Database(folder / places.database_name, check_only=True).close()
    except (OSError, ValueError) as error:
        raise Invalid(f"dataDir: Cannot write in {folder}: {getattr(error, 'strerror', error)}.") from None


def _tokens(settings: Settings, config: Config) -> None:
    stored = files.read_object(Places().token_file)
    agent, owner = settings.auth_token or stored.get("agent"), settings.admin_token or stored.get("owner")
    if agent and agent == owner:
        raise Invalid("The agent's token and the owner's must differ, or an agent could answer its own questions.")


def _mail_server(settings: Settings, config: Config) -> None:
    if settings.smtp_host and not is_host(settings.smtp_host):
        raise Invalid("smtpHost: must be a host name or an address, with no port. The port goes in smtpPort.")


def _mail_sender(settings: Settings, config: Config) -> None:
    from ask_daemon.surfaces.mail import sender_of

    if settings.mail_from:
        sender_of(settings)


def _mail_authorities(settings: Settings, config: Config) -> None:
    from ask_daemon.surfaces.mail import tls_context

    tls_context(settings.smtp_ca_file)


def _push_urls(settings: Settings, config: Config) -> None:
    from ask_daemon.surfaces.phone.push import is_understood

    for number, url in enumerate(settings.push_urls, 1):
        if not is_understood(url):
            raise Invalid(f"pushUrls: Apprise does not understand URL {number}.")  # which is a secret


_CHECKS: dict[str, Callable[[Settings, Config], None]] = {
    "tools": _tools,
    "host": _address,
    "port": _address,
    "dataDir": _data_folder,
    "authToken": _tokens,
    "adminToken": _tokens,
    "smtpHost": _mail_server,
    "mailFrom": _mail_sender,
    "smtpCaFile": _mail_authorities,
    "pushUrls": _push_urls,
}
