"""`askd answer`, started by the person, in tmux."""

import pytest

from ask_daemon.render.i18n import translator
from tests.support.sandbox import Sandbox
from tests.support.screen import needs
from tests.support.waiting import until
from tests.tui.driving import answering

pytestmark = needs("tmux")

EVERY_KIND = {
    "title": "Release",
    "questions": [
        {"question": "Which **database**?", "options": [{"label": "SQLite", "preview": "One file"}, "PostgreSQL"]},
        {"question": "Which regions?", "options": ["EU", "US"], "multiSelect": True},
        {"question": "What name?"},
        {"question": "How many seats?", "kind": "number", "integer": True, "maximum": 9},
        {"question": "Send mail?", "kind": "boolean", "default": "true"},
        {"question": "Anything else?", "required": False},
        {"question": "Run it?", "kind": "approve"},
    ],
}
APPROVAL = {"questions": [{"question": "Deploy?", "kind": "approve"}]}


def assert_every_kind_answered(result):
    database, regions, name, seats, mail, more, run = result["answers"]
    assert result["via"] == "terminal"
    assert (database["selected"], database["note"]) == (["PostgreSQL"], "16 or newer")
    assert (regions["selected"], regions["freeText"]) == (["EU"], "Mars")
    assert (name["freeText"], seats["value"], mail["value"]) == ("Ёлка 木", 3, True)
    assert (more["skipped"], run["approved"]) == (True, False)


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("terminal")) as sandbox:
        yield sandbox.start()


@pytest.fixture(scope="module")
def queue(sandbox):
    with answering(sandbox) as terminal:
        yield terminal


@pytest.fixture
def terminal(sandbox, queue):
    queue.sees("Nothing is waiting")
    yield queue
    for ask in sandbox.asks("open"):
        sandbox.agent("POST", f"/api/v1/asks/{ask['id']}/cancel")


def test_every_kind_with_a_review(sandbox, terminal):
    ask = sandbox.ask(EVERY_KIND)
    terminal.sees("Which database?")
    terminal.press("Down")
    terminal.sees("One file")
    terminal.press("Down", "Space", "Tab", "16 or newer", "Enter", "1", "3", "Mars", "Enter", "Enter")
    terminal.press("Wrong", "Enter", "12", "Enter")
    terminal.sees("It must be at most 9.")
    terminal.press("C-u", "3", "Enter", "Enter", "Enter", "2", "Enter", "Enter", "Enter")
    terminal.sees("Check your answers", "EU, Mars", "Skipped")
    terminal.press("3", "C-u", "Ёлка 木", *["Enter"] * 5)
    terminal.sees("Check your answers", "Ёлка 木")
    assert sandbox.result(ask)["status"] == "open"
    terminal.press("y")
    assert_every_kind_answered(sandbox.result(ask, wait=30))


def test_earlier_keys_and_a_stray_enter_approve_nothing(sandbox, terminal):
    terminal.press("1", "Enter", "y")
    ask = sandbox.ask(APPROVAL)
    terminal.sees("( ) Approve")
    assert "askd open" not in terminal.screen  # there is nothing to comment on
    terminal.press("Enter", "Enter", "y")
    terminal.sees("This needs an answer.")
    terminal.press("Down", "Enter", "Enter")
    terminal.sees("Check your answers")
    assert sandbox.result(ask)["status"] == "open"
    terminal.press("1", "1", "Enter")
    assert sandbox.result(ask, wait=30)["approved"] is True


@pytest.mark.parametrize("keys", [["port 8081"], ["81"], ["Down", "Space"]])
def test_typing_or_reading_on_does_not_approve_without_the_review(sandbox, terminal, keys):
    ask = sandbox.ask(APPROVAL)
    terminal.sees("( ) Approve")
    terminal.press(*keys, "Enter")
    terminal.sees("Check your answers")
    assert sandbox.result(ask)["status"] == "open"
    terminal.press("y")
    assert sandbox.result(ask, wait=30)["approved"] is True


