"""The entry point of `askd`."""

import atexit
import contextlib
import gc
import io
import os
import sys

from ask_shim import openssl

_HOOK_FLAGS = {"--home": "home", "--role": "role", "--url": "url", "--token-file": "token_file"}
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # more than these commands' imports make, none of which is garbage


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")  # `$(askd ask …)` would keep a CR
    if sys.argv[1:2] in (["hook"], ["list"], ["agents"], ["ask"]):
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    match sys.argv[1:]:
        case ["hook", name, *words] if len(words) % 2 == 0 and _HOOK_FLAGS.keys() >= set(words[::2]):
            flags = zip(words[::2], words[1::2], strict=True)
            _exit_with_hook(name, {_HOOK_FLAGS[flag]: value for flag, value in flags})
        case ["list" | "agents", *_] if not os.environ.get("ASKD_URL"):
            openssl.block()
    from ask_daemon.cli.group import run

    atexit.register(gc.freeze)  # or Python searches everything for garbage on its way out
    sys.exit(run())


def _exit_with_hook(name: str, flags: dict[str, str]) -> None:
    """A hook as `askd install` writes it runs without click. This returns if the client has none."""
    from ask_daemon import integrations
    from ask_daemon.hooks.run import Flags, run

    if (client := integrations.load(name)) and client.hooks:
        if not (flags.get("url") or os.environ.get("ASKD_URL")):
            openssl.block()
        status = run(client.name, client.hooks, Flags(**flags))
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(OSError):  # the client may have gone
                stream.flush()
        os._exit(status)  # the client would wait while Python takes its modules apart


def __getattr__(name: str) -> object:
    """`askd`, the click group, is loaded only for those who ask for it."""
    if name != "askd":
        raise AttributeError(name)
    from ask_daemon.cli.group import askd

    return askd
