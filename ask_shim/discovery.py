"""Finding the daemon on this machine."""

from collections.abc import Mapping

from ask_shim import handover, runtime
from ask_shim.connection import Connection, Unreachable
from ask_shim.places import Places


def find(places: Places) -> Connection | None:
    """A connection to the running daemon, as a local agent. Never starts one."""
    found = runtime.read(places)
    if found is None:
        return None
    connection = Connection(found.url, found.local_token, found)
    try:
        connection.connect()
    except Unreachable:
        return None
    return connection


def find_or_start(places: Places, flags: Mapping[str, object] | None = None) -> Connection:
    """A connection to a daemon at least as new as this code. `flags` apply only if one has to be started."""
    if connection := find(places):
        if not connection.is_outdated:
            return connection
        connection.close()
    try:
        from ask_shim.launch import start
    except ImportError:  # askd was reinstalled under another Python, so this process's folder of modules has gone
        return handover.start(places, flags or {})
    return start(places, flags or {}, find)
