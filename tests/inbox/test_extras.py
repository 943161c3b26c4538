"""Asking back, attachments, pictures and repeat questions."""

import base64
import csv
import io
import json

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.inbox.driving import answers, archived, armed, assert_not_submitted, press
from tests.inbox.samples import APPROVAL, asking, choice
from tests.inbox.test_every_page import faults_on

GIVE = """(target, [type, name, bytes]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], name));
    const init = {bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data};
    target.dispatchEvent(type === "paste" ? new ClipboardEvent(type, init) : new DragEvent(type, init));
}"""


def picture(width=60):
    data = io.BytesIO()
    Image.new("RGB", (width, 40), "teal").save(data, "PNG")
    return data.getvalue()


def give(page, how, name, data):
    page.locator(".question").first.evaluate(GIVE, [how, name, list(data)])


def exported(daemon):
    (row,) = csv.DictReader(io.StringIO(daemon.owner("GET", "/ui/history/export.csv").text.lstrip("\ufeff")))
    return row


def test_asking_back_keeps_the_draft_and_the_focus(daemon, shim, call):
    page, ask_id, request_id = call(asking(choice("Which plan?", "A", "B")))
    press(page, "2", "a")
    page.keyboard.type("What does B cost?")
    page.reload()
    box = page.get_by_role("textbox", name="Ask the agent")
    expect(box).to_have_value("What does B cost?")
    box.press("Control+Enter")
    assert shim.result(request_id)["userMessage"] == "What does B cost?"
    expect(page.get_by_role("log")).to_contain_text("Waiting for a reply")
    expect(box).to_have_value("")
    press(page, "Control+Enter")
    assert_not_submitted(page, daemon, ask_id)

    page.keyboard.type("And")
    request_id = shim.begin("ask_status", {"id": ask_id, "reply": "About **$5**"})
    expect(page.locator(".thread strong")).to_have_text("$5")
    expect(page.get_by_role("log")).not_to_contain_text("Waiting for a reply")
    expect(box).to_be_focused()
    expect(box).to_have_value("And")
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_text("This message has not been sent.")).to_be_in_viewport()
    assert_not_submitted(page, daemon, ask_id)
    assert faults_on(page) == []
    page.get_by_role("button", name="Discard").click()
    page.get_by_role("button", name="Submit").click()
    (answer,) = shim.result(request_id)["answers"]
    assert (answer["selected"], answer.get("note")) == (["B"], None)
    expect(page.locator(".thread-message")).to_have_count(2)
    assert "<strong>$5</strong>" in archived(daemon, ask_id)
    assert exported(daemon)["conversation"] == "person: What does B cost?\n\nagent: About **$5**"


@pytest.mark.parametrize("device", [{}], ids=["desktop"])
@pytest.mark.parametrize(("keys", "place"), [(("1", "Enter"), "note"), (("d", "Control+Enter"), "reason")])
def test_an_unsent_message_stops_the_answer_until_it_is_moved(daemon, shim, call, keys, place):
    page, ask_id, request_id = call(APPROVAL)
    press(page, "a")
    page.keyboard.type("after the backup\n")
    press(page, "Escape", *keys)
    expect(page.get_by_role("textbox", name="Ask the agent")).to_be_focused()
    press(page, "Escape", "Control+Enter")  # the Approve that was stopped is forgotten
    assert_not_submitted(page, daemon, ask_id)
    page.get_by_role("button", name=f"Move to the {place}").click()
    expect(page.locator("#unsent")).to_be_hidden()
    assert_not_submitted(page, daemon, ask_id)
    press(page, "Escape", *keys)
    result = shim.result(request_id)
    assert (result if place == "reason" else result["answers"][0])[place] == "after the backup"


def test_files_are_pasted_dropped_and_picked_and_follow_the_draft(daemon, shim, call, open_page, device):
    page, ask_id, request_id = call(asking({"question": "What do you see?"}))
    give(page, "paste", "shot.png", picture())
    give(page, "drop", "wrong.txt", b"no")
    expect(page.locator(".files img")).to_have_js_property("naturalWidth", 60)  # its arrival moves the buttons
    page.get_by_role("button", name="Remove wrong.txt").click()
    expect(page.locator(".files li")).to_have_text(["shot.png"])
    with page.expect_file_chooser() as chooser:
        press(armed(page), "f")
    chooser.value.set_files([{"name": "<b>&.log", "mimeType": "text/plain", "buffer": b"boom"}])
    expect(page.locator("[data-file]")).to_have_count(2)

    other = open_page(daemon.link(ask_id), **device)
    expect(other.locator("[data-file]")).to_have_text(["shot.png", "<b>&.log"])
    expect(other.locator(".files img")).to_have_js_property("naturalWidth", 60)
    assert faults_on(other) == []
    other.get_by_role("button", name="Submit").click()
    text, image = shim.reply(request_id)["result"]["content"]
    assert image["type"] == "image"
    assert [file.get("text") for file in json.loads(text["text"])["answers"][0]["attachments"]] == [None, "boom"]
    expect(page.locator(".locked .files img")).to_have_js_property("naturalWidth", 60)
    assert "&lt;b&gt;&amp;.log" in archived(daemon, ask_id)
    assert exported(daemon)["attachments"] == "shot.png\n<b>&.log"


