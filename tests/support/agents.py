"""A stand-in for a client with hooks: a real process, and the requests that its hooks would make."""

import contextlib
import http.client
import json
import subprocess
import sys
from urllib.parse import urlsplit

from tests.support.waiting import until


class FakeAgent:
    def __init__(self, askd, session, name="claude-code", folder="/src/shop", host=None, process=None):
        """With `host` it is on another machine, and uses the agents' shared token."""
        self.askd = askd
        self.process = process or askd.spawn(sys.executable, "-c", "input()", stdin=subprocess.PIPE)
        self.introduction = {"name": name, "session": session, "folder": folder, "branch": "main", "host": host}
        self.introduction["clientPid"] = self.process.pid
        self.id = None
        askd.fake_agents.append(self)

    def post(self, path, body, **introduction):
        token = self.askd.token("agent" if self.introduction["host"] else "local")
        headers = {"Askd-Agent": json.dumps(self.introduction | introduction)}
        reply = self.askd.http("POST", path, body, token=token, headers=headers)
        assert reply.status < 300, reply.text
        return reply.json

    def report(self, state=None, **report):
        self.id = self.post("/api/v1/agent/reports", {"state": state, **report})["id"]
        return self

    def finish(self, message="Done.", **report):
        return self.report("idle", finished=True, lastMessage=message, takesMessages=True, **report)

    def listen(self, listener="one", **options):
        return self.post("/api/v1/agent/listen", {"listener": listener, **options})

    @contextlib.contextmanager
    def connected(self):
        """An agent on another machine is taken for ended unless it holds a request open, as its listener does."""
        headers = {"Askd-Agent": json.dumps(self.introduction), "Authorization": f"Bearer {self.askd.token('agent')}"}
        with contextlib.closing(http.client.HTTPConnection(urlsplit(self.askd.url).netloc)) as connection:
            connection.request("POST", "/api/v1/agent/listen", json.dumps({"listener": "held", "wait": 300}), headers)
            yield self

    def receipt(self, listener="one", error=None):
        self.post("/api/v1/agent/receipts", {"listener": listener, "error": error})

    def tell(self, text, **more):
        return self.askd.owner("POST", f"/api/v1/agents/{self.id}/messages", {"text": text, **more})

    @property
    def shown(self):
        return self.askd.owner("GET", f"/api/v1/agents/{self.id}").json

    def await_state(self, state):
        until(lambda: self.shown["state"] == state, f"the agent to be {state}")


def listed(askd, query=""):
    return askd.owner("GET", f"/api/v1/agents{query}").json["agents"]
