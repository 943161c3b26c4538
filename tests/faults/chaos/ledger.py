"""What each side did and saw in a chaos run, written down apart from askd, and the checks on it."""

import contextlib
import math
import threading
import time
import traceback
from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Call:
    """One hook with a permission prompt. Its command is no other's."""

    command: str
    agent: int
    project: str
    began: float = field(default_factory=time.monotonic)
    ended: float = math.inf
    was_killed: bool = False
    errors: str = ""
    decision: dict | None = None  # what the hook told its client
    approved: bool | None = None  # what the person said, unless that came too late
    tapped: bool | None = None  # what they said in the chat, in time or not

    @property
    def tool(self):
        return self.command.split()[0]


@dataclass
class Rule:
    """It may have held from `requested` to `removed`, and must have from `made` to `removing`."""

    tool: str
    project: str
    agent: int | None
    requested: float
    made: float
    id: str | None = None
    removing: float = math.inf
    removed: float = math.inf

    def reaches(self, call):
        return (self.tool, self.project) == (call.tool, call.project) and self.agent in (None, call.agent)

    def may_allow(self, call):
        return self.reaches(call) and self.requested < call.ended and call.began < self.removed

    def must_allow(self, call):
        return self.reaches(call) and self.made < call.began and call.ended < self.removing


class Ledger:
    def __init__(self):
        self.answers = {}  # ask id: the answer that the API acknowledged
        self.results = []  # the question, the answer due if it came by chat, and the result of the call that asked it
        self.calls = {}  # by command
        self.prompt_ids = set()
        self.rules = []
        self.told = {}  # the text of each reply that the person sent: its agent, and whether the API acknowledged it
        self.heard = []  # the agent, and a reply that its hook passed on
        self.cut_turns = set()  # those in which a listening hook was killed
        self.counts = Counter()
        self.violations = []
        self._lock = threading.Lock()

    def count(self, what):
        with self._lock:
            self.counts[what] += 1

    def require(self, condition, kind, *details):
        if not condition:
            self.violations.append(line := f"{kind}: {' '.join(map(str, details))}")
            print(time.strftime("%X"), line, flush=True)

    @contextlib.contextmanager
    def going_on(self, what):
        """An exception is one more violation, and does not end a long run."""
        try:
            yield
        except Exception:
            self.require(False, "failed", what, traceback.format_exc())

    def check_questions(self, stored):
        """`stored` reads an ask's result by its id."""
        for text, by_chat, result in self.results:
            (answer,) = result.get("answers") or [{}]
            sent = by_chat if result.get("via") == "telegram" else self.answers.get(result["id"])
            is_right = sent and answer.get("question") == text and sent.items() <= answer.items()
            self.require(is_right, "wrong answer", text, sent, result)
        delivered = Counter(result["id"] for *_, result in self.results)
        for ask_id, times in delivered.items():
            self.require(times == 1, "answer delivered twice", ask_id)
        for ask_id, sent in self.answers.items():
            (answer,) = stored(ask_id).get("answers") or [{}]
            self.require(sent.items() <= answer.items(), "answer lost", ask_id, sent, answer)
        # Asked again only where a shim died holding an approval, or the result, that could not pass to its successor.
        left = self.answers.keys() - delivered.keys() - self.prompt_ids
        self.counts["answers left to be read by id"] = len(left)
        self.require(len(left) <= self.counts["kills of shims"], "answers lost", left)

    def check_calls(self, asked):
        """`asked` has the command of each prompt that askd has stored."""
        for command, times in Counter(asked).items():
            self.require(times == 1, "prompt asked twice", command)
        for call in self.calls.values():
            behavior = call.decision and call.decision["behavior"]
            self.require(behavior or call.was_killed, "prompt lost", call)
            if behavior == "allow" and not (call.approved or call.tapped):
                self.count("prompts allowed by rules")
                is_due = call.approved is None and any(rule.may_allow(call) for rule in self.rules)
                self.require(is_due, "allowed by nobody", call)
            if behavior == "deny":
                self.require(False in (call.approved, call.tapped), "denied by nobody", call)
            if behavior and call.approved is not None:
                self.require(not any(rule.must_allow(call) for rule in self.rules), "rule not applied", call)

    def check_rules(self, stored):
        """`stored` has the id of each rule that askd lists."""
        kept = {rule.id for rule in self.rules if rule.removed == math.inf}
        self.require(kept <= stored, "rules lost", kept - stored)
        self.require(stored <= kept, "rules that nobody made, or that came back", stored - kept)

    def check_replies(self, stored):
        """`stored` has the text and status of each reply that askd has."""
        statuses, heard = dict(stored), Counter(text for _, text in self.heard)
        for text, times in Counter(text for text, _ in stored).items():
            self.require(times == 1, "reply stored twice", text)
        for agent, text in self.heard:
            self.require(heard[text] == 1, "reply delivered twice", text)
            self.require(self.told.get(text, [None])[0] == agent, "reply to the wrong agent", text, agent)
        for text, (_, was_acknowledged) in self.told.items():
            if text not in heard and (was_acknowledged or text in statuses):
                # Nobody can know whether a hook that died holding a reply had passed it on, and the person is told so.
                self.count("replies that died with their hook")
                was_cut = turn_of(text) in self.cut_turns
                self.require(was_cut and statuses.get(text) == "taken", "reply lost", text, statuses.get(text))


def turn_of(reply):
    return int(reply.split()[1])
