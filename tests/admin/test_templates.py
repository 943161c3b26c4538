"""The template editor keeps what is typed, what others saved, and an ask's pictures."""
# ruff: noqa: F811

import json
import os

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.admin.test_pages import daemon, template_file, visit  # noqa: F401


def stored(askd, name):
    return json.loads(template_file(askd, name).read_text())


@pytest.mark.parametrize("path", ["/admin/templates/deploy-confirm", "/admin/new-template"])
def test_edits_outlast_navigation_and_a_reload_until_they_are_discarded(visit, path):
    page = visit(path)
    spec = page.get_by_label("Spec")
    original = spec.input_value()
    spec.fill('{"title": "Half')
    page.get_by_role("link", name="Delivery").click()
    expect(page.locator("main h1")).to_have_text("Delivery")
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(spec).to_have_value('{"title": "Half')
    page.get_by_role("button", name="Discard my edits").click()
    expect(spec).to_have_value(original)
    expect(page.get_by_role("button", name="Discard my edits")).to_be_hidden()


def test_a_newer_version_is_replaced_only_when_the_owner_says_so(daemon, visit):
    page = visit("/admin/templates/pick-region")
    page.get_by_label("Title").fill("Mine")
    template_file(daemon, "pick-region").write_text('{"title": "Theirs", "spec": {}}')
    page.reload()  # the restored edits are still those of the older version
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#spec-error")).to_contain_text("changed or deleted")
    assert stored(daemon, "pick-region")["title"] == "Theirs"
    page.get_by_role("button", name="Save mine anyway").click()
    page.get_by_role("link", name="Mine").click()
    expect(page.get_by_label("Title")).to_have_value("Mine")
    expect(page.get_by_role("button", name="Discard my edits")).to_be_hidden()


def test_a_template_keeps_its_pictures_for_other_projects(daemon, visit, tmp_path):
    for name, size in (("one", 450), ("two", 8)):  # the first is too large to fit in a context
        (tmp_path / name).mkdir()
        Image.frombytes("RGB", (size, size), os.urandom(size * size * 3)).save(tmp_path / name / "mock up.png")
    context = "![Mock-up](<mock up.png>)"

    def width_shown(title, tool, project, **arguments):
        daemon.shim("--tools", "all", cwd=project).begin(tool, {"title": title, **arguments})
        ask_id = daemon.waiting(title)
        page.goto(f"{daemon.url}/asks/{ask_id}")
        return ask_id, page.get_by_alt_text("Mock-up").evaluate("img => img.decode().then(() => img.naturalWidth)")

    page = visit("/admin")
    ask_id, _ = width_shown("Look", "ask_user", tmp_path / "one", context=context, questions=["Good?"])
    for path in (f"/admin/new-template?from={ask_id}", "/admin/templates/look"):
        page.goto(daemon.url + path)
        expect(page.frame_locator("iframe").get_by_alt_text("Mock-up")).to_be_visible()
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.locator(".item code", has_text="look")).to_be_visible()
    for tool in ("ask_user", "ask"):
        assert width_shown(f"By {tool}", tool, tmp_path, template="look")[1] == 450
    assert width_shown("Own", "ask_user", tmp_path / "two", template="look", context=context)[1] == 8

    daemon.owner("PUT", "/ui/admin/templates/look", {"spec": '{"title": "Plain"}'})
    assert "pictures" not in stored(daemon, "look")
