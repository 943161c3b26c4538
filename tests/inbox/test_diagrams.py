"""Diagrams, and pictures that a browser cannot show by itself."""

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.inbox.driving import archived
from tests.render.test_images import saved

CONTEXT = "```mermaid\ngraph LR\n A[Client] --> B[Cache]\n```\n\n```mermaid\nnot a diagram\n```"


def test_a_diagram_follows_its_source_in_the_pages_colours(daemon, show):
    pytest.importorskip("mermaidx")
    page, ask_id = show({"question": "Go?", "kind": "approve", "context": CONTEXT})
    expect(page.locator(".undrawn pre")).to_be_visible(timeout=60_000)
    expect(page.get_by_text("A[Client]")).to_be_hidden()
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator(".picture img:visible")).to_have_class(scheme)
    assert page.locator(".picture .light").evaluate("image => image.naturalWidth") > 100
    page.get_by_text("Diagram source").first.click()
    expect(page.get_by_text("A[Client]")).to_be_visible()
    assert "data:image/svg+xml" in daemon.owner("GET", f"/ui/asks/{ask_id}").text
    daemon.answer(ask_id, approved=True)
    assert "Diagram source" in archived(daemon, ask_id)
    assert daemon.http("POST", f"/diagrams/{'0' * 64}", b"graph LR\n A").status == 404


def test_a_heic_photo_has_a_thumbnail_and_a_damaged_one_says_so(show):
    page, _ = show({"question": "What do you see?"})
    photo = saved(Image.new("RGB", (64, 64), "red"), "HEIF")
    files = {"whole.heic": photo, "cut.heic": photo[:100]}
    page.set_input_files(
        "[type=file]", [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    )
    expect(page.locator(".files img")).to_have_js_property("naturalWidth", 64)
    expect(page.locator("[data-file-error]")).to_contain_text("cut.heic: Attached as a file")
