"""What only a browser can tell of a context: where its words end up."""

from playwright.sync_api import expect

from tests.inbox.test_every_page import faults_on

FILLER = "\n\n".join(["Text"] * 80)
ARGUMENTS = {
    "context": f"[Skip](#the-end) `a   b` `a b`\n\nusers היא טבלה ישנה\n\n2024. Year\n\n{FILLER}\n\n## The end",
    "questions": [{"question": "Which?", "options": ["למחוק?", {"label": "B", "preview": "Name   Size\nb.py      1"}]}],
}


def test_spaces_directions_and_links_to_headings(show):
    page, _ = show(ARGUMENTS)
    wide, narrow = (code.bounding_box()["width"] for code in page.locator(".reading code").all())
    assert wide > narrow + 10
    expect(page.get_by_text("users היא")).to_have_css("direction", "rtl")
    expect(page.get_by_text("למחוק?")).to_have_css("direction", "rtl")
    expect(page.locator(".preview pre")).to_have_css("white-space", "pre")
    assert faults_on(page) == []
    address = page.url
    page.get_by_role("link", name="Skip", exact=True).click()
    expect(page.get_by_role("heading", name="The end")).to_be_in_viewport()
    assert page.url == address
