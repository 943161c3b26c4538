"""A scratch installation of askd, driven through its real programs and its HTTP API."""

import contextlib
import http.client
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import psutil

from ask_shim import files
from ask_shim.desktop import VARIABLES
from tests.support.shim import Shim
from tests.support.waiting import PATIENCE, until

ROOT = Path(__file__).parents[2]


class Reply(NamedTuple):
    status: int
    json: Any
    text: str
    headers: Any


class Sandbox:
    """By default nothing opens and nothing is notified; `configure` changes that."""

    def __init__(self, root, programs=None):
        self.root = root
        self.programs = programs or Path(sys.executable).parent
        self.home = root / "askd"
        self.project = root / "shop"
        for folder in (self.home, self.project, root / "home"):
            folder.mkdir(exist_ok=True)
        kept = ("PATH", "SYSTEMROOT", "PATHEXT", "COMSPEC", "TEMP", "TMP", "TMPDIR", "COMPUTERNAME")
        self.env = {name: os.environ[name] for name in kept if name in os.environ}
        # Empty, not missing, or the shim would recover the real desktop from the test runner.
        self.env |= dict.fromkeys(VARIABLES, "") | {"SSH_CONNECTION": "test", "LANG": "C.UTF-8"}
        self.env |= dict.fromkeys(("HOME", "USERPROFILE"), str(root / "home"))
        self.env |= {"ASKD_HOME": str(self.home), "ASKD_PORT": "0", "SANDBOX": str(root)}
        self.settings = {}
        self.configure(autoOpenBrowser=False, notification=False)
        self._children = []
        self._shims = []
        self.fake_agents = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for shim in self._shims:
            shim.kill()
        for child in self._children:
            with contextlib.suppress(OSError), child:  # closes its pipes and waits
                child.kill()
        for process in self.daemons():
            with contextlib.suppress(psutil.Error):
                process.kill()
        for reserve in self.home.glob("*.reserve"):  # pytest keeps its folders
            reserve.unlink(missing_ok=True)
        assert "Traceback" not in self.log, self.log

    def configure(self, **settings):
        """Add to the config file. A running daemon picks it up."""
        self.settings |= settings
        files.write_private(str(self.home / "config.json"), json.dumps(self.settings).encode(), durable=False)
        return self

    # Programs

    def spawn(self, *command, env=None, **options):
        options = {"cwd": self.project, "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE} | options
        child = subprocess.Popen([str(word) for word in command], env=self.environ(env), **options)
        self._children.append(child)
        return child

    def environ(self, changes=None):
        """None in `changes` removes a variable."""
        return {name: value for name, value in (self.env | (changes or {})).items() if value is not None}

    def begin(self, *arguments, **options):
        """Start `askd` with these arguments."""
        return self.spawn(self.programs / "askd", *arguments, stderr=subprocess.PIPE, encoding="utf-8", **options)

    def run(self, *arguments, input=None, **options):
        """Run `askd` to its end."""
        child = self.begin(*arguments, stdin=subprocess.PIPE, **options)
        output = child.communicate(input, timeout=PATIENCE)
        self._children.remove(child)
        return subprocess.CompletedProcess(arguments, child.returncode, *output)

    def shim(self, *flags, env=None, cwd=None, command=None, **client):
        """A real `askd-mcp`, past its handshake unless `era` is None. See `Shim` for the client's options."""
        command = [*(command or [self.programs / "askd-mcp"]), *flags]
        shim = Shim([str(word) for word in command], self.environ(env), cwd or self.project, **client)
        self._shims.append(shim)
        shim.open()
        return shim

    # The daemon

    def start(self):
        """Start the daemon in the background, as a shim does."""
        code = "from ask_shim import discovery, places; discovery.find_or_start(places.Places())"
        subprocess.run([sys.executable, "-c", code], env=self.environ(), check=True, timeout=PATIENCE)
        return self

    @property
    def runtime(self):
        """The runtime file; empty if there is none."""
        return files.read_object(str(self.home / "runtime.json"))

    @property
    def url(self):
        return self.runtime["url"]

    @property
    def log(self):
        path = self.home / "askd.log"
        return path.read_text(encoding="utf-8") if path.exists() else ""

    def daemons(self):
        """The background daemons that this sandbox's programs started, known by a variable that they inherit."""
        found, parents = [], set()
        marks = {"SANDBOX": str(self.root), "ASKD_HOME": str(self.home)}  # Codex passes on only the second
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.cmdline()[-1:] == ["ask_daemon"] and marks.items() & process.environ().items():
                    parents.add(process.ppid())
                    found.append(process)
        # On Windows, a virtual environment's python.exe stays as the real one's parent.
        return [process for process in found if not (psutil.WINDOWS and process.pid in parents)]

    def kill(self):
        """kill -9 the daemon; its pid."""
        process = psutil.Process(self.runtime["pid"])
        process.kill()
        until(lambda: not is_alive(process.pid), "the daemon to die")
        return process.pid

    def sql(self, statement):
        with contextlib.closing(sqlite3.connect(self.home / "askd.db")) as database, database:
            return database.execute(statement).fetchall()

    def await_successor(self, pid):
        until(lambda: self.runtime.get("pid") not in (None, pid), "a new daemon")

    # HTTP

    def http(self, method, path, body=None, *, token=None, headers=None):
        if not self.runtime:
            self.start()
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        sent = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        with contextlib.closing(http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=PATIENCE)) as connection:
            connection.request(method, path, data, sent | (headers or {}))
            response = connection.getresponse()
            text = response.read().decode(errors="replace")
        is_json = response.headers.get_content_type() == "application/json" and text
        return Reply(response.status, json.loads(text) if is_json else None, text, response.headers)

    def token(self, role):
        return (self.runtime or self.start().runtime)[f"{role}_token"]

    def agent(self, method, path, body=None, **options):
        return self.http(method, path, body, token=self.token("agent"), **options)

    def owner(self, method, path, body=None, **options):
        return self.http(method, path, body, token=self.token("owner"), **options)

    def ask(self, arguments, name="claude-code", folder="/src/shop", branch="main"):
        """Open an ask through the API; its id. A string is one text question."""
        arguments = {"questions": [{"question": arguments}]} if isinstance(arguments, str) else arguments
        headers = {"Askd-Agent": json.dumps({"name": name, "folder": folder, "branch": branch})}
        reply = self.agent("POST", "/api/v1/asks", arguments, headers=headers)
        assert reply.status == 201, reply.text
        return reply.json["id"]

    def result(self, ask_id, wait=0):
        """As the agent reads it, which delivers a settled one."""
        return self.agent("GET", f"/api/v1/asks/{ask_id}?wait={wait}").json

    def details(self, ask_id):
        return self.owner("GET", f"/api/v1/asks/{ask_id}/details").json

    def asks(self, status=""):
        """Oldest first."""
        return self.owner("GET", f"/api/v1/asks?status={status}&limit=500").json["asks"][::-1]

    def waiting(self, title=None):
        """The id of the newest open ask that a call is waiting for, once there is one."""
        until(lambda: self.runtime, "the daemon")

        def found():
            return [ask["id"] for ask in self.asks("open") if ask["waiting"] and title in (None, ask["title"])]

        return until(found, "a waiting call")[-1]

    def answer(self, ask_id, *answers, **only_answer):
        """As the owner: `answer(id, freeText="…")` answers q1."""
        body = {"answers": list(answers) or [{"id": "q1", **only_answer}]}
        reply = self.owner("POST", f"/api/v1/asks/{ask_id}/answer", body)
        assert reply.status == 200, reply.text
        return reply.json

    def link(self, ask_id=None):
        """A single-use sign-in link."""
        path = self.owner("POST", "/api/v1/sign-in-links", {"ask": ask_id}).json["path"]
        return self.url + path

    def fake_program(self, name, exit_status=0):
        """A program that records its calls: its path, and a function that returns each call's arguments."""
        calls = self.root / f"{name}.calls"
        calls.touch()
        path = make_program(
            self.root / "bin" / name,
            "import json, sys\n"
            f"with open({str(calls)!r}, 'a') as file: file.write(json.dumps(sys.argv[1:]) + '\\n')\n"
            f"sys.exit({exit_status})\n",
        )
        return str(path), lambda: [json.loads(line) for line in calls.read_text().splitlines()]


def make_program(path, code):
    """A program that runs this Python, made as pip makes one; its path, which on Windows ends in .exe."""
    from distlib.scripts import ScriptMaker

    with tempfile.TemporaryDirectory() as sources:
        Path(sources, path.name).write_text(f"#!python\n{code}", encoding="utf-8")
        maker = ScriptMaker(sources, str(path.parent))
        maker.force = maker.clobber = True
        return Path(maker.make(path.name)[0])


def python_of(child):
    """The process that does a running program's work. On Windows that is below its launchers."""
    process = psutil.Process(child.pid)
    while psutil.WINDOWS and (below := [one for one in process.children() if one.name().startswith("python")]):
        process = below[0]
    return process


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
