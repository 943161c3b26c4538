"""The controls of a permission prompt: a row for each decision, and the rules on offer."""

from ask_daemon.model.answers import Answer
from ask_daemon.model.form import Form, Option
from ask_daemon.model.form_state import QuestionState
from ask_daemon.model.rules.rule import Offer, Remember
from ask_daemon.render import prompts, rules
from ask_daemon.render.i18n import Translator
from ask_daemon.tui.entry import Entry, InvalidEntry


class PermissionEntry(Entry):
    def __init__(self, form: Form, t: Translator) -> None:
        assert form.prompt
        self.form, self.facts = form, form.prompt
        self.offer = Offer()
        self.pattern = ""  # as typed; empty for what the daemon offers
        self.first_pattern = ""  # offered for the agent's own command
        self._offer_for: dict[str, str] | None = None
        self.picked = set()
        super().__init__(form.questions[0], t)
        self._list_decisions()

    def load(self, state: QuestionState) -> None:
        """A decision is never drafted, and several rows approve, so the pick stays as it is."""
        picked = self.picked
        super().load(state)
        self.picked = picked

    def _list_decisions(self) -> None:
        self.decisions = prompts.decisions(self.form, self.t, self.offer.scopes)
        lasts = {scope: rules.scope_text(scope, self.offer.project, self.t) for scope in self.offer.scopes}
        self.rows = [
            Option(id=each.key, label=each.label, description=each.scope and lasts[each.scope])
            for each in self.decisions
        ]
        self._values = ["true" if each.approved else "false" for each in self.decisions]

    def key_of(self, row: int) -> str:
        return self.decisions[row].key

    @property
    def decision(self) -> prompts.Decision | None:
        return next((self.decisions[row] for row in self.picked), None)

    @property
    def has_rules(self) -> bool:
        return any(decision.scope for decision in self.decisions)

    @property
    def shows_editable(self) -> bool:
        """As proposed, it is the call above."""
        return self.edited

    @property
    def note_label(self) -> str:
        return self.t("form.note" if self.facts.takes_note else "prompt.add_reason")

    @property
    def preview_wanted(self) -> dict[str, str] | None:
        """The request for a new offer, if the one here is for another pattern or command."""
        preview = {"pattern": self.pattern} if self.pattern.strip() not in ("", self.first_pattern) else {}
        preview |= {"text": self.edit} if self.edited else {}
        return None if self.facts.kind in ("plan", "other") or preview == self._offer_for else preview

    def set_offer(self, offer: Offer, preview: dict[str, str]) -> None:
        """The first one decides the rows. A later one unpicks a rule, since the person picked another."""
        is_first, self.offer, self._offer_for = self._offer_for is None, offer, preview
        if not preview:
            self.first_pattern = offer.pattern
        if is_first:
            self._list_decisions()
        if self.remember:
            self.picked, self.touched = set(), False

    @property
    def offer_lines(self) -> list[str]:
        if self._offer_for is None or self.preview_wanted is not None:
            return []
        return [self._obstacle] if self.offer.obstacle else rules.reach_lines(self.offer, self.t)

    @property
    def _obstacle(self) -> str:
        """A person who has typed no pattern can have caused a mismatch only by editing the command."""
        is_outgrown = self.offer.obstacle == "mismatch" and "pattern" not in (self._offer_for or {})
        return self.t("rule.outgrown" if is_outgrown else f"rule.obstacle.{self.offer.obstacle or 'mismatch'}")

    @property
    def remember(self) -> Remember | None:
        scope = self.decision.scope if self.decision else None
        return Remember(scope=scope, pattern=self.offer.pattern) if scope else None

    def check(self) -> Answer:
        self._check_sendable(answer := super().check(), has_comments=False)
        return answer

    def _check_sendable(self, answer: Answer, has_comments: bool) -> None:
        if self.remember and (self.preview_wanted is not None or self.offer.obstacle):
            raise InvalidEntry(self._obstacle)
        if prompts.loses_note(self.form, answer, has_comments):
            raise InvalidEntry(self.t("prompt.note_lost"), needs_note=bool(answer.note))

    def submission(self, answer: Answer, has_comments: bool) -> dict[str, object]:
        """For the API. Raises `InvalidEntry`."""
        self._check_sendable(answer, has_comments)
        answer = answer.model_copy(update={"mode": self.decision and self.decision.mode})
        return {"answers": [answer.model_dump(mode="json")], "remember": self.remember and self.remember.model_dump()}
