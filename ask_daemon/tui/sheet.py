"""One ask, and what the person has filled in so far."""

import math
from dataclasses import dataclass, field
from typing import Any

from ask_daemon.model.answers import Answer, InvalidAnswer, check_answer
from ask_daemon.model.form import Form, Option, Question
from ask_daemon.render.i18n import Translator
from ask_daemon.render.plain import inert


class Unfit(Exception):
    """An entry is no answer yet; the message says why, in the person's language."""

    def __init__(self, sentence: str, needs_note: bool = False) -> None:
        super().__init__(sentence)
        self.needs_note = needs_note


@dataclass
class Entry:
    question: Question
    t: Translator
    picked: set[int] = field(default_factory=set)  # positions in `rows`
    text: str = ""  # a text, a number, or Other's text
    note: str = ""
    touched: bool = False  # the person put this here, not a default
    files: dict[str, str] = field(default_factory=dict)  # the names of those attached in the browser, by id

    def __post_init__(self) -> None:
        question, t, default = self.question, self.t, self.question.default
        labels = {
            "boolean": [t("form.yes"), t("form.no")],
            "approve": [question.approve_label or t("form.approve"), question.reject_label or t("form.reject")],
        }.get(question.kind, [])
        self.rows = [Option(id=label, label=label) for label in labels] or list(question.options)
        self.original = self.draft = (question.editable or "").replace("\r\n", "\n")  # the text to approve
        self.other: int | None = None
        self.default_text = ""
        if question.allow_other and question.kind in ("choice", "multi"):
            self.other = len(self.rows)
            self.rows.append(Option(id="", label=t("form.other")))
        if default is None or question.kind == "approve":
            return
        if question.kind == "boolean":
            self.picked = {0 if default else 1}
        elif self.rows:
            ids = default if isinstance(default, tuple) else (default,)
            self.picked = {index for index, option in enumerate(question.options) if option.id in ids}
        else:
            self.text = self.default_text = inert(str(default))

    def pick(self, row: int) -> None:
        self.picked = self.picked ^ {row} if self.question.kind == "multi" else {row}

    def matching(self, words: str) -> list[int]:
        """The rows that have all of the words. Other is always on offer."""
        wanted = words.casefold().split()

        def has_all(option: Option) -> bool:
            said = " ".join(filter(None, (option.title or option.label, option.description, option.meta))).casefold()
            return all(word in said for word in wanted)

        return [row for row, option in enumerate(self.rows) if not wanted or row == self.other or has_all(option)]

    @property
    def holds_default(self) -> bool:
        return bool(self.text) and self.text == self.default_text and not self.touched

    @property
    def edited(self) -> bool:
        return self.draft != self.original

    def answer(self) -> Answer:
        """Raises `Unfit`."""
        given = {"note": self.note, "text": self.draft if self.edited else None, "attachments": tuple(self.files)}
        try:
            return check_answer(self.question, Answer(id=self.question.id, **given | self._fields()))
        except InvalidAnswer as error:
            sentence = self.t(f"problem.{error.problem}", **error.values)
            raise Unfit(sentence, needs_note=error.problem == "note_required") from error

    def _fields(self) -> dict[str, Any]:
        kind = self.question.kind
        if kind == "text":
            return {"free_text": self.text.strip() if self.question.format else self.text}
        if kind == "number":
            return {"value": self._number()} if self.text.strip() else {}
        if kind in ("boolean", "approve"):
            return {"value" if kind == "boolean" else "approved": 0 in self.picked} if self.picked else {}
        if self.other in self.picked and not self.text.strip():
            raise Unfit(self.t("problem.other_empty"))
        selected = [self.rows[row].id for row in self.picked if row != self.other]
        return {"selected": selected, "free_text": self.text if self.other in self.picked else None}

    def _number(self) -> int | float:
        for read in (int, float):
            try:
                if math.isfinite(number := read(self.text)):
                    return number
            except (ValueError, OverflowError):
                continue
        raise Unfit(self.t("problem.not_number"))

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


class Sheet:
    def __init__(self, details: dict[str, Any], t: Translator) -> None:
        self.id: str = details["id"]
        self.details, self.t = details, t
        self.form = Form.model_validate(details["form"])
        self.entries = [Entry(question, t) for question in self.form.questions]
        self.step = 0  # one past the last question is the review
        self.reason = ""
        self.message = ""  # to the agent, and not sent yet
        self.comments: list[dict[str, Any]] = []  # written in the browser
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

    def with_message(self, note: str | None) -> str:
        """An unsent message may be a condition, such as "only after the backup", so it is never dropped."""
        return "\n\n".join(text for text in (note, self.message) if text and text.strip())

    @property
    def needs_review(self) -> bool:
        """Enter alone sends only a single answer that the person has just given, and that has no text to check."""
        first = self.entries[0]
        has_more = first.question.editable is not None or self.is_abridged or self.revision > 0
        return len(self.entries) > 1 or not first.touched or has_more or bool(self.message.strip())

    @property
    def first_unfit(self) -> int:
        """The first question with no proper answer; the review if there is none."""
        for step, entry in enumerate(self.entries):
            try:
                entry.answer()
            except Unfit:
                return step
        return len(self.entries)

    @property
    def typed(self) -> list[str]:
        """What was written here and has not been sent, as it may have been from a browser that had the draft."""
        if not self.written_here:
            return []
        texts = [text for entry in self.entries for text in ("" if entry.holds_default else entry.text, entry.note)]
        texts += [entry.draft for entry in self.entries if entry.edited]
        fields = ("freeText", "value", "note", "text")
        given = [answer.get(name) for answer in self.details.get("answers", ()) for name in fields]
        sent = {str(text).strip() for text in (*given, self.details.get("reason")) if text is not None}
        return [text for text in (*texts, self.reason, self.message) if text.strip() not in ("", *sent)]
