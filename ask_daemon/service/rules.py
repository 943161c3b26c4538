"""Making and removing rules, and answering the permission prompts that they cover."""

import contextlib
import secrets
from collections.abc import Sequence

from ask_daemon.model.actor import Actor, Via
from ask_daemon.model.answers import Answer, Response
from ask_daemon.model.ask import Agent, Ask, Caller, Proposal, Summary
from ask_daemon.model.errors import Forbidden, Invalid, NotFound
from ask_daemon.model.events import AgentEnded, RulesChanged, TokenRevoked
from ask_daemon.model.extras import Comment
from ask_daemon.model.form import Form
from ask_daemon.model.lifecycle import Status
from ask_daemon.model.rules import offers
from ask_daemon.model.rules.need import Need, NoRule, Obstacle
from ask_daemon.model.rules.reading import needs_of
from ask_daemon.model.rules.rule import NamedRule, Offer, Project, Reach, Remember, Rule, Scope
from ask_daemon.model.validation import check_answers
from ask_daemon.service.agents import Agents
from ask_daemon.service.asks import Asks
from ask_daemon.service.events import Events
from ask_daemon.service.history import History
from ask_daemon.store.rules import RuleTable

# Pages show these in the person's language, under the key "rule.obstacle.<name>".
OBSTACLES: dict[Obstacle, str] = {
    "tool": "Rules cover only commands, edits, fetches and MCP calls.",
    "no_project": "askd does not know which project this call was made in.",
    "outside": "This call reaches outside the project, or askd cannot tell where one of its paths leads.",
    "protected": "No rule covers edits to .git, .env files, or the settings and hooks of a client or of askd.",
    "planning": "No rule covers an edit while the agent is in plan mode.",
    "syntax": "askd cannot be sure what this call does, as with a variable, a substitution or a redirection to a file.",
    "folder": "askd cannot be sure which folder this command runs in.",
    "pattern": "A pattern is a plain command, or leading words and ' *', with one on each line.",
    "mismatch": "A pattern must cover the call that it is made from, or a part of it.",
}


class CannotRemember(Invalid):
    def __init__(self, obstacle: Obstacle) -> None:
        self.obstacle = obstacle
        super().__init__(f"remember: {OBSTACLES[obstacle]}")

    def details(self) -> dict[str, object]:
        return {"obstacle": self.obstacle}


