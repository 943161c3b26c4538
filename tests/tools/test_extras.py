"""Attachments, comments, edits, pictures and asking back, as the agent meets them."""

import base64
import io
import json
import os
import random
from pathlib import Path

import pytest
from PIL import Image

from tests.support.shim import ERAS
from tests.support.waiting import until


def picture(size=(40, 30), kind="PNG", noise=False, **options):
    pixels = random.Random(1).randbytes(size[0] * size[1] * 3) if noise else None
    image = Image.frombytes("RGB", size, pixels) if pixels else Image.new("RGB", size, "red")
    data = io.BytesIO()
    image.save(data, kind, **options)
    return data.getvalue()


def upload(sandbox, ask_id, name, data):
    return sandbox.owner("POST", f"/api/v1/asks/{ask_id}/attachments?name={name}", data)


def attach(sandbox, ask_id, files):
    return [upload(sandbox, ask_id, name, data).json["id"] for name, data in files.items()]


@pytest.mark.parametrize("era", ERAS)
def test_images_arrive_as_images_text_as_text_and_the_rest_by_path(shared, era):
    shim = shared.shim(era=era)
    call = shim.ask(f"What do you see, {era}?")
    ask_id = shared.waiting(f"What do you see, {era}?")
    sideways = Image.Exif()
    sideways[0x0112] = 6
    files = {
        "huge.png": picture((3000, 1000), noise=True),
        "photo.txt": picture(kind="JPEG", exif=sideways),
        "log.png": "Größe\r\n".encode("utf-16"),
        "..%2F..%2Fdump.bin": b"\0\1\2",
    }
    shared.answer(ask_id, attachments=attach(shared, ask_id, files))

    result = shim.reply(call)["result"]
    assert "structuredContent" not in result
    text, *images = result["content"]
    sent = [base64.b64decode(item["data"]) for item in images]
    assert [Image.open(io.BytesIO(data)).size for data in sent] == [(1568, 523), (30, 40)]
    assert max(map(len, sent)) <= 700_000
    assert [item["mimeType"] for item in images] == ["image/jpeg"] * 2
    entries = json.loads(text["text"])["answers"][0]["attachments"]
    assert [entry["kind"] for entry in entries] == ["image", "image", "text", "file"]
    assert entries[2]["text"] == "Größe\r\n"
    for entry, data in zip(entries, files.values(), strict=True):
        path = Path(entry["path"])
        assert (path.read_bytes(), path.parents[2].name) == (data, ask_id)
        assert os.name == "nt" or path.stat().st_mode & 0o077 == 0


def test_attachments_are_the_owners_cannot_run_and_go_with_their_ask(shared):
    ask_id, other = shared.ask("Files?"), shared.ask("Other files?")
    (file_id,) = attach(shared, ask_id, {"page.html": b"<script>alert(1)</script>"})
    path = f"/api/v1/asks/{ask_id}/attachments/{file_id}"
    served = shared.owner("GET", path)
    assert served.headers["Content-Type"] == "application/octet-stream"
    assert served.headers["Content-Disposition"].startswith("attachment")
    assert "sandbox" in served.headers["Content-Security-Policy"]
    assert shared.agent("GET", path).status == 403
    borrowed = {"answers": [{"id": "q1", "attachments": [file_id]}]}
    assert shared.owner("POST", f"/api/v1/asks/{other}/answer", borrowed).status == 400

    stored = Path(shared.answer(ask_id, attachments=[file_id])["answers"][0]["attachments"][0]["path"])
    assert [shared.owner("DELETE", path).status, upload(shared, ask_id, "late", b"x").status] == [409, 409]
    assert shared.owner("DELETE", f"/ui/asks/{ask_id}").status < 300
    until(lambda: not stored.exists(), "the file to go")


def test_the_limits_on_attachments(shared):
    ask_id = shared.ask("Many files?")
    assert "10 MiB" in upload(shared, ask_id, "big", bytes(10 * 2**20 + 1)).json["error"]
    ids = attach(shared, ask_id, {"big": bytes(10 * 2**20), **dict.fromkeys("abcdefghi", b"x")})
    assert "at most 10" in upload(shared, ask_id, "more", b"x").json["error"]
    shared.owner("DELETE", f"/api/v1/asks/{ask_id}/attachments/{ids[0]}")
    assert upload(shared, ask_id, "more", b"x").status == 201


def test_a_dialect_with_no_room_for_extras_refuses_them(shared):
    shim = shared.shim("--tools=ask", "--wait-budget=0")
    ask_id = shim.call("ask", {"title": "Plain?"})["id"]
    commented = {"answers": [{"id": "q1", "approved": True}], "comments": [{"text": "a", "quote": "b"}]}
    assert upload(shared, ask_id, "a", b"x").status == 400
    assert shared.owner("POST", f"/api/v1/asks/{ask_id}/answer", commented).status == 400
    assert shared.owner("POST", f"/api/v1/asks/{ask_id}/messages", {"text": "Why?"}).status == 400


