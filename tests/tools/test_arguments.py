import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ask_daemon.model.errors import Invalid
from ask_daemon.model.parsing import validated
from ask_daemon.tools.arguments import lifetime
from ask_daemon.tools.families.core import Terms
from ask_daemon.tools.families.plus import PlusArguments
from ask_daemon.tools.families.prompt import PromptArguments
from ask_daemon.tools.specs.inputs import InputSpec
from ask_daemon.tools.specs.people import RequestSpec
from ask_daemon.tools.specs.questions import QuestionsSpec


def meaning(arguments):
    terms = validated(Terms, arguments)
    return validated(QuestionsSpec, arguments).form(), lifetime(terms.timeout_seconds), terms.wait


def one(**question):
    return {"questions": [{"question": "Size?", **question}]}


SIZES = [{"label": "S"}, {"label": "L"}]


@pytest.mark.parametrize(
    ("sent", "means"),
    [
        ({"questions": json.dumps([{"question": "Size?", "options": json.dumps(SIZES)}])}, one(options=SIZES)),
        (one(options=["S", {"label": "L"}]), one(options=SIZES)),
        (one(options=[8080, True]), one(options=[{"label": "8080"}, {"label": "true"}])),
        (one(options=[{"value": "S"}, {"id": "L"}]), one(options=SIZES)),
        ({"title": " ", "context": None, "timeout": "", **one(options="", kind="", default=None)}, one()),
        (one(options=[], multiSelect=True), one()),
        ({"question": "Size?", "options": SIZES}, one(options=SIZES)),
        ({"questions": {"question": "Size?"}}, one()),
        ({"questions": ["Size?"]}, one()),
        ({"questions": ['{"question": "Size?"}']}, one()),
        (one(type="approve"), one(kind="approve")),
        (one(type="multiple", options=SIZES, default="[]"), one(kind="multi", options=SIZES)),
        ({"wait_for_previous": True, **one(colour="red")}, one()),
        (
            one(options=SIZES, multi_select="true", allow_other="false"),
            one(options=SIZES, kind="multi", allowOther=False),
        ),
        *[
            (one(options=SIZES, **many), one(options=SIZES, kind="multi"))
            for many in (
                {"multiple": True},
                {"allow_multiple": "true"},
                {"isMultiSelect": True},
                {"allowMultipleSelections": True},
                {"type": "multi_select"},
                {"kind": "checkbox"},
                {"question_type": "Multi-Choice"},
            )
        ],
        (one(options=SIZES, multiple=False, type="single_select"), one(options=SIZES)),
        (one(choices=[{"name": "S"}, {"text": "L"}], custom=False), one(options=SIZES, allowOther=False)),
        (one(type="yesno"), one(kind="boolean")),
        (one(kind="yes_no"), one(kind="boolean")),
        (one(type="yesno", options=SIZES), one(options=SIZES)),
        (one(type="integer", min=1, max=3), one(kind="number", integer=True, minimum=1, maximum=3)),
        ({"questions": [{"header": "Size?"}]}, one()),
        ({"questions": [{"header": "Shirt", "question": "", "message": "Size?"}]}, one(header="Shirt")),
        ({"questions": {"item": [{"question": "Size?", "options": {"item": SIZES}}]}}, one(options=SIZES)),
        ({"questions": {"item": {"question": "Size?", "options": [{"item": "S"}, {"item": "L"}]}}}, one(options=SIZES)),
        (one(options={"option": ["S", "L"]}), one(options=SIZES)),
        (one(options=[{"items": json.dumps(SIZES)}]), one(options=SIZES)),
        (one(options={"0": "S", "1": "L"}), one(options=SIZES)),
        ({"options": SIZES, "multiple": True, **one()}, one(options=SIZES, kind="multi")),
        *[
            (one(options=["S", other, "L"], default=other), one(options=SIZES))
            for other in ("Other", "other…", "Other (please specify)", "Something else", "其他", "Другое")
        ],
        (one(kind="Approve", default="true"), one(kind="approve")),
        *[(one(**{name: ["S", "L"]}), one(options=SIZES)) for name in ("answers", "suggestions", "enum", "follow_up")],
        (one(kind="text", suggestions=["S"]), one()),
        (one(optional=True), one(required=False)),
        (one(options=SIZES, kind="multiple_choice", multiSelect=False), one(options=SIZES)),
        (one(options=SIZES, kind="multi", multiSelect=False), one(options=SIZES, kind="multi")),
        ({"choices": json.dumps(SIZES), **one()}, one(options=SIZES)),
        ({"multiSelect": True, **one(options=SIZES)}, one(options=SIZES, kind="multi")),
        ({"kind": "approve", **one()}, one(kind="approve")),
        ({"questions": '```json\n[{"question": "Size?"}]\n```'}, one()),
        *[
            (one(options=[{"label": "S", name: "Tight"}]), one(options=[{"label": "S", "description": "Tight"}]))
            for name in ("desc", "hint", "text")
        ],
        (
            one(options=[{"option": "S", "markdown": "# S", "isRecommended": True}]),
            one(options=[{"label": "S", "preview": "# S", "recommended": True}]),
        ),
        ({"description": "No returns", **one()}, {"context": "No returns", **one()}),
        ({"question": "Size?", **one()}, one()),
        ({"question": "Size?", "context": "No returns"}, {"context": "No returns", **one()}),
        ({"timeout": 1, **one()}, {"timeoutSeconds": 30, **one()}),
        ({"timeout_seconds": "90", "wait": "false", **one()}, {"timeoutSeconds": 90, "wait": False, **one()}),
    ],
)
def test_slips_with_one_clear_meaning(sent, means):
    assert meaning(sent) == meaning(means)


