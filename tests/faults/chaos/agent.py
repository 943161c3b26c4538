"""A client in a chaos run. It replaces a shim or a hook that is killed, and tries again."""

import contextlib
import itertools
import json
import random
import signal
import subprocess
import tempfile
import threading
import time

from tests.faults.chaos.ledger import Call, turn_of
from tests.faults.chaos.run import PATIENCE
from tests.support.shim import ERAS

TOOLS = 4
HOOK_SECONDS = 0.3  # about as long as a hook takes to start and reach the daemon


def chat_answer(job):
    return {"freeText": f"From the phone {job.number} ✓"} if job.number % 2 else {"approved": job.number % 4 == 0}


class Agent:
    def __init__(self, run, number, project):
        self.run, self.ledger, self.number, self.project = run, run.ledger, number, project
        self.id = self.job = self.shim = self.hook = None
        self._chance = random.Random(f"{run.seed} agent {number}")
        self._killed, self._lock = set(), threading.Lock()

    def introduce(self):
        self._begin_hook("SessionStart", session_title=f"Agent {self.number}").communicate(timeout=PATIENCE)
        listed = self.run.owner("GET", "/api/v1/agents").json["agents"]
        (self.id,) = (entry["id"] for entry in listed if entry["title"] == f"Agent {self.number}")
        self._start_shim()

    def work(self):
        while job := self.run.next_job():
            self.job = job
            with self.ledger.going_on(job):
                getattr(self, f"_{job.kind}")(job)
                self.ledger.count(f"{job.kind}s")

    def kill(self, victim):
        """Whether there was one to kill."""
        with self._lock:
            process = self.hook if victim == "hooks" else (shim := self.shim) and shim.process
            if not process or process in self._killed or process.poll() is not None:
                return False
            self._killed.add(process)
            process.kill()
        return process.wait() == -signal.SIGKILL

    def _now_and_then_tempt(self, seconds):
        if self._chance.random() < 0.3:  # the other kills come with the person's answers
            self.run.tempt(self, seconds)

    # Questions

    def _start_shim(self):
        self.shim = self.run.askd.shim("--wait-budget", "3600", era=ERAS[self.number % 2], cwd=self.project)

    def _end_shim(self):
        shim, self.shim = self.shim, None
        shim.kill()
        replies = [message["id"] for message in shim.messages if "method" not in message]
        self.ledger.require(len(replies) == len(set(replies)), "result written twice", self.number)

    def _question(self, job):
        text, give_up = f"Question {job.number}?", time.monotonic() + PATIENCE
        while time.monotonic() < give_up:
            request = None
            with contextlib.suppress(ConnectionError):
                if not self.shim:
                    self._start_shim()
                self._now_and_then_tempt(0.01)
                request = self.shim.ask(text, kind="text" if job.number % 2 else "approve")
            while request and time.monotonic() < give_up:
                try:
                    reply = self.shim.reply(request)
                except ConnectionError:
                    if self.shim.process in self._killed or self.shim.process.poll() is not None:
                        break
                else:
                    result = reply.get("result", {}).get("structuredContent") or {"id": text, "reply": reply}
                    self.ledger.results.append((text, job.by_chat and chat_answer(job), result))
                    return
            if self.shim:
                has_died = self.shim.process not in self._killed and self.shim.process.poll() is not None
                self.ledger.require(not has_died, "shim ended unkilled", self.shim.errors)
                self._end_shim()
        self.ledger.require(False, "question lost", job)

    # Hooks

    def _begin_hook(self, name, *flags, **fields):
        event = {"hook_event_name": name, "session_id": f"session-{self.number}", "cwd": str(self.project), **fields}
        with tempfile.TemporaryFile("w+") as file:
            json.dump(event, file)
            file.seek(0)
            self.hook = self.run.askd.begin("hook", "claude-code", *flags, stdin=file)
        return self.hook

    def _prompt(self, job):
        tool = f"tool{self._chance.randrange(TOOLS)}"
        for attempt in itertools.count():
            call = Call(f"{tool} run job-{job.number}-{attempt}", self.number, str(self.project))
            self.ledger.calls[call.command] = call
            hook = self._begin_hook(
                "PermissionRequest", "--role", "ask", tool_name="Bash", tool_input={"command": call.command}
            )
            self._now_and_then_tempt(HOOK_SECONDS)
            try:
                printed, call.errors = hook.communicate(timeout=PATIENCE)
            except subprocess.TimeoutExpired:
                hook.terminate()
                printed, call.errors = hook.communicate()[0], "it waited in vain"
            call.ended, call.was_killed = time.monotonic(), hook.returncode == -signal.SIGKILL
            call.decision = json.loads(printed)["hookSpecificOutput"]["decision"] if printed else None
            if call.decision or not call.was_killed:
                return

    def _turn(self, job):
        """Until the reply has come, or has gone to a hook that was killed."""
        give_up, is_told = time.monotonic() + PATIENCE, job.by_chat
        for attempt in itertools.count():
            hook = self._listen(f"Turn {job.number} ended, try {attempt}.")
            self._now_and_then_tempt(HOOK_SECONDS)
            while not is_told and hook.poll() is None and time.monotonic() < give_up:
                is_told = self._be_told(f"Reply {job.number}")
            heard = self._hear(hook, lambda: time.monotonic() > give_up or self._went_to_the_dead(job))
            if hook.returncode == -signal.SIGKILL:
                self.ledger.cut_turns.add(job.number)
            if job.number in map(turn_of, heard) or self._went_to_the_dead(job):
                return
            if time.monotonic() > give_up:
                self.ledger.require(False, "turn or reply lost", job)
                return

    def hear_the_rest(self):
        """A turn that was reported twice can get a second reply after the first has ended it."""
        while any(message["status"] == "queued" for message in self._messages()):
            give_up = time.monotonic() + PATIENCE
            if not self._hear(self._listen("That is all."), lambda: time.monotonic() > give_up):  # noqa: B023
                break
        if self.shim:
            self._end_shim()

    def _listen(self, last_message):
        return self._begin_hook("Stop", "--role", "listen", last_assistant_message=last_message)

    def _hear(self, hook, is_in_vain):
        while True:
            try:
                said = hook.communicate(timeout=3)[1]
                break
            except subprocess.TimeoutExpired:
                if is_in_vain():
                    hook.terminate()
        heard = [line for line in said.splitlines() if line.startswith("Reply ")]
        self.ledger.heard += [(self.number, text) for text in heard]
        return heard

    def _be_told(self, text):
        """The person's part. It is refused while no hook is listening."""
        self.ledger.told[text] = self.number, False
        self.run.tempt(self, 0.01)
        if self.run.owner("POST", f"/api/v1/agents/{self.id}/messages", {"text": text, "key": text}).status != 201:
            time.sleep(0.1)
            return False
        self.ledger.told[text] = self.number, True
        return True

    def _messages(self):
        return self.run.owner("GET", f"/api/v1/agents/{self.id}").json["messages"]

    def _went_to_the_dead(self, job):
        if job.number not in self.ledger.cut_turns:
            return False
        statuses = {message["status"] for message in self._messages() if turn_of(message["text"]) == job.number}
        return bool(statuses) and "queued" not in statuses
