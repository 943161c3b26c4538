import pytest
from hypothesis import given
from hypothesis import strategies as st

from ask_daemon.model.answers import Answer, InvalidAnswer
from ask_daemon.model.form import Form, Option, Question
from ask_daemon.model.validation import check_answer, check_answers

OPTIONS = tuple(Option(id=letter, label=letter.upper()) for letter in "abc")


def question(kind, **fields):
    return Question(id="q", kind=kind, text="?", options=OPTIONS if kind in ("choice", "multi") else (), **fields)


@pytest.mark.parametrize(
    ("asked", "given_answer", "problem"),
    [
        (question("choice"), {}, "required"),
        (question("choice", default=("a",)), {}, "required"),
        (question("choice"), {"selected": ["A"]}, "not_offered"),
        (question("choice"), {"selected": ["a", "b"]}, "pick_one"),
        (question("choice"), {"free_text": "x"}, "no_other"),
        (question("choice", allow_other=True), {"selected": ["a"], "free_text": "x"}, "pick_one"),
        (question("choice", allow_other=True), {"free_text": " \n"}, "required"),
        (question("choice"), {"approved": True}, "wrong_field"),
        (question("multi", minimum=2), {"selected": ["a", "a"]}, "pick_more"),
        (question("multi", maximum=1, allow_other=True), {"selected": ["a"], "free_text": "x"}, "pick_fewer"),
        (question("text"), {"free_text": "x" * 100_001}, "too_long"),
        (question("text"), {"free_text": "x", "note": "x" * 100_001}, "too_long"),
        (question("text", minimum=3), {"free_text": "ab"}, "too_short"),
        (question("text", format="email"), {"free_text": "a@b"}, "not_email"),
        (question("text", format="uri"), {"free_text": "example.com"}, "not_uri"),
        (question("text", format="date"), {"free_text": "2026-02-30"}, "not_date"),
        (question("text", format="date"), {"free_text": "20260203"}, "not_date"),
        (question("number"), {"value": True}, "not_number"),
        (question("number", integer=True), {"value": 1.5}, "not_integer"),
        (question("number", minimum=1), {"value": 0}, "too_small"),
        (question("number", maximum=0), {"value": 0.1}, "too_big"),
        (question("boolean"), {"value": 1}, "not_boolean"),
        (question("approve"), {"note": "ok"}, "required"),
        (question("approve"), {"value": True}, "wrong_field"),
        (question("approve", note_required="on_reject"), {"approved": False}, "note_required"),
        (question("approve", note_required="always"), {"approved": True, "note": " "}, "note_required"),
    ],
)
def test_what_is_refused(asked, given_answer, problem):
    with pytest.raises(InvalidAnswer) as raised:
        check_answer(asked, Answer(id="q", **given_answer))
    assert raised.value.problem == problem


@pytest.mark.parametrize(
    ("asked", "given_answer", "stored"),
    [
        (question("multi"), {"selected": ["c", "a"]}, {"selected": ("a", "c")}),
        (question("text"), {"free_text": "  a\r\nb "}, {"free_text": "  a\r\nb "}),
        (question("text"), {"free_text": "a", "skipped": True}, {"free_text": "a"}),
        (question("number", integer=True), {"value": 3.0}, {"value": 3}),
        (question("number", minimum=0), {"value": 0}, {"value": 0}),
        (question("boolean"), {"value": False}, {"value": False}),
        (question("approve", required=False), {"note": "later"}, {"note": "later", "skipped": True}),
    ],
)
def test_what_is_stored(asked, given_answer, stored):
    assert repr(check_answer(asked, Answer(id="q", **given_answer))) == repr(Answer(id="q", **stored))


@pytest.mark.parametrize(("ids", "problem"), [(["q", "x"], "unknown_question"), (["q", "q"], "answered_twice")])
def test_answers_must_match_the_questions(ids, problem):
    with pytest.raises(InvalidAnswer) as raised:
        check_answers(Form(questions=(question("text"),)), [Answer(id=name, free_text="a") for name in ids])
    assert raised.value.problem == problem


@given(
    kind=st.sampled_from(["choice", "multi", "text", "number", "boolean", "approve"]),
    fields=st.fixed_dictionaries(
        {},
        optional={
            "selected": st.lists(st.sampled_from("abcd"), max_size=3),
            "free_text": st.text(max_size=3),
            "value": st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
            "approved": st.booleans(),
        },
    ),
)
def test_whatever_passes_fits_its_question_and_passes_again(kind, fields):
    asked = question(kind, allow_other=True)
    try:
        answer = check_answer(asked, Answer(id="q", **fields))
    except InvalidAnswer:
        return
    assert set(answer.selected) <= {option.id for option in asked.options}
    assert (answer.approved is not None) == (kind == "approve")
    assert check_answer(asked, answer) == answer
