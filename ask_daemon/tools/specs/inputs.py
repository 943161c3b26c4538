"""The `input` of `ask`'s arguments: one question, or a typed form's worth."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from ask_daemon.model import limits
from ask_daemon.model.form import Option, Question
from ask_daemon.model.parsing import InvalidField, squash
from ask_daemon.tools.arguments import Arguments, check_bounds, check_unique
from ask_daemon.tools.specs import dialects
from ask_daemon.tools.specs.defaults import with_default
from ask_daemon.tools.specs.questions import OptionSpec, check_number_bounds

OTHER_ID = "__other__"
MAX_PROPERTIES = 200
_TEXT_FIELDS = {"placeholder", "multiline", "minlength", "maxlength", "submitlabel"}
_TYPES = {
    "choice": "single_choice",
    "multi": "multi_choice",
    "text": "text",
    "boolean": "approve",
    "approve": "approve",
}


class ChoiceSpec(OptionSpec):
    meta: str | None = None


class OtherSpec(Arguments):
    bare = "placeholder"

    placeholder: str | None = None


class Lengths(Arguments):
    min_length: int = Field(0, ge=0, le=limits.ANSWER_CHARACTERS)
    max_length: int | None = Field(None, ge=1)

    def text_bounds(self) -> dict[str, Any]:
        check_bounds(self.min_length, self.max_length, "minLength", "maxLength")
        return {"minimum": self.min_length or None, "maximum": self.max_length}


class PropertySpec(Lengths):
    type: Literal["string", "number", "integer", "boolean"] = "string"
    title: str | None = None
    description: str | None = None
    default: Any = None
    format: Literal["email", "uri", "date"] | None = None
    enum: list[str] = Field([], max_length=limits.OPTIONS)
    enum_names: list[str] = Field(default_factory=list)
    minimum: int | float | None = None
    maximum: int | float | None = None

    _built: Question = PrivateAttr()

    @model_validator(mode="after")
    def _build(self) -> Self:
        fields: dict[str, Any]
        if self.enum and self.type != "string":
            raise InvalidField("enum", 'only a property of type "string" can have one')
        if self.enum:
            if self.enum_names and len(self.enum_names) != len(self.enum):
                raise InvalidField("enumNames", f"it has {len(self.enum_names)} names for {len(self.enum)} values")
            check_unique(self.enum, "enum.{}", "values")
            named = zip(self.enum, self.enum_names or self.enum, strict=True)
            fields = {"kind": "choice", "options": tuple(Option(id=value, label=name) for value, name in named)}
        elif self.type == "string":
            fields = {"kind": "text", "multiline": False, "format": self.format, **self.text_bounds()}
        elif self.type == "boolean":
            fields = {"kind": "boolean"}
        else:
            integer = self.type == "integer"
            check_number_bounds(self.minimum, self.maximum, integer)
            fields = {"kind": "number", "integer": integer, "minimum": self.minimum, "maximum": self.maximum}
        self._built = with_default(Question(id="", text="", help=self.description, **fields), self.default)
        return self

    def question(self, key: str, required: bool) -> Question:
        return self._built.model_copy(update={"id": key, "text": self.title or key, "required": required})


class SchemaSpec(Arguments):
    properties: dict[str, PropertySpec] = Field(min_length=1, max_length=MAX_PROPERTIES)
    required: list[str] = Field(default_factory=list)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for position, key in enumerate(self.required):
            if key not in self.properties:
                raise InvalidField(f"required.{position}", "it names a key that is not among the properties")
        return self


class InputSpec(Lengths):
    synonyms: ClassVar = {"choices": "options"}

    type: Literal["approve", "single_choice", "multi_choice", "text", "form"] = "approve"
    approve_label: str | None = None
    reject_label: str | None = None
    note_required: Literal["never", "on_reject", "always"] = "never"
    note_placeholder: str | None = None
    options: list[ChoiceSpec] = Field([], max_length=limits.OPTIONS)
    other: OtherSpec | None = None
    min: int = Field(0, ge=0)
    max: int | None = Field(None, ge=1)
    placeholder: str | None = None
    multiline: bool = True
    submit_label: str | None = None
    form: SchemaSpec | None = Field(None, alias="schema")

    _built: tuple[Question, ...] = PrivateAttr()

    @classmethod
    def reshape(cls, repaired: dict[str, Any], sent: dict[str, Any]) -> dict[str, Any]:
        if isinstance(repaired.get("other"), bool):
            repaired["other"] = {} if repaired["other"] else None
        if not repaired.get("schema"):
            repaired.pop("schema", None)
        inferred = "approve"
        if "schema" in repaired:
            inferred = "form"
        elif repaired.get("options"):
            inferred = "single_choice"
        elif _TEXT_FIELDS & set(map(squash, repaired)):
            inferred = "text"
        given = repaired.get("type")
        named = _TYPES.get(dialects.kind_named(given) or "", given) or inferred
        return repaired | {"type": "multi_choice" if named == "single_choice" and dialects.picks_many(sent) else named}

    @model_validator(mode="after")
    def _build(self) -> Self:
        if self.type != "form":
            self._built = (dialects.with_one_other(Question(id="q1", text="", **self._fields())),)
        elif self.form:
            required = self.form.required
            self._built = tuple(spec.question(key, key in required) for key, spec in self.form.properties.items())
        else:
            raise InvalidField("schema", "an input of type form needs this")
        return self

    def _fields(self) -> dict[str, Any]:
        if self.type == "approve":
            labels = self.model_dump(include={"approve_label", "reject_label", "note_required", "note_placeholder"})
            return {"kind": "approve", **labels}
        if self.type == "text":
            control = self.model_dump(include={"placeholder", "multiline"})
            return {"kind": "text", "required": self.min_length > 0, **control, **self.text_bounds()}

        if not self.options:
            raise InvalidField("options", f"an input of type {self.type} needs at least one")
        options = tuple(spec.option() for spec in self.options)
        check_unique((option.id for option in options), "options.{}.id", "options")
        if OTHER_ID in (ids := [option.id for option in options]):
            raise InvalidField(f"options.{ids.index(OTHER_ID)}.id", 'this id is kept for Other, which "other" turns on')
        fields = {
            "options": options,
            "allow_other": bool(self.other),
            "placeholder": self.other and self.other.placeholder,
        }
        if self.type == "single_choice":
            return {"kind": "choice", **fields}
        check_bounds(self.min, self.max, "min", "max")
        offered = dialects.with_one_other(Question(id="", text="", kind="multi", **fields)).options
        check_bounds(self.min, len(offered) + bool(self.other), "min", "the number of options")
        return {"kind": "multi", "required": self.min > 0, "minimum": self.min or None, "maximum": self.max, **fields}

    @property
    def questions(self) -> tuple[Question, ...]:
        return self._built
