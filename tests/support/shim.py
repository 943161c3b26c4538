"""A bare MCP client on a real shim, for tests that need to see or control each line."""

import contextlib
import itertools
import json
import subprocess
import threading

from tests.support.waiting import PATIENCE

LEGACY, MODERN = "2025-11-25", "2026-07-28"
ERAS = (LEGACY, MODERN)


class Shim:
    def __init__(self, command, env, cwd, era=LEGACY, name="test-client", capabilities=None):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, env=env, cwd=cwd, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
        self.era, self.name, self.capabilities = era, name, capabilities or {}
        self.messages, self.errors = [], []
        self.greeting = None
        self._replies = {}
        self._ids = itertools.count(1)
        self._news = threading.Condition()
        self._ended = False
        self._readers = [threading.Thread(target=reader, daemon=True) for reader in (self._read, self._read_errors)]
        for reader in self._readers:
            reader.start()

    def open(self):
        if self.era == MODERN:
            self.greeting = self.reply(self.request("server/discover"))
        elif self.era:
            info = {"clientInfo": {"name": self.name, "version": "1"}, "capabilities": self.capabilities}
            self.greeting = self.reply(self.request("initialize", {"protocolVersion": self.era, **info}))
            self.send({"method": "notifications/initialized"})

    def _read(self):
        for line in self.process.stdout:
            if not line.endswith(b"\n"):
                break  # killed in the middle of it
            message = json.loads(line)
            with self._news:
                self.messages.append(message)
                if "method" not in message:
                    self._replies[message["id"]] = message
                self._news.notify_all()
        with self._news:
            self._ended = True
            self._news.notify_all()

    def _read_errors(self):
        for line in self.process.stderr:
            self.errors.append(line.decode(errors="replace"))

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode() + b"\n")

    def request(self, method, params=None, meta=None):
        """Send a request; its id."""
        meta = dict(meta or {})
        if self.era == MODERN:
            meta |= {
                "io.modelcontextprotocol/protocolVersion": MODERN,
                "io.modelcontextprotocol/clientInfo": {"name": self.name, "version": "1"},
                "io.modelcontextprotocol/clientCapabilities": self.capabilities,
            }
        request_id = next(self._ids)
        self.send({"id": request_id, "method": method, "params": (params or {}) | ({"_meta": meta} if meta else {})})
        return request_id

    def begin(self, tool, arguments, progress=False):
        """Start a tool call; its request id."""
        meta = {"progressToken": "progress"} if progress else None
        return self.request("tools/call", {"name": tool, "arguments": arguments}, meta)

    def ask(self, text, **question):
        return self.begin("ask_user", {"questions": [{"question": text, **question}]})

    def cancel(self, request_id):
        self.send({"method": "notifications/cancelled", "params": {"requestId": request_id}})

    def expect(self, find):
        with self._news:
            self._news.wait_for(lambda: find() or self._ended, PATIENCE)
            if not (found := find()):
                raise ConnectionError(f"The shim sent no such message: {self.messages[-5:]} {self.errors}")
            return found

    def message(self, method):
        return self.expect(lambda: next((m for m in self.messages if m.get("method") == method), None))

    def has_reply(self, request_id):
        return request_id in self._replies

    def reply(self, request_id):
        return self.expect(lambda: self._replies.get(request_id))

    def result(self, request_id):
        """The structured content of a call that succeeded."""
        result = self.reply(request_id)["result"]
        assert not result.get("isError"), result
        return result["structuredContent"]

    def call(self, tool, arguments):
        return self.result(self.begin(tool, arguments))

    def refusal(self, tool, arguments):
        """The text of a call that must fail."""
        result = self.reply(self.begin(tool, arguments))["result"]
        assert result.get("isError"), result
        return result["content"][0]["text"]

    def tools(self):
        return self.reply(self.request("tools/list"))["result"]["tools"]

    def kill(self):
        self.process.kill()
        self.process.wait()
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        for reader in self._readers:
            reader.join()
        self.process.stdout.close()
        self.process.stderr.close()