@pytest.mark.parametrize(
    "question",
    [
        {"options": ["S", "Other"], "allowOther": False},
        {"options": ["S", "Other shops"]},
        {"options": ["S", "Other (keep the old one)"]},
        {"options": ["S", {"label": "Other", "preview": "A mock-up"}]},
    ],
)
def test_an_option_that_says_more_than_other_or_has_no_text_box_to_join_stays(question):
    assert len(meaning(one(**question))[0].questions[0].options) == 2


def test_what_explains_a_question_is_shown_with_it():
    (question,) = meaning(one(kind="approve", description="For good", command="rm -rf data"))[0].questions
    assert question.help == "For good\n\nrm -rf data"


@pytest.mark.parametrize("tool", [PlusArguments, PromptArguments, RequestSpec])
def test_every_tool_keeps_what_explains_a_question(tool):
    assert validated(tool, one(description="No returns")).questions[0].help == "No returns"


def test_a_limit_on_picks_makes_a_multiple_choice_with_that_limit():
    (question,) = meaning(one(options=["S", "M", "L"], maxSelections=2))[0].questions
    assert (question.kind, question.maximum) == ("multi", 2)


def test_what_the_model_says_of_other_describes_the_text_box():
    (question,) = meaning(one(options=["S", {"label": "Other", "description": "In cm"}]))[0].questions
    assert (len(question.options), question.allow_other, question.placeholder) == (1, True, "Other: In cm")


@pytest.mark.parametrize("many", [{"multiple": True}, {"multiSelect": True}, {"type": "multi_select"}])
def test_every_tool_reads_the_same_slips(many):
    sent = {"header": "Size?", "choices": {"item": ["S", "L", "Other"]}, **many}
    (plus,) = validated(PlusArguments, {"questions": {"item": [sent]}}).questions
    assert (plus.text, plus.type, len(plus.options)) == ("Size?", "multiple", 3)
    assert validated(PromptArguments, {"questions": {"item": sent}}).questions[0].question == "Size?"
    for question in (
        *validated(InputSpec, sent | {"other": True}).questions,
        *validated(RequestSpec, {"questions": [sent | {"allowOther": True}]}).form().questions,
    ):
        assert (question.kind, question.allow_other, len(question.options)) == ("multi", True, 2)
    assert validated(RequestSpec, sent | {"question": "Size?"}).form().questions[0].kind == "multi"