def test_rejecting_with_comments_is_a_code_review(shared):
    comments = [
        {"text": "Why?", "quote": "drop it"},
        {"text": "Keep this", "quote": "a\nb", "file": "x.py", "side": "old", "startLine": 3, "endLine": 4},
    ]
    ask_id = shared.ask({"question": "Merge?", "kind": "approve"})
    path = f"/api/v1/asks/{ask_id}/answer"
    rejection = {"answers": [{"id": "q1", "approved": False}]}
    assert shared.owner("POST", path, rejection | {"comments": [comments[1] | {"endLine": 2}]}).status == 400
    shared.owner("POST", path, rejection | {"comments": comments})
    assert (shared.result(ask_id)["approved"], shared.result(ask_id)["comments"]) == (False, comments)


@pytest.mark.parametrize(
    ("sent", "final", "edited"),
    [(None, "rm a\r\nrm b", False), ("rm a\nrm b", "rm a\r\nrm b", False), ("rm a", "rm a", True)],
)
def test_an_approval_returns_the_final_text_and_whether_it_changed(shared, sent, final, edited):
    ask_id = shared.ask({"question": "Run?", "editable": "rm a\r\nrm b"})
    emptied = {"answers": [{"id": "q1", "approved": True, "text": " "}]}
    assert shared.owner("POST", f"/api/v1/asks/{ask_id}/answer", emptied).status == 400
    result = shared.answer(ask_id, approved=True, text=sent)
    assert (result["answers"][0]["text"], result["answers"][0]["edited"]) == (final, edited)
    assert ("edited" in result["message"]) is edited


def test_asking_back_ends_the_wait_but_not_the_ask_and_survives_a_crash(askd):
    shim = askd.shim("--wait-budget", "3600")
    call = shim.ask("Which?", options=["A", "B"])
    ask_id = askd.waiting()
    for _ in range(2):
        askd.owner("POST", f"/api/v1/asks/{ask_id}/messages", {"text": "What does B cost?", "key": "once"})
    opened = shim.result(call)
    assert (opened["status"], opened["userMessage"]) == ("open", "What does B cost?")
    assert shim.call("ask_status", {"id": ask_id}) == opened  # said again until it is replied to

    call = shim.begin("ask_status", {"id": ask_id, "reply": "$5 a month"})
    until(lambda: len(askd.details(ask_id)["conversation"]) == 2, "the reply")
    askd.await_successor(askd.kill())
    askd.answer(askd.waiting(), selected=["B"])
    assert shim.result(call)["conversation"] == [
        {"author": "person", "text": "What does B cost?"},
        {"author": "agent", "text": "$5 a month"},
    ]


def test_a_message_sent_while_the_agent_is_replying_is_not_lost(shared):
    shim = shared.shim()
    call = shim.ask("Two in a row?")
    path = f"/api/v1/asks/{shared.waiting('Two in a row?')}/messages"
    shared.owner("POST", path, {"text": "one"})
    opened = shim.result(call)
    shared.owner("POST", path, {"text": "two"})
    assert shim.call("ask_status", {"id": opened["id"], "reply": "to one"})["userMessage"] == "two"
    assert "userMessage" not in shim.call("ask_status", {"id": opened["id"], "reply": "to two", "wait": False})


def test_a_script_cannot_be_asked_back(shared):
    assert shared.owner("POST", f"/api/v1/asks/{shared.ask('Script?')}/messages", {"text": "Why?"}).status == 400


def show(source):
    option = {"label": "A", "preview": f"![mock-up]({source})"}
    return "ask_user", {"question": "Like it?", "options": [option], "wait": False}


def test_a_picture_in_the_project_is_read_when_asked_and_a_remote_one_never(shared):
    (shared.project / "mock up.png").write_bytes(picture())
    inline = "data:image/gif;base64," + base64.b64encode(picture(kind="GIF")).decode()
    context = f"![a](<mock up.png>) ![b]({inline}) ![c](https://example.com/c.png) `![d](none.png)`"
    ask_id = shared.shim().call("ask_user", {"question": "?", "context": context, "wait": False})["id"]
    (shared.project / "mock up.png").unlink()
    page = shared.owner("GET", f"/ui/asks/{ask_id}").text
    assert [part[:14] for part in page.split('<img src="')[1:]] == ["data:image/png", "data:image/gif"]


@pytest.mark.skipif(os.name == "nt", reason="makes a symbolic link")
def test_nothing_else_on_the_disk_can_be_read_as_a_picture(shared):
    outside = shared.root / "outside.png"
    outside.write_bytes(picture())
    (shared.project / "link.png").symlink_to(outside)
    (shared.project / "secret.png").write_text("PASSWORD=1")
    (shared.project / "inside.png").write_bytes(picture())
    shim = shared.shim()
    for source in ("../outside.png", "%2E%2E/outside.png", outside, "link.png", "//host/share/a.png", "a%00.png"):
        assert "outside the project" in shim.refusal(*show(source))
    assert "not a PNG" in shim.refusal(*show("secret.png"))
    page = shared.owner("GET", f"/ui/asks/{shim.call(*show('missing.png'))['id']}").text
    assert "Image not found: mock-up (<code>missing.png</code>)" in page
    remote = shared.shim("--url", shared.url, env={"ASKD_TOKEN": shared.token("agent")})
    assert "inline" in remote.refusal(*show("inside.png"))
    plan = remote.call("ask_user", {"question": "?", "context": "![](inside.png)", "wait": False})
    assert "Image not found (<code>inside.png" in shared.owner("GET", f"/ui/asks/{plan['id']}").text
    (shared.root / "home/private.png").write_bytes(picture())
    assert "outside the project" in shared.shim(cwd=shared.root / "home").refusal(*show("private.png"))
