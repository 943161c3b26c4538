"""When a hook's event happened."""

import contextlib
import functools
import os
import sys
import time

_LOADED_AT = time.time()


@functools.cache
def start_time() -> float:
    """Of this process. Hooks start in the order of their events; how long each then takes to load varies far more."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError), open("/proc/self/stat", "rb") as file:
            since_boot = int(file.read().rpartition(b")")[2].split()[19]) / os.sysconf("SC_CLK_TCK")
            return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + since_boot
    return _LOADED_AT
