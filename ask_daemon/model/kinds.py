"""The kinds of question. Surfaces ask this table what to show, and leave reading and checking to it."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import date
from typing import Any, ClassVar

from ask_daemon.model.answers import Answer, InvalidAnswer, Problem, is_email
from ask_daemon.model.base import shorten
from ask_daemon.model.form import Kind, Option, Question
from ask_daemon.model.form_state import OTHER, QuestionState
from ask_daemon.model.numbers import AmbiguousNumber, InexactNumber, plain_number, read_typed_number

Fields = dict[str, Any]  # some of an `Answer`'s
Translate = Callable[..., str]
_LINE_BREAK = re.compile(r"(\r\n?|\n)")


class QuestionKind:
    fields: ClassVar[set[str]]  # those of an answer that it may fill
    json_type: ClassVar[str] = "string"  # of its value in a JSON schema
    has_text_box: ClassVar[bool] = False  # in place of picks
    picks_many: ClassVar[bool] = False

    def picks(self, question: Question, t: Translate) -> dict[str, Option]:
        """What there is to pick, in order, by the value that stands for it in a form state."""
        return {}

    def hints(self, question: Question, t: Translate) -> list[str]:
        """What it accepts, in words."""
        return []

    def default(self, question: Question) -> Fields:
        """Only for a question that has one."""
        return {"value": question.default}

    def read(self, question: Question, state: QuestionState) -> Fields:
        """Empty if nothing is entered. Raises `InvalidAnswer`."""
        raise NotImplementedError

    def write(self, question: Question, answer: Answer) -> QuestionState:
        raise NotImplementedError

    def check(self, question: Question, answer: Answer) -> Fields:
        """For an answer that is not blank: the fields to store in another form. Raises `InvalidAnswer`."""
        return {}


class Choice(QuestionKind):
    fields: ClassVar = {"selected", "freeText"}

    def picks(self, question: Question, t: Translate) -> dict[str, Option]:
        other = {OTHER: Option(id="", label=t("form.other"))} if question.allow_other else {}
        return {str(index): option for index, option in enumerate(question.options)} | other

    def default(self, question: Question) -> Fields:
        return {"selected": question.default if isinstance(question.default, tuple) else (str(question.default),)}

    def read(self, question: Question, state: QuestionState) -> Fields:
        picks = set(state.picks)
        if OTHER in picks and not state.text.strip():
            raise InvalidAnswer(Problem(question.id, "other_empty", control="other"))
        selected = [option.id for index, option in enumerate(question.options) if str(index) in picks]
        return {"selected": selected, "free_text": state.text if OTHER in picks else None}

    def write(self, question: Question, answer: Answer) -> QuestionState:
        picks = [str(index) for index, option in enumerate(question.options) if option.id in answer.selected]
        return QuestionState(picks=(*picks, *([OTHER] if answer.free_text else [])), text=answer.free_text or "")

    def check(self, question: Question, answer: Answer) -> Fields:
        picked, has_other = set(answer.selected), answer.free_text is not None
        offered = [option.id for option in question.options]
        if stray := picked.difference(offered):
            raise _invalid(question, "not_offered", option=f'"{shorten(min(stray), 80)}"')
        if has_other and not question.allow_other:
            raise _invalid(question, "no_other")
        count = len(picked) + has_other
        if count > 1 and not self.picks_many:
            raise _invalid(question, "pick_one")
        _check_count(question, count, "pick_more", "pick_fewer")
        return {"selected": tuple(option_id for option_id in offered if option_id in picked)}


class Multi(Choice):
    json_type = "array"
    picks_many = True

    def hints(self, question: Question, t: Translate) -> list[str]:
        return [t("form.pick_any"), *_bounds(t, question.minimum or None, question.maximum)]


class Text(QuestionKind):
    fields: ClassVar = {"freeText"}
    has_text_box = True

    def hints(self, question: Question, t: Translate) -> list[str]:
        bounds = _bounds(t, question.minimum or None, question.maximum)
        pattern = [t("form.date_pattern")] if question.format == "date" else []
        return [*pattern, *(f"{t('form.length')}: {words.lower()}" for words in bounds)]

    def default(self, question: Question) -> Fields:
        return {"free_text": str(question.default)}

    def read(self, question: Question, state: QuestionState) -> Fields:
        if question.format:
            return {"free_text": _iso_date(state.text) if question.format == "date" else state.text.strip()}
        return {"free_text": _with_line_breaks_of(str(question.default or ""), state.text)}

    def write(self, question: Question, answer: Answer) -> QuestionState:
        return QuestionState(text=answer.free_text or "")

    def check(self, question: Question, answer: Answer) -> Fields:
        if answer.free_text is not None:  # or its attachments are the answer
            _check_count(question, len(answer.free_text), "too_short", "too_long")
            if question.format and not _FORMATS[question.format](answer.free_text):
                raise _invalid(question, f"not_{question.format}")
        return {}


class Number(QuestionKind):
    fields: ClassVar = {"value"}
    json_type = "number"
    has_text_box = True

    def hints(self, question: Question, t: Translate) -> list[str]:
        return [*([t("form.whole")] if question.integer else []), *_bounds(t, question.minimum, question.maximum)]

    def read(self, question: Question, state: QuestionState) -> Fields:
        if not state.text.strip():
            return {}
        if state.text == str(question.default):  # the agent's notation, not the person's
            return self.default(question)
        try:
            return {"value": read_typed_number(state.text, state.locale)}
        except AmbiguousNumber as error:
            readings = {"whole": shorten(error.whole, 40), "decimal": shorten(error.decimal, 40)}
            raise _invalid(question, "ambiguous_number", **readings) from None
        except ValueError as error:
            raise _invalid(question, "inexact_number" if isinstance(error, InexactNumber) else "not_number") from None

    def write(self, question: Question, answer: Answer) -> QuestionState:
        return QuestionState(text="" if answer.value is None else str(answer.value))

    def check(self, question: Question, answer: Answer) -> Fields:
        value = answer.value
        if value is None or isinstance(value, bool):
            raise _invalid(question, "not_number")
        if question.integer and value != int(value):
            raise _invalid(question, "not_integer")
        if question.minimum is not None and value < question.minimum:
            raise _invalid(question, "too_small", bound=plain_number(question.minimum))
        if question.maximum is not None and value > question.maximum:
            raise _invalid(question, "too_big", bound=plain_number(question.maximum))
        return {"value": int(value) if question.integer else value}


class Boolean(QuestionKind):
    fields: ClassVar = {"value"}
    json_type = "boolean"

    def picks(self, question: Question, t: Translate) -> dict[str, Option]:
        return {"true": Option(id="true", label=t("form.yes")), "false": Option(id="false", label=t("form.no"))}

    def read(self, question: Question, state: QuestionState) -> Fields:
        return {"value": _read_boolean(question, state)}

    def write(self, question: Question, answer: Answer) -> QuestionState:
        return QuestionState(picks=_write_boolean(answer.value))

    def check(self, question: Question, answer: Answer) -> Fields:
        if not isinstance(answer.value, bool):
            raise _invalid(question, "not_boolean")
        return {}


class Approve(QuestionKind):
    fields: ClassVar = {"approved"}

    def picks(self, question: Question, t: Translate) -> dict[str, Option]:
        return {
            "true": Option(id="approve", label=question.approve_label or t("form.approve")),
            "false": Option(id="reject", label=question.reject_label or t("form.reject")),
        }

    def default(self, question: Question) -> Fields:
        return {}  # consent is never filled in

    def read(self, question: Question, state: QuestionState) -> Fields:
        approved = _read_boolean(question, state)
        if question.editable is None or state.edit is None:
            return {"approved": approved}
        if approved and not state.edit.strip():
            raise InvalidAnswer(Problem(question.id, "text_empty", control="text"))
        return {"approved": approved, "text": _with_line_breaks_of(question.editable, state.edit)}

    def write(self, question: Question, answer: Answer) -> QuestionState:
        return QuestionState(picks=_write_boolean(answer.approved), edit=answer.text)

    def check(self, question: Question, answer: Answer) -> Fields:
        if question.editable is None or answer.text is None:
            return {"text": question.editable}
        if answer.approved and not answer.text.strip():
            raise InvalidAnswer(Problem(question.id, "required", control="text"))
        return {"text": answer.text if is_edited(question.editable, answer.text) else question.editable}


KINDS: dict[Kind, QuestionKind] = {
    "choice": Choice(),
    "multi": Multi(),
    "text": Text(),
    "number": Number(),
    "boolean": Boolean(),
    "approve": Approve(),
}


def kind_of(question: Question) -> QuestionKind:
    return KINDS[question.kind]


def is_edited(original: str, text: str) -> bool:
    """A text box changes line endings by itself, which is no edit."""
    return _LINE_BREAK.sub("\n", original) != _LINE_BREAK.sub("\n", text)


def _with_line_breaks_of(original: str, text: str) -> str:
    """A text box has only LF. Each line gets back the ending that it had, and a new one the most common."""
    if "\r" not in original:
        return text
    pieces = _LINE_BREAK.split(original)
    endings = defaultdict(list)
    for line, ending in zip(pieces[-3::-2], pieces[-2::-2], strict=True):
        endings[line].append(ending)
    usual = Counter(pieces[1::2]).most_common(1)[0][0]
    *lines, last = _LINE_BREAK.split(text)[::2]
    return "".join(line + (endings[line].pop() if endings[line] else usual) for line in lines) + last


def _invalid(question: Question, name: str, **values: object) -> InvalidAnswer:
    return InvalidAnswer(Problem(question.id, name, values))


def _bounds(t: Translate, minimum: float | None, maximum: float | None) -> list[str]:
    if minimum is None and maximum is None:
        return []
    key = "form.at_most" if minimum is None else "form.at_least" if maximum is None else "form.between"
    return [t(key, minimum=plain_number(minimum), maximum=plain_number(maximum))]


def _check_count(question: Question, count: int, too_few: str, too_many: str) -> None:
    if question.minimum is not None and count < question.minimum:
        raise _invalid(question, too_few, count=question.minimum)
    if question.maximum is not None and count > question.maximum:
        raise _invalid(question, too_many, count=question.maximum)


def _read_boolean(question: Question, state: QuestionState) -> bool | None:
    picks = {"true", "false"}.intersection(state.picks)
    if len(picks) > 1:
        raise _invalid(question, "pick_one")
    return "true" in picks if picks else None


def _write_boolean(value: object) -> tuple[str, ...]:
    return (str(value).lower(),) if isinstance(value, bool) else ()


def _is_uri(text: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z][A-Za-z0-9+.-]*:\S+", text))


def _iso_date(text: str) -> str:
    """`text` as YYYY-MM-DD if it has one reading as a date, and otherwise as it is."""
    text = unicodedata.normalize("NFKC", text).strip()
    found = re.fullmatch(r"(\d{1,4}) ?[-/. 年년] ?(\d\d?) ?[-/. 月월] ?(\d{1,4})[.日일]?", text)
    if not (found := found or re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text)):
        return text
    first, second, third = map(int, found.groups())
    orders = [(first, second, third)] if len(found[1]) == 4 else []
    orders += [(third, second, first), (third, first, second)] if len(found[3]) == 4 else []
    readings = set(filter(_is_date, (f"{year:04}-{month:02}-{day:02}" for year, month, day in orders)))
    return readings.pop() if len(readings) == 1 else text


def _is_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


_FORMATS = {"email": is_email, "uri": _is_uri, "date": _is_date}
