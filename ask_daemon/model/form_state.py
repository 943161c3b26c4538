"""What a person has entered in a form, as typed. It is the same on every surface, and is what a draft stores."""

from ask_daemon.model.base import Value

OTHER = "other"


class QuestionState(Value):
    picks: tuple[str, ...] = ()  # an option's index, "other", "true" or "false"
    text: str = ""  # in the question's text box, or in Other's
    note: str = ""
    edit: str | None = None  # the text to approve, if it may have been changed
    attachments: tuple[str, ...] = ()  # ids
    locale: str | None = None


class DraftComment(Value):
    """A comment that may still be blank, with where the page shows it."""

    text: str
    quote: str
    file: str | None = None
    side: str | None = None
    start_line: int | None = None
    end_line: int | None = None
    anchor: list[int]


class FormState(Value):
    """Controls by name: "q<index>", alone or with ".other", ".note" or ".text"; "reason"; and "message"."""

    picks: dict[str, list[str]] = {}  # noqa: RUF012
    texts: dict[str, str] = {}  # noqa: RUF012
    attachments: dict[str, list[str]] = {}  # noqa: RUF012
    comments: tuple[DraftComment, ...] = ()
    locale: str | None = None  # the person's, by which numbers are read

    @property
    def reason(self) -> str:
        """For declining."""
        return self.texts.get("reason", "")

    @property
    def message(self) -> str:
        """To the agent, and not sent yet."""
        return self.texts.get("message", "")


class Draft(FormState):
    step: int = 0
    at: float  # rises with each edit, so that a tab which was offline cannot overwrite later work
