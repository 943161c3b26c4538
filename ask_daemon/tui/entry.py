"""One question's controls, and what is in them."""

import os

from ask_daemon.model import codec
from ask_daemon.model.answers import Answer, InvalidAnswer
from ask_daemon.model.form import Option, Question
from ask_daemon.model.form_state import OTHER, QuestionState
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

    def key_of(self, row: int) -> str:
        """What picks it."""
        return str(row + 1)

    @property
    def shows_editable(self) -> bool:
        return self.question.editable is not None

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

    def check(self) -> Answer:
        """Raises `InvalidEntry`. This is the daemon's own check, run early."""
        try:
            return codec.read_answer(self.question, self.state)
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
