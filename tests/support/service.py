"""The service on a real database, with a clock that the test moves."""

from ask_daemon.config.sources import Config
from ask_daemon.model.actor import Actor, Via
from ask_daemon.model.answers import Answer
from ask_daemon.model.ask import Agent, Caller, Proposal
from ask_daemon.model.form import Form, Question
from ask_daemon.service.asks import Asks
from ask_daemon.service.events import Events
from ask_daemon.service.timekeeper import Timekeeper
from ask_daemon.store.asks import AskTable
from ask_daemon.store.database import Database

OWNER = Actor.owner(Via.API)


def proposal(text="Name?", kind="text", **terms):
    return Proposal(Form(questions=(Question(id="q1", kind=kind, text=text),)), "ask_user", **terms)


def caller(shim="shim-a", name="codex", path="/src/shop", verified=True, branch=None, **more):
    return Caller(
        Agent(name=name, path=path, branch=branch, verified=verified), shim=shim, **{"may_rejoin": True} | more
    )


class Service:
    def __init__(self, folder, **settings):
        self.now = 1_800_000_000.0
        self._folder = folder
        self._config = Config(folder / "config.json", {}, settings)
        self._start()

    def _start(self):
        self.database = Database(self._folder / "askd.db")
        self.events = Events(self.database)
        self.asks = Asks(AskTable(self.database), self.events, self._config, lambda: self.now)
        self.timekeeper = Timekeeper(self.events, self.asks, self._config)

    def restart(self):
        self.database.close()
        self._start()

    def pass_time(self, seconds):
        """As on a machine that stays awake."""
        end = self.now + seconds
        while (delay := self.timekeeper.sweep()) is not None and self.now < end:
            self.now = min(end, self.now + delay)
        self.now = end

    def open(self, what=None, who=None):
        return self.asks.open(what or proposal(), who or caller())[0]

    def answer(self, ask, **answer):
        return self.asks.answer(ask.id, [Answer(id="q1", **answer or {"free_text": "Ada"})], OWNER)

    def status(self, ask):
        return self.asks.find(ask.id).status
