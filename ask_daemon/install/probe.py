"""Talking to a real shim as a client would."""

import contextlib
import json
import os
import subprocess
import tempfile
import threading
from typing import IO, Any

from ask_daemon.install.launch import Launch
from ask_daemon.integrations.checking import CHECK_CLIENT
from ask_daemon.model.errors import AskdError

TIMEOUT_SECONDS = 60
PER_REQUEST_ERA = "2026-07-28"
# The daemon records its opening replies for each, so a client's first run need not wait for a daemon to start.
VERSIONS = (PER_REQUEST_ERA, "2025-11-25", "2025-06-18")
_CLIENT = {"name": CHECK_CLIENT, "version": "1"}


def list_tools(launch: Launch, version: str) -> list[str]:
    """The names of the tools, once a call has also been to the daemon and back."""
    env = os.environ | {name: str(value) for name, value in launch.env.items()}
    pipe = subprocess.PIPE
    with tempfile.TemporaryFile() as errors:
        try:
            shim = subprocess.Popen(launch.words, env=env, stdin=pipe, stdout=pipe, stderr=errors)
        except OSError as error:
            raise AskdError(f"Cannot run {launch.command[0]}: {error.strerror}.") from None
        watchdog = threading.Timer(TIMEOUT_SECONDS, shim.kill)
        watchdog.start()
        try:
            with contextlib.suppress(OSError, EOFError), shim:  # on Windows a broken pipe is EINVAL
                assert shim.stdin and shim.stdout
                return _exchange(shim.stdin, shim.stdout, version)
        finally:
            watchdog.cancel()
        errors.seek(0)
        last_line = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise AskdError(f"{launch.command[0]} gave no reply. {last_line}".strip())


def _exchange(stdin: IO[bytes], stdout: IO[bytes], version: str) -> list[str]:
    meta = {"protocolVersion": version, "clientInfo": _CLIENT, "clientCapabilities": {}}
    envelope = {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()}}

    def send(**message: object) -> None:
        stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        stdin.flush()

    def request(method: str, **params: object) -> Any:
        send(id=method, method=method, params=params | (envelope if version == PER_REQUEST_ERA else {}))
        for line in stdout:
            try:
                reply = json.loads(line)
            except ValueError:
                raise AskdError(f"The shim wrote something other than JSON: {line[:100]!r}") from None
            if reply.get("id") == method:
                if "error" in reply:
                    raise AskdError(reply["error"]["message"])
                return reply["result"]
        raise EOFError

    if version == PER_REQUEST_ERA:
        request("server/discover")
    else:
        request("initialize", protocolVersion=version, clientInfo=_CLIENT, capabilities={})
        send(method="notifications/initialized")
    tools = [tool["name"] for tool in request("tools/list")["tools"]]
    # Recordings can answer all of the above. Only a daemon knows that there is no such ask.
    said = request("tools/call", name="ask_status", arguments={"id": "none", "wait": False})["content"][0]["text"]
    if "no ask" not in said.lower():
        raise AskdError(said)
    return tools
