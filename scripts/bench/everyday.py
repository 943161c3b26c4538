"""What a user pays every day: start-up, memory, latency and idle time."""

import asyncio
import contextlib
import json
import os
import time
from collections.abc import Callable, Iterator
from statistics import median

import aiohttp
import psutil
from playwright.sync_api import sync_playwright

from scripts.bench.rig import Client, Figure, Rig, megabytes, percentile
from tests.support.browser import launch

STARTS = 15
COLD_STARTS = 7
ROUNDS = 300
IDLE_SECONDS = 60


def _start_time(spawn: Callable[[], Client]) -> tuple[float, Client]:
    began = time.perf_counter()
    client = spawn()
    return (time.perf_counter() - began) * 1000, client


def start_up(rig: Rig, baseline: Callable[[], Client]) -> Iterator[Figure]:
    rig.start()
    first = rig.shim()
    first.close()
    warm: list[float] = []
    cold: list[float] = []
    floor: list[float] = []
    for _ in range(STARTS):  # in turn, so that both meet the same noise
        for spawn, samples in ((baseline, floor), (rig.shim, warm)):
            milliseconds, client = _start_time(spawn)
            samples.append(milliseconds)
            client.close()
    for _ in range(COLD_STARTS):
        rig.command("stop")
        milliseconds, client = _start_time(rig.shim)
        cold.append(milliseconds)
        client.ask("Up?", wait=False)
        client.read()
        client.close()

    yield Figure("Baseline: spawn to `tools/list`", f"{median(floor):.0f} ms")
    for name, samples, limit in (("daemon running", warm, 0.25), ("no daemon running", cold, 0.5)):
        ratio = median(samples) / median(floor)
        value = f"{median(samples):.0f} ms, {ratio:.2f} × baseline"
        yield Figure(f"Spawn to `tools/list`, {name}", value, f"{limit} × baseline", ratio <= limit)
    yield Figure("Default `tools/list`", f"{len(first.tool_list):,} bytes", "5,000 bytes", len(first.tool_list) <= 5000)


@contextlib.contextmanager
def _ten_shims_and_a_tab(rig: Rig) -> Iterator[list[psutil.Process]]:
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(contextlib.closing(rig.shim())) for _ in range(10)]
        for client in clients:
            client.ask("Idle?", wait=False, context="```python\nprint('highlighted')\n```")
            client.read()
        page = launch(stack.enter_context(sync_playwright())).new_page()
        page.goto(rig.command("open", "--print"))
        page.get_by_text("Idle?").first.wait_for()
        time.sleep(2)
        yield [psutil.Process(client.process.pid) for client in clients]


def memory(rig: Rig, baseline: Callable[[], Client]) -> Iterator[Figure]:
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(contextlib.closing(baseline())) for _ in range(10)]
        floor = megabytes([psutil.Process(server.process.pid) for server in servers], "pss")
    yield Figure("Baseline: ten servers, PSS", f"{floor:.0f} MB")

    with _ten_shims_and_a_tab(rig) as shims:
        rss, total = max(megabytes([shim], "rss") for shim in shims), megabytes([*shims, rig.daemon], "pss")
        daemon_rss = megabytes([rig.daemon], "rss")
    yield Figure("Shim RSS", f"{rss:.1f} MB", "20 MB", rss <= 20)
    yield Figure("Daemon RSS", f"{daemon_rss:.0f} MB")
    value = f"{total:.0f} MB, {total / floor:.2f} × baseline"
    yield Figure("Ten shims and the daemon, PSS", value, "0.5 × baseline", total <= 0.5 * floor)


def idling(rig: Rig) -> Iterator[Figure]:
    with _ten_shims_and_a_tab(rig) as shims:
        everything = [*shims, rig.daemon]
        before = sum(sum(process.cpu_times()[:2]) for process in everything)
        time.sleep(IDLE_SECONDS)
        idle = (sum(sum(process.cpu_times()[:2]) for process in everything) - before) / IDLE_SECONDS
    yield Figure("Idle, ten shims and a tab", f"{idle:.3%} of a core", "0.1%", idle < 0.001)


async def _round_trips(rig: Rig) -> tuple[list[float], list[float]]:
    announced, answered = [], []
    async with aiohttp.ClientSession() as http, http.ws_connect(rig.runtime["url"] + "/ws") as socket:
        await socket.send_json({"token": rig.runtime["owner_token"], "viewer": "terminal"})
        await socket.receive_json()
        with contextlib.closing(rig.shim()) as client:
            for number in range(ROUNDS):
                await asyncio.sleep(0.02)  # a person is never faster
                began = time.perf_counter()
                client.ask(f"Question {number}?")
                while (event := await socket.receive_json())["type"] != "opened":
                    pass
                announced.append((time.perf_counter() - began) * 1000)

                await asyncio.sleep(0.02)
                began = time.perf_counter()
                rig.send_answer(event["id"], str(number))
                line = client.read()
                answered.append((time.perf_counter() - began) * 1000)
                rig.receive()
                assert json.loads(line)["result"]["structuredContent"]["answers"][0]["freeText"] == str(number)
    return announced, answered


def latency(rig: Rig) -> Iterator[Figure]:
    rig.start()
    announced, answered = asyncio.run(_round_trips(rig))
    for name, samples, limit in (
        ("Answer posted to result on the client's stdout", answered, 4),
        ("Call to event on the WebSocket", announced, 10),
    ):
        value = f"median {median(samples):.1f} ms, p99 {percentile(samples, 0.99):.1f} ms"
        yield Figure(name, value, f"median {limit} ms", median(samples) <= limit)

    flushes = []
    with (rig.home / "flush").open("wb", buffering=0) as file:
        for _ in range(100):
            began = time.perf_counter()
            file.write(bytes(4096))
            os.fsync(file.fileno())
            flushes.append((time.perf_counter() - began) * 1000)
    yield Figure("This disk: one write and flush", f"median {median(flushes):.1f} ms")
