"""Code for Windows, as far as any system can run it. `tests/windows` runs it there."""

import asyncio
import contextlib
import io
import logging
import os
import socket
import sqlite3
import subprocess
import sys
from pathlib import PureWindowsPath
from types import SimpleNamespace

import click
import psutil
import pytest

from ask_daemon.cli import group, main
from ask_daemon.daemon.accepting import accept_forever
from ask_daemon.daemon.log_file import MAX_BYTES, LogFile
from ask_daemon.install import hook_checks
from ask_daemon.integrations import load
from ask_daemon.store.database import uri_of
from ask_shim import launch, processes, windows_folders
from tests.support.waiting import PATIENCE, run_async


def test_a_failed_accept_is_followed_by_another(monkeypatch):
    async def scenario():
        loop, connected = asyncio.get_running_loop(), asyncio.Event()
        attempts = [loop.sock_accept, reset, reset]
        monkeypatch.setattr(
            loop, "sock_accept", lambda listener: attempts.pop()(listener) if attempts else loop.create_future()
        )

        class Greeting(asyncio.Protocol):
            def connection_made(self, transport):
                transport.write(b"hello")
                transport.close()

            def connection_lost(self, error):
                connected.set()

        with (
            socket.create_server(("127.0.0.1", 0)) as listener,
            socket.create_connection(listener.getsockname()) as peer,
        ):
            accepting = asyncio.create_task(accept_forever(listener, Greeting))
            await asyncio.wait_for(connected.wait(), PATIENCE)
            accepting.cancel()
            return peer.recv(10)

    async def reset(listener):
        raise OSError(22, "The specified network name is no longer available")

    assert run_async(scenario()) == b"hello"


def test_arguments_are_not_expanded(monkeypatch, capsys):
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["askd", "~"])
    group.run()
    assert "No such command '~'" in capsys.readouterr().err


def test_lines_end_in_a_line_feed_alone(monkeypatch):
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, io.TextIOWrapper(io.BytesIO(), encoding="cp1252", newline="\r\n"))
    monkeypatch.setattr(sys, "argv", ["askd", "--version"])
    with pytest.raises(SystemExit):
        main.main()
    assert sys.stdout.buffer.getvalue() == f"askd {group.__version__}\n".encode()


def test_the_daemon_is_started_by_a_process_that_exits(monkeypatch):
    popen = subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda command, creationflags, **options: popen(command, **options))
    command, pipe = [sys.executable, "-c", "print(input())"], subprocess.PIPE
    with launch.popen_detached(command, "win32", stdin=pipe, stdout=pipe, text=True) as between:
        assert between.wait(PATIENCE) == 0
        assert between.communicate("ready\n")[0] == "ready\n"


@pytest.mark.parametrize("is_refused", [lambda name: name.endswith(".log"), lambda name: True], ids=["log", "all"])
def test_nothing_is_lost_from_a_log_that_cannot_be_renamed(tmp_path, monkeypatch, is_refused):
    def rename(source, target, rename=os.rename):
        if is_refused(source):
            raise PermissionError
        rename(source, target)

    monkeypatch.setattr(os, "rename", rename)
    with contextlib.closing(LogFile(str(tmp_path / "askd.log"))) as handler:
        for letter in "abc":
            handler.emit(logging.makeLogRecord({"msg": letter * (MAX_BYTES * 2 // 3)}))
    oldest_first = [path.read_text() for path in sorted(tmp_path.iterdir(), reverse=True)]
    assert [line[0] for text in oldest_first for line in text.split()] == ["a", "b", "c"]
    assert "a" not in oldest_first[-1]


CLAUDE, PYTHON = "Packages/Claude_x/LocalCache/Local/askd", "Packages/Python_y/LocalCache/Local/askd"


@pytest.mark.parametrize(
    ("oldest_first", "config", "data"),
    [
        ([], "../../.config/askd", "../../.local/share/askd"),
        (["askd/config.json", "askd/askd-pc.db"], "askd", "askd"),
        (["askd/templates"], "../../.config/askd", "askd"),
        (["askd/config.json", f"{CLAUDE}/askd-pc.db"], "askd", CLAUDE),
        ([f"{PYTHON}/askd-pc.db", f"{CLAUDE}/askd-pc.db", f"{PYTHON}/askd-pc.db-wal"], "../../.config/askd", PYTHON),
    ],
)
def test_files_stay_out_of_appdata_unless_they_are_there(tmp_path, monkeypatch, oldest_first, config, data):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    local = tmp_path / "AppData/Local"
    for time, name in enumerate(oldest_first, 10**9):
        (local / name).parent.mkdir(parents=True, exist_ok=True)
        (local / name).touch()
        os.utime(local / name, (time, time))
    expected = {"config": os.path.normpath(local / config), "data": os.path.normpath(local / data)}
    assert windows_folders.choose(str(local / "askd")) == expected


def process(words, above):
    return SimpleNamespace(pid=4, name=lambda: words[0], cmdline=lambda: words, parent=lambda: above)


@pytest.mark.parametrize(("top", "is_orphaned"), [("cmd.exe", True), ("bash.exe", False), ("node.exe", False)])
def test_a_launcher_with_no_parent_has_lost_its_client(top, is_orphaned):
    launcher = process(["askd.exe"], process([top], None))
    assert processes.is_orphaned(processes.client_of(launcher)) == is_orphaned


@pytest.mark.parametrize(
    "upward",
    [
        [["python.exe", r"C:\A B\askd-mcp.exe"], ["askd-mcp.exe"], ["Claude.exe"]],
        [["python.exe", r"C:\askd.exe", "hook"], ["askd.exe"], ["powershell.exe"], ["codex.exe"]],
        [["python.exe", "-P", "-m", "ask_shim"], ["cmd.exe"], ["node.exe"]],
        [["askd-mcp.exe"], ["python.exe", "agent.py"]],
    ],
)
def test_the_client_is_found_behind_the_launchers(upward):
    nearest = client = process(upward[-1], process(["explorer.exe"], None))
    for words in reversed(upward[:-1]):
        nearest = process(words, nearest)
    assert processes.client_of(nearest) is client


def test_a_recorded_pid_counts_only_with_its_start_time():
    own = psutil.Process()
    assert processes.started_at(own.pid, own.create_time()) == own
    assert processes.started_at(own.pid, own.create_time() - 1) is None


def test_a_database_on_a_share_has_no_host_in_its_uri(tmp_path):
    assert uri_of(PureWindowsPath(r"\\nas\my files\askd.db")) == "file:////nas/my%20files/askd.db"
    assert uri_of(PureWindowsPath(r"C:\askd.db")) == "file:///C:/askd.db"
    sqlite3.connect(uri_of(tmp_path / "я 100% #1.db"), uri=True).close()
    assert os.listdir(tmp_path) == ["я 100% #1.db"]


@pytest.mark.parametrize(
    ("client", "git", "shell"),
    [
        ("claude-code", "/Git/cmd/git.exe", "bash.exe"),
        ("claude-code", None, "powershell.exe"),
        ("codex", "/a/b/git", "powershell.exe"),
    ],
)
def test_doctor_fires_a_line_in_the_clients_shell(monkeypatch, client, git, shell):
    monkeypatch.setattr(hook_checks.shutil, "which", lambda name: git)
    assert os.path.basename(hook_checks._windows_shell(load(client).hooks)[0]) == shell
