"""A scratch askd, and a bare client for any stdio server."""

import contextlib
import http.client
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import psutil


class Figure(NamedTuple):
    measure: str
    value: str
    target: str = ""
    met: bool | None = None


class Client:
    def __init__(self, command: Sequence[str], environ: Mapping[str, str]) -> None:
        self.process = subprocess.Popen(command, env=environ, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.process.stdin and self.process.stdout
        self._input, self._output = self.process.stdin, self.process.stdout
        self._last_id = 0
        info = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        self.request("initialize", info)
        self.read()
        self._write({"method": "notifications/initialized"})
        self.request("tools/list", {})
        self.tool_list = self.read()

    def _write(self, message: dict[str, Any]) -> None:
        self._input.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._input.flush()

    def request(self, method: str, params: dict[str, Any]) -> None:
        self._last_id += 1
        self._write({"id": self._last_id, "method": method, "params": params})

    def ask(self, text: str, **more: object) -> None:
        self.request("tools/call", {"name": "ask_user", "arguments": {"questions": [{"question": text}], **more}})

    def read(self) -> bytes:
        return self._output.readline()

    def close(self) -> None:
        self._input.close()
        self.process.wait()
        self._output.close()


class Rig:
    def __init__(self, programs: Path, home: Path) -> None:
        self.programs, self.home = programs, home
        quiet = {"ASKD_AUTO_OPEN_BROWSER": "false", "ASKD_NOTIFICATION": "false"}
        own = {name: value for name, value in os.environ.items() if not name.startswith("ASKD_")}
        own.pop("PYTHONDONTWRITEBYTECODE", None)  # every start would compile whatever the installer has not
        self.environ = own | quiet | {"ASKD_HOME": str(home), "ASKD_PORT": "0"}
        self._http: http.client.HTTPConnection | None = None

    def command(self, *arguments: str) -> str:
        self.hang_up()
        command = [str(self.programs / "askd"), *arguments]
        return subprocess.run(command, env=self.environ, text=True, capture_output=True, check=True).stdout.strip()

    def shim(self) -> Client:
        return Client([str(self.programs / "askd-mcp"), "--wait-budget", "3600"], self.environ)

    def start(self) -> None:
        self.command("token")

    @property
    def runtime(self) -> dict[str, Any]:
        return dict(json.loads((self.home / "runtime.json").read_bytes()))

    @property
    def daemon(self) -> psutil.Process:
        return psutil.Process(self.runtime["pid"])

    def send(self, method: str, path: str, body: object = None, headers: Mapping[str, str] | None = None) -> None:
        """As the owner, on a kept-alive connection. `receive` reads the response."""
        if self._http is None:
            self._http = http.client.HTTPConnection(urlsplit(self.runtime["url"]).netloc)
            self._headers = {"Authorization": f"Bearer {self.runtime['owner_token']}"}
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        self._http.request(method, path, data, {**self._headers, **(headers or {})})

    def receive(self, *, refused: bool = False) -> bytes:
        assert self._http
        response = self._http.getresponse()
        body = response.read()
        assert response.status // 100 == (4 if refused else 2), body
        return body

    def request(self, method: str, path: str, body: object = None) -> Any:
        self.send(method, path, body)
        return json.loads(self.receive())

    def send_answer(self, ask_id: str, text: str) -> None:
        self.send("POST", f"/api/v1/asks/{ask_id}/answer", {"answers": [{"id": "q1", "freeText": text}]})

    def hang_up(self) -> None:
        if self._http:
            self._http.close()
            self._http = None


@contextlib.contextmanager
def scratch_askd(programs: Path, parent: Path) -> Iterator[Rig]:
    """Under `parent`, since the system's temporary folder may be in memory, where a flush is free."""
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        (home := Path(folder, "home")).mkdir()
        rig = Rig(programs, home)
        try:
            yield rig
        finally:
            rig.command("stop")


def percentile(samples: Sequence[float], share: float) -> float:
    return sorted(samples)[min(len(samples) - 1, int(len(samples) * share))]


def megabytes(processes: Sequence[psutil.Process], kind: str) -> float:
    return float(sum(getattr(process.memory_full_info(), kind) for process in processes) / 1e6)
