"""A daemon's parts on a real database, in the test's own process, with a clock that the test moves."""

import asyncio
import contextlib
import time
from types import SimpleNamespace

from ask_daemon.config.sources import Config
from ask_daemon.daemon.assembly import assemble
from ask_daemon.service.access import Access
from ask_daemon.service.events import Events
from ask_daemon.store.database import Database
from ask_shim.desktop import VARIABLES
from ask_shim.places import Places


class Parts:
    def __init__(self, folder, database, config):
        self.now, self.database = time.time(), database
        self._folder, self._config = folder, config
        self.restart()

    def restart(self):
        events = Events(self.database)
        access = Access(self.database, events, self._folder / "tokens.json", self._config.current)
        runtime = SimpleNamespace(url="http://127.0.0.1:1", data=str(self._folder), version="0", overrides={})
        self._daemon = assemble(Places(), self._config, self.database, events, access, runtime, lambda: self.now)

    def __getattr__(self, name):
        return getattr(self._daemon, name)

    async def work(self, after=0):
        """Move the clock, and make every attempt that is then due."""
        self.now += after
        self.outbox._sweep()
        while sending := [task for task in self.tasks._running if "Outbox" in task.get_coro().__qualname__]:
            await asyncio.wait(sending)
            self.outbox._sweep()


@contextlib.contextmanager
def unstarted_daemon(folder, monkeypatch, **settings):
    """Its workers are not started, and it has no desktop. Use it inside a coroutine."""
    for name, value in (dict.fromkeys(VARIABLES, "") | {"SSH_CONNECTION": "test", "ASKD_HOME": str(folder)}).items():
        monkeypatch.setenv(name, value)
    config = Config(folder / "config.json", {})
    config.update({"allowedDestinations": ["127.0.0.1"], "notification": False} | settings)
    with contextlib.closing(Database(folder / "askd.db")) as database:
        yield Parts(folder, database, config)
