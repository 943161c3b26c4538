"""Input past each limit, and input within them that is made to be costly. The tests send the same."""

import gzip
import json
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

import psutil

from scripts.bench.rig import Figure, Rig

SPARE_BYTES = 400_000_000


class OverLimit(NamedTuple):
    limit: str  # as the refusal names it
    body: bytes
    action: str = ""  # on an open ask; none makes a new one
    encoding: str = "identity"


def _json(**fields: object) -> bytes:
    return json.dumps(fields, separators=(",", ":")).encode()


def _page(**block: object) -> bytes:
    return _json(template="deploy-confirm", blocks=[block])


def excesses() -> dict[str, OverLimit]:
    return {
        "message": OverLimit("4 MiB", bytes(64 << 20)),
        "compressed message": OverLimit("compressed", gzip.compress(bytes(1 << 20)) * 1000, encoding="gzip"),
        "context": OverLimit("500,000", _json(question="?", context="x" * 4_000_000)),
        "questions": OverLimit("20", _json(questions=["?"] * 150_000)),
        "options": OverLimit("1000", _json(question="?", options=list(range(150_000)))),
        "nesting": OverLimit("32", b'{"question":' + b"[" * 4_000_000),
        "values": OverLimit("200,000", _json(question="?", unknown=[{}] * 1_300_000)),
        "values in strings": OverLimit("200,000", _page(type="table", headers=["a"], rows=["[1,1,1,1,1,1]"] * 190_000)),
        "nodes": OverLimit("25,000", _page(type="tree", root={"title": "Root", "children": [1] * 190_000})),
        "answer": OverLimit("100000", _json(answers=[{"id": "q1", "freeText": "x" * 4_000_000}]), "/answer"),
        "attachment": OverLimit("10 MiB", bytes(64 << 20), "/attachments"),
    }


def costly_asks() -> dict[str, bytes]:
    sparse_table = "|a" * 250 + "\n" + "|-" * 250 + "\n" + "a\n" * 250 + "\n"
    contexts = {
        "sparse tables": sparse_table * 60,
        "one address used often": f"[a]: https://example.com/{'a' * 200_000}\n\n" + "[a] " * 19_000 + "\n\n",
        "invisible characters": "```\n" + "\u200b" * 490_000 + "\n```\n",
        "a diff of many files": "```diff\n" + "".join(f"--- {n}\n+++ {n}\n" for n in range(20_000)) + "```\n",
    }
    asks = {name: _json(question="?", context=f"{text}The end.") for name, text in contexts.items()}
    return asks | {"a million lines of diff": _page(type="diff", diff="+\n" * 1_000_000 + "The end.")}


def cap_memory(daemon: psutil.Process) -> None:
    """The processes that it starts inherit the cap."""
    if sys.platform == "linux":
        cap = daemon.memory_info().data + SPARE_BYTES
        daemon.rlimit(psutil.RLIMIT_DATA, (cap, cap))


def limits(rig: Rig) -> Iterator[Figure]:
    rig.start()
    cap_memory(rig.daemon)
    ask_id, times = rig.request("POST", "/api/v1/asks", {"question": "?"})["id"], {}
    for name, (_, body, action, encoding) in excesses().items():
        began = time.perf_counter()
        rig.send("POST", f"/api/v1/asks{action and f'/{ask_id}{action}'}", body, {"Content-Encoding": encoding})
        rig.receive(refused=True)
        times[name] = time.perf_counter() - began
        rig.hang_up()
    for number in range(9_999):  # from several agents, since each has a quota
        rig.send("POST", "/api/v1/asks", {"question": "?"}, {"Askd-Agent": f'{{"name": "bench {number % 20}"}}'})
        rig.receive()
    began = time.perf_counter()
    rig.send("POST", "/api/v1/asks", {"question": "?"})
    rig.receive(refused=True)
    times["open asks"] = time.perf_counter() - began
    yield _slowest(f"Refusing input past a limit, {len(times)} kinds", times)

    rig.request("POST", f"/api/v1/asks/{ask_id}/cancel")
    times = {}
    for name, body in costly_asks().items():
        ask_id, began = rig.request("POST", "/api/v1/asks", body)["id"], time.perf_counter()
        rig.send("GET", f"/ui/asks/{ask_id}")
        rig.receive()
        times[name] = time.perf_counter() - began
        rig.request("POST", f"/api/v1/asks/{ask_id}/cancel")
    yield _slowest(f"The page of an ask made to be costly, {len(times)} kinds", times)


def _slowest(measure: str, seconds: dict[str, float]) -> Figure:
    name = max(seconds, key=seconds.__getitem__)
    return Figure(measure, f"at worst {seconds[name] * 1000:.0f} ms ({name})")
