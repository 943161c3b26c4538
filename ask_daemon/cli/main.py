"""The entry point of `askd`."""

import io
import sys


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    match sys.argv[1:]:
        case ["hook", name]:
            _exit_with_hook(name, None)
        case ["hook", name, "--home", home]:
            _exit_with_hook(name, home)
    from ask_daemon.cli.group import run

    sys.exit(run())


def _exit_with_hook(name: str, home: str | None) -> None:
    """A hook as `askd install` writes it runs without click. This returns if the client has none."""
    from ask_daemon import integrations
    from ask_daemon.hooks.run import run

    if (client := integrations.load(name)) and client.hooks:
        sys.exit(run(client.name, client.hooks, home))


def __getattr__(name: str) -> object:
    """`askd`, the click group, is loaded only for those who ask for it."""
    if name != "askd":
        raise AttributeError(name)
    from ask_daemon.cli.group import askd

    return askd
