"""Months of use in minutes: agents that come and go, and prompts that rules allow."""

import contextlib
import http.client
import json
import secrets
import subprocess
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ask_daemon.hooks.files import permission_request
from ask_daemon.integrations.base import ToolCall
from scripts.bench.bulk import fetch, in_turn
from scripts.bench.rig import Figure, Rig, megabytes, scratch_askd

AGENTS, AT_ONCE, PROJECTS = 1000, 20, 10
TURNS, PROMPTS_A_TURN = 5, 20
MAX_GROWTH = 1.2


class _Agent:
    """A process, and the requests that its hooks would make, each on a connection of its own."""

    def __init__(self, rig: Rig, number: int) -> None:
        self.number, self._runtime = number, rig.runtime
        self.process = subprocess.Popen(["sleep", "infinity"])
        folder = Path(rig.home.parent, f"project{number % PROJECTS}")
        (folder / ".git").mkdir(parents=True, exist_ok=True)
        self._request = permission_request(ToolCall("Bash", {"command": "npm test"}), str(folder), folder)
        self._who = {"name": "claude-code", "session": str(number), "folder": str(folder), "lease": True}
        self._who |= {"keepsId": False, "clientPid": self.process.pid}

    def _post(self, path: str, body: dict[str, Any]) -> Any:
        headers = {"Authorization": f"Bearer {self._runtime['local_token']}", "Askd-Agent": json.dumps(self._who)}
        with contextlib.closing(http.client.HTTPConnection(urlsplit(self._runtime["url"]).netloc)) as connection:
            connection.request("POST", path, json.dumps(body).encode(), headers)
            response = connection.getresponse()
            reply = json.load(response)
        assert response.status < 300, reply
        return reply

    def report(self, state: str, **more: object) -> None:
        self._post("/api/v1/agent/reports", {"state": state, "at": time.time(), **more})

    def prompt(self) -> Any:
        key = secrets.token_hex(16)
        action = self._request["action"] | {"input": {"command": f"npm test -- {key}"}}
        return self._post("/api/v1/prompts", self._request | {"action": action, "idempotencyKey": key})

    def end(self) -> None:
        """Half of them say so, and the daemon must notice the rest."""
        if self.number % 2:
            self.report("ended")
        self.process.kill()
        self.process.wait()


def _load(rig: Rig, count: int, stack: contextlib.ExitStack) -> None:
    """The last `AT_ONCE` agents are left running."""
    rig.start()
    running: deque[_Agent] = deque()
    pool = stack.enter_context(ThreadPoolExecutor(PROMPTS_A_TURN))
    for number in range(count):
        running.append(agent := _Agent(rig, number))
        stack.enter_context(agent.process)
        stack.callback(agent.process.kill)
        if number < PROJECTS:
            body = {"answers": [{"id": "q1", "approved": True}]}
            remember = {"remember": {"scope": "project", "pattern": "npm test *"}}
            rig.request("POST", f"/api/v1/asks/{agent.prompt()['id']}/answer", body | remember)
        for turn in range(TURNS):
            agent.report("working", prompt=f"Task {turn} of agent {number}")
            results = pool.map(_Agent.prompt, [agent] * PROMPTS_A_TURN)
            assert all(result["via"] == "rule" for result in results)
            agent.report("idle", finished=True, lastMessage=f"Task {turn} is done. " * 50)
        if len(running) > AT_ONCE:
            running.popleft().end()
        fetch(rig, "/ui/list")  # as an open tab does
    while len(rig.request("GET", "/api/v1/agents")["agents"]) > AT_ONCE:
        time.sleep(0.2)
    rig.hang_up()


def soak(first: Rig) -> Iterator[Figure]:
    sizes = (AGENTS // 10, AGENTS)
    with scratch_askd(first.programs, first.home.parent) as second, contextlib.ExitStack() as stack:
        rigs = [first, second]
        for rig, size in zip(rigs, sizes, strict=True):
            _load(rig, size, stack)
        times = in_turn(rigs, partial(fetch, path="/ui/list"), 300)
        measured = [
            (megabytes([rig.daemon], "rss"), rig.daemon.num_fds(), inbox)
            for rig, inbox in zip(rigs, times, strict=True)
        ]
        for rig, size, figures in zip(rigs, sizes, measured, strict=True):
            prompts = size * TURNS * PROMPTS_A_TURN
            stored = (rig.home / "askd.db").stat().st_size / 1e6
            value = "daemon {:.0f} MB, {} open files, inbox {:.2f} ms".format(*figures)
            value += (
                f"; database {stored:.0f} MB, CPU {sum(rig.daemon.cpu_times()[:2]) / prompts * 1000:.1f} ms a prompt"
            )
            growth = max(now / before for now, before in zip(figures, measured[0], strict=True))
            target = f"memory, files and inbox: {MAX_GROWTH} × the first" if rig is second else ""
            yield Figure(f"After {size:,} agents and {prompts:,} allowed prompts", value, target, growth <= MAX_GROWTH)