def test_skipping_declining_and_an_answer_from_elsewhere(sandbox, terminal):
    first = sandbox.ask("First?")
    terminal.sees("1. First?")
    second = sandbox.ask("Second?")
    terminal.sees("2 asks are waiting")
    terminal.press("half a", "M-Enter", "thought", "C-n")
    terminal.sees("1. Second?")
    terminal.press("C-d", "Not mine", "Enter")
    assert sandbox.result(second, wait=30)["reason"] == "Not mine"
    terminal.sees("1. First?", "half a\nthought")
    sandbox.answer(first, freeText="done")
    terminal.sees("Answered through the API", "This was not sent.", "half a")
    terminal.press("Enter")


def test_a_long_context_scrolls_and_a_long_list_takes_two_digits(sandbox, terminal):
    context = "\n\n".join(f"Line {number}." for number in range(30))
    options = [f"Pick {number}" for number in range(1, 41)]
    ask = sandbox.ask({"context": context, "questions": [{"question": "Which?", "options": options}]})
    terminal.sees("Line 0.", "PgDn", "Which?")
    terminal.press(*["PageDown"] * 15, "37")
    terminal.sees("Line 29.", "(*) Pick 37")
    terminal.press("Enter")
    assert sandbox.result(ask, wait=30)["answers"][0]["selected"] == ["Pick 37"]


def test_a_plan_is_readable_at_80_by_24(shared):
    context = "\n".join(f"Line {number}." for number in range(200)) + "\n\n" + "word " * 15 + "drop table"
    options = [{"label": name, "description": "Slow but safe. " * 7, "preview": f"Preview {name}"} for name in "ABCD"]
    questions = [{"question": "Which?", "options": options}, {"question": "Commit?", "editable": "Split it"}]
    ask = shared.ask({"title": "The plan", "context": context, "questions": questions})
    with answering(shared, ask, columns=80, rows=24) as terminal:
        terminal.sees("The plan", "Line 9.", "( ) D  Slow", "( ) Other")
        terminal.press("PageDown", "Down", "Down")
        terminal.sees("Line 12.", "Line 18.", "Preview B", "safe.\n   3 ( ) C")
        terminal.press("End")
        terminal.sees("Line 199.")
        terminal.press("Home", "C-f", "1", "Enter", "y")
        terminal.sees("The plan", "Line 17.", "/ Search")
        terminal.press("/", "LINE 10", "Enter", "n", "n")
        terminal.sees("1/2\nLine 101.")
        terminal.press("/", "drop table", "Enter")  # which the edge of the screen cuts in two
        terminal.sees("drop\ntable")
        terminal.press("/", "absent", "Enter")
        terminal.sees("Nothing matches.")
        terminal.press("g", "q")
        terminal.sees("The plan", "1 ( ) A")
        terminal.press("1", "Enter")
        terminal.sees("The plan", "Line 7.", "1 ▏ Split it", "2. Commit?")
        assert shared.result(ask)["status"] == "open"


def test_a_long_list_has_pages_and_a_filter(sandbox, terminal):
    ask = sandbox.ask({"question": "Which?", "options": [f"host-{number}" for number in range(1, 1001)]})
    terminal.sees("host-1\n", "/ Filter")
    terminal.press("PageDown", "Right", "Enter")
    terminal.sees("host-50\n", "This needs an answer.")
    terminal.press("End")
    terminal.sees("host-1000")
    terminal.press("/", "none")
    terminal.sees("No option matches.")
    terminal.press("C-u", "77 HOST", "Enter", "Down", "Space", "/", "C-u", "999", "Enter")
    terminal.sees(">  999 ( ) host-999", "Picked: 1 — host-177")
    terminal.press("Enter")
    terminal.sees("Check your answers", "host-999")
    terminal.press("y")
    assert sandbox.result(ask, wait=30)["answers"][0]["selected"] == ["host-999"]


