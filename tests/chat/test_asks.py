"""Answering every kind of question, on every service."""

import io
import json
from pathlib import Path

from PIL import Image

from tests.chat.driver import approval, is_away, is_open, new_agent, prompt, settled


def ask(askd, **question):
    return askd.ask({"questions": [{"question": "Which?", **question}]})


def answer(askd, ask_id):
    return settled(askd, ask_id)["answers"][0]


def test_a_choice_is_one_tap_and_turns_away_on(askd, phone):
    asked = ask(askd, options=["Postgres", {"label": "SQLite", "description": "One file", "recommended": True}])
    assert "Claude Code · shop · main" in phone.shown("SQLite — Recommended — One file").text
    assert not is_away(askd)
    phone.press("Which?", "SQLite")
    result = settled(askd, asked)
    assert (result["answers"][0]["selected"], result["via"]) == (["SQLite"], phone.name)
    assert not phone.shown("Answered · in ", "Answer: SQLite").buttons
    assert is_away(askd)


def test_a_reply_to_a_choice_is_its_other(askd, phone):
    asked = ask(askd, options=["a", "b"])
    phone.say("/usr/bin *both*", phone.shown("Which?"))
    assert answer(askd, asked)["freeText"] == "/usr/bin *both*"


def test_several_choices_and_a_doubled_tick(askd, phone):
    asked = ask(askd, options=["a", "b", "c"], multiSelect=True)
    first = phone.shown("Which?")
    assert phone.press("Which?", "Submit") and is_open(askd, asked)
    assert not phone.toast(phone.tap(first, "☐ a"))
    assert "Nothing changed" in phone.toast(phone.tap(first, "☐ a"))
    for label in ("☐ b", "☐ c", "☑ b"):
        phone.press("Which?", label)
    phone.say("d", first)
    phone.press("Answer: a, c, d", "Submit")
    assert answer(askd, asked).items() >= {"selected": ["a", "c"], "freeText": "d"}.items()


def test_many_options_are_paged_and_long_ones_numbered(askd, phone):
    asked = ask(askd, options=[f"{'deploy to the region ' * 4}{number}" for number in range(1, 26)])
    phone.press("Which?", "Next →")
    page = phone.shown("Which?", button="← Back")
    while not (labels := [label for label in page.buttons if label.startswith("21. ")]):
        phone.toast(phone.tap(page, "Next →"))
        page = phone.wait(lambda: [each for each in phone.all("Which?") if each != page], "a new page")[0]  # noqa: B023
    phone.tap(page, labels[0])
    assert answer(askd, asked)["selected"][0].endswith(" 21")


def test_a_wrong_number_is_explained_and_can_be_corrected(askd, phone):
    asked = ask(askd, kind="number", maximum=2000)
    phone.say("9000", phone.shown("At most 2000"))
    problem = phone.wait(lambda: [each for each in phone.all("2000") if "Which?" not in each.text], "the problem")[0]
    assert is_open(askd, asked)
    phone.say(" １２.5 ", problem)
    assert answer(askd, asked)["value"] == 12.5


def test_questions_come_in_turn_and_a_reply_counts_for_its_own(askd, phone):
    questions = [
        {"question": "Name?"},
        {"question": "Port?", "kind": "number", "default": 8080},
        {"question": "Tag?", "required": False},
        {"question": "Public?", "kind": "boolean"},
    ]
    asked = askd.ask({"questions": questions})
    name = phone.shown("Question 1 of 4", "Name?")
    phone.say("shop", name)
    phone.say("80", name)
    phone.shown("already answered")
    phone.press("Port?", "8080")
    phone.press("Tag?", "Skip")
    phone.press("Name?", "Change")
    phone.say("store", name)
    phone.press("Public?", "No")
    first, second, third, fourth = settled(askd, asked)["answers"]
    assert (first["freeText"], second["value"], third["skipped"], fourth["value"]) == ("store", 8080, True, False)
    phone.wait(lambda: not any(message.buttons for message in phone.all()), "every button to go")


def test_a_long_default_is_shown_whole_before_it_is_sent(askd, phone):
    draft = "Fix the cart\n\nIt lost an item whenever two tabs were open."
    asked = ask(askd, default=draft)
    phone.press(draft, "Send the text above")
    assert answer(askd, asked)["freeText"] == draft


def test_typed_text_never_approves_and_goes_as_the_note(askd, phone):
    asked = approval(askd)
    message = phone.shown("Deploy?")
    phone.say("Approve")
    phone.shown("not sent to anyone")
    phone.say("yes", message)
    phone.shown("not sent yet")
    assert is_open(askd, asked)
    phone.press("Note: yes", "Approve")
    assert answer(askd, asked).items() >= {"approved": True, "note": "yes"}.items()


def test_a_decline_carries_the_note(askd, phone):
    asked = ask(askd)
    phone.press("Which?", "Add a note")
    phone.say("Ask Bo", phone.shown("with your note"))
    phone.press("Note: Ask Bo", "Decline")
    assert settled(askd, asked).items() >= {"status": "declined", "reason": "Ask Bo"}.items()
    assert not phone.shown("Declined").buttons


def test_handing_a_prompt_back_does_not_read_as_refusing_it(askd, phone, tmp_path):
    asked = prompt(new_agent(askd), tmp_path, "make clean")
    assert "Decline" not in phone.shown("make clean", button="Reject").buttons
    phone.press("make clean", "Answer in Claude Code")
    assert settled(askd, asked)["status"] == "declined"
    assert not phone.shown("Left for you to answer in Claude Code").buttons


def test_a_photo_is_an_attachment(askd, phone):
    asked, photo = ask(askd), io.BytesIO()
    Image.new("RGB", (8, 8), "red").save(photo, "JPEG")
    phone.say("huge", phone.shown("Which?"), photo=bytes(10 * 2**20 + 1))
    phone.shown("10 MiB")
    phone.say("this one", phone.shown("Which?"), photo=photo.getvalue())
    given = answer(askd, asked)
    assert given["freeText"] == "this one"
    assert Path(given["attachments"][0]["path"]).read_bytes() == photo.getvalue()


def test_asking_back_shows_the_agents_reply(askd, phone):
    shim = askd.shim()
    call = shim.begin("ask_user", {"questions": [{"question": "Drop it?", "kind": "approve"}]})
    phone.press("Drop it?", "Ask back")
    phone.say("Is there a backup?", phone.shown("your question for the agent"))
    told = shim.result(call)
    assert "Is there a backup?" in json.dumps(told)
    call = shim.begin("ask_status", {"id": told["id"], "reply": "From last night."})
    phone.shown("You: Is there a backup?", "From last night.")
    phone.press("Drop it?", "Approve")
    assert shim.result(call)["answers"][0]["approved"] is True
