"""The plan of a chaos run, and its kills."""

import contextlib
import http.client
import random
import threading
import time
from collections import deque
from typing import NamedTuple

import psutil

from tests.faults.chaos.ledger import Ledger

AGENTS = 8
PATIENCE = 300  # for one ask, on a machine that is very busy
DAEMON_AWAY = (OSError, KeyError, http.client.HTTPException)
VICTIMS = ("the daemon", *("hooks", "shims") * 4, "hooks")  # in turn; a daemon's start is what costs


class Job(NamedTuple):
    number: int
    kind: str  # "question", "prompt", or "turn", which ends and gets a reply
    by_chat: bool


def plan(asks, seed):
    """Three questions to two prompts, and a turn to every twenty. Few go by chat, which takes one a second."""
    counts = {"question": asks * 3 // 5, "prompt": asks - asks * 3 // 5, "turn": max(4, asks // 20)}
    jobs = [
        (kind, index < max(2, count // (3 if kind == "turn" else 25)))
        for kind, count in counts.items()
        for index in range(count)
    ]
    random.Random(f"{seed} jobs").shuffle(jobs)
    return [Job(number, *job) for number, job in enumerate(jobs)]


class Run:
    def __init__(self, askd, phone, asks, kills, seed):
        self.askd, self.phone, self.seed = askd, phone, seed
        self.jobs, self.ledger = plan(asks, seed), Ledger()
        self.waiting_jobs = deque(self.jobs)
        self.agents = []
        self.finished = threading.Event()
        self._chance = random.Random(f"{seed} kills")
        moments = sorted(self._chance.sample(range(AGENTS, len(self.jobs) * 9 // 10), kills))
        self._kills = deque((moment, VICTIMS[index % len(VICTIMS)]) for index, moment in enumerate(moments))
        self._strikes, self._last_daemon = [], None
        self._lock = threading.Lock()

    def next_job(self):
        with self._lock:
            return self.waiting_jobs.popleft() if self.waiting_jobs else None

    def owner(self, method, path, body=None):
        """A request that is safe to repeat, sent until a daemon replies."""
        give_up = time.monotonic() + PATIENCE
        while True:
            with contextlib.suppress(*DAEMON_AWAY):
                if (reply := self.askd.owner(method, path, body)).status != 401:  # a token of the one before
                    return reply
            assert time.monotonic() < give_up, "No daemon came back"
            time.sleep(0.1)

    def tempt(self, agent, seconds):
        """Something is about to happen for `agent`. A kill that is due lands within `seconds`."""
        with self._lock:
            if self._kills and self._kills[0][0] <= len(self.jobs) - len(self.waiting_jobs):
                victim = self._kills.popleft()[1]
                self._strikes.append(threading.Timer(self._chance.uniform(0, seconds), self._strike, [victim, agent]))
                self._strikes[-1].start()

    def _strike(self, victim, agent):
        agents = [agent, *random.sample(self.agents, AGENTS)]
        while not self.finished.is_set():
            if self._kill_daemon() if victim == "the daemon" else any(one.kill(victim) for one in agents):
                self.ledger.count(f"kills of {victim}")
                return
            time.sleep(0.02)

    def _kill_daemon(self):
        with self._lock, contextlib.suppress(psutil.Error, KeyError):
            daemon = psutil.Process(self.askd.runtime["pid"])
            # A dead one's id may be another process's by now.
            if daemon != self._last_daemon and daemon.environ().get("SANDBOX") == str(self.askd.root):
                daemon.kill()
                self._last_daemon = daemon
                return True
        return False

    def finish(self):
        self.finished.set()
        for strike in self._strikes:
            strike.join()
