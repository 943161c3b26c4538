"""What tells a tab that the daemon is no longer the one whose scripts it runs."""

import contextlib
import functools
import hashlib

from ask_daemon.render.webapp import WEBAPP
from ask_shim import __version__


@functools.cache
def build_id() -> str:
    """Of the files too, since a reinstall from a clone keeps the version."""
    digest = hashlib.sha256(__version__.encode())
    for path in sorted(WEBAPP.rglob("*.*")):
        with contextlib.suppress(OSError):  # an installer is at work, and this daemon is about to end
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
