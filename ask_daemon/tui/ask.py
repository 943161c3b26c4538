"""One ask, and what the person has filled in so far."""

from typing import Any

from ask_daemon.model import codec
from ask_daemon.model.answers import Answer
from ask_daemon.model.form import Form
from ask_daemon.model.form_state import DraftComment, FormState
from ask_daemon.render.i18n import Translator
from ask_daemon.tui.entry import Entry, InvalidEntry
from ask_daemon.tui.permission import PermissionEntry


class QueuedAsk:
    def __init__(self, details: dict[str, Any], t: Translator) -> None:
        self.id: str = details["id"]
        self.details, self.t = details, t
        self.form = Form.model_validate(details["form"])
        self.permission = PermissionEntry(self.form, t) if self.form.prompt else None
        self.entries: list[Entry] = (
            [self.permission] if self.permission else [Entry(each, t) for each in self.form.questions]
        )
        self.step = 0  # one past the last question is the review
        self.reason = ""
        self.message = ""  # to the agent, and not sent yet
        self.comments: tuple[DraftComment, ...] = ()  # written in the browser
        self.revision = 0  # how often a draft from elsewhere has changed what would be sent
        self.written_here = False  # the latest edit
        self.is_abridged = False  # an approval's question did not fit on the screen
        self.has_unread_call = False  # a permission prompt's call does not fit on the screen
        self.sending = False
        self.outcome: str | None = None  # how it ended, if not by the person's act here

    @property
    def entry(self) -> Entry | None:
        return self.entries[self.step] if self.step < len(self.entries) else None

    @property
    def client(self) -> str:
        return str(self.details["agent"]["name"])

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
        has_more = first.shows_editable or self.is_abridged or self.revision > 0
        if self.permission and (decision := self.permission.decision):
            is_cut = self.has_unread_call or (self.is_abridged and decision.scope is not None)
            has_more = self.revision > 0 or (decision.approved and (first.edited or is_cut))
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
