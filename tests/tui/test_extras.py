"""Edits, asking back and pictures, in tmux and in what the commands print."""

import pytest

from tests.support.screen import needs
from tests.tui.driving import answering

PICTURES = "![Mock-up](data:image/png;base64,QUJDREVG) ![](data:image/svg+xml,%3Csvg%20id='f(1)'%3EQUJD)"
SCRIPT = {"context": PICTURES, "questions": [{"question": "Run?", "editable": "cd /tmp\u202e\r\nrm -r a"}]}
NAMED = ("▣ Mock-up (image/png) ▣ (image/svg+xml)", "cannot show pictures", "To comment or attach")


def asked_by_a_model(sandbox):
    shim = sandbox.shim("--wait-budget", "3600")
    call = shim.begin("ask_user", SCRIPT)
    return shim, call, sandbox.waiting("Run?")


@needs("tmux")
def test_editing_and_asking_back_on_the_full_screen(shared):
    shim, call, ask = asked_by_a_model(shared)
    with answering(shared, ask) as terminal:
        terminal.sees("1 ▏ cd /tmp⟨U+202E⟩\n2 ▏ rm -r a", f"askd open {ask[:8]}\n", *NAMED)
        assert "QUJD" not in terminal.screen
        terminal.press("e", "ll", "Enter")
        terminal.sees("(edited)", "rm -r all")
        terminal.press("u", "e", "b", "M-Enter", "ls")
        terminal.sees("cd /tmp?\nrm -r ab\nls")
        terminal.press("C-r", "Why?", "Enter")
        assert shim.result(call)["userMessage"] == "Why?"
        terminal.sees("You\n│ Why?", "No reply yet", "e Edit")
        terminal.press("Tab", "half a")
        call = shim.begin("ask_status", {"id": ask, "reply": "It is **stale**."})
        terminal.sees("│ It is stale.", "Note> half a", "3 ▏ ls")
        terminal.press(" note", "Tab", "1", "Enter")
        terminal.sees("Check your answers", "2 ▏ rm -r ab")
        assert shared.result(ask)["status"] == "open"
        terminal.press("y")
        (answer,) = shim.result(call)["answers"]
    assert (answer["text"], answer["edited"], answer["note"]) == (
        "cd /tmp\u202e\r\nrm -r ab\r\nls",
        True,
        "half a note",
    )


@needs("tmux")
def test_editing_and_asking_back_in_plain_prompts(shared):
    shim, call, ask = asked_by_a_model(shared)
    with answering(shared, ask, "--plain", rows=100) as terminal:
        terminal.sees("cd /tmp⟨U+202E⟩", "1>", *NAMED)
        for line in ("/edit", "oops", ".", "/restore", "/edit 9", "/edit 2", "/quit", "", "ls", ".", "/edit 1", "."):
            terminal.press(line, "Enter")
        terminal.press("/ask Why?", "Enter")
        assert shim.result(call)["userMessage"] == "Why?"
        terminal.sees("from 1 to 2", "No reply yet")
        terminal.press("1")
        call = shim.begin("ask_status", {"id": ask, "reply": "It is stale."})
        terminal.sees("│ It is stale.\n1>")
        terminal.press("Enter")
        terminal.sees("Approve\n   Text to approve (edited)\n   1 ▏ /quit", "(y/n)>")
        assert "QUJD" not in terminal.screen
        terminal.press("y", "Enter")
        assert shim.result(call)["answers"][0]["text"] == "/quit\r\n\r\nls"


def test_show_and_wait_give_the_final_text_and_all_that_came_with_it(shared):
    shim, call, ask = asked_by_a_model(shared)
    shared.owner("POST", f"/api/v1/asks/{ask}/messages", {"text": "Why?"})
    shim.result(call)
    shim.call("ask_status", {"id": ask, "reply": PICTURES, "wait": False})
    before = shared.run("show", ask).stdout
    assert "Text to approve:\n    | cd /tmp⟨U+202E⟩\n    | rm -r a" in before
    assert f"askd open {ask}" in before

    file = shared.owner("POST", f"/api/v1/asks/{ask}/attachments?name=log.txt", b"x").json["id"]
    comment = {"text": "Keep it", "quote": "a", "file": "x.py", "side": "old", "startLine": 3, "endLine": 4}
    answer = {"id": "q1", "approved": True, "text": "ls\npwd", "attachments": [file]}
    sent = shared.owner("POST", f"/api/v1/asks/{ask}/answer", {"answers": [answer], "comments": [comment]}).json
    after, waited = shared.run("show", ask).stdout, shared.run("wait", ask)
    assert "approved\n  Edited text:\n    | ls\n    | pwd" in after
    assert (waited.returncode, waited.stdout, "after an edit" in waited.stderr) == (0, "ls\npwd\n", True)
    for output in (after, waited.stderr):
        assert f"Attachment: log.txt ({sent['answers'][0]['attachments'][0]['path']})" in output
        assert "Comment on x.py:3-4 (old):\n  | a\n  Keep it" in output
        assert "Person:\n  Why?" in output
        assert "Agent:\n  ![Mock-up](data:image/png,…) ![](data:image/svg+xml,…)" in output
    assert "QUJD" not in before + after + waited.stderr


@pytest.mark.parametrize(("approved", "printed"), [(True, (0, "ls\n")), (False, (1, "rejected\n"))])
def test_a_script_gets_the_text_only_if_it_is_approved(shared, approved, printed):
    ask = shared.ask({"question": f"List? {PICTURES}", "editable": "ls"})
    shared.answer(ask, approved=approved)
    waited = shared.run("wait", ask)
    assert (waited.returncode, waited.stdout, waited.stderr) == (*printed, "")
