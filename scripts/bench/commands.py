"""What each hook, command and first question costs, as a ratio to the baseline's start."""

import contextlib
import json
import resource
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from statistics import median
from typing import Any, NamedTuple

from scripts.bench.rig import Client, Figure, Rig

RUNS = 15
COLD_RUNS = 5
RULES = 1000
RULES_A_PROMPT = 20
LISTED = 10


class Measure(NamedTuple):
    run: Callable[[], Client | None]  # a client is closed once the time is taken
    limit: float | None = None
    prepare: Callable[[], object] = lambda: None


def _cpu_seconds() -> float:
    """Of the child processes that have ended."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _timed(measure: Measure) -> tuple[float, float]:
    """Milliseconds on the clock, and of CPU."""
    measure.prepare()
    began, cpu = time.perf_counter(), _cpu_seconds()
    client = measure.run()
    elapsed = time.perf_counter() - began
    if client:
        client.close()
    return elapsed * 1000, (_cpu_seconds() - cpu) * 1000


def _compare(
    baseline: Callable[[], Client], measures: Mapping[str, Measure], runs: int, *, with_cpu: bool = True
) -> Iterator[Figure]:
    """In turn, so that all meet the same noise. The first round only fills the caches."""
    everything = {"Baseline: spawn to `tools/list`": Measure(baseline), **measures}
    rounds = [[_timed(measure) for measure in everything.values()] for _ in range(runs + 1)][1:]
    medians = [[median(kind) for kind in zip(*samples, strict=True)] for samples in zip(*rounds, strict=True)]
    floor = medians[0][0]
    for (name, measure), (elapsed, cpu) in zip(everything.items(), medians, strict=True):
        value = f"{elapsed:.0f} ms" + ("" if measure.run is baseline else f", {elapsed / floor:.2f} × baseline")
        value += f"; CPU {cpu:.0f} ms" if with_cpu else ""
        if measure.limit:
            yield Figure(name, value, f"{measure.limit} × baseline", elapsed <= measure.limit * floor)
        else:
            yield Figure(name, value)


class _Agent:
    """A client, as its hooks see it."""

    def __init__(self, rig: Rig, session: str = "bench", client: str = "claude-code") -> None:
        self._rig, self._session, self._client, self._folder = rig, session, client, rig.home.parent / "project"
        (self._folder / ".git").mkdir(parents=True, exist_ok=True)
        (self._folder / ".git/HEAD").write_text("ref: refs/heads/main\n")

    def begin(self, name: str, *flags: str, **fields: object) -> "subprocess.Popen[bytes]":
        command = [str(self._rig.programs / "askd"), "hook", self._client, *flags]
        hook = subprocess.Popen(command, env=self._rig.environ, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        event = {"hook_event_name": name, "session_id": self._session, "cwd": str(self._folder), **fields}
        assert hook.stdin
        with hook.stdin:
            hook.stdin.write(json.dumps(event).encode())
        return hook

    def fire(self, name: str, *flags: str, prints: bytes = b"", **fields: object) -> None:
        with self.begin(name, *flags, **fields) as hook:
            assert hook.stdout
            output = hook.stdout.read()
        assert hook.returncode == 0 and prints in output, output

    def make_rules(self, commands: list[str]) -> None:
        with self.begin("PermissionRequest", **_bash(" && ".join(commands))) as hook:
            while not (asks := self._rig.request("GET", "/api/v1/asks?status=open")["asks"]):
                assert hook.poll() is None
                time.sleep(0.01)
            answer = {"answers": [{"id": "q1", "approved": True}], "remember": {"scope": "project"}}
            self._rig.request("POST", f"/api/v1/asks/{asks[0]['id']}/answer", answer)
            hook.wait()


def _bash(command: str) -> dict[str, Any]:
    return {"tool_name": "Bash", "tool_input": {"command": command}}


def state_hooks(rig: Rig, baseline: Callable[[], Client]) -> Iterator[Figure]:
    rig.start()
    agent, codex = _Agent(rig), _Agent(rig, client="codex")

    def start_python() -> None:
        subprocess.check_call([rig.programs / "python", "-c", "pass"], env=rig.environ)

    measures = {
        "Python alone, spawn to exit": Measure(start_python),
        "A hook that reports state": Measure(lambda: agent.fire("UserPromptSubmit", prompt="Tidy up"), 0.2),
        "The same, for Codex": Measure(lambda: codex.fire("UserPromptSubmit", prompt="Tidy up"), 0.2),
        "The hook after a tool call": Measure(lambda: agent.fire("PostToolUse", **_bash("ls")), 0.2),
    }
    yield from _compare(baseline, measures, RUNS)
    assert [entry["state"] for entry in rig.request("GET", "/api/v1/agents")["agents"]] == ["working"] * 2


def permission_hooks(rig: Rig, baseline: Callable[[], Client]) -> Iterator[Figure]:
    rig.start()
    agent = _Agent(rig)
    for first in range(0, RULES, RULES_A_PROMPT):
        agent.make_rules([f"tool{number} check" for number in range(first, first + RULES_A_PROMPT)])
    assert len(rig.request("GET", "/api/v1/rules")["rules"]) == RULES

    def allowed(command: str, *flags: str, agent: _Agent = agent) -> Measure:
        return Measure(lambda: agent.fire("PermissionRequest", *flags, prints=b'"allow"', **_bash(command)), 0.2)

    measures = {
        f"A permission hook that one of {RULES:,} rules allows": allowed("tool500 check", "--role", "ask"),
        "The same, as 0.1.0 wrote its command": allowed("tool500 check"),
        "The same, for a command with `cd`": allowed("cd . && tool500 check", "--role", "ask"),
        "The same, for Codex": allowed("tool500 check", "--role", "ask", agent=_Agent(rig, client="codex")),
    }
    yield from _compare(baseline, measures, RUNS)


def lists(rig: Rig, baseline: Callable[[], Client]) -> Iterator[Figure]:
    rig.start()
    for number in range(LISTED):
        rig.request("POST", "/api/v1/asks", {"questions": [{"question": f"Question {number}?"}]})
        _Agent(rig, f"session {number}").fire("UserPromptSubmit", prompt=f"Task {number}")

    def listing(command: str) -> Measure:
        def run() -> None:
            assert len(rig.command(command).splitlines()) == LISTED

        return Measure(run, 0.4)

    yield from _compare(baseline, {f"`askd {command}`": listing(command) for command in ("list", "agents")}, RUNS)


def first_ask(rig: Rig, baseline: Callable[[], Client]) -> Iterator[Figure]:
    def from_script() -> None:
        with contextlib.suppress(subprocess.CalledProcessError):  # it exits 6; the asks are counted below
            rig.command("ask", "--no-wait", f"Up at {time.time()}?")

    def from_shim() -> Client:
        client = rig.shim()
        client.ask(f"Up at {time.time()}?", wait=False)
        client.read()
        return client

    measures = {
        "No daemon running: `askd ask --no-wait`": Measure(from_script, 2.5, lambda: rig.command("stop")),
        "No daemon running: spawn the shim, to its first ask stored": Measure(
            from_shim, 4, lambda: rig.command("stop")
        ),
    }
    yield from _compare(baseline, measures, COLD_RUNS, with_cpu=False)
    assert len(rig.request("GET", "/api/v1/asks?status=open")["asks"]) == len(measures) * (COLD_RUNS + 1)
