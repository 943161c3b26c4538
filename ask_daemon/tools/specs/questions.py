"""The form that `ask_user`'s arguments describe."""

import math
from typing import Any, ClassVar, Self

from pydantic import Field, PrivateAttr, model_validator

from ask_daemon.model import limits
from ask_daemon.model.blocks import Markdown
from ask_daemon.model.form import Form, Kind, Option, Question
from ask_daemon.model.parsing import InvalidField
from ask_daemon.tools.arguments import Arguments, check_bounds, check_unique
from ask_daemon.tools.specs import dialects
from ask_daemon.tools.specs.defaults import with_default


class OptionSpec(Arguments):
    bare = "label"
    is_short = True
    synonyms: ClassVar = dict.fromkeys(("text", "title", "name", "option"), "label") | {
        "value": "id",
        "markdown": "preview",
        "is_recommended": "recommended",
    }

    label: str
    id: str | None = None
    description: str | None = None
    recommended: bool = False
    preview: str | None = None

    @classmethod
    def reshape(cls, repaired: dict[str, Any], sent: dict[str, Any]) -> dict[str, Any]:
        described = {"description": dialects.explanation_in(sent, list(repaired.values()), "text", "title")} | repaired
        return {"label": repaired["id"]} | described if "id" in repaired else described

    def option(self) -> Option:
        return Option(**self.model_dump() | {"id": self.id or self.label})


class QuestionSpec(Arguments):
    bare = "question"
    synonyms: ClassVar = dialects.ALLOW_OTHER_SYNONYMS | {
        "text": "question",
        "prompt": "question",
        "choices": "options",
        "min": "minimum",
        "max": "maximum",
        "default_value": "default",
    }

    question: str
    id: str | None = None
    header: str | None = None
    help: str | None = None
    options: list[OptionSpec] = Field([], max_length=limits.OPTIONS)
    multi_select: bool = False
    max_selections: int | None = None
    kind: Kind | None = None
    required: bool = True
    allow_other: bool = True
    default: Any = None
    minimum: int | float | None = None
    maximum: int | float | None = None
    integer: bool = False
    editable: str | None = Field(None, max_length=limits.ANSWER_CHARACTERS)

    _built: Question = PrivateAttr()

    @classmethod
    def reshape(cls, repaired: dict[str, Any], sent: dict[str, Any]) -> dict[str, Any]:
        if sent.get("editable") is False:
            del repaired["editable"]
        elif sent.get("editable") is True:
            raise InvalidField("editable", "it must be the text to edit, such as the command or the message")
        if sent.get("optional") is True:
            repaired.setdefault("required", False)
        if repaired.get("options") == [lone := sent.get("options", sent.get("choices"))] and _is_map(lone):
            raise InvalidField("options", 'it must be a list, as in [{"label": "Red", "description": "Warm"}]')
        repaired["maxSelections"] = dialects.most_picks(sent)
        worded = dialects.with_wording(repaired, sent, "question")
        return dialects.with_kind(dialects.with_help(worded, sent), sent)

    @model_validator(mode="after")
    def _build(self) -> Self:
        kind = self.kind or ("choice" if self.options else "approve" if self.editable else "text")
        if self.editable and kind != "approve":
            raise InvalidField("editable", 'only a question of kind "approve" has it; to prefill text, use default')
        if kind == "choice" and self.multi_select:
            kind = "multi"
        has_options = kind in ("choice", "multi")
        if has_options and not self.options:
            raise InvalidField("options", f'a question of kind {kind} needs options; for free text use kind "text"')
        if self.options and not has_options:
            raise InvalidField("options", f'a question of kind {kind} has none; leave them out, or use kind "choice"')
        options = tuple(spec.option() for spec in self.options)
        check_unique((option.id for option in options), "options.{}.id", "options")

        question = Question(
            id=self.id or "",
            kind=kind,
            text=self.question,
            header=self.header,
            help=self.help,
            required=self.required,
            editable=self.editable,
            options=options,
            allow_other=has_options and self.allow_other,
            maximum=self.max_selections if kind == "multi" else None,
        )
        if kind == "number":
            check_number_bounds(self.minimum, self.maximum, self.integer)
            question = question.model_copy(update=self.model_dump(include={"minimum", "maximum", "integer"}))
        self._built = dialects.with_one_other(with_default(question, self.default))
        return self

    def built(self, position: int) -> Question:
        return self._built.model_copy(update={"id": self.id or f"q{position + 1}"})


def _is_map(options: object) -> bool:
    """As {"name": "By name", "date": "By date"}, which would pass for one option with a name."""
    return isinstance(options, dict) and "label" not in options and len(OptionSpec.repaired(options)) < len(options)


def check_number_bounds(minimum: float | None, maximum: float | None, integer: bool) -> None:
    check_bounds(minimum, maximum, "minimum", "maximum")
    if integer and minimum is not None and maximum is not None and math.ceil(minimum) > maximum:
        raise InvalidField("minimum", f"no whole number lies between {minimum} and {maximum}")


def _with_fields_beside(questions: list[Any], sent: dict[str, Any]) -> list[Any]:
    """Models put a question's options or kind beside it, and not in it."""
    # An object of this name is a page's display options.
    lists = {name: sent[name] for name in ("options", "choices") if isinstance(sent.get(name), list | str)}
    options = QuestionSpec.repaired(lists).get("options")
    asked = [{"question": each} if isinstance(each, str) else each for each in questions]
    if not all(isinstance(each, dict) for each in asked):
        return questions
    if len(asked) > 1:
        if options and not any(each.get("options") or each.get("choices") for each in asked):
            raise InvalidField("options", "put them in each question that they belong to")
        return questions
    (only,) = asked
    beside: dict[str, Any] = {
        "multiple": dialects.picks_many(sent),
        "type": not dialects.kind_in(only) and dialects.kind_in(sent),
    }
    if options and not QuestionSpec.repaired(only).get("options"):
        beside["options"] = options
    beside = {name: value for name, value in beside.items() if value}
    return [only | beside] if beside else questions


class QuestionsSpec(Arguments):
    questions: list[QuestionSpec] = Field([], max_length=limits.QUESTIONS)
    title: str | None = None
    context: str | None = None

    @classmethod
    def reshape(cls, repaired: dict[str, Any], sent: dict[str, Any]) -> dict[str, Any]:
        questions = repaired.get("questions")
        if not questions and (sent.get("question") or sent.get("prompt")):
            return repaired | {"questions": [{name: value for name, value in sent.items() if name != "context"}]}
        if questions and "context" not in repaired and not sent.get("template"):  # whose context it would replace
            asked = [each.get("question") if isinstance(each, dict) else each for each in questions]
            if context := dialects.explanation_in(sent, asked, "message", "question"):
                repaired["context"] = context
        return repaired | {"questions": _with_fields_beside(questions, sent)} if questions else repaired

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.questions:
            raise InvalidField("questions", 'give at least one, as in [{"question": "Which port?"}]')
        if self.context and len(self.context) > limits.CONTEXT_CHARACTERS:
            raise InvalidField("context", f"it may have at most {limits.CONTEXT_CHARACTERS:,} characters")
        check_unique((question.id for question in self.built_questions()), "questions.{}.id", "questions")
        return self

    def built_questions(self) -> tuple[Question, ...]:
        return tuple(spec.built(position) for position, spec in enumerate(self.questions))

    def form(self) -> Form:
        blocks = (Markdown(markdown=self.context),) if self.context else ()
        return Form(title=self.title, blocks=blocks, questions=self.built_questions())
