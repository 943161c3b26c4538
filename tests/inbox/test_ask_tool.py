"""Each input of the `ask` tool, from a real shim to Chromium and back."""

import pytest
from playwright.sync_api import expect

from tests.inbox.driving import armed, assert_not_submitted
from tests.inbox.samples import DIFF

OPTIONS = [{"id": name.lower(), "label": name} for name in ("Redis", "Disk", "Memory")]
BLOCKS = [
    {"type": "heading", "text": "Plan", "level": 1},
    {"type": "paragraph", "text": "Sessions move *out* of the database."},
    {"type": "markdown", "markdown": "It takes **two** releases."},
    {"type": "callout", "variant": "warn", "text": "Everyone is signed out once."},
    {"type": "steps", "items": ["Write to both", "Read from the cache"]},
    {"type": "option_card", "id": "later", "title": "Do it later", "description": "After the sale", "meta": "Q3"},
    {"type": "table", "headers": ["Store", "p99"], "rows": [["Redis", "2 ms"]]},
    {"type": "divider"},
    {"type": "diff", "diff": DIFF},
    {"type": "tree", "root": {"title": "Release", "children": [{"title": "Canary", "status": "active"}]}},
]


@pytest.fixture
def put(daemon, open_page):
    """Calls `ask`: the page that shows it, its id, and a function that returns its structure and text."""

    def call(**arguments):
        shim = daemon.shim("--tools", "all")
        request = shim.begin("ask", {"title": "Cache", **arguments})
        ask_id = daemon.waiting()

        def result():
            return shim.result(request), shim.reply(request)["result"]["content"][0]["text"]

        return armed(open_page(daemon.link(ask_id))), ask_id, result

    return call


def submit(page, name="Submit"):
    page.get_by_role("button", name=name).click()


def test_approve_with_a_note_required_to_reject(daemon, put):
    page, ask_id, result = put(input={"noteRequired": "on_reject", "rejectLabel": "Hold", "notePlaceholder": "Why?"})
    submit(page, "Hold")
    expect(page.locator(".question .error")).to_have_text("Add a note to say why.")
    assert_not_submitted(page, daemon, ask_id)
    page.get_by_placeholder("Why?").fill("Friday")
    submit(page, "Hold")
    assert result() == ({"action": "reject", "note": "Friday"}, 'User rejected "Cache". (note: Friday)')


def test_approve_with_a_note_always_required(daemon, put):
    page, ask_id, result = put(input={"noteRequired": "always"})
    submit(page, "Approve")
    expect(page.locator(".question .error")).not_to_be_empty()
    assert_not_submitted(page, daemon, ask_id)
    page.get_by_role("textbox", name="Note").fill("Go")
    submit(page, "Approve")
    assert result() == ({"action": "approve", "note": "Go"}, 'User approved "Cache". (note: Go)')


def test_a_card_becomes_its_choice(put):
    card = {"type": "option_card", "id": "redis", "title": "Managed Redis", "description": "Shared", "meta": "$40"}
    page, _, result = put(blocks=[card], input={"options": OPTIONS})
    expect(page.locator(".pick").first).to_contain_text("$40")
    assert page.locator(".card, .option.other").count() == 0
    page.get_by_role("radio", name="Managed Redis").check()
    submit(page)
    assert result() == ({"action": "choose", "optionId": "redis"}, 'User chose "Redis".')


def test_other_must_be_filled_in(daemon, put):
    page, ask_id, result = put(input={"options": OPTIONS, "other": {"placeholder": "Which?"}})
    page.get_by_role("radio", name="Other").check()
    submit(page)
    expect(page.locator(".question .error").first).not_to_be_empty()
    assert_not_submitted(page, daemon, ask_id)
    page.get_by_placeholder("Which?").fill("Valkey")
    submit(page)
    structure = {"action": "choose", "optionId": "__other__", "otherText": "Valkey"}
    assert result() == (structure, 'User chose "Valkey" (custom "Other").')


def test_multi_choice_keeps_to_its_bounds(put):
    page, _, result = put(input={"type": "multi_choice", "options": OPTIONS, "min": 2, "max": 2, "other": {}})
    page.get_by_role("checkbox", name="Redis").check()
    submit(page)
    expect(page.locator(".question .error")).to_have_text("Pick at least 2.")
    page.get_by_role("checkbox", name="Disk").check()
    page.get_by_label("Your own answer").fill("Tape")
    submit(page)
    expect(page.locator(".question .error")).to_have_text("Pick at most 2.")
    page.get_by_label("Your own answer").fill("")
    submit(page)
    assert result() == ({"action": "choose", "optionIds": ["redis", "disk"]}, "User selected: Redis, Disk.")


def test_text(put):
    page, _, result = put(input={"placeholder": "A name", "multiline": False, "minLength": 3, "submitLabel": "Name it"})
    page.get_by_placeholder("A name").fill("ab")
    submit(page, "Name it")
    expect(page.locator(".question .error")).to_have_text("Write at least 3 characters.")
    page.get_by_placeholder("A name").fill("sessions")
    submit(page, "Name it")
    assert result() == ({"action": "submit", "value": "sessions"}, 'User provided text: "sessions".')


def test_a_typed_form(put):
    properties = {
        "owner": {"type": "string", "title": "Owner", "format": "email"},
        "tier": {"type": "string", "title": "Tier", "enum": ["s", "l"], "enumNames": ["Small", "Large"]},
        "nodes": {"type": "integer", "title": "Nodes", "minimum": 1, "default": 3},
        "tls": {"type": "boolean", "title": "TLS"},
    }
    page, _, result = put(input={"schema": {"type": "object", "properties": properties, "required": list(properties)}})
    page.get_by_role("textbox", name="Owner").fill("ops")
    page.get_by_role("radio", name="Large").check()
    page.get_by_role("radio", name="No", exact=True).check()
    submit(page)
    expect(page.locator("#q0-error")).to_have_text("Enter an email address.")
    page.get_by_role("textbox", name="Owner").fill("ops@example.com")
    submit(page)
    assert result() == (
        {"action": "submit", "values": {"owner": "ops@example.com", "tier": "l", "nodes": 3, "tls": False}},
        "User submitted form: owner=ops@example.com, tier=l, nodes=3, tls=false.",
    )


def test_all_ten_blocks_in_compact_density(put):
    page, _, result = put(blocks=BLOCKS, options={"density": "compact", "allowCancel": False})
    for selector, text in {
        ".heading": "Plan",
        "> p.plain": "*out*",
        "> p strong": "two",
        ".callout.warn": "signed out",
        ".steps": "Write to both",
        ".card": "After the sale",
        "table": "2 ms",
        ".node.active": "Canary",
    }.items():
        expect(page.locator(f".reading {selector}")).to_contain_text(text)
    expect(page.locator(".reading hr")).to_be_visible()
    expect(page.locator(".diff ins").first).to_be_visible()
    expect(page.locator(".ask")).to_have_css("--gap", "8px")
    assert page.get_by_role("button", name="Decline").count() == 0
    submit(page, "Approve")
    assert result() == ({"action": "approve"}, 'User approved "Cache".')
