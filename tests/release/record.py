"""Have a release write its fixture: `python -m tests.release.record BIN`, where BIN holds its `askd` and `python`."""

import json
import shutil
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

from tests.forms.samples import KNOWN, SURVEY, link_in, path_of, respond
from tests.release import interface
from tests.release.fixtures import placeholders, replace_in
from tests.support.receivers import HttpReceiver, MailServer
from tests.support.sandbox import Sandbox
from tests.support.waiting import until

# The release's clock is set back to noon on 2020-01-01. Whatever would lapse with age then fails at once, not in years.
WRITTEN_AT = 1_577_880_000
KEPT = ("askd/askd.db", "askd/config.json", "askd/tokens.json", "askd/templates/*", "askd/2020-*/**/*", "home/**/*")
LIST_ROUTES = """
import asyncio
from unittest.mock import MagicMock
from ask_daemon.web.app import ROUTES, build_app
from ask_shim.places import Places
async def main():
    for route in build_app(MagicMock(places=Places()))[ROUTES]:
        print(route.method, route.path)
asyncio.run(main())
"""
NO_DEADLINE = {"timeoutSeconds": 0, "wait": False}
EVERY_KIND = {
    "title": "Every kind",
    "context": "Why\n\n```diff\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-a\n+b\n```",
    "questions": [
        {"question": "Which database?", "options": [{"id": "pg", "label": "PostgreSQL"}, {"label": "SQLite"}]},
        {"question": "Which checks?", "options": ["tests", "lint"], "multiSelect": True},
        {"id": "name", "question": "Name?"},
        {"question": "Seats?", "kind": "number"},
        {"question": "Cache?", "kind": "boolean"},
        {"question": "Migrate?", "kind": "approve"},
        {"question": "Anything else?", "required": False},
        {"question": "Run?", "editable": "make"},
    ],
}


class Recording:
    def __init__(self, askd, mail, receiver):
        self.askd, self.mail, self.receiver = askd, mail, receiver
        self.shim = askd.shim("--tools=all", "--wait-budget=0")
        self.asks, self.links, self.calls = {}, {}, []

    def open(self, name, tool, arguments):
        self.asks[name] = self.shim.call(tool, arguments)["id"]
        self.calls.append(("ask_status", {"id": self.asks[name], "wait": False}))
        return self.asks[name]

    def owner(self, method, path, body=None):
        reply = self.askd.owner(method, path, body)
        assert reply.status < 300, reply.text
        return reply.json

    def converse(self, ask_id, question, reply):
        self.owner("POST", f"/api/v1/asks/{ask_id}/messages", {"text": question})
        self.shim.call("ask_status", {"id": ask_id, "wait": False})
        self.shim.call("ask_status", {"id": ask_id, "reply": reply, "wait": False})

    def settled_asks(self):
        ask_id = self.open("answered", "ask_user", EVERY_KIND | NO_DEADLINE)
        self.converse(ask_id, "Cost?", "None")
        file = self.owner("POST", f"/api/v1/asks/{ask_id}/attachments?name=notes.txt", "Größe\n".encode())
        answers = [
            {"id": "q1", "selected": ["pg"], "note": "16"},
            {"id": "q2", "selected": ["tests"], "freeText": "fuzz"},
            {"id": "name", "freeText": "名前", "attachments": [file["id"]]},
            {"id": "q4", "value": 3},
            {"id": "q5", "value": False},
            {"id": "q6", "approved": False},
            {"id": "q8", "approved": True, "text": "make test"},
        ]
        on_line = {"text": "Newer", "quote": "b", "file": "a.py", "side": "new", "startLine": 1, "endLine": 1}
        comments = [{"text": "Good", "quote": "Why"}, on_line]
        self.owner("POST", f"/api/v1/asks/{ask_id}/answer", {"answers": answers, "comments": comments})
        self.links["attachment"] = f"/api/v1/asks/{ask_id}/attachments/{file['id']}"

        ask_id = self.open("declined", "user_prompt", {"reason": "Naming", "questions": ["Name?"]})
        self.owner("POST", f"/api/v1/asks/{ask_id}/decline", {"reason": "Later"})
        self.shim.call("ask_cancel", {"id": self.open("cancelled", "ask_user", {"question": "Moot?"})})
        schema = {"properties": {"mail": {"type": "string"}, "trial": {"type": "boolean"}}}
        ask_id = self.open("ask", "ask", {"title": "Sign up", "input": {"type": "form", "schema": schema}})
        self.askd.answer(ask_id, {"id": "mail", "freeText": "a@example.com"}, {"id": "trial", "value": True})
        options = [{"value": "pg", "label": "PostgreSQL"}, {"value": "lite", "label": "SQLite"}]
        question = {"id": "db", "header": "DB", "text": "Which store?", "type": "multiple", "options": options}
        ask_id = self.open("plus", "ask_user_question_plus", {"questions": [question]})
        self.askd.answer(ask_id, {"id": "db", "selected": ["pg"], "freeText": "Redis"})
        ask_id = self.open("approved", "request_approval", self.request("Buy it?", "finance@example.com"))
        self.mail.next(to="finance@example.com")
        until(lambda: self.shim.call("ask_status", {"id": ask_id})["approvers"][0]["status"] == "sent", "the mail")
        self.askd.answer(ask_id, {"id": "answer", "approved": True})

    def open_asks(self):
        ask_id = self.open("drafted", "ask_user", {"question": "What next?"} | NO_DEADLINE)
        self.converse(ask_id, "By when?", "Friday")
        draft = {"picks": {}, "texts": {"q0": "Half a thought"}, "at": WRITTEN_AT * 1000}
        self.owner("PUT", f"/ui/asks/{ask_id}/draft", draft)

        self.askd.configure(pushUrls=[f"json://127.0.0.1:{self.receiver.port}/phone"], forwardMinutes=0)
        self.links["pushed"] = path_of(self.receiver.next().json["message"].splitlines()[-1])
        until(lambda: self.askd.sql("SELECT 1 FROM outbox WHERE medium = 'push' AND status = 'sent'"), "the push")

        self.mail.refuse["lead@example.com"] = "451 Try later"
        self.open("mailed", "request_approval", self.request("Ship 2.4?", "lead@example.com"))
        self.calls.pop()  # its result changes once the mail is sent
        until(lambda: self.askd.sql("SELECT 1 FROM outbox WHERE status = 'queued' AND error NOT NULL"), "the refusal")

    def request(self, question, address):
        return {"question": question, "approvers": [address], "timeout_seconds": 0, "wait": False}

    def forms(self):
        form = self.shim.call("create_form", {"source": KNOWN})
        self.links["form"] = path_of(form["url"])
        self.links["receipt"] = urlsplit(respond(self.askd, f"{form['url']}?run_id=7", q0=0)).path
        respond(self.askd, form["url"], q0=1)
        survey = {"slug": self.shim.call("create_form", {"source": SURVEY})["slug"]}
        self.shim.call("invite_to_form", survey | {"emails": ["team@example.com"]})
        self.links["invitation"] = path_of(link_in(self.mail.next(to="team@example.com")))
        until(lambda: self.shim.call("list_invites", survey)["invites"][0]["mail"] == "sent", "the invitation")
        self.shim.call("create_channel", {"name": "deploys", "kind": "webhook", "url": f"{self.receiver.url}/hook"})
        self.calls += [("read_responses", {"slug": form["slug"]}), ("list_invites", survey), ("list_channels", {})]

    def template(self):
        spec = {"questions": [{"question": "Tag it?", "kind": "approve"}]}
        self.owner("POST", "/ui/admin/templates", {"id": "release", "title": "Release check", "spec": json.dumps(spec)})
        self.calls.append(("ask_templates", {}))

    def expected(self):
        calls = []
        for tool, arguments in self.calls:
            result = self.shim.reply(self.shim.begin(tool, arguments))["result"]
            result = result.get("structuredContent") or result["content"][0]
            result.pop("message", None)  # advice to a model, which may be reworded
            calls.append({"tool": tool, "arguments": arguments, "result": result})
        statuses = {ask["id"]: ask["status"] for ask in self.askd.asks()}
        for ask_id, status in statuses.items():
            pattern = f"*/{ask_id}/{'render.html' if status == 'open' else 'response.json'}"
            until(lambda pattern=pattern: list(self.askd.home.glob(pattern)), "the audit trail")
        return {"asks": self.asks, "statuses": statuses, "links": self.links, "calls": calls}


