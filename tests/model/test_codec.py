"""What is typed is what the agent gets, or the person is told."""

import random
from decimal import Decimal
from typing import get_args
from urllib.parse import parse_qs, urlencode

import pytest
from babel import localedata
from babel.numbers import format_decimal, get_decimal_symbol

from ask_daemon.model import codec
from ask_daemon.model.answers import PROBLEMS, InvalidAnswer
from ask_daemon.model.form import Form, Kind, Question
from ask_daemon.model.form_state import Draft, FormState, QuestionState
from ask_daemon.model.kinds import KINDS
from ask_daemon.model.numbers import DECIMAL_COMMA_LANGUAGES, uses_decimal_comma
from ask_daemon.model.validation import check_answers
from ask_daemon.render.i18n import LANGUAGES, translator
from ask_daemon.tools import elicitation
from ask_daemon.tui.ask import QueuedAsk
from ask_daemon.web.guest.posted import answers_in, state_in
from tests.support.entries import random_entries


def read(text, locale=None, **fields):
    """The answer's value, or the name of its problem."""
    question = Question(id="q", text="?", required=False, **{"kind": "number"} | fields)
    try:
        answer = codec.read_answer(question, QuestionState(text=text, locale=locale))
    except InvalidAnswer as error:
        return error.problem
    return answer.free_text or answer.value


def test_every_kind_is_in_the_table_and_every_problem_in_each_language():
    assert set(KINDS) == set(get_args(Kind))
    for language in LANGUAGES:
        assert {f"problem.{name}" for name in PROBLEMS} <= translator(language).catalogue.keys()


@pytest.mark.parametrize(
    ("text", "locale", "expected"),
    [
        ("12,50", "de-DE", 12.5),
        ("1,5", "ru_RU.UTF-8", 1.5),
        ("1.5", "ru", 1.5),
        ("12,50", "en-US", "ambiguous_number"),
        ("1,5", None, "ambiguous_number"),
        ("1,500", "es-MX", "ambiguous_number"),
        ("1.500", "de", "ambiguous_number"),
        ("1.500", "en", 1.5),
        ("0,125", "en", 0.125),
        ("0.125", "de", 0.125),
        ("1,234.5", "de", 1234.5),
        ("1.234,5", "en", 1234.5),
        ("1\u202f234,5", "fr", 1234.5),
        ("1’234", "de-CH", 1234),
        ("1,234,567", "en", 1234567),
        ("12,34,567", "en-IN", 1234567),
        (" －１２．５ ", "ja", -12.5),
        ("1e3", "en", 1000),
        ("1e23", "en", 10**23),
        (".5", "en", 0.5),
        ("1234567890123456789", "en", 1234567890123456789),
        ("1234567890123456789.0", "en", 1234567890123456789),
        ("1234567890123456789.5", "en", "inexact_number"),
        ("1e999", "en", "inexact_number"),
        ("1e-999999999", "en", "inexact_number"),
        ("9" * 5000, "en", "inexact_number"),
        ("  ", "en", None),
        *((text, "en", "not_number") for text in ("12x", "1 2", "1,2,3", "1.2.3", "10²", "-", ".", "e5", "nan", "$5")),
    ],
    ids=lambda value: str(value)[:24],
)
def test_numbers(text, locale, expected):
    assert (found := read(text, locale)) == expected and type(found) is type(expected)


def test_a_default_is_not_read_by_the_persons_locale():
    assert read("1.125", "de", default=1.125) == 1.125


def test_the_decimal_comma_is_where_babel_has_it():
    tags = [tag for tag in localedata.locale_identifiers() if tag.split("_")[0] in DECIMAL_COMMA_LANGUAGES]
    assert [tag for tag in tags if uses_decimal_comma(tag) != (get_decimal_symbol(tag) == ",")] == []


