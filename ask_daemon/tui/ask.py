"""One ask, and what the person has filled in so far."""

import os
from typing import Any

from ask_daemon.model import codec
from ask_daemon.model.answers import Answer, InvalidAnswer
from ask_daemon.model.form import Form, Option, Question
from ask_daemon.model.form_state import OTHER, DraftComment, FormState, QuestionState
from ask_daemon.model.kinds import kind_of
from ask_daemon.render.forms import problem_text
from ask_daemon.render.i18n import Translator
from ask_daemon.render.plain import inert


class InvalidEntry(Exception):
    """An entry is no answer yet; the message says why, in the person's language."""

    def __init__(self, sentence: str, needs_note: bool = False) -> None:
        super().__init__(sentence)
        self.needs_note = needs_note


class Entry:
    """One question's controls."""

    def __init__(self, question: Question, t: Translator) -> None:
        self.question, self.t, self.kind = question, t, kind_of(question)
        picks = self.kind.picks(question, t)
        self.rows, self._values = list(picks.values()), list(picks)
        self.other = self._values.index(OTHER) if OTHER in picks else None
        self.original = (question.editable or "").replace("\r\n", "\n")  # the text to approve
        self.files: dict[str, str] = {}  # the names of those attached in the browser, by id
        self._default = codec.default_state(question)
        self.load(self._default)

    def load(self, state: QuestionState) -> None:
        self.picked = {row for row, value in enumerate(self._values) if value in state.picks}
        self.text = inert(state.text) if state.text == self._default.text else state.text  # escape codes spelled out
        self.note = state.note
        self.edit = self.original if state.edit is None else state.edit
        self.touched = False  # the person put this here, not a default or a draft

    @property
    def state(self) -> QuestionState:
        return QuestionState(
            picks=tuple(self._values[row] for row in sorted(self.picked)),
            text=self._default.text if self.text == inert(self._default.text) else self.text,
            note=self.note,
            edit=self.edit if self.edited else None,
            attachments=tuple(self.files),
            locale=os.environ.get("LC_ALL") or os.environ.get("LC_NUMERIC") or os.environ.get("LANG"),
        )

    def pick(self, row: int) -> None:
        self.picked = self.picked ^ {row} if self.kind.picks_many else {row}

    def matching(self, words: str) -> list[int]:
        """The rows that have all of the words. Other is always on offer."""
        wanted = words.casefold().split()

        def has_all(option: Option) -> bool:
            said = " ".join(filter(None, (option.title or option.label, option.description, option.meta))).casefold()
            return all(word in said for word in wanted)

        return [row for row, option in enumerate(self.rows) if not wanted or row == self.other or has_all(option)]

    @property
    def holds_default(self) -> bool:
        return bool(self.text) and self.text == inert(self._default.text) and not self.touched

    @property
    def edited(self) -> bool:
        return self.edit != self.original

    def check(self) -> None:
        """Raises `InvalidEntry`. This is the daemon's own check, run early."""
        try:
            codec.read_answer(self.question, self.state)
        except InvalidAnswer as error:
            sentence = " ".join(problem_text(problem, self.t) for problem in error.problems)
            raise InvalidEntry(sentence, needs_note=error.problems[0].control == "note") from error

    @property
    def summary(self) -> str:
        said = [self.text if row == self.other else self.rows[row].label for row in sorted(self.picked)]
        return ", ".join(filter(None, [*(said if self.rows else [self.text.strip()]), *self.files.values()])) or self.t(
            "form.skipped"
        )

    @property
    def note_label(self) -> str:
        keys = {"never": "form.note", "always": "form.note_always", "on_reject": "form.note_on_reject"}
        return self.t(keys[self.question.note_required])


class QueuedAsk:
    def __init__(self, details: dict[str, Any], t: Translator) -> None:
        self.id: str = details["id"]
        self.details, self.t = details, t
        self.form = Form.model_validate(details["form"])
        self.entries = [Entry(question, t) for question in self.form.questions]
        self.step = 0  # one past the last question is the review
        self.reason = ""
        self.message = ""  # to the agent, and not sent yet
        self.comments: tuple[DraftComment, ...] = ()  # written in the browser
        self.revision = 0  # how often a draft from elsewhere has changed what would be sent
        self.written_here = False  # the latest edit
        self.is_abridged = False  # an approval's question did not fit on the screen
        self.sending = False
        self.outcome: str | None = None  # how it ended, if not by the person's act here

    @property
    def entry(self) -> Entry | None:
        return self.entries[self.step] if self.step < len(self.entries) else None

    @property
    def can_reply(self) -> bool:
        return bool(self.details.get("converses"))

    @property
    def conversation(self) -> list[dict[str, Any]]:
        return list(self.details.get("conversation", ()))

    @property
    def state(self) -> FormState:
        entered = [entry.state for entry in self.entries]
        state = codec.join_states(self.form, entered, reason=self.reason, message=self.message)
        return state.model_copy(update={"comments": self.comments})

    @property
    def needs_review(self) -> bool:
        """Enter alone sends only a single answer that the person has just given, and that has no text to check."""
        first = self.entries[0]
        has_more = first.question.editable is not None or self.is_abridged or self.revision > 0
        return len(self.entries) > 1 or not first.touched or has_more or bool(f"{self.message}{self.reason}".strip())

    @property
    def first_invalid(self) -> int:
        """The first question with no proper answer; the review if there is none."""
        for step, entry in enumerate(self.entries):
            try:
                entry.check()
            except InvalidEntry:
                return step
        return len(self.entries)

    @property
    def typed(self) -> list[str]:
        """What was written here and has not been sent, as it may have been from a browser that had the draft."""
        if not self.written_here:
            return []
        # A result names a file where an answer has its id.
        answers = [Answer.model_validate(each | {"attachments": ()}) for each in self.details.get("answers", ())]
        return codec.unsent_texts(self.form, self.state, answers, self.details.get("reason"))