def test_a_submit_waits_for_uploads_and_stops_if_one_fails(daemon, show):
    page, ask_id = show(APPROVAL)
    held = []
    page.route("**/attachments?*", lambda route: held.append(route))

    def approve_while_uploading():
        with page.expect_request("**/attachments?*"):
            give(page, "paste", "a.txt", b"a")
        page.get_by_role("button", name="Approve").click()
        expect(page.get_by_text("Uploading")).to_be_visible()
        return held.pop()

    approve_while_uploading().fulfill(status=507, json={"error": "The disk is full."})
    expect(page.locator("[data-file-error]")).to_have_text("a.txt: The disk is full.")
    expect(page.get_by_role("button", name="Approve")).to_be_enabled()
    assert_not_submitted(page, daemon, ask_id)
    page.evaluate("""() => {
        const clipboardData = new DataTransfer();
        clipboardData.items.add(new File([new Uint8Array(10 * 2 ** 20 + 1)], "big"));
        document.body.dispatchEvent(new ClipboardEvent("paste", {bubbles: true, clipboardData}));
    }""")
    expect(page.locator("[data-file-error]")).to_have_text("big is over 10 MiB.")
    approve_while_uploading().continue_()
    expect(page.locator(".locked .files")).to_have_text("a.txt")
    assert answers(daemon, ask_id)[0]["approved"] is True


def test_pictures_fit_the_page_and_its_archive(daemon, call):
    image = f"![Mock-up](data:image/png;base64,{base64.b64encode(picture(2000)).decode()})"
    page, ask_id, _ = call(asking(choice("Which?", {"label": "A", "preview": image}, "B"), context=image))
    expect(page.get_by_role("img", name="Mock-up")).to_have_count(2)
    assert faults_on(page) == []
    saved = page.context.new_page()
    saved.set_content(archived(daemon, ask_id))
    expect(saved.get_by_role("img", name="Mock-up").first).to_have_js_property("naturalWidth", 2000)


def test_one_key_fills_in_the_earlier_answer(daemon, shim, call):
    questions = asking(choice("Which cache?", "None", "Redis"), {"question": "How many?", "kind": "number"})
    request_id = shim.begin("ask_user", questions)
    daemon.answer(daemon.waiting(), {"id": "q1", "selected": ["Redis"]}, {"id": "q2", "value": 0})
    shim.result(request_id)

    page, ask_id, request_id = call(questions)
    expect(page.locator(".previous-answer").first).to_contain_text("Redis")
    assert faults_on(page) == []
    page.evaluate("""() => {
        dispatchEvent(new Event("focus"));
        document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "p", code: "KeyP", bubbles: true}));
    }""")
    expect(page.get_by_role("radio", name="Redis")).not_to_be_checked()
    press(armed(page), "p", "ArrowRight")
    page.get_by_role("button", name="Fill in").click()
    assert_not_submitted(page, daemon, ask_id)
    press(page, "Control+Enter", "Control+Enter")
    first, second = shim.result(request_id)["answers"]
    assert (first["selected"], second["value"]) == (["Redis"], 0)


def test_an_earlier_approval_is_not_offered_for_another_context(daemon):
    def asked(context):
        return daemon.ask({"question": "Run this?", "kind": "approve", "context": context})

    daemon.answer(asked("ls /tmp"), approved=True)
    assert "data-prefill" not in daemon.owner("GET", f"/ui/asks/{asked('DROP DATABASE prod')}").text
    assert "data-prefill" in daemon.owner("GET", f"/ui/asks/{asked('ls /tmp')}").text


def test_an_earlier_approval_is_offered_only_for_the_same_text(daemon, show):
    daemon.answer(daemon.ask({"question": "Run?", "editable": "ls"}), approved=True)
    other_id = daemon.ask({"question": "Run?", "editable": "rm x"})
    assert "data-prefill" not in daemon.owner("GET", f"/ui/asks/{other_id}").text
    page, ask_id = show({"question": "Run?", "editable": "ls"})
    press(armed(page), "p")
    expect(page.get_by_role("button", name="Approve")).to_be_focused()
    assert_not_submitted(page, daemon, ask_id)


def test_a_file_attached_while_the_daemon_is_down_goes_with_the_answer(askd, open_page):
    ask_id = askd.ask(APPROVAL)
    page = armed(open_page(askd.link(ask_id)))
    askd.kill()
    files = [{"name": name, "mimeType": "text/plain", "buffer": b"log"} for name in ("a.txt", "b.txt", "c.txt")]
    page.locator("[type=file]").set_input_files(files)
    expect(page.locator(".files li")).to_contain_text(["Waiting for askd"] * 3)
    page.get_by_role("button", name="Remove b.txt").click()
    page.get_by_role("button", name="Approve").click()
    askd.start()
    expect(page.locator(".locked .files li")).to_have_text(["a.txt", "c.txt"])
    assert [file["name"] for file in answers(askd, ask_id)[0]["attachments"]] == ["a.txt", "c.txt"]
