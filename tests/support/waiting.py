import asyncio
import os
import time
from concurrent.futures import ThreadPoolExecutor

PATIENCE = int(os.environ.get("ASKD_TEST_PATIENCE", 60))


def until(condition, what="the condition", seconds=PATIENCE):
    """The first truthy value of `condition()`. For state in other processes, which has no event to wait on."""
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, f"Gave up waiting for {what}"
        time.sleep(0.02)
    return value


def run_async(coroutine):
    """On a thread of its own: Playwright keeps an event loop running on the main one."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, coroutine).result()