class Rules:
    def __init__(self, table: RuleTable, events: Events, asks: Asks, agents: Agents, history: History) -> None:
        self._table, self._events = table, events
        self._asks, self._agents, self._history = asks, agents, history
        events.subscribe_in_transaction(AgentEnded, self._forget_agent)
        events.subscribe(TokenRevoked, self._forget_token)

    def all(self) -> list[Rule]:
        """Newest first."""
        return self._table.all()

    def get(self, rule_id: str) -> Rule:
        if rule := self._table.get(rule_id):
            return rule
        raise NotFound("There is no rule with this id.")

    def allowed_by(self, rule_id: str, before: int | None = None, limit: int = 50) -> list[Summary]:
        """Newest first; `before` is the `seq` of the last call on the previous page."""
        return self._table.allowed_by(self.get(rule_id).id, before, limit)

    def remove(self, rule_id: str) -> None:
        with self._table.database.transaction():
            self._table.delete(self.get(rule_id).id)
            self._events.publish(RulesChanged())

    def _forget_token(self, event: TokenRevoked) -> None:
        for rule in self.all():
            if rule.project.credential == event.scope:
                self.remove(rule.id)

    def offer(self, ask: Ask, pattern: str | None = None, edited: str | None = None) -> Offer:
        """What `remember` would make with this pattern, for the call or for its edited command."""
        try:
            project, needs = _project(ask.form, ask.agent), _needs(ask.form, edited)
            reaches = self._reaches(ask.form, project, needs, pattern)
        except NoRule as refusal:
            return Offer(obstacle=refusal.obstacle)
        uncovered = [need for need in needs if not any(reach.covers(need) for reach in reaches)]
        return Offer(
            scopes=self._scopes(ask.agent),
            rules=tuple(reaches),
            pattern="\n".join(dict.fromkeys(reach.pattern for reach in reaches)),
            project=project.path,
            covers_call=all(self._table.covering(need, project, None) for need in uncovered),
        )

    def answer(
        self,
        ask_id: str,
        answers: Sequence[Answer],
        actor: Actor,
        comments: Sequence[Comment] = (),
        key: str | None = None,
        remember: Remember | None = None,
    ) -> Ask:
        """As `Asks.answer`. With `remember`, the approval and its rules are stored together, or neither is."""
        if remember is None or self._asks.get(ask_id).status is not Status.OPEN:
            return self._asks.answer(ask_id, answers, actor, comments, key)  # a repeat makes no rule again
        if actor.by != "owner" or actor.via is Via.LINK:
            raise Forbidden("Only the owner can make a rule.")
        with self._table.database.transaction():
            ask = self._asks.answer(ask_id, answers, actor, comments, key)
            try:
                project = self._remember(ask, remember)
            except NoRule as refusal:
                raise CannotRemember(refusal.obstacle) from None
            self._events.publish(RulesChanged())
            for other in map(self._asks.get, self._table.open_prompt_ids(project)):
                if other.status is Status.OPEN and (rules := self._covering(other.form, other.agent)):
                    self._table.record_use(rules, self._asks.allow(other, _approval(other.form, rules)))
        return ask

    def open(self, proposal: Proposal, caller: Caller) -> tuple[Ask, bool]:
        """As `Asks.open`, for a permission prompt. One that rules cover is allowed at once, and nobody is told."""
        if not (rules := self._covering(proposal.form, caller.agent)):
            return self._asks.open(proposal, caller)
        with self._table.database.transaction(durable=False):
            ask, replayed = self._asks.open(proposal, caller, _approval(proposal.form, rules))
            if not replayed:
                self._table.record_use(rules, ask)
                self._history.index(ask)
        return ask, replayed

    def _remember(self, ask: Ask, remember: Remember) -> Project:
        project = _project(ask.form, ask.agent)
        question, answer = ask.answered[0]
        if answer.approved is not True:
            raise Invalid("remember: only an approval can make a rule.")
        if remember.scope not in self._scopes(ask.agent):
            raise Invalid(
                'remember.scope: the agent that made this call is unknown or has ended, so it must be "project".'
            )
        needs = _needs(ask.form, None if answer.text == question.editable else answer.text)
        agent = (ask.agent.id, ask.agent.title) if remember.scope == "agent" else (None, None)
        for reach in self._reaches(ask.form, project, needs, remember.pattern):
            self._table.insert(Rule(secrets.token_hex(4), project, *agent, reach, self._asks.clock()))
        return project

    def _reaches(self, form: Form, project: Project, needs: list[Need], pattern: str | None) -> list[Reach]:
        """What is offered is for the agent's own command, so an edited one must still fit it."""
        if pattern is not None:
            return offers.typed(pattern, needs)
        asked = _needs(form)
        reaches = offers.offered([need for need in asked if not self._table.covering(need, project, None)] or asked)
        if not all(any(map(reach.covers, needs)) for reach in reaches):
            raise NoRule("mismatch")
        return reaches

    def _covering(self, form: Form, agent: Agent) -> list[Rule]:
        """Empty unless they cover all of the call."""
        with contextlib.suppress(NoRule):
            if self._table.has_any(project := _project(form, agent)):
                rules = [self._table.covering(need, project, agent.id) for need in _needs(form)]
                if all(rules):
                    return list({rule.id: rule for rule in rules if rule}.values())
        return []

    def _scopes(self, agent: Agent) -> tuple[Scope, ...]:
        is_live = any(record.id == agent.id for record in self._agents.live())
        return ("agent", "project") if is_live else ("project",)

    def _forget_agent(self, event: AgentEnded) -> None:
        if self._table.delete_for_agent(event.agent_id):
            self._events.publish(RulesChanged())


def _project(form: Form, agent: Agent) -> Project:
    if form.action is None:
        raise NoRule("tool")
    if form.checkout is None or not agent.verified:
        raise NoRule("no_project")
    return Project(form.checkout.credential, agent.host, form.checkout.repository)


def _needs(form: Form, edited: str | None = None) -> list[Need]:
    assert form.action and form.checkout
    action = form.action
    if edited is not None:
        if not isinstance(action.input, dict) or "command" not in action.input:
            raise NoRule("mismatch")
        action = action.model_copy(update={"input": action.input | {"command": edited}})
    return needs_of(action, form.checkout)


def _approval(form: Form, rules: Sequence[Rule]) -> Response:
    named = tuple(NamedRule(id=rule.id, tool=rule.reach.tool, pattern=rule.reach.pattern) for rule in rules)
    answers = check_answers(form, [Answer(id=form.questions[0].id, approved=True)])
    return Response(answers=answers, by="owner", via=Via.RULE, rules=named)