def test_typing_replaces_a_default_and_a_pasted_tab_is_a_tab(sandbox, terminal):
    seats = [{"question": question, "kind": "number", "default": 20} for question in ("Seats?", "Desks?", "Rooms?")]
    ask = sandbox.ask({"questions": [*seats, {"question": "Code?", "default": "none"}]})
    terminal.sees("1> 20")
    terminal.press("500", "Enter", "End", "5", "Enter", "BSpace", "1", "Enter")
    terminal.run("set-buffer", "a\tb", ";", "paste-buffer", "-p")
    terminal.sees("4> a   b")
    terminal.press("Enter", "y")
    *numbers, code = sandbox.result(ask, wait=30)["answers"]
    assert ([number["value"] for number in numbers], code["freeText"]) == ([500, 205, 21], "a\tb")


def test_an_approval_too_long_for_its_place_is_reviewed_in_full(sandbox, terminal):
    sandbox.ask({"context": "Why\n" * 99, "questions": [{"question": "ls\n" * 15 + "rm -r", "kind": "approve"}]})
    terminal.sees("( ) Approve", "End shows the rest")
    terminal.press("1", "Enter")
    terminal.sees("Check your answers", "rm -r")


def test_a_forms_own_language(sandbox, terminal):
    sandbox.shim("--tools", "all").begin(
        "ask", {"title": "Ja?", "input": {"type": "approve"}, "options": {"locale": "ru"}}
    )
    terminal.sees(f"( ) {translator('ru')('form.approve')}", f"^C {translator('ru')('dialog.close')}")


def test_a_required_note_and_an_agents_escape_codes(sandbox, terminal):
    shim = sandbox.shim("--tools", "all")
    control = {"type": "approve", "rejectLabel": "Hold", "noteRequired": "on_reject"}
    call = shim.begin("ask", {"title": "Ship \x1b]2;changed\x07 [red]it", "input": control})
    terminal.sees("Ship ⟨U+001B⟩]2;changed⟨U+0007⟩ [red]it")
    assert "changed" not in terminal.run("display-message", "-p", "#{pane_title}")
    terminal.press("2", "Enter")
    terminal.sees("Add a note to say why.")
    terminal.press("After lunch", "Enter")
    assert "After lunch" in str(shim.reply(call))


def test_typing_moves_a_default_deadline(sandbox, terminal):
    sandbox.shim("--tools", "all").begin("ask", {"title": "Slow?", "input": {"type": "multi_choice", "options": ["A"]}})
    ask = sandbox.waiting("Slow?")
    terminal.sees("[ ] A", "10 minutes left")
    before = sandbox.details(ask)["deadline"]
    until(lambda: terminal.press("Down") or sandbox.details(ask)["deadline"] > before, "a later deadline")


def test_plain_prompts_on_a_dumb_terminal(sandbox):
    ask = sandbox.ask(EVERY_KIND)
    with answering(sandbox, ask[:8], term="dumb", rows=100) as terminal:
        terminal.sees("1>")
        for line in (
            "9",
            "/note",
            "16 or newer",
            "postgresql",
            "EU, 3",
            "Mars",
            "Ёлка 木",
            "many",
            "3",
            "",
            "",
            "",
            "2",
        ):
            terminal.press(line, "Enter")
        terminal.sees("9 is not one of the options.", "Enter a number.", "This needs an answer.", "(y/n)>")
        terminal.press("Enter", "y", "Enter")
        terminal.sees("Answer submitted", "exit 0")
    assert_every_kind_answered(sandbox.result(ask))


def test_piped_input_is_refused(sandbox):
    ask = sandbox.ask(APPROVAL)
    refused = sandbox.run("answer", ask, input="1\ny\n")
    assert (refused.returncode, "needs a terminal" in refused.stderr) == (2, True)
    assert sandbox.agent("POST", f"/api/v1/asks/{ask}/cancel").json["status"] == "cancelled"


def test_a_crash_loses_no_typing(askd):
    ask = askd.ask("Name?")
    with answering(askd, ask) as terminal:
        terminal.sees("1>")
        terminal.press("before ")
        askd.kill()
        terminal.press("and after", "Enter")
        terminal.sees("Answer submitted", "exit 0")
    assert askd.result(ask)["answers"][0]["freeText"] == "before and after"
