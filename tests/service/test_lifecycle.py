"""Whatever happens in whatever order, an ask settles once and stays as it settled."""

import contextlib
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, invariant, rule

from ask_daemon.model.actor import AGENT
from ask_daemon.model.errors import AlreadySettled, Invalid
from tests.support.service import OWNER, Service, caller, proposal


class Lifecycle(RuleBasedStateMachine):
    asks = Bundle("asks")

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.service = Service(Path(self.folder.name))
        self.known = set()
        self.endings = {}
        self.acknowledged = {}
        self.delivered = set()
        self.waiters = []

    def teardown(self):
        self.service.database.close()
        self.folder.cleanup()

    @rule(target=asks, text=st.sampled_from("AB"), shim=st.sampled_from("xy"), timeout=st.sampled_from([None, 30]))
    def ask(self, text, shim, timeout):
        ask = self.service.open(proposal(text, "approve", timeout_seconds=timeout), caller(shim))
        assert ask.id not in self.delivered
        assert self.service.asks.presence(ask.id) != "waiting"
        if self.acknowledged.get(ask.id):
            assert ask.shim == shim
        self.known.add(ask.id)
        return ask

    @rule(ask=asks, approved=st.sampled_from([True, False, None]))
    def answer(self, ask, approved):
        with contextlib.suppress(AlreadySettled, Invalid):
            self.service.answer(ask, approved=approved)
            assert ask.id not in self.endings
            self.acknowledged[ask.id] = approved

    @rule(ask=asks)
    def decline(self, ask):
        with contextlib.suppress(AlreadySettled):
            self.service.asks.decline(ask.id, None, OWNER)

    @rule(ask=asks)
    def cancel(self, ask):
        self.service.asks.cancel(ask.id, AGENT)

    @rule(ask=asks)
    def deliver(self, ask):
        self.service.asks.mark_delivered(ask.id)
        if ask.id in self.endings:
            self.delivered.add(ask.id)

    @rule(ask=asks)
    def wait(self, ask):
        self.waiters.append(self.service.asks.add_waiter(ask.id))

    @rule()
    def stop_waiting(self):
        if self.waiters:
            self.waiters.pop().release()

    @rule(seconds=st.sampled_from([1, 30, 600]))
    def pass_time(self, seconds):
        self.service.pass_time(seconds)

    @rule()
    def restart(self):
        self.waiters.clear()
        self.service.restart()

    @invariant()
    def endings_are_final_and_only_answers_answer(self):
        for ask in map(self.service.asks.find, self.known):
            assert self.service.asks.is_open(ask.id) == (ask.status == "open")
            assert (ask.status == "answered") == (ask.id in self.acknowledged)
            assert [answer.approved for _, answer in ask.answered] == (
                [self.acknowledged[ask.id]] if ask.id in self.acknowledged else []
            )
            if ask.status != "open" or ask.id in self.endings:
                ending = (ask.status, ask.settled_at, ask.response)
                assert self.endings.setdefault(ask.id, ending) == ending


TestLifecycle = Lifecycle.TestCase
TestLifecycle.settings = settings(max_examples=40, stateful_step_count=30)
