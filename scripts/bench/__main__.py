"""Run the benchmark and print its figures as a Markdown table. Linux only: it reads PSS."""

import argparse
import os
import platform
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from scripts.bench import bulk, commands, everyday, limits, scale, soak
from scripts.bench.rig import Client, Figure, Rig, scratch_askd
from scripts.dev import ROOT, install, programs_in, run

WORK = ROOT / ".cache" / "bench"
BASELINE_PACKAGES = ("@modelcontextprotocol/sdk@1.32.3", "zod@4.6.7")


def baseline() -> Client:
    return Client(["node", str(WORK / "baseline.mjs")], os.environ)


PARTS: dict[str, Callable[[Rig], Iterator[Figure]]] = {
    "start": lambda rig: everyday.start_up(rig, baseline),
    "state": lambda rig: commands.state_hooks(rig, baseline),
    "permission": lambda rig: commands.permission_hooks(rig, baseline),
    "lists": lambda rig: commands.lists(rig, baseline),
    "first-ask": lambda rig: commands.first_ask(rig, baseline),
    "memory": lambda rig: everyday.memory(rig, baseline),
    "idle": everyday.idling,
    "latency": everyday.latency,
    "crowd": scale.concurrent_calls,
    "endurance": scale.sequential_calls,
    "soak": soak.soak,
    "history": bulk.history,
    "large": bulk.large,
    "limits": limits.limits,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all but soak by default")
    parser.add_argument("--venv", type=Path, help="measure the askd in this environment, in place of installing one")
    arguments = parser.parse_args()
    parts = arguments.parts or [part for part in PARTS if part != "soak"]
    venv = (arguments.venv or WORK / "venv").absolute()
    if unknown := set(parts) - PARTS.keys():
        parser.error(f"there is no part {min(unknown)}")

    WORK.mkdir(parents=True, exist_ok=True)
    if not (arguments.venv and (WORK / "node_modules").exists()):
        run("npm", "install", "--prefix", WORK, "--no-audit", "--no-fund", "--silent", *BASELINE_PACKAGES)
    shutil.copy(ROOT / "scripts/bench/baseline.mjs", WORK)
    if not arguments.venv:
        # As users have it, since the development tools slow Python's start. The first call fetches dependencies.
        install(venv, ROOT)
        install(venv, "--force-reinstall", "--no-deps", ROOT)

    node = subprocess.check_output(["node", "--version"], text=True).strip()
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}, Node {node}")
    print("\n| Measure | Result | Target (at most) |\n|---|---|---|")
    for part in parts:
        with scratch_askd(programs_in(venv), WORK) as rig:
            for figure in PARTS[part](rig):
                verdict = "" if figure.met in (True, None) else " **missed**"
                print(f"| {figure.measure} | {figure.value} | {figure.target}{verdict} |", flush=True)


main()
