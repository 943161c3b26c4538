"""Starting the daemon for a process that has outlived its own installation."""

import json
import sys
from collections.abc import Mapping

from ask_shim import runtime
from ask_shim.connection import Connection, Unreachable
from ask_shim.places import Places

# The next release will be the one to run this.
_START = "import json, sys; from ask_shim import discovery as d; d.find_or_start(d.Places(), json.load(sys.stdin))"


def start(places: Places, flags: Mapping[str, object]) -> Connection:
    """A new process does it, with the modules that are installed now. Those loaded here may be 0.1.0's."""
    import subprocess

    command = [sys.executable, "-P", "-c", _START]
    try:
        subprocess.run(command, input=json.dumps(flags).encode(), capture_output=True, check=True)
        found = runtime.read(places)
    except (OSError, subprocess.CalledProcessError):  # the installer may not have finished
        found = None
    if found is None:
        raise Unreachable("askd was removed or reinstalled while this ran, and no daemon starts. Run `askd doctor`.")
    return Connection(found.url, found.local_token, found)
