import csv
import io
import json
import time

from playwright.sync_api import expect

from tests.inbox.samples import APPROVAL, SIX_KINDS


def settle(daemon, question, text, **agent):
    daemon.answer(daemon.ask(question, **agent), freeText=text)


def open_history(daemon, open_page, **options):
    page = open_page(daemon.link(), **options)
    page.get_by_role("link", name="History").click()
    return page


def test_search_filter_open_and_come_back(daemon, open_page):
    settle(daemon, "使用哪个数据库？", "PostgreSQL")
    settle(daemon, "Which cache?", "Redis", name="codex", folder="/src/billing")
    daemon.answer(daemon.ask(APPROVAL), approved=False)
    # A zone in which it is about noon, so that "today" cannot end during the test.
    page = open_history(daemon, open_page, timezone_id=f"Etc/GMT{time.gmtime().tm_hour - 12:+}")
    titles = page.locator(".record .title")
    expect(page.locator(".record .outcome")).to_have_text(["Rejected", "Answered", "Answered"])
    expect(page.locator(".history h2").first).to_have_text("today")

    page.get_by_label("Project").select_option("billing")
    expect(titles).to_have_text(["Which cache?"])
    page.get_by_label("Project").select_option("")
    page.get_by_role("searchbox").fill("数据")
    expect(titles).to_have_text(["使用哪个数据库？"])
    titles.click()
    expect(page.locator(".answer-text")).to_have_text("PostgreSQL")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("数据")
    page.get_by_label("Outcome").select_option("expired")
    expect(page.get_by_text("Nothing matches.")).to_be_visible()


def test_a_client_with_two_names_is_one_filter(daemon, open_page):
    for name in ("codex", "codex-mcp-client", "cursor"):
        settle(daemon, f"From {name}?", "Yes", name=name)
    page = open_history(daemon, open_page)
    expect(page.locator("select[name=agent] option", has_text="Codex")).to_have_count(1)
    page.locator("select[name=agent]").select_option(label="Codex")
    expect(page.locator(".record .title")).to_have_text(["From codex-mcp-client?", "From codex?"])


def test_a_row_shows_its_answer_in_short(daemon, open_page):
    said = [{"selected": ["SQLite"]}, {"selected": ["Lint", "Tests"]}, {"freeText": "<b>a\nb"}, {"value": 4}]
    said += [{"value": False}, {"approved": True}]
    daemon.answer(daemon.ask(SIX_KINDS), *({"id": f"q{number}"} | each for number, each in enumerate(said, 1)))
    daemon.answer(daemon.ask(APPROVAL), approved=True)
    daemon.answer(daemon.ask(APPROVAL), approved=False, note="n" * 500)
    daemon.owner("POST", f"/api/v1/asks/{daemon.ask(APPROVAL)}/decline", {"reason": "Not mine"})
    expect(open_history(daemon, open_page).locator(".answer-summary")).to_have_text(
        ["Not mine", "n" * 159 + "…", "SQLite · Lint, Tests · <b>a b · 4 · No · Approve"]
    )


def test_older_pages_and_deleting(daemon, open_page):
    for number in range(53):
        settle(daemon, f"Question {number}", "odd" if number % 2 else "even")
    still_open = daemon.ask("An even question that is open")
    page = open_history(daemon, open_page)
    page.get_by_role("button", name="Delete these").click()
    expect(page.locator("#confirm")).to_contain_text("Delete 53 asks for good? That includes 3 under “Show older”.")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Show older").click()
    expect(page.locator(".record")).to_have_count(53)

    page.get_by_role("searchbox").fill("even")
    page.get_by_role("button", name="Delete these").click()
    expect(page.locator("#confirm")).to_contain_text("Delete 27 asks for good?")
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(page.get_by_text("Nothing matches.")).to_be_visible()

    expect(page.locator(".row.settled").first).to_contain_text("Question 51")
    page.locator(".row.settled").first.click()
    page.locator("[data-action=delete]").click()
    page.locator("#confirm").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("searchbox")).to_have_value("even")
    page.get_by_role("searchbox").fill("")
    expect(page.locator(".record")).to_have_count(25)
    assert daemon.owner("DELETE", f"/ui/asks/{still_open}").status == 409


def test_deleting_takes_what_was_searched_for_and_keeps_the_search(daemon, open_page):
    for title in ("Use C#?", "Go with plan C?", "Use C++?", "Drop C++?", "Keep C++?"):
        daemon.answer(daemon.ask({"question": title, "kind": "approve"}), approved=title != "Keep C++?")
    declined = daemon.ask({"question": "Send it?", "kind": "approve", "editable": "Dear landlord"})
    daemon.owner("POST", f"/api/v1/asks/{declined}/decline", {})
    page = open_history(daemon, open_page)
    titles, confirm = page.locator(".record .title"), page.locator("#confirm").get_by_role("button", name="Delete")
    page.get_by_role("searchbox").fill("landlord")
    expect(titles).to_have_text(["Send it?"])
    page.get_by_role("searchbox").fill("C++")
    page.get_by_label("Outcome").select_option("approved")
    expect(titles).to_have_text(["Drop C++?", "Use C++?"])

    titles.first.click()
    page.locator("[data-action=delete]").click()
    confirm.click()
    expect(titles).to_have_text(["Use C++?"])
    page.get_by_role("button", name="Delete these").click()
    confirm.click()
    expect(page.get_by_text("Nothing matches.")).to_be_visible()
    assert [ask["title"] for ask in daemon.asks()] == ["Use C#?", "Go with plan C?", "Keep C++?", "Send it?"]


def test_exports_keep_text_as_text(daemon, open_page):
    settle(daemon, "=1+1", '@SUM(A1), "quoted"\n二行')
    daemon.answer(daemon.ask({"questions": [{"question": "Offset?", "kind": "number"}]}), value=-1.5)
    page = open_history(daemon, open_page)
    texts = {}
    for name in ("JSON", "CSV"):
        with page.expect_download() as download:
            page.get_by_role("button", name=f"Export {name}").click()
        texts[name] = download.value.path().read_bytes().decode("utf-8-sig")

    rows = [(row["question"], row["answer"]) for row in csv.DictReader(io.StringIO(texts["CSV"]))]
    assert rows == [("Offset?", "-1.5"), ("'=1+1", '\'@SUM(A1), "quoted"\n二行')]
    assert json.loads(texts["JSON"])["asks"][1]["response"]["answers"][0]["freeText"] == '@SUM(A1), "quoted"\n二行'


def test_a_named_token_is_labelled_on_its_ask_and_in_the_history(daemon, open_page):
    token = daemon.owner("POST", "/api/v1/named-tokens", {"name": "ci"}).json["token"]
    ask_id = daemon.http("POST", "/api/v1/asks", {"question": "Why?"}, token=token).json["id"]
    daemon.answer(ask_id, freeText="Because")
    assert daemon.run("token", "--revoke", "ci").returncode == 0
    page = open_history(daemon, open_page)
    expect(page.locator(".record").get_by_title("the token named ci")).to_have_text("ci")
    page.locator(".record").click()
    expect(page.locator(".status").get_by_role("img", name="Token")).to_be_visible()