def test_text_that_looks_like_data_stays_text():
    labels = ["[3, 4]", "null", '{"a": 1}', "<b>"]
    form = meaning({"context": "[1]", "questions": [{"question": "{}", "options": labels}]})[0]
    assert [option.label for option in form.questions[0].options] == labels
    assert (form.questions[0].text, form.blocks[0].markdown) == ("{}", "[1]")


@pytest.mark.parametrize(
    ("question", "default"),
    [
        ({"kind": "number", "default": "3"}, 3),
        ({"kind": "number", "default": 0.5}, 0.5),
        ({"kind": "boolean", "default": "No"}, False),
        ({"default": 8080}, "8080"),
        ({"options": [{"id": "s", "label": "Small"}], "default": "small"}, ("s",)),
        ({"options": SIZES, "multiSelect": True, "default": "L, S"}, ("S", "L")),
        ({"options": SIZES, "multiSelect": True, "default": ["L"]}, ("L",)),
        ({"options": ["a, b", "a"], "multiSelect": True, "default": "a, b"}, ("a, b",)),
    ],
)
def test_a_default_is_read_by_the_questions_kind(question, default):
    assert repr(meaning(one(**question))[0].questions[0].default) == repr(default)


@pytest.mark.parametrize(
    ("sent", "message"),
    [
        ({}, "questions: give at least one"),
        ({"questions": ["?"] * 21}, "questions: .*at most 20"),
        ({"questions": [{}]}, "questions.0.question: this is required"),
        ({"questions": '[{"question": "cut off'}, "questions: .*JSON"),
        ({"questions": [{"id": "q2", "question": "A"}, {"question": "B"}]}, 'questions.1.id: two questions .*"q2"'),
        (one(options=["S", "S"]), "questions.0.options.1.id: two options"),
        (one(options=list(range(1001))), "questions.0.options: .*at most 1000"),
        (one(options="['S', 'L']"), "questions.0.options: .*not valid JSON"),
        (one(options=SIZES, default='["\\ud800"]'), 'questions.0.default: "\ufffd" is not one'),
        *[(one(options=text), "questions.0.options: .*must be a list") for text in ("S, L", "S\nL", "S|L", "[S, L]")],
        (one(options={"name": "By name", "date": "By date"}), "questions.0.options: it must be a list"),
        (one(choices={"fast": "Quick", "safe": "Careful"}), "questions.0.options: it must be a list"),
        ({"questions": ["Shirt?", "Hat?"], "options": SIZES}, "options: put them in each question"),
        (one(kind="choice"), "questions.0.options: .*needs options"),
        (one(kind="approve", options=SIZES), "questions.0.options: .*leave them out"),
        (one(kind="slider"), "questions.0.kind: it must be 'choice'"),
        (one(kind="number", minimum=2, maximum=1), "questions.0.minimum: 2 is above maximum"),
        (one(kind="number", minimum=1.2, maximum=1.8, integer=True), "questions.0.minimum: no whole number"),
        (one(kind="number", minimum="few"), "questions.0.minimum: it must be a valid number"),
        (one(kind="number", maximum=3, default="4"), "questions.0.default: it must be at most 3"),
        (one(options=SIZES, default="M"), 'questions.0.default: "M" is not one of the options'),
        ({"context": "x" * 500_001, **one()}, "context: .*500,000"),
        ({"timeout": -1, **one()}, "timeoutSeconds: "),
    ],
)
def test_a_refusal_names_the_field_and_the_fix(sent, message):
    with pytest.raises(Invalid, match=f"^{message}"):
        meaning(sent)


names = st.sampled_from(
    "questions question options label id kind default minimum maximum integer multiSelect timeout context".split()  # noqa: SIM905
) | st.sampled_from(["item", "type", "header"])
words = st.sampled_from(["number", "multi", "boolean", "[", '["a"]', "{}", "null", "", "1e999", "nan", "a"])
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | words
anything = st.recursive(scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=5))


@given(st.dictionaries(names, anything), st.booleans())
def test_any_arguments_give_a_storable_form_or_a_refusal(fields, as_question):
    try:
        form = meaning(one(**fields) if as_question else fields)[0]
    except Invalid as error:
        assert ": " in str(error)
    else:
        assert type(form).model_validate_json(form.model_dump_json()) == form
