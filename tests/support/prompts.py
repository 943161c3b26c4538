"""Agents that raise permission prompts through real `askd hook` processes."""

import json
import subprocess
import tempfile

from tests.support.waiting import PATIENCE, until


def make_project(folder):
    (folder / "src").mkdir(parents=True)
    (folder / "src" / "cart.py").write_text("def total(items):\n    return sum(item.price for item in items)\n")
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    return folder.resolve()


def bash(command, **more):
    return "Bash", {"command": command, **more}


QUESTION = "AskUserQuestion", {"questions": [{"question": "Which?", "options": [{"label": "Oak"}, {"label": "Pine"}]}]}


class HookedAgent:
    def __init__(self, askd, folder, session="one", client="claude-code", flags=(), **fields):
        self.flags, self.fields = flags, fields
        self.askd, self.folder, self.session, self.client = askd, folder, session, client

    def begin(self, tool, given):
        """The running hook."""
        name = "PreToolUse" if tool == "AskUserQuestion" else "PermissionRequest"
        event = {"hook_event_name": name, "session_id": self.session, "cwd": str(self.folder), **self.fields}
        with tempfile.TemporaryFile("w+") as file:
            json.dump(event | {"tool_name": tool, "tool_input": given}, file)
            file.seek(0)
            return self.askd.begin("hook", self.client, *self.flags, stdin=file)

    def ask(self, tool, given):
        """The running hook, and its ask."""
        known = {ask["id"] for ask in self.askd.asks("open")}
        hook = self.begin(tool, given)
        return hook, until(lambda: [ask["id"] for ask in self.askd.asks("open") if ask["id"] not in known], "the ask")[
            0
        ]


def decision(hook):
    """What the client is told; None if the prompt is left to it."""
    printed, errors = hook.communicate(timeout=PATIENCE)
    assert (hook.returncode, errors) == (0, "")
    return json.loads(printed)["hookSpecificOutput"]["decision"] if printed else None


def patterns(askd):
    return sorted((rule["scope"], rule["pattern"]) for rule in askd.owner("GET", "/api/v1/rules").json["rules"])
