"""Splitting a .form text into its title, its questions and its @ lines."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from ask_daemon.model.base import shorten
from ask_daemon.model.errors import Invalid

FORM_WORDS = ("private", "webhook", "channel")
KIND_WORDS = ("text", "line", "email", "url", "date", "number", "integer", "boolean", "decision", "choice", "multi")
# Those that take a value, each with an example of one.
VALUED = {
    "id": "run_id",
    "default": "Yes",
    "min": "1",
    "max": "10",
    "placeholder": "Your name",
    "webhook": "https://example.com/hook",
    "channel": "releases",
}
_WORDS = sorted({*FORM_WORDS, *KIND_WORDS, *VALUED, "required", "optional", "hidden", "other"})
_SYNONYMS = {"minimum": "min", "maximum": "max", "approve": "decision", "yesno": "boolean", "multiple": "multi"}
MAX_FAULTS = 20

_HEADING = re.compile(r"(#{1,6})(?:\s+(.*))?")
_OPTION = re.compile(r"[-*+•–](?:\s+(?:\[([ xX]?)\](?:\s+|$))?(.*))?")
_DIRECTIVE = re.compile(r"@([^\s:=]*)\s*[:=]?\s*(.*)")


@dataclass(frozen=True, order=True)
class Fault:
    line: int
    message: str

    def __str__(self) -> str:
        return f"Line {self.line}: {self.message}"


class InvalidForm(Invalid):
    code = "invalid_form"

    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = sorted(set(faults))[:MAX_FAULTS]
        super().__init__("\n".join(map(str, self.faults)))


@dataclass(frozen=True)
class Directive:
    line: int
    word: str
    value: str


@dataclass
class Item:
    line: int
    indent: int
    label: str
    box: str | None  # what is between its square brackets, if it has them
    description: list[str] = field(default_factory=list)


@dataclass
class Section:
    """The title with the description, or a question with its help."""

    line: int
    text: str
    prose: list[str] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    directives: dict[str, Directive] = field(default_factory=dict)


def tidy(source: str) -> str:
    """Without what editors and platforms add: a byte order mark, other line endings, space at the ends of lines."""
    lines = re.split(r"\r*\n|[\r\x85\u2028\u2029]", source.lstrip("\ufeff"))
    return "\n".join(line.rstrip() for line in lines).rstrip("\n\x1a") + "\n"


def quoted(text: str) -> str:
    return f'"{shorten(text, 50)}"'


def did_you_mean(word: str, known: Iterable[str], prefix: str = "") -> str:
    close = difflib.get_close_matches(word[:100], [name[:100] for name in known], n=1)
    return f" Did you mean {prefix}{close[0]}?" if close else ""


class Outline:
    def __init__(self, source: str) -> None:
        self.sections: list[Section] = []
        self.directives: list[Directive] = []  # of the whole form
        self.faults: list[Fault] = []
        lines = tidy(source).split("\n")
        # Where questions have heading marks, a blank line need not start one, so prose can have paragraphs.
        content = [text for line in lines if (text := line.strip()) and not text.startswith(("//", "@"))]
        self._marked = any(_HEADING.fullmatch(text) for text in content[1:])
        self._after_blank = False
        for number, line in enumerate(lines, 1):
            text = line.strip()
            if not text:
                self._after_blank = True
            elif not text.startswith("//"):
                self._take(number, text, len(line.expandtabs()) - len(line.expandtabs().lstrip()))

    def _take(self, number: int, text: str, indent: int) -> None:
        if directive := _DIRECTIVE.fullmatch(text):
            self._directive(number, directive[1].lower(), directive[2])
            return
        if heading := _HEADING.fullmatch(text):
            self.sections.append(Section(number, heading[2] or ""))
            if not heading[2]:
                self._fault(number, "This heading is empty. Write the title or the question after the mark.")
        elif (option := _OPTION.fullmatch(text)) and not (self._marked and len(self.sections) == 1):
            if len(self.sections) < 2:
                self._fault(number, "This option has no question. Start with a title, a blank line, then a question.")
            else:
                self.sections[-1].items.append(Item(number, indent, option[2] or "", option[1]))
        else:
            self._prose(number, text.removeprefix("\\") or text, indent)
        self._after_blank = False

    def _prose(self, number: int, text: str, indent: int) -> None:
        last = self.sections[-1] if self.sections else None
        if last is None or (self._after_blank and (not self._marked or last.items or last.directives)):
            self.sections.append(Section(number, text))
        elif last.items and indent > last.items[-1].indent:
            last.items[-1].description.append(text)
        elif last.items or last.directives:
            self._fault(
                number,
                f"{quoted(text)} is out of place. For a new question, put a blank line before it; for help, move it "
                "up under the question; to describe an option, indent it.",
            )
        else:
            last.prose += ["", text] if self._after_blank and last.prose else [text]

    def _directive(self, number: int, word: str, value: str) -> None:
        word = _SYNONYMS.get(word, word)
        if word not in _WORDS:
            hint = did_you_mean(word, _WORDS, "@") or f" Use one of @{', @'.join(_WORDS)}; or \\@ for text."
            self._fault(number, f"There is no @{shorten(word, 30)}.{hint}")
        elif word in VALUED and not value:
            self._fault(number, f"@{word} needs a value, as in @{word} {VALUED[word]}")
        elif word not in VALUED and value:
            self._fault(number, f"@{word} takes no value. Leave it alone on its line.")
        elif word in FORM_WORDS:
            self.directives.append(Directive(number, word, value))
        elif len(self.sections) < 2:
            self._fault(number, f"@{word} belongs under a question. Start with a title, a blank line, then a question.")
        elif earlier := self.sections[-1].directives.get(word):
            self._fault(number, f"This question already has @{word}, on line {earlier.line}. Remove one.")
        else:
            self.sections[-1].directives[word] = Directive(number, word, value)
            self._after_blank = False

    def _fault(self, number: int, message: str) -> None:
        self.faults.append(Fault(number, message))
