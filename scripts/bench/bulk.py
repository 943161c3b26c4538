"""A long history, and very large asks."""

import asyncio
import contextlib
import json
import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import quote

from ask_daemon.config.sources import Config
from ask_daemon.model.actor import Actor, Via
from ask_daemon.model.answers import Answer
from ask_daemon.model.ask import Agent, Caller, Proposal
from ask_daemon.model.form import Form, Question
from ask_daemon.service.asks import Asks
from ask_daemon.service.events import Events
from ask_daemon.service.history import History
from ask_daemon.store.asks import AskTable
from ask_daemon.store.database import Database
from ask_daemon.store.history import HistoryTable
from scripts.bench.rig import Client, Figure, Rig, scratch_askd

WORDS = ["deploy", "database", "the", "数据库", "部署", "배포를", "テスト", *(f"word{n}" for n in range(300))]
SEARCHES = ("deploy", "wo", "word12", "the data", "库", "数据", "배포", "absent")
EXPORTS = ("csv?project=project3", "json?q=word12&agent=agent1")
PARAGRAPH = "A paragraph with *emphasis*, `code` and a [link](https://example.com), as plans have.".ljust(98, ".")


def _milliseconds(work: Callable[[], object], repeat: int) -> float:
    samples = []
    for _ in range(repeat):
        began = time.perf_counter()
        work()
        samples.append((time.perf_counter() - began) * 1000)
    return median(samples)


def _add_history(home: Path, count: int) -> None:
    chance = random.Random(count)
    with contextlib.closing(Database(home / "askd.db")) as database, database.transaction():
        config = Config(home / "config.json", {})
        events = Events(database)
        asks = Asks(AskTable(database), events, config)
        for number in range(count):
            text = " ".join(chance.choices(WORDS[:7], k=5) + chance.choices(WORDS, k=15))
            proposal = Proposal(Form(questions=(Question(id="q1", kind="text", text=text),)), "ask_user")
            ask, _ = asks.open(proposal, Caller(Agent(name=f"agent{number % 4}", project=f"project{number % 25}")))
            asks.answer(ask.id, [Answer(id="q1", free_text="yes")], Actor.owner(Via.API))
        asyncio.run(History(HistoryTable(database), events, asks, config).catch_up())


def fetch(rig: Rig, path: str) -> None:
    rig.send("GET", path)
    rig.receive()


def in_turn(rigs: list[Rig], work: Callable[[Rig], object], repeat: int) -> list[float]:
    """The median for each. They take turns, so that whatever else the machine does falls on all alike."""
    rounds = [[_milliseconds(partial(work, rig), 1) for rig in rigs] for _ in range(repeat)]
    return [median(samples) for samples in zip(*rounds, strict=True)]


def _restart(rig: Rig) -> float:
    rig.command("stop")
    return _milliseconds(rig.start, 1)


def history(first: Rig) -> Iterator[Figure]:
    """Twelve asks stand for none, so that the inbox has the same number of rows to draw each time."""
    sizes = (12, 10_000, 100_000)
    with (
        scratch_askd(first.programs, first.home.parent) as second,
        scratch_askd(first.programs, first.home.parent) as third,
    ):
        rigs = [first, second, third]
        for rig, size in zip(rigs, sizes, strict=True):
            _add_history(rig.home, size)
        restarts = [[_restart(rig) for rig in rigs] for _ in range(7)]
        searches = [in_turn(rigs, partial(fetch, path=f"/ui/history/rows?q={quote(q)}"), 5) for q in SEARCHES]
        exports = [in_turn(rigs[1:], partial(fetch, path=f"/ui/history/export.{each}"), 3) for each in EXPORTS]
        times = {
            "start": [median(samples) for samples in zip(*restarts, strict=True)],
            "inbox": in_turn(rigs, partial(fetch, path="/ui/list"), 300),
            "new ask": in_turn(rigs, partial(_ask, ids=[], arguments={"question": "New?"}), 300),
        }
    for index, size in enumerate(sizes):
        search, growth = max(each[index] for each in searches), max(each[index] / each[0] for each in times.values())
        value = ", ".join(f"{name} {each[index]:.{0 if name == 'start' else 2}f} ms" for name, each in times.items())
        target = "1.2 × the first; search 100 ms" if index else ""
        yield Figure(
            f"{size:,} asks in history", f"{value}, search {search:.0f} ms", target, growth <= 1.2 and search < 100
        )
    for name, (tenth, whole) in zip(("of one project, as CSV", "of a search, as JSON"), exports, strict=True):
        value = f"{tenth:.0f} ms from {sizes[1]:,} asks, {whole:.0f} ms from {sizes[2]:,}"
        yield Figure(f"An export {name}", value, "12 × the first", whole <= 12 * tenth)


def _ask(rig: Rig, ids: list[str], arguments: dict[str, object]) -> None:
    ids.append(rig.request("POST", "/api/v1/asks", arguments)["id"])


def _large_asks(share: int) -> dict[str, dict[str, object]]:
    lines = "".join(f"+value_{n} = compute({n}, 'text')\n" for n in range(1000 * share))
    return {
        f"{50_000 * share:,}-character context": {"context": f"{PARAGRAPH}\n\n" * 500 * share},
        f"{1000 * share:,}-line diff": {"context": f"```diff big.py\n@@ -0,0 +1,{1000 * share} @@\n{lines}```"},
        f"{100 * share:,} options": {"options": [f"Option {n}" for n in range(100 * share)]},
    }


def _answer_delay(rig: Rig, client: Client) -> float:
    client.ask("Meanwhile?", wait=False)
    ask_id = json.loads(client.read())["result"]["structuredContent"]["id"]
    client.request("tools/call", {"name": "ask_status", "arguments": {"id": ask_id}})
    time.sleep(0.01)  # for the call to be waiting
    began = time.perf_counter()
    rig.send_answer(ask_id, "yes")
    client.read()
    delay = (time.perf_counter() - began) * 1000
    rig.receive()
    return delay


def large(rig: Rig) -> Iterator[Figure]:
    rig.start()
    viewer = Rig(rig.programs, rig.home)
    fetch(viewer, "/ui/list")  # loads the renderer
    with contextlib.closing(rig.shim()) as client, ThreadPoolExecutor(1) as pool:
        for name, arguments in (_large_asks(1) | _large_asks(10)).items():
            ids: list[str] = []
            _ask(rig, ids, {"question": "Well?", **arguments})
            page = pool.submit(_milliseconds, partial(fetch, viewer, f"/ui/asks/{ids[0]}"), 3)
            delays = [_answer_delay(rig, client)]
            while not page.done():
                delays.append(_answer_delay(rig, client))
            value = f"page in {page.result():.0f} ms; other answers meanwhile {median(delays):.0f} ms"
            yield Figure(f"A {name}" if "-" in name else name, f"{value}, at worst {max(delays):.0f} ms")
    viewer.hang_up()