def write_home(askd, target):
    (askd.root / "sitecustomize.py").write_text(
        f"import time\ntime.time = lambda now=time.time: now() - {time.time() - WRITTEN_AT}\n"
    )
    askd.env["PYTHONPATH"] = str(askd.root)
    with MailServer() as mail, HttpReceiver() as receiver:
        askd.configure(**mail.settings, mailAllowed=["example.com"], allowedDestinations=["127.0.0.1"])
        askd.configure(baseUrl="http://ask.example.com")
        recording = Recording(askd, mail, receiver)
        until(lambda: askd.runtime, "the daemon")
        interface.output_of(askd, "askd", "install", "claude-code", "codex", "--hooks", "--yes")
        interface.output_of(askd, "askd", "config", "set", "theme", "dark")
        askd.settings = json.loads((askd.home / "config.json").read_bytes())
        for step in (recording.settled_asks, recording.forms, recording.template, recording.open_asks):
            step()
        expected = recording.expected()
        replacements = {value: name for name, value in placeholders(askd, receiver).items()}
        replacements |= {askd.token(role): f"example-{role}-token" for role in ("agent", "owner")}
        recording.shim.kill()
        interface.output_of(askd, "askd", "stop")
        until(lambda: not askd.daemons(), "the daemon to stop")
    for path in (path for pattern in KEPT for path in askd.root.glob(pattern) if path.is_file()):
        copy = target / path.relative_to(askd.root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    (target / "expected.json").write_text(json.dumps(expected, ensure_ascii=False, indent=2) + "\n", "utf-8")
    replace_in(target, replacements)


def write_interface(askd, target):
    routes = interface.output_of(askd, "python", "-c", LIST_ROUTES).splitlines()
    public = [route for route in routes if not route.split()[1].startswith(("/ui/", "/static/"))]
    for name, lines in (("interface.txt", interface.facts(askd)), ("routes.txt", public)):
        (target / name).write_text("\n".join(sorted(lines)) + "\n", "utf-8")


def main(programs):
    for write in (write_home, write_interface):
        with tempfile.TemporaryDirectory() as root, Sandbox(Path(root).resolve(), programs) as askd:
            target = Path(__file__).parent / interface.output_of(askd, "askd", "--version").split()[-1]
            if write is write_home:
                target.mkdir()  # fails if it exists: a release's fixture never changes
            write(askd, target)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
