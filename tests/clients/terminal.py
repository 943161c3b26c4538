"""A real client in its terminal interface, in a tmux server of the test's own."""

import contextlib
import shlex
import shutil
import subprocess
import time

import psutil

from tests.clients.conversation import Call, Conversation
from tests.clients.runner import CLIENTS, program
from tests.support.agents import listed
from tests.support.sandbox import is_alive
from tests.support.waiting import until

PATIENCE = 60


class Terminal:
    """Installs askd's hooks for the client. `folder` is the project, and the sandbox's own unless given."""

    def __init__(self, sandbox, name, folder=None):
        self.sandbox, self.name, self.folder = sandbox, name, folder or sandbox.project
        self.model = Conversation()
        self.home = sandbox.root / "home"
        command, variables = CLIENTS[name](self.home, self.folder, self.model.url)
        self._program = program(command[0])
        # Without tool search, the model need not look a tool up first.
        self._env = sandbox.environ(variables | {"ASKD_HOME": None, "ENABLE_TOOL_SEARCH": "false", "SHELL": "/bin/sh"})
        self._socket = sandbox.root / f"{name}.tmux"
        path = f"{self._program.parent}:{sandbox.env['PATH']}"  # it asks Codex which settings it knows
        installed = sandbox.run("install", name, "--yes", "--hooks", env={"PATH": path})
        assert installed.returncode == 0, installed.stdout + installed.stderr
        sandbox.start()

    def __enter__(self):
        return self

    def __exit__(self, failure, *details):
        print(
            self.screen, self.sandbox.sql("SELECT body FROM agents WHERE ended_at IS NULL"), sep="\n"
        )  # for a failure
        for process in self._descendants():
            with contextlib.suppress(psutil.Error):
                if process.cmdline()[-1:] != ["ask_daemon"]:
                    process.kill()
        shutil.rmtree(self.home / ".codex/packages", ignore_errors=True)  # a copy of itself, of 400 MB
        self.model.__exit__(failure, *details)

    def _descendants(self):
        """Known by a variable that they inherit, since Codex's server leaves its parent."""
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("TERMINAL_UNDER_TEST") == str(self._socket):
                    yield process

    def hooks(self, role=None):
        """The running processes of `askd hook`."""
        found = []
        for process in self._descendants():
            with contextlib.suppress(psutil.Error):
                if "hook" in (words := process.cmdline()) and role in (None, words[-1]):
                    found.append(process)
        return found

    def tmux(self, *words):
        command = ["tmux", "-f", "/dev/null", "-S", str(self._socket), *words]
        env = self._env | {"TERMINAL_UNDER_TEST": str(self._socket)}
        return subprocess.run(command, env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL).stdout

    def open(self, *arguments):
        """In a new window, which the other methods then use."""
        line = "exec " + shlex.join([str(self._program), *arguments])

        def opened():
            """Nothing if tmux is just ending, as it does after its last window."""
            place = ["new-window"] if self.tmux("list-sessions") else ["new-session", "-d", "-x", "140", "-y", "50"]
            return self.tmux(*place, "-PF", "#{pane_id} #{pane_pid}", "-c", str(self.folder), line).split()

        self.pane, pid = until(opened, "a window")
        self.process = psutil.Process(int(pid))
        return self

    def start(self, *arguments):
        """Open it, and wait until it takes a prompt."""
        if self.name == "claude-code":
            self.open(*(() if "--permission-mode" in arguments else ("--permission-mode", "default")), *arguments)
            self.see("mode on", "permissions on")
            return self
        self.open(*arguments)
        if ready := {"opencode": "ctrl+p", "gemini": "Type your message"}.get(self.name):
            self.see(ready)
            return self
        if "trusted_hash" not in (self.home / ".codex/config.toml").read_text():
            self.see("Trust all")
            self._press_until("2", lambda: "\u203a 2" in self.screen)
            self.press("Enter")
        self.see(" default \u00b7 ")  # its model, which it names once it has a conversation
        return self

    @property
    def is_open(self):
        return is_alive(self.process.pid)

    @property
    def screen(self):
        return self.tmux("capture-pane", "-pJ", "-t", self.pane)

    def see(self, *texts):
        """The first of them to be on the screen."""
        return until(lambda: next((text for text in texts if text in self.screen), None), f"one of {texts}", PATIENCE)

    def press(self, *keys):
        self.tmux("send-keys", "-t", self.pane, *keys)

    def enter(self, text, *steps):
        """Type a prompt, to which the model responds with `steps`."""
        self.model.steps.extend(steps)
        self.tmux("set-buffer", "--", text)
        self.tmux("paste-buffer", "-p", "-t", self.pane)  # as a paste, or Codex takes a quick Enter for part of one
        self.see(text)
        if self.name == "gemini":  # it takes an Enter that closely follows a paste for a new line
            time.sleep(0.7)
        turns, may_miss_it = len(self.model.turns), self.name in ("codex", "gemini") and not text.startswith("/")
        self._press_until("Enter", lambda: not may_miss_it or len(self.model.turns) > turns)

    def answer_dialog(self, key):
        question = self.see("Do you want to proceed?", "Would you like to run", "Question 1/1", "Field 1/1", "Ask ·")
        self._press_until(key, lambda: question not in self.screen)

    def _press_until(self, key, has_worked):
        """Clients ignore a key that comes as a screen appears."""
        for _ in range(PATIENCE // 2):
            self.press(key)
            with contextlib.suppress(AssertionError):
                return until(has_worked, seconds=2)
        raise AssertionError(f"{key} had no effect")

    def shell(self, command):
        """A step that runs a command, and needs permission for it."""
        if self.name == "codex":
            why = {"sandbox_permissions": "require_escalated", "justification": "To test."}
            return Call("exec_command", {"cmd": command, **why})
        tool = {"opencode": "bash", "gemini": "run_shell_command"}.get(self.name, "Bash")
        return Call(tool, {"command": command, "description": "To test"})

    @property
    def agents(self):
        return [agent for agent in listed(self.sandbox) if agent["client"] == self.name and agent["reportsState"]]

    def agent(self, state, seconds=PATIENCE, **fields):
        """The client's one live agent, once it is like this."""
        wanted = {"state": state, **fields}

        def found():
            agents = self.agents
            return len(agents) == 1 and wanted.items() <= agents[0].items() and agents[0]

        return until(found, f"an agent with {wanted}", seconds)

    def tell(self, text, agent=None):
        agent = agent or self.agent("idle", canReply=True)
        return self.sandbox.owner("POST", f"/api/v1/agents/{agent['id']}/messages", {"text": text})

    def heard(self, words):
        until(lambda: self.model.has_heard(words), f"the model to be told {words!r}", PATIENCE)
