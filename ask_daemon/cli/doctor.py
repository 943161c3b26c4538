"""`askd doctor`: what is wrong, and how to mend it."""

import asyncio
import contextlib
import os
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import click

from ask_daemon.cli.asking import json_option
from ask_daemon.cli.output import say, say_json
from ask_daemon.cli.phone import check_phone
from ask_daemon.client.api import Client
from ask_daemon.config.current import current_config
from ask_daemon.config.settings import DEFAULT_PORT, Settings
from ask_daemon.install.findings import Finding
from ask_daemon.model.errors import AskdError
from ask_daemon.web.setting_checks import problems
from ask_shim import desktop, hosts
from ask_shim.connection import DaemonError
from ask_shim.places import Places, host_name
from ask_shim.runtime import Runtime

LITTLE_SPACE = 100 * 2**20
_MARKS = {"ok": "ok     ", "warning": "warning", "fault": "FAULT  "}


@click.command()
@json_option
def doctor(as_json: bool) -> int:
    """Check the daemon, files, port, browser, notifications, phone, mail, clients and hooks. Exits 1 on a fault."""
    findings = []
    for finding in _examine():
        findings.append(finding)
        if not as_json:
            say(f"{_MARKS[finding.level]}  {finding.subject}: {finding.text}")
            if finding.fix:
                say(f"         → {finding.fix}")
    if as_json:
        say_json([finding._asdict() for finding in findings])
    return int(any(finding.level == "fault" for finding in findings))


def _examine() -> Iterator[Finding]:
    from ask_daemon.install.checks import check_clients, check_shim, installed_launches
    from ask_daemon.install.hook_checks import check_hooks

    launches = installed_launches()
    if launches and all(launch.option("--url") for launch in launches):
        yield Finding("ok", "Daemon", "Every client uses one elsewhere, so none is started here.")
    else:
        yield from _this_machine()
    if elsewhere := [launch for launch in launches if launch.option("--url") or launch.other_home()]:
        yield check_shim(elsewhere)
    yield from check_clients()
    yield from check_hooks()


def _this_machine() -> Iterator[Finding]:
    from ask_daemon.install.checks import check_shim

    settings = Settings()
    try:
        config = current_config()
        settings = config.current
        yield from (Finding("warning", "Settings", text, "Rename or remove the key.") for text in config.warnings)
        yield from (Finding("fault", "Settings", text, "Correct it.") for text in problems(config, settings))
        yield Finding("ok", "Settings", str(config.path))
    except AskdError as error:
        yield Finding("fault", "Settings", str(error), "Correct it, or move the file away to use the defaults.")

    running = None
    try:
        with contextlib.closing(Client(owner=True)) as client:
            version = client.request("GET", "/healthz")["version"]
            running = client.connection.runtime
            yield Finding("ok", "Daemon", f"askd {version} at {client.connection.url}")
            yield from check_phone(client)
    except DaemonError as error:
        yield Finding("fault", "Daemon", str(error), "Mend that cause, then run `askd doctor` again.")
    if running:
        yield from _installation(running)
        yield _port(running, settings)
        yield from _files(running)
        yield check_shim()
    yield _browser(settings)
    yield asyncio.run(_notifications(settings))
    yield asyncio.run(_mail(settings))


def _installation(running: Runtime) -> Iterator[Finding]:
    """As after a demo from a checkout, whose daemon loses its pages when the checkout is moved."""
    import psutil

    with contextlib.suppress(psutil.Error, IndexError):
        # Not resolved: every virtual environment's python is a link to the same one.
        folder = Path(psutil.Process(running.pid).cmdline()[0]).parent
        if folder != Path(sys.executable).parent and (folder.parent / "pyvenv.cfg").exists():
            text = f"It runs from another installation, {folder.parent}."
            yield Finding("warning", "Daemon", text, "Run `askd stop`; the next ask starts this one.")


def _port(running: Runtime, settings: Settings) -> Finding:
    port = urlsplit(running.url).port
    wanted = DEFAULT_PORT if settings.port is None else settings.port
    if wanted in (0, port):
        reach = "this machine only" if settings.private else "a token is needed for everything"
        return Finding("ok", "Port", f"{port} ({reach})")
    text = f"askd is on {port}, not {wanted}, so a client that was given the usual URL does not reach it."
    return Finding("warning", "Port", text, f"End whatever holds {wanted}, or set `port`; then run `askd stop`.")


