"""Many calls at once, and many in a row. Each is measured at a tenth of its size too, so that growth shows."""

import contextlib
import json
import time
from collections.abc import Iterator

from scripts.bench.rig import Figure, Rig, megabytes, percentile

CALLS_PER_SHIM = 20
SEQUENTIAL_CALLS = 10_000


def _waiting(rig: Rig) -> list[dict[str, str]]:
    asks, cursor = [], ""
    while cursor is not None:
        page = rig.request("GET", f"/api/v1/asks?status=open&limit=500&cursor={cursor}")
        asks += [ask for ask in page["asks"] if ask["waiting"]]
        cursor = page["next"]
    return asks


def concurrent_calls(rig: Rig) -> Iterator[Figure]:
    rig.start()
    for shims in (5, 50):
        with contextlib.ExitStack() as stack:
            clients = [stack.enter_context(contextlib.closing(rig.shim())) for _ in range(shims)]
            for number in range(shims * CALLS_PER_SHIM):
                clients[number % shims].ask(str(number))
            while len(asks := _waiting(rig)) < shims * CALLS_PER_SHIM:
                time.sleep(0.2)
            rss, delays = megabytes([rig.daemon], "rss"), []
            for ask in asks:
                began = time.perf_counter()
                rig.send_answer(ask["id"], ask["title"])
                line = clients[int(ask["title"]) % shims].read()
                delays.append((time.perf_counter() - began) * 1000)
                rig.receive()
                (answer,) = json.loads(line)["result"]["structuredContent"]["answers"]
                assert answer["question"] == answer["freeText"] == ask["title"]
        p99, rss = percentile(delays, 0.99), max(rss, megabytes([rig.daemon], "rss"))
        value = f"answer to agent p99 {p99:.0f} ms, daemon {rss:.0f} MB"
        yield Figure(
            f"{len(asks):,} calls blocked over {shims} shims", value, "50 ms, 200 MB", p99 <= 50 and rss <= 200
        )


def sequential_calls(rig: Rig) -> Iterator[Figure]:
    rig.start()
    with contextlib.closing(rig.shim()) as client:
        for number in range(1, SEQUENTIAL_CALLS + 1):
            client.ask(str(number))
            while not (asks := _waiting(rig)):
                pass
            rig.send_answer(asks[0]["id"], "yes")
            client.read()
            rig.receive()
            if number in (SEQUENTIAL_CALLS // 10, SEQUENTIAL_CALLS):
                value = f"daemon {megabytes([rig.daemon], 'rss'):.0f} MB, {rig.daemon.num_fds()} open files"
                yield Figure(f"After {number:,} asks in a row", value)
