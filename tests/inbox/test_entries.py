"""What a person enters in the inbox arrives as entered, or they are told."""

import random

from playwright.sync_api import expect

from tests.inbox.driving import answers, assert_not_submitted, hold
from tests.inbox.samples import APPROVAL, asking, choice, seed
from tests.inbox.test_answering import click
from tests.support.entries import LOCALE, random_entries
from tests.support.waiting import PATIENCE


def test_what_is_typed_drafted_reloaded_and_submitted_is_what_the_agent_gets(askd, open_page):
    rng = random.Random(7)
    rounds = [random_entries(rng) for _ in range(4)]
    entries = [entry for each in rounds for entry in each]
    questions = [entry.question.model_dump() | {"id": str(at)} for at, entry in enumerate(entries)]
    ask_id = seed(askd, {"title": "Everything", "layout": "page", "questions": questions})
    page = open_page(askd.start().link(ask_id), locale=LOCALE)
    for at, (question, state, _) in enumerate(entries):
        texts = {".other" if question.options else "": state.text, ".note": state.note, ".text": state.edit}
        if state.note:
            page.locator(f"[data-name=q{at}] .note summary").dispatch_event("click")
        for suffix, text in texts.items():
            if text:
                page.locator(f'[name="q{at}{suffix}"]').fill(text)
        for pick in set(state.picks) - {"other"}:
            page.locator(f'[name=q{at}][value="{pick}"]').dispatch_event("click")
    page.reload()
    page.locator("[data-submit]").click()
    given = askd.result(ask_id, wait=PATIENCE // 4)["answers"]
    for entry, answer in zip(entries, given, strict=True):
        expected = entry.answer.model_dump(mode="json", exclude={"id"}, exclude_defaults=True)
        assert {key: answer[key] for key in expected} == expected
    expect(page.locator(".locked")).to_be_visible()
    expect(page.locator(".unsent-draft")).to_have_count(0)


def test_every_mistake_shows_at_once_in_the_pages_language(askd, open_page):
    questions = [
        {"id": "a", "kind": "number", "text": "Price?", "required": False},
        {"id": "b", "kind": "text", "text": "Day?", "format": "date", "required": False},
        {"id": "c", "kind": "text", "text": "Name?"},
    ]
    ask_id = seed(askd, {"title": "Order", "layout": "page", "questions": questions})
    page = open_page(askd.start().link(ask_id), locale="ru-RU")
    page.locator("[name=q0]").fill("1.500")
    page.get_by_role("textbox", name="Day?").fill("2030-12")
    page.locator("[data-submit]").click()
    expect(page.locator(".question > .error[id]")).to_contain_text(
        ["как 1500 или как 1,500", "год-месяц-день", "ответ"]
    )
    expect(page.locator("[aria-invalid]")).to_have_count(3)
    assert_not_submitted(page, askd, ask_id)
    page.locator("[name=q0]").fill("1,5")
    page.get_by_label("Календарь").fill("2030-12-31")
    page.locator("[name=q2]").fill("Ann")
    page.locator("[data-submit]").click()
    assert answers(askd, ask_id) == [{"value": 1.5}, {"freeText": "2030-12-31"}, {"freeText": "Ann"}]


def test_steps_mark_each_mistake_and_open_the_first(daemon, show):
    page, _ = show(asking({"question": "Price?", "kind": "number"}, {"question": "Name?"}))
    page.locator("[name=q0]").fill("1,5")
    click(page, "Review")
    click(page, "Submit")
    expect(page.locator(".tabs .invalid")).to_have_count(2)
    expect(page.locator("[name=q0]")).to_be_focused()


def test_text_in_an_unticked_other_is_not_sent(daemon, show):
    page, ask_id = show(asking(choice("Which?", "A", "B", multiSelect=True)))
    page.get_by_role("textbox", name="Your own answer").fill("C")
    page.get_by_role("checkbox", name="Other").uncheck()
    page.get_by_role("checkbox", name="A", exact=True).check()
    click(page, "Submit")
    assert answers(daemon, ask_id) == [{"selected": ["A"]}]


def test_a_note_goes_with_a_decline_and_a_reason_with_a_rejection(daemon, show):
    page, first = show(APPROVAL)
    page.get_by_text("Add a note").click()
    page.get_by_role("textbox", name="Note").fill("Ask the DBA")
    click(page, "Decline")
    click(page, "Decline to answer")
    assert daemon.result(first, wait=PATIENCE // 4)["reason"] == "Ask the DBA"

    page, second = show(APPROVAL)
    click(page, "Decline")
    page.keyboard.type("No backup")
    page.keyboard.press("Escape")
    expect(page.locator("#reason")).to_be_visible()
    click(page, "Reject")
    assert answers(daemon, second) == [{"approved": False, "note": "No backup"}]


def test_what_you_had_typed_has_the_last_characters(daemon, show):
    page, ask_id = show("Why?")
    page.keyboard.type("Half")
    loading = hold(page, "**/*context=no")
    daemon.agent("POST", f"/api/v1/asks/{ask_id}/cancel")
    route = loading()
    response = route.fetch()
    page.keyboard.type(" more")
    on_page = page.locator("[name=q0]").input_value()
    route.fulfill(response=response)
    expect(page.locator(".unsent-draft .user-text")).to_have_text(on_page)