def _files(running: Runtime) -> Iterator[Finding]:
    from ask_daemon.store.database import uri_of
    from ask_daemon.store.templates import TemplateFolder
    from ask_daemon.tools.specs.templates import checked_listing

    places, data = Places(), Path(running.data)
    database = data / places.database_name
    private = [Path(places.runtime_file), Path(places.token_file), Path(places.log_file), database]
    if current_config().current.model_dump(include={"smtp_password", "auth_token", "admin_token"}, exclude_none=True):
        private.append(Path(running.config))
    for path in private:
        if os.name == "posix" and path.exists() and path.stat().st_mode & 0o077:
            yield Finding("fault", "Files", f"Other users can read {path}.", f"chmod 600 '{path}'")
    if (free := shutil.disk_usage(data).free) < LITTLE_SPACE:
        yield Finding("fault", "Files", f"Only {free // 2**20} MB are free at {data}.", "Free some space.")
    try:
        with contextlib.closing(sqlite3.connect(f"{uri_of(database)}?mode=ro", uri=True)) as connection:
            verdict = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
    except sqlite3.Error as error:
        verdict = str(error)
    if verdict == "ok":
        yield Finding("ok", "Files", f"{data}, with a sound database; the log is {places.log_file}")
    else:
        fix = "Run `askd restore FILE` with a backup, or `askd stop` and move it and its -wal file away."
        yield Finding("fault", "Files", f"{database} is damaged: {verdict}", fix)
    if places.is_renamed:
        yield Finding("ok", "Files", f"This machine was {places.host} and is now {host_name()}. It has kept its data.")
    yield from _other_hosts(places, data)
    for broken in checked_listing(TemplateFolder(data / "templates"))[1]:
        yield Finding("warning", "Templates", broken.problem, "Correct it, in an editor or at `askd open --admin`.")


def _other_hosts(places: Places, data: Path) -> Iterator[Finding]:
    """0.1.0 did not record which machine a folder belongs to, so a rename under it cannot be followed."""
    records = hosts.read_records(os.path.dirname(places.runtime_folder)) if places.host else {}
    for host, record in records.items():
        if "name" not in record and (database := data / f"askd-{host}.db").exists():
            text = f"There is also a database for a host named {host}."
            yield Finding("warning", "Files", text, f"If that was this machine, run `askd restore '{database}'`.")


def _browser(settings: Settings) -> Finding:
    from ask_daemon.surfaces.browser import openers

    if not settings.auto_open_browser:
        return Finding("ok", "Browser", "autoOpenBrowser is off, so keep `askd open` or `askd answer` running.")
    commands = openers(desktop.variables())
    if found := next((command[0] for command in commands if shutil.which(command[0])), None):
        return Finding("ok", "Browser", f"Opens with {found}.")
    if commands:
        return Finding("fault", "Browser", f"There is no program {commands[0][0]}.", "Correct or unset BROWSER.")
    fix = "Keep `askd answer` running, or forward the port and use `askd open --print`."
    fix += "" if shutil.which("xdg-open") else " On a desktop, install xdg-utils."
    return Finding("warning", "Browser", "None can be opened from here.", fix)


async def _notifications(settings: Settings) -> Finding:
    from ask_daemon.surfaces.desktop import Desktop
    from ask_daemon.surfaces.notifier import Notifier

    if not settings.notification:
        return Finding("ok", "Notifications", "Turned off.")
    if await Notifier(Desktop(desktop.variables())).show("askd doctor", "Notifications work.", lambda: None):
        return Finding("ok", "Notifications", "A test was sent just now.")
    fix = "Allow notifications in the inbox's Settings, so that the tab shows them"
    fix += ", or run a notification daemon such as dunst." if sys.platform == "linux" else "."
    return Finding("warning", "Notifications", "The desktop's could not be reached.", fix)


async def _mail(settings: Settings) -> Finding:
    if not settings.smtp_host:
        return Finding("ok", "Mail", "Not set up; only asking other people needs it.")
    from ask_daemon.surfaces.mail import probe

    if problem := await probe(settings):
        return Finding("fault", "Mail", problem, "Change the setting with `askd config set`.")
    if settings.why_no_mail:
        text = "The server works, but no mail goes out while its links would lead nowhere."
        return Finding("warning", "Mail", text, "Set `baseUrl` to an address that other people can reach.")
    return Finding("ok", "Mail", f"{settings.smtp_host} accepts askd. Nothing was sent.")
