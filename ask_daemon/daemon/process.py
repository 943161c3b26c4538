"""Becoming the one daemon: the lock, the settings and the log."""

import asyncio
import contextlib
import logging
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

import filelock

from ask_daemon.config.sources import Config
from ask_daemon.daemon.log_file import LogFile
from ask_daemon.model.errors import AskdError, Conflict, Reinstalled
from ask_daemon.web.loading import loading
from ask_shim import discovery, files, launch, openssl, runtime
from ask_shim.connection import DaemonError
from ask_shim.options import variable
from ask_shim.places import Places

log = logging.getLogger("ask_daemon")


class AlreadyRunning(Conflict):
    pass


def run(flags: Mapping[str, object], on_ready: Callable[[str], None], *, foreground: bool) -> None:
    """Serve until stopped. `on_ready` gets the address."""
    os.umask(0o077)
    places = Places()
    files.make_private_folder(places.runtime_folder)
    # Not at once: a shim takes the lock for a moment to see whether it is held.
    lock = filelock.FileLock(places.daemon_lock, timeout=1, mode=0o600)
    try:
        lock.acquire()
    except filelock.Timeout:
        other = runtime.read(places)
        where = f" (pid {other.pid}, {other.url})" if other else ""
        raise AlreadyRunning(f"askd is already running{where}. `askd stop` ends it.") from None
    try:
        _start_log(places, foreground)
        _allow_many_sockets()
        openssl.trust_the_system()
        # While a thread renders a large page, Python's own 5 ms would be added to each system call of the event loop.
        sys.setswitchinterval(0.0002)
        with contextlib.suppress(OSError):  # on a full disk, the next start records them
            places.record()
        settings_flags = {key: value for key, value in flags.items() if key != "config"}
        chosen = flags.get("config") or variable("--config")
        path = Path(str(chosen or places.config_file)).expanduser().absolute()
        if chosen and not path.exists():
            log.warning("%s does not exist yet, so the settings are the defaults.", path)
        config = Config(path, os.environ, settings_flags)
        for warning in config.warnings:
            log.warning("%s", warning)

        # Last, because it is most of a start, and a broken setting should not have to wait for it.
        with loading():
            from ask_daemon.daemon.serving import serve

        asyncio.run(serve(places, config, on_ready))
    finally:
        lock.release()


def run_in_background(flags: Mapping[str, object], report: Callable[[str], None]) -> None:
    try:
        run(flags, lambda url: report(launch.READY), foreground=False)
    except AlreadyRunning:
        report(launch.BUSY)
    except Reinstalled as error:
        log.warning("Restarting: %s", error)
        _start_successor()
    except AskdError as error:
        log.error("Cannot run: %s", error)
        report(str(error))
        sys.exit(1)


def _start_successor() -> None:
    """There may be no shim to do it, while tabs, deadlines and mail still need a daemon."""
    try:
        files.remove(Places().handshake_cache_file)
        discovery.find_or_start(Places()).close()
    except (DaemonError, OSError) as error:
        log.error("%s", error)


def _start_log(places: Places, foreground: bool) -> None:
    handlers: list[logging.Handler] = [LogFile(places.log_file)]
    if foreground:
        handlers.append(logging.StreamHandler())
        handlers[-1].setLevel(logging.WARNING)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s", handlers=handlers)
    logging.raiseExceptions = False  # a full disk must not fail requests by way of the log
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)
    # It quotes malformed requests, which can hold a token.
    logging.getLogger("aiohttp.server").addFilter(
        lambda record: not (record.exc_info and type(record.exc_info[1]).__module__ == "aiohttp.http_exceptions")
    )


def _allow_many_sockets() -> None:
    """macOS starts processes with room for 256 open files."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 10_240)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