def test_a_number_as_its_locale_writes_it_is_never_misread():
    rng = random.Random(1)
    for _ in range(3000):
        locale = rng.choice(["en_US", "en_IN", "de_DE", "fr_FR", "ru_RU", "es_MX", "pt_BR", "sv_SE", "ja_JP"])
        number = Decimal(rng.randint(0, 10 ** rng.randint(1, 12))).scaleb(-rng.randint(0, 3))
        found = read(format_decimal(number, locale=locale), locale)
        assert found == float(number) or (found == "ambiguous_number" and number % 1 == 0 and abs(number) < 10**6)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(
            (text, "2030-12-31")
            for text in ("2030/12/31", "31.12.2030", "12/31/2030", "20301231", "２０３０年12月31日")
        ),
        ("2030. 3. 4.", "2030-03-04"),
        *((text, "not_date") for text in ("03/04/2030", "2030-02-30", "2030-12", "31.12.30", "soon")),
    ],
)
def test_dates(text, expected):
    assert read(text, kind="text", format="date") == expected


@pytest.mark.parametrize(
    ("original", "typed", "expected"),
    [
        ("a\r\nb\r\n", "a\nnew\nb!\n", "a\r\nnew\r\nb!\r\n"),
        ("a\r\nb\nc\r\nd", "a\nb\nc\nd\ne", "a\r\nb\nc\r\nd\r\ne"),
        ("a\nb", "a\nc\n", "a\nc\n"),
    ],
)
def test_an_edit_keeps_the_line_endings(original, typed, expected):
    question = Question(id="q", kind="approve", text="?", editable=original)
    assert codec.read_answer(question, QuestionState(picks=("true",), edit=typed)).text == expected
    assert read(typed, kind="text", default=original) == expected


def test_notes_go_with_a_decline_and_a_reason_with_the_rejection():
    go = Question(id="b", kind="approve", text="Go?", note_required="on_reject")
    form = Form(questions=[Question(id="a", kind="text", text="Name?"), go])
    state = FormState(picks={"q1": ["false"]}, texts={"q0": "x", "q0.note": "Short", "reason": "Not today"})
    assert [answer.note for answer in codec.read_answers(form, state)] == ["Short", "Not today"]
    assert codec.read_reason(form, state) == "Not today\n\nName?\nShort"
    assert codec.unsent_texts(form, state, reason=codec.read_reason(form, state)) == ["x"]


def test_a_dialog_keeps_help_and_labels():
    go = Question(id="go", kind="approve", text="Go?", help="It is live", approve_label="Ship", reject_label="Hold")
    _, schema = elicitation.request_for(Form(questions=[go.model_copy(update={"note_placeholder": "Ticket"})]))
    shown, note = schema["properties"].values()
    assert (shown["description"], shown["enumNames"], note["description"]) == ("It is live", ["Hold", "Ship"], "Ticket")


@pytest.mark.parametrize("seed", range(150))
def test_what_is_entered_survives_a_draft_on_every_surface(seed):
    entries = random_entries(random.Random(seed))
    form = Form(questions=[entry.question for entry in entries])
    state = codec.join_states(form, [entry.state for entry in entries])
    expected = tuple(entry.answer for entry in entries)

    draft = Draft.model_validate_json(Draft(**dict(state), at=1).model_dump_json(exclude_none=True))
    assert codec.read_answers(form, draft) == expected == check_answers(form, expected)
    assert (
        tuple(codec.read_answer(each.question, codec.state_of(each.question, each.answer)) for each in entries)
        == expected
    )

    ask = QueuedAsk({"id": "a", "form": form.model_dump()}, translator("en"))
    for entry, entered in zip(ask.entries, codec.split_state(form, draft), strict=True):
        entry.load(entered)
    assert codec.read_answers(form, ask.state.model_copy(update={"locale": state.locale})) == expected

    texts = {f"q{at}.text": each.editable.replace("\r", "") for at, each in enumerate(form.questions) if each.editable}
    posted = {name: text.replace("\n", "\r\n") for name, text in (texts | state.texts).items()} | state.picks
    assert answers_in(form, state_in(form, parse_qs(urlencode(posted, doseq=True)), state.locale)) == expected
