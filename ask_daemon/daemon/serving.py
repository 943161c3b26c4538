"""Starting the parts, and stopping them in the right order."""

import asyncio
import contextlib
import gc
import logging
import os
import secrets
import signal
import socket
import sys
from collections.abc import Callable
from pathlib import Path

import psutil
from aiohttp import web

from ask_daemon.config.sources import Config
from ask_daemon.daemon.accepting import accept_forever
from ask_daemon.daemon.assembly import assemble, workers
from ask_daemon.daemon.ownership import sole_use_of
from ask_daemon.daemon.watchdog import Watchdog
from ask_daemon.model.errors import StorageFailed
from ask_daemon.service.access import Access
from ask_daemon.service.events import Events
from ask_daemon.store.database import LOG_BYTES, Database
from ask_daemon.store.reserve import Reserve
from ask_daemon.surfaces.viewers import CONNECTED_NOTE
from ask_daemon.tools.catalog import Toolbox
from ask_daemon.web import ports
from ask_daemon.web.app import build_app
from ask_shim import __version__, files
from ask_shim.places import Places
from ask_shim.runtime import Runtime

log = logging.getLogger(__name__)

_PORT_NOTE = "last port"
_POLL_SECONDS = 2
_RUNTIME_BYTES = 2**16


async def serve(places: Places, config: Config, on_ready: Callable[[str], None]) -> None:
    settings = config.at_start
    Toolbox(settings.tools)  # refuses an unknown toolset
    data = config.data_folder(settings)
    files.make_private_folder(str(data))

    async with contextlib.AsyncExitStack() as stack:
        stack.enter_context(sole_use_of(data / places.database_name))
        reserve = Reserve(data / f"{places.database_name}.reserve", LOG_BYTES)
        # The runtime folder can be on another disk.
        reserves = [Reserve(Path(places.runtime_folder, "runtime.reserve"), _RUNTIME_BYTES), reserve]
        starting = stack.enter_context(contextlib.ExitStack())
        for each in reversed(reserves):
            starting.enter_context(each.lent())
        database = Database(data / places.database_name, reserve=reserve)
        stack.callback(database.close)
        events = Events(database)
        access = Access(database, events, Path(places.token_file), settings)
        listener = stack.enter_context(_listen(config, database, access))
        runtime = _runtime(places, config, access, listener, data)
        daemon = assemble(places, config, database, events, access, runtime)
        stack.push_async_callback(daemon.tasks.cancel)
        stack.push_async_callback(daemon.outbox.drain)
        for part in workers(daemon):
            part.start()
            stack.callback(part.stop)
        watchdog = Watchdog(places, runtime, database)

        # No access log: paths hold sign-in codes and personal links.
        runner = web.AppRunner(
            build_app(daemon),
            access_log=None,
            handler_cancellation=True,
            auto_decompress=False,  # it would go on inflating a refused body, for seconds
            shutdown_timeout=0.2,
            max_field_size=1 << 17,  # Askd-Agent carries XDG_DATA_DIRS, which is long on NixOS
        )
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        if sys.platform == "win32":
            assert runner.server
            stack.callback(asyncio.create_task(accept_forever(listener, runner.server)).cancel)
        else:
            await web.SockSite(runner, listener, backlog=1024).start()
        _stop_on_signals(daemon.stopping)
        daemon.runtime.write(places)
        files.remove(places.stopped_file)
        starting.close()
        gc.freeze()  # what is loaded by now stays, so later collections need not walk it
        log.info("askd %s is listening at %s", __version__, daemon.runtime.url)
        on_ready(daemon.runtime.url)

        await _watch_until(daemon.stopping, config, watchdog, reserves)
        # First, so that shims which lose their link can tell a stop from a crash.
        files.remove(places.runtime_file)
        log.info("Stopping")


async def _watch_until(stopping: asyncio.Event, config: Config, watchdog: Watchdog, reserves: list[Reserve]) -> None:
    """What the watchdog raises leaves the runtime file behind, so shims start a successor as after a crash."""
    try:
        while not stopping.is_set():
            watchdog.check()
            for reserve in reserves:
                reserve.fill()
            config.refresh()  # an idle daemon has no other cause to notice an edit
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(stopping.wait(), _POLL_SECONDS)
    finally:
        stopping.set()


def _listen(config: Config, database: Database, access: Access) -> socket.socket:
    settings = config.at_start
    last = int(database.note(_PORT_NOTE) or 0)
    listener, taken = ports.listen(settings, ports.candidates(settings.port, last, bool(database.note(CONNECTED_NOTE))))
    port = listener.getsockname()[1]
    if taken:
        log.warning("Port %s is in use, so askd takes port %s", taken[0], port)
    with contextlib.suppress(StorageFailed):  # on a full disk, stored answers can still be collected
        if last in taken:
            # Whatever holds that port now can serve pages that read the browser's storage for it.
            access.sign_out_browsers()
        if not settings.port and port != last:
            database.set_note(_PORT_NOTE, str(port))
    return listener


def _runtime(places: Places, config: Config, access: Access, listener: socket.socket, data: Path) -> Runtime:
    own_config = {} if str(config.path) == places.config_file else {"config": str(config.path)}
    return Runtime(
        pid=os.getpid(),
        started=psutil.Process().create_time(),
        version=__version__,
        url=ports.local_url(config.at_start.host, listener.getsockname()[1]),
        secret=secrets.token_hex(32),
        local_token=access.local_token,
        agent_token=access.agent_token,
        owner_token=access.owner_token,
        config=str(config.path),
        data=str(data),
        overrides=config.variables | config.flags | own_config,
        from_variables=[key for key in config.variables if key not in config.flags],
    )


def _stop_on_signals(stopping: asyncio.Event) -> None:
    loop = asyncio.get_running_loop()
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if number := getattr(signal, name, None):
            try:
                loop.add_signal_handler(number, stopping.set)
            except NotImplementedError:  # Windows
                signal.signal(number, lambda *_: loop.call_soon_threadsafe(stopping.set))
