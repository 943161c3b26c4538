"""The person in a chaos run: answering through the API and in a chat, and making and removing rules."""

import math
import queue
import random
import re
import time

from tests.faults.chaos.agent import chat_answer
from tests.faults.chaos.ledger import Rule

SUBJECT = re.compile(r"(?:Question |job-|Turn )(\d+)")
COMMAND = re.compile(r"tool\d+ run job-\d+-\d+")
PROMPTS_A_REMOVAL = 5  # so that rules allow about half of the prompts, however long the run
COMMIT_SECONDS = 0.006  # a kill within this of an answer falls before, inside or after its commit


class Person:
    def __init__(self, run):
        self.run, self.ledger, self.phone = run, run.ledger, run.phone
        self._chance = random.Random(f"{run.seed} person")
        self._messages = queue.SimpleQueue()
        self.phone.on_send = self._messages.put

    def _job_in(self, text):
        """The job, and the agent that has it or had it. One whose shim was killed can leave an ask behind."""
        job = self.run.jobs[int(SUBJECT.search(text)[1])]
        return job, next((agent for agent in self.run.agents if agent.job == job), self.run.agents[0])

    def use_the_api(self):
        pause = 0
        while not self.run.finished.wait(pause):
            pause = min(0.1, pause * 1.5 + 0.01)
            with self.ledger.going_on("the person"):
                self._remove_a_rule_if_due()
                for ask in self.run.owner("GET", "/api/v1/asks?status=open").json["asks"][::-1]:
                    if self._deal_with(ask):
                        pause = 0.01

    def _deal_with(self, ask):
        """False if it is left for the chat."""
        command = ask["action"] and ask["action"]["input"]["command"]
        job, agent = self._job_in(command or ask["title"])
        self.ledger.require(ask["id"] not in self.ledger.answers, "answered ask open again", ask["id"])
        if job.by_chat:
            return False
        self.run.tempt(agent, COMMIT_SECONDS)
        if command:
            self._decide(ask, self.ledger.calls[command])
        else:
            self._answer(ask)
        return True

    def _send(self, ask, answer, **more):
        """Whether it counted. A rule, or the end of its hook, can come first."""
        body = {"answers": [{"id": "q1", **answer}], "key": f"{self._chance.getrandbits(64):x}", **more}
        reply = self.run.owner("POST", f"/api/v1/asks/{ask['id']}/answer", body)
        self.ledger.require(reply.status == 200 or (ask["action"] and reply.status == 409), "refused", reply.text)
        if reply.status == 200:
            self.ledger.answers[ask["id"]] = answer
        return reply.status == 200

    def _answer(self, ask):
        token, is_text = f"{self._chance.getrandbits(64):x} ✓", ask["questions"][0]["kind"] == "text"
        self._send(ask, {"freeText": token} if is_text else {"approved": self._chance.random() < 0.7, "note": token})

    def _decide(self, ask, call):
        approved, requested = self._chance.random() < 0.6, time.monotonic()
        is_first = not self.ledger.rules
        scope = self._chance.choice(["project", "agent", None]) if approved and not is_first else approved and "project"
        more = {"remember": {"scope": scope, "pattern": f"{call.tool} run *"}} if scope else {}
        if not self._send(ask, {"approved": approved, "note": call.command}, **more):
            return
        call.approved = approved
        self.ledger.prompt_ids.add(ask["id"])
        self.ledger.count("prompts answered through the API")
        if scope:
            rule = Rule(call.tool, call.project, call.agent if scope == "agent" else None, requested, time.monotonic())
            new = self.stored_rules() - {one.id for one in self.ledger.rules}
            self.ledger.require(len(new) == 1, "rule not made once", call, new)
            rule.id = min(new, default=None)
            self.ledger.rules.append(rule)
            self.ledger.count("rules made")

    def stored_rules(self):
        return {rule["id"] for rule in self.run.owner("GET", "/api/v1/rules").json["rules"]}

    def _remove_a_rule_if_due(self):
        if self.ledger.counts["prompts"] < PROMPTS_A_REMOVAL * (self.ledger.counts["rules removed"] + 1):
            return
        if not (kept := [rule for rule in self.ledger.rules[1:] if rule.removed == math.inf]):  # the first stays
            return
        rule = self._chance.choice(kept)
        self.ledger.require(rule.id in self.stored_rules(), "rule lost", rule)
        self.run.tempt(self.run.agents[0], COMMIT_SECONDS)
        rule.removing = time.monotonic()
        self.run.owner("DELETE", f"/api/v1/rules/{rule.id}")
        rule.removed = time.monotonic()
        self.ledger.count("rules removed")

    def use_the_chat(self):
        """Each message is acted on once, so an update that askd drops leaves its agent waiting."""
        while not self.run.finished.is_set():
            try:
                message = self._messages.get(timeout=0.2)
            except queue.Empty:
                continue
            if SUBJECT.search(message.text) and not message.reply_to:
                job, agent = self._job_in(message.text)
                if job.by_chat:
                    self.run.tempt(agent, 5 * COMMIT_SECONDS)
                    with self.ledger.going_on(message):
                        self._act_on(message, job, agent)

    def _act_on(self, message, job, agent):
        answer = chat_answer(job)
        if job.kind == "turn":
            if agent.job != job:
                return
            self.ledger.told[text := f"Reply {job.number} to {message.id}"] = agent.number, False
            update = self.phone.say(text, message)
        elif job.kind == "question" and "freeText" in answer:
            update = self.phone.say(answer["freeText"], message)
        else:
            approved = job.number % 4 == 0
            if job.kind == "prompt":
                self.ledger.calls[COMMAND.search(message.text)[0]].tapped = approved
            update = self.phone.tap(message, "Approve" if approved else "Reject").wire
        self.ledger.count("taps and replies in the chat")
        if job.number % 3 == 0:
            self.phone.deliver(update)  # as a service does when it is unsure
