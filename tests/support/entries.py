"""Random questions of every kind, each with what a person enters and the answer that this means."""

from typing import NamedTuple

from ask_daemon.model.answers import Answer
from ask_daemon.model.form import Option, Question
from ask_daemon.model.form_state import QuestionState
from ask_daemon.model.kinds import KINDS

LOCALE = "de-DE"
PIECES = [
    "a",
    " ",
    "\n",
    "\t",
    "é",
    "漢",
    "🙂",
    "שלום",
    "<b>",
    "</textarea>",
    "&amp;",
    '"',
    "\\",
    "%0A",
    "+",
    "other",
    "0",
]


class Entered(NamedTuple):
    question: Question
    state: QuestionState
    answer: Answer


def random_entries(rng):
    return [_entered(rng, f"id {at}", kind) for at, kind in enumerate(rng.sample(list(KINDS), len(KINDS)))]


def _text(rng):
    pieces = [*rng.choices(PIECES, k=rng.randint(0, 6)), "x"]
    return "".join(rng.sample(pieces, len(pieces)))


def _entered(rng, name, kind):
    asked, state, answer = _MAKERS[kind](rng)
    if is_skipped := rng.random() < 0.15:
        state, answer = {}, {"skipped": True}
    note = rng.choice([_text(rng), ""])
    return Entered(
        Question(id=name, kind=kind, text=f"{name}?", required=not is_skipped, **asked),
        QuestionState(note=note, locale=LOCALE, **state),
        Answer(id=name, note=note or None, **answer),
    )


def _options(rng, count):
    ids = rng.sample(["other", "1", "0", "true", "a, b"], 3)
    picks = sorted(rng.sample(["0", "1", "2", "other"], count))
    other = _text(rng) if "other" in picks else ""
    asked = {"options": [Option(id=each, label=f"Option {each}") for each in ids], "allow_other": True}
    selected = [ids[int(pick)] for pick in picks if pick != "other"]
    return asked, {"picks": picks, "text": other}, {"selected": selected, "free_text": other or None}


def _words(rng):
    if rng.random() < 0.3:
        day = rng.randint(13, 28)
        return {"format": "date"}, {"text": f"{day}.2.2031"}, {"free_text": f"2031-02-{day}"}
    return {}, {"text": (text := _text(rng))}, {"free_text": text}


def _number(rng):
    whole, cents = rng.randint(-(10**25), 10**25), rng.randint(0, 10**6) * 10 + 1
    text, value = rng.choice([(str(whole), whole), (f"{cents // 100},{cents % 100:02}", cents / 100), ("0", 0)])
    return {}, {"text": text}, {"value": value}


def _boolean(rng):
    value = rng.random() < 0.5
    return {}, {"picks": [str(value).lower()]}, {"value": value}


def _approval(rng):
    approved, ending = rng.random() < 0.5, rng.choice(["\n", "\r\n"])
    original, edit = f"one\n{_text(rng)}".replace("\n", ending), rng.choice([None, _text(rng)])
    answer = {"approved": approved, "text": edit.replace("\n", ending) if edit else original}
    return {"editable": original}, {"picks": [str(approved).lower()], "edit": edit}, answer


_MAKERS = {
    "choice": lambda rng: _options(rng, 1),
    "multi": lambda rng: _options(rng, rng.randint(1, 4)),
    "text": _words,
    "number": _number,
    "boolean": _boolean,
    "approve": _approval,
}
