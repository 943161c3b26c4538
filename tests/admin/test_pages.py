"""The pages under /admin, in Chromium."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from ask_daemon.config.settings import KEYS
from ask_daemon.web.admin.sign_in import Failures
from tests.inbox.samples import APPROVAL
from tests.inbox.test_ask_tool import BLOCKS, OPTIONS
from tests.inbox.test_every_page import AXE, LONG, SIDEWAYS, VIOLATIONS
from tests.support.sandbox import Sandbox
from tests.support.waiting import until

ADMIN_TOKEN = "a-long-admin-token"


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("admin")) as askd:
        yield askd.configure(adminToken=ADMIN_TOKEN).start()


@pytest.fixture
def visit(daemon, open_page):
    def signed_in(path, **options):
        page = open_page(daemon.link(), **options)
        page.wait_for_selector("main h1")
        page.goto(daemon.url + path)
        page.wait_for_selector(".admin-tabs")
        return page

    return signed_in


def template_file(daemon, name):
    return Path(daemon.runtime["data"]) / "templates" / f"{name}.json"


def test_only_the_admin_token_signs_in(daemon, open_page):
    page = open_page(f"{daemon.url}/admin/templates")
    box = page.get_by_label("admin token")
    box.fill(daemon.token("agent"))
    box.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not the admin token")
    box.fill(ADMIN_TOKEN)
    box.press("Enter")
    expect(page.locator("main h1")).to_have_text("Templates")
    assert ADMIN_TOKEN not in page.evaluate("JSON.stringify(localStorage)")
    for path in ("live", "settings", "templates"):
        assert daemon.agent("GET", f"/ui/admin/{path}").status == 403


def test_ten_failures_stop_further_attempts(askd):
    tokens = [*["wrong"] * 11, askd.token("owner")]
    statuses = [askd.http("POST", "/ui/admin/signin", {"token": token}).status for token in tokens]
    assert statuses == [*[401] * 10, 429, 429]


def test_failures_lapse_after_a_minute():
    failures = Failures()
    for second in range(10):
        failures.add(second)
    assert [failures.seconds_to_wait(now) for now in (10, 59.5, 60)] == [50, 1, 0]


def test_an_ask_appears_live_and_can_be_cancelled(daemon, visit):
    page = visit("/admin")
    ask_id = daemon.ask("Cancel me?")
    row = page.locator(".item", has_text="Cancel me?")
    row.get_by_role("button", name="Cancel").click()
    expect(row).to_have_count(0)
    assert daemon.result(ask_id)["status"] == "cancelled"


def test_from_the_history_to_a_record_to_a_template(daemon, visit):
    daemon.answer(daemon.ask(APPROVAL | {"title": "Rotate the keys"}), approved=False, note="Not on Friday")
    page = visit("/admin/history")
    page.get_by_role("searchbox").fill("rotate")
    expect(page).to_have_url(f"{daemon.url}/admin/history?q=rotate")
    page.locator(".record", has_text="Rotate the keys").click()
    expect(page.locator("[data-spec]")).to_contain_text('"title": "Rotate the keys"')
    expect(page.locator("[data-response]")).to_contain_text('"approved": false')
    frame = page.frame_locator("iframe")
    expect(frame.locator(".answer-note")).to_contain_text("Not on Friday")
    expect(frame.locator(".banner")).to_have_css("display", "flex")

    page.get_by_role("link", name="Save this ask as a template").click()
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".item code", has_text="rotate-the-keys")).to_be_visible()
    assert daemon.details(daemon.ask({"template": "rotate-the-keys"}))["title"] == "Rotate the keys"


def test_an_ask_of_another_dialect_is_converted(daemon, visit):
    question = {"id": "db", "header": "DB", "text": "Which store?", "type": "single"}
    options = [{"value": "pg", "label": "PostgreSQL"}, {"value": "lite", "label": "SQLite"}]
    daemon.shim("--tools", "all").begin("ask_user_question_plus", {"questions": [question | {"options": options}]})
    page = visit(f"/admin/new-template?from={daemon.waiting()}")
    expect(page.frame_locator("iframe").locator(".pick .label")).to_have_text(["PostgreSQL", "SQLite"])


def test_settings(daemon, visit):
    page = visit("/admin/settings")
    assert sorted(page.locator(".setting label").all_inner_texts()) == sorted(KEYS)
    assert ADMIN_TOKEN not in page.content()
    expect(page.locator("#port")).to_be_disabled()
    expect(page.locator("#port-help")).to_contain_text("Fixed by a variable")

    def change(key, value):
        page.locator(f"#{key}").fill(value)
        page.locator(f"#{key}").press("Enter")

    change("allowedHosts", "one.test, two.test")
    expect(page.locator("#allowedHosts-help")).to_contain_text("Config file")
    assert daemon.http("GET", "/healthz", headers={"Host": "two.test"}).status == 200
    change("host", "localhost")
    expect(page.locator("#host-help")).to_contain_text("restart to apply")
    page.locator("[data-reset=host]").click()
    expect(page.locator("#host")).to_have_value("127.0.0.1")
    for key, value, cause in (("retentionDays", "soon", "valid number"), ("tools", "nope", "no toolset")):
        change(key, value)
        expect(page.locator(f"#{key}-error")).to_contain_text(cause)
        assert key not in json.loads((daemon.home / "config.json").read_text())


def test_a_template_is_checked_previewed_saved_and_deleted(daemon, visit):
    page = visit("/admin/new-template")
    page.get_by_label("Id", exact=True).fill("deploy-confirm")
    spec, save, problem = (
        page.get_by_label("Spec"),
        page.get_by_role("button", name="Save"),
        page.locator("#spec-error"),
    )
    save.click()
    expect(problem).to_contain_text("already a template")
    page.get_by_label("Id", exact=True).fill("lunch")
    spec.fill('{"title": "Lunch?",\n"blocks": [{"type": "poem"}]}')
    save.click()
    expect(problem).to_contain_text("blocks")
    assert not template_file(daemon, "lunch").exists()
    spec.fill('{"title": "Lunch?"}')
    expect(page.frame_locator("iframe").locator("h1")).to_have_text("Lunch?")
    save.click()
    page.get_by_role("button", name="Delete lunch").click()
    assert json.loads(template_file(daemon, "lunch").read_text())["spec"] == {"title": "Lunch?"}
    page.locator("#confirm").get_by_role("button", name="Delete").click()
    until(lambda: not template_file(daemon, "lunch").exists())


def test_a_broken_template_shows_its_cause_and_can_be_mended(daemon, visit):
    daemon.owner("GET", "/ui/admin/templates")
    text = '{"title": "Torn",\n"spec": {"title": Mended}}'
    template_file(daemon, "torn").write_text(text)
    page = visit("/admin/templates")
    expect(page.locator("[data-key=torn] .error")).to_contain_text("line 2")
    page.get_by_role("link", name="torn").click()
    expect(page.get_by_label("Spec")).to_have_value(text)
    page.get_by_label("Spec").fill(text.replace("Mended", '"Mended"'))
    page.get_by_role("button", name="Save").click()
    expect(page.locator("[data-key=torn] a")).to_have_text("Torn")
    assert json.loads(template_file(daemon, "torn").read_text())["spec"] == {"title": "Mended"}


@pytest.mark.parametrize(
    ("scheme", "width", "locale"), [("light", 1360, "en-US"), ("dark", 1360, "ja"), ("light", 390, "ru")]
)
def test_no_axe_violations_and_no_sideways_scroll(daemon, visit, scheme, width, locale):
    if not AXE.exists():
        pytest.skip("axe-core is not installed; run `npm install`")
    daemon.ask(LONG, LONG[:60])
    spec = {"title": scheme + locale, "blocks": BLOCKS, "input": {"options": OPTIONS, "other": {}}}
    daemon.shim("--tools", "all").begin("ask", spec)
    ask_id = daemon.waiting(spec["title"])
    daemon.agent("POST", f"/api/v1/asks/{ask_id}/cancel")
    page = visit("/admin", color_scheme=scheme, viewport={"width": width, "height": 860}, locale=locale)
    faults = {}

    def check(url, ready):
        page.goto(url)
        page.wait_for_selector(ready)
        page.evaluate(AXE.read_text(encoding="utf-8"))
        # No script runs in the frames, axe included, so the archived page is checked as a file.
        faults[url] = page.evaluate(VIOLATIONS.replace("preload", "iframes: false, preload")) + page.evaluate(SIDEWAYS)

    for path in ("", "/history", f"/asks/{ask_id}", "/settings", "/templates", "/templates/pick-region"):
        check(f"{daemon.url}/admin{path}", ".admin-tabs")
    page.evaluate("localStorage.clear()")
    check(f"{daemon.url}/admin", ".token-form")
    response = until(lambda: next(Path(daemon.runtime["data"]).glob(f"*/{ask_id}/response.json"), None))
    check(response.with_name("render.html").as_uri(), ".ask")
    assert {url: found for url, found in faults.items() if found} == {}


def test_the_first_refresh_of_delivery_keeps_the_sections_that_are_unchanged(visit):
    page = visit("/admin")
    page.evaluate("""() => new MutationObserver(() => {
        window.first ??= document.querySelector("[data-key=channels]");
    }).observe(document.querySelector("main"), {childList: true})""")
    fetched = []

    def add_a_section_to_each_refresh(route):
        html = route.fetch().text()
        more = "<section data-key='more'>More</section>" if fetched else ""
        fetched.append(route)
        route.fulfill(body=html.replace("<div data-sections>", f"<div data-sections>{more}"), content_type="text/html")

    page.route("**/ui/admin/delivery", add_a_section_to_each_refresh)
    page.get_by_role("link", name="Delivery").click()
    page.wait_for_selector("[data-key=more]")
    assert page.evaluate("first.isConnected")
