"""A form: blocks to read and questions to answer."""

import re
from typing import Literal

from ask_daemon.model.action import Action, Checkout, Mode, PromptFacts
from ask_daemon.model.base import Value, shorten
from ask_daemon.model.blocks import Block

Kind = Literal["choice", "multi", "text", "number", "boolean", "approve"]
_SAYS_RECOMMENDED = re.compile(r"(?<=\S) ?\(recommended\)$", re.IGNORECASE)


class Option(Value):
    id: str
    label: str
    title: str | None = None  # shown in place of the label on the form; summaries keep the label
    description: str | None = None
    meta: str | None = None
    recommended: bool = False
    preview: str | None = None  # Markdown

    @property
    def is_recommended(self) -> bool:
        """Claude Code has no field for it, and ends the label with "(Recommended)"."""
        return self.recommended or bool(_SAYS_RECOMMENDED.search(self.label))

    @property
    def caption(self) -> str:
        """What to show beside a badge that says whether it is recommended."""
        return _SAYS_RECOMMENDED.sub("", self.title or self.label)


class Question(Value):
    id: str
    kind: Kind
    text: str  # Markdown; empty when the form's title is the question
    header: str | None = None
    help: str | None = None
    required: bool = True
    # Fills in the control and never answers by itself. Option ids for choice and multi; never set for approve.
    default: tuple[str, ...] | bool | int | float | str | None = None
    placeholder: str | None = None  # of the text box, or of Other

    options: tuple[Option, ...] = ()
    allow_other: bool = False

    # Bounds on a number's value, a text's length, or how many options of a multi are picked (Other counts as one).
    minimum: int | float | None = None
    maximum: int | float | None = None
    integer: bool = False
    multiline: bool = True
    format: Literal["email", "uri", "date"] | None = None

    editable: str | None = None  # text that the person may change before approving it
    modes: tuple[Mode, ...] = ()  # of which an approval may choose one for the agent to go on in
    approve_label: str | None = None
    reject_label: str | None = None
    note_required: Literal["never", "on_reject", "always"] = "never"
    note_placeholder: str | None = None

    def labels(self, option_ids: tuple[str, ...]) -> list[str]:
        by_id = {option.id: option.label for option in self.options}
        return [by_id[option_id] for option_id in option_ids]


class Form(Value):
    title: str | None = None
    subtitle: str | None = None
    blocks: tuple[Block, ...] = ()
    questions: tuple[Question, ...]
    layout: Literal["steps", "page"] = "steps"  # one question at a time, or all together like a paper form
    density: Literal["comfortable", "compact"] = "comfortable"
    allow_decline: bool = True
    submit_label: str | None = None
    locale: str | None = None
    pictures: dict[str, str] = {}  # noqa: RUF012 (the data URI for each path that its Markdown names)
    action: Action | None = None  # only on a permission prompt
    prompt: PromptFacts | None = None  # with an action
    checkout: Checkout | None = None  # only on one that rules apply to
    from_hook: bool = False

    @property
    def hands_back(self) -> bool:
        """Whether declining leaves it to the client's own dialog, and tells the model nothing."""
        return self.from_hook or self.action is not None

    @property
    def headline(self) -> str:
        """One line that stands for the form in lists and notifications."""
        return shorten(self.title or self.questions[0].text, 160)

    def wording(self, question: Question) -> str:
        return question.text or self.title or ""
