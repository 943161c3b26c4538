"""A real tmux on a socket of its own, used as a person's terminal."""

import contextlib
import os
import subprocess
import tempfile

import psutil

from tests.support.waiting import until

KEYS = {"Enter", "Tab", "Escape", "Up", "Down", "Space", "BSpace", "PageDown", "M-Enter"}
KEYS |= {"C-c", "C-d", "C-n", "C-r", "C-u", "C-f", "C-w", "Home", "End", "Right"}


class Tmux:
    def __init__(self, sandbox, *command, columns=100, rows=30, env=None):
        self._folder = tempfile.TemporaryDirectory()  # a socket's path must be short
        self.socket = os.path.join(self._folder.name, "tmux")
        self._environ = sandbox.environ(env)
        size = ("-x", str(columns), "-y", str(rows))
        self.run("-f", os.devnull, "new-session", "-d", *size, *map(str, command))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(subprocess.CalledProcessError):
            self.run("kill-server")
        self._folder.cleanup()

    def run(self, *arguments):
        command = ["tmux", "-u", "-S", self.socket, *arguments]
        return subprocess.run(command, env=self._environ, check=True, capture_output=True, encoding="utf-8").stdout

    @property
    def screen(self):
        return self.run("capture-pane", "-p")

    def sees(self, *texts):
        try:
            until(lambda: all(map(self.screen.__contains__, texts)))
        except AssertionError:
            raise AssertionError(f"{texts} never appeared in:\n{self.screen}") from None

    def press(self, *keys):
        """A key by tmux's name for it, or text to type."""
        for key in keys:
            self.run("send-keys", *([] if key in KEYS else ["-l", "--"]), key)


def answering(sandbox, *arguments, term=None, **options):
    """`askd answer` in a pane that then shows its exit status."""
    askd = [*(["env", f"TERM={term}"] if term else []), sandbox.programs / "askd", "answer", *arguments]
    return Tmux(sandbox, "sh", "-c", '"$@"; echo "exit $?"; exec cat', "sh", *askd, **options)


def popups(sandbox):
    """The processes that this sandbox's daemon has had terminals run."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            words = process.cmdline()
            if words[1:4] == ["-P", "-m", "ask_daemon.cli.terminal"] and words[-1] == f"{sandbox.home}/":
                found.append(process)
    return found


def text_of(shim, call):
    return shim.reply(call)["result"]["content"][0]["text"]
