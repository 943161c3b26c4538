"""A guest has no token, and gets a diagram's picture all the same."""

import pytest
from playwright.sync_api import expect


def test_a_guest_sees_a_diagram(agent, open_page):
    pytest.importorskip("mermaidx")
    source = "# Route\n\n```mermaid\ngraph LR\n A[Lisbon] --> B[Porto]\n```\n\n## Anything else?"
    page = open_page(agent.call("create_form", {"source": source})["url"])
    expect(page.locator(".picture .light")).to_be_visible(timeout=60_000)
