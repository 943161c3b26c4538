"""The pages of guests and of the owner, in Chromium."""

import csv
import json

import pytest
from playwright.sync_api import expect

from tests.forms.samples import EVERY_KIND, KNOWN, SURVEY, link_in, respond
from tests.inbox.test_every_page import AXE, LONG, SIDEWAYS, VIOLATIONS
from tests.support.waiting import until


def inbox(office, open_page):
    page = open_page(office.link())
    expect(page.locator("#list [data-key=pending]")).to_be_visible()  # a click any sooner could cut off the sign-in
    return page


def test_every_kind_is_answered_with_no_script(office, agent, open_page):
    made = agent.call("create_form", {"source": EVERY_KIND})
    page = open_page(made["url"], java_script_enabled=False, viewport={"width": 390, "height": 800})
    page.get_by_label("Tooling").check()
    page.get_by_role("radio", name="Approve").check()
    page.get_by_role("textbox", name="Budget").fill("99.5")
    page.get_by_role("textbox", name="Anything else?").fill("<b>Two</b>\nlines")
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_role("status")).to_have_text("Received")
    [response] = agent.call("read_responses", {"slug": made["url"]})["responses"]
    assert response["data"] == {
        "where": {"selected": ["Lisbon"]},
        "topics": {"selected": ["Roadmap", "Tooling"]},
        "nights": 2,
        "budget": 99.5,
        "bringing_a_guest": False,
        "go_ahead": True,
        "anything_else": "<b>Two</b>\nlines",
    }
    agent.call("update_response", {"response_id": response["id"], "status": "blocked"})
    page.reload()
    expect(page.get_by_role("status")).to_have_text("Blocked")


def test_a_mailed_invitation_leads_to_a_live_receipt(agent, mail, open_page):
    form = {"slug": agent.call("create_form", {"source": SURVEY})["slug"]}
    agent.call("invite_to_form", form | {"emails": ["dee@example.com"]})
    page = open_page(link_in(mail.next("dee@example.com")))
    page.get_by_role("textbox", name="How is it going?").fill("Well")
    page.get_by_role("button", name="Submit").click()
    target = {"response_id": agent.call("await_response", form)["responses"][0]["id"]}
    expect(page.get_by_role("status")).to_have_text("Received")
    agent.call("update_response", target | {"status": "in_progress", "message": "<i>Reading</i>"})
    expect(page.get_by_role("status")).to_have_text("In progress <i>Reading</i>")
    assert "keeps no address" in agent.call("update_response", target | {"status": "done"})["message"]
    expect(page.get_by_role("status")).to_have_text("Done")


def test_the_owner_exports_closes_and_deletes(office, agent, open_page):
    made = agent.call("create_form", {"source": KNOWN.replace("Deploy", "Owner's") + "\nWhy?"})
    form = {"slug": made["slug"]}
    respond(office, made["url"] + "?run_id=9", q0=0, q1="=1+1")
    page = inbox(office, open_page)
    page.get_by_role("link", name="Admin").click()
    page.get_by_role("link", name="Forms").click()
    page.get_by_role("link", name="Owner's approval").click()
    expect(page.locator("main dd")).to_have_text(["Yes", "=1+1", "9"])

    def exported(name):
        with page.expect_download() as download:
            page.get_by_role("button", name=f"Export {name}").click()
        return download.value.path().read_text(encoding="utf-8-sig")

    [row] = csv.DictReader(exported("CSV").splitlines())
    assert (row["data.approve"], row["data.why"], row["context.run_id"]) == ("Yes", "'=1+1", "9")
    read = agent.call("read_responses", form)
    assert json.loads(exported("JSON"))["responses"] == read["responses"]

    waiting = agent.begin("await_response", form | {"cursor": read["cursor"]})
    page.get_by_role("button", name="Close the form").click()
    assert agent.result(waiting)["status"] == "closed"
    assert "is closed" in office.http("GET", f"/f/{made['slug']}").text
    expect(page.get_by_role("button", name="Reopen")).to_be_visible()
    page.locator("[data-responses]").get_by_role("button", name="Delete").click()
    page.locator("#confirm [value=delete]").click()
    expect(page.locator("main dd")).to_have_count(0)
    page.get_by_role("button", name="Delete the form").click()
    page.locator("#confirm [value=delete]").click()
    expect(page).to_have_url(f"{office.url}/admin/forms")
    assert "deleted" in agent.refusal("read_responses", form)


def test_the_inbox_leads_to_links_to_pass_on_and_the_page_follows_responses_alone(office, agent, mail, open_page):
    page = inbox(office, open_page)
    form = {"slug": agent.call("create_form", {"source": SURVEY.replace("Pulse", "By hand")})["slug"]}
    mail.refuse["lost@example.com"] = "550 No such mailbox"
    agent.call("invite_to_form", form | {"emails": ["lost@example.com"]})
    notice = page.get_by_role("link", name="Links to pass on · By hand")
    notice.click()
    link = page.locator("[data-invitations] code").inner_text()
    page.get_by_text("Source, version 1").click()

    respond(office, link, q0="At last")
    expect(page.locator("main dd")).to_have_text("At last")
    expect(page.locator("main pre")).to_be_visible()
    # Nothing that changed with the response says whose it is.
    expect(page.locator("[data-invitations] .badge")).to_have_text("Failed")
    assert form["slug"] in office.owner("GET", "/ui/list").text
    page.get_by_role("button", name="Dismiss").click()
    expect(notice).to_have_count(0)

    page.get_by_role("link", name="Forms").click()
    expect(page.get_by_role("link", name="By hand")).to_be_visible()
    url = agent.call("create_form", {"source": "Fresh\n\nWell?"})["url"]
    respond(office, url, q0="Yes")
    expect(page.locator("main .item").filter(has_text="Fresh")).to_contain_text("1 response")


@pytest.mark.parametrize(("scheme", "width", "locale"), [("light", 1360, "en-US"), ("dark", 390, "ru")])
def test_no_axe_violations_and_no_sideways_scroll(shared, open_page, request, scheme, width, locale):
    if not AXE.exists():
        pytest.skip("axe-core is not installed; run `npm install`")
    agent = shared.shim("--tools", "forms")
    public, private = (agent.call("create_form", {"source": source}) for source in (EVERY_KIND, SURVEY))
    agent.call("invite_to_form", {"slug": private["slug"], "emails": ["eve@example.com"]})
    request.addfinalizer(lambda: shared.owner("DELETE", f"/ui/admin/forms/{private['slug']}"))  # and its notice
    receipt = respond(shared, public["url"], q0=1, q10=LONG)
    page = open_page(shared.link(), color_scheme=scheme, viewport={"width": width, "height": 800}, locale=locale)
    page.wait_for_url(lambda url: "signin" not in url)
    owned = ["/admin/forms", *(f"/admin/forms/{made['slug']}" for made in (public, private))]
    for path in [*owned, f"/f/{public['slug']}", receipt]:
        page.goto(shared.url + path)
        page.wait_for_selector(".page-body h1" if path in owned else "h1")
        page.evaluate(AXE.read_text(encoding="utf-8"))
        assert (page.evaluate(VIOLATIONS), page.evaluate(SIDEWAYS)) == ([], []), path


def test_a_guest_is_shown_every_mistake_and_can_take_back_an_optional_pick(agent, open_page):
    source = "# Order\n\n## Price\n@number\n@optional\n\n## Day\n@date\n@optional\n\n## Size\n@optional\n- S\n- L\n"
    made = agent.call("create_form", {"source": source})
    page = open_page(made["url"])
    page.get_by_role("textbox", name="Price").fill("12,50")
    page.get_by_role("textbox", name="Day").fill("31.12.")
    page.get_by_role("radio", name="L", exact=True).check()
    page.get_by_role("radio", name="No answer").check()
    page.get_by_role("button", name="Submit").click()
    expect(page.locator(".question > .error")).to_contain_text(["1250 or 12.50", "year-month-day"])
    expect(page.get_by_role("textbox", name="Day")).to_have_value("31.12.")
    page.get_by_role("textbox", name="Price").fill("1234567890123456789")
    page.get_by_label("Calendar").fill("2030-12-31")
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_role("status")).to_have_text("Received")

    german = open_page(made["url"], locale="de-DE", java_script_enabled=False)
    german.get_by_role("textbox", name="Price").fill("12,50")
    german.get_by_role("button", name="Submit").click()
    expect(german.get_by_role("status")).to_have_text("Received")
    given = [response["data"] for response in agent.call("read_responses", {"slug": made["url"]})["responses"]]
    assert [{key: value for key, value in each.items() if value} for each in given] == [
        {"price": 1234567890123456789, "day": "2030-12-31"},
        {"price": 12.5},
    ]


def test_a_revoked_invitation_gives_the_guest_their_text(agent, mail, open_page):
    form = {"slug": agent.call("create_form", {"source": SURVEY})["slug"]}
    agent.call("invite_to_form", form | {"emails": ["late@example.com"]})
    page = open_page(link_in(mail.next("late@example.com")))
    page.get_by_role("textbox", name="How is it going?").fill("A <long> story")
    agent.call("revoke_invite", form | {"email": "late@example.com"})
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_role("heading")).to_contain_text("not valid")
    expect(page.locator(".user-text")).to_have_text(["A <long> story"])


def test_the_page_warns_of_local_links_and_follows_the_mail(askd, mail, open_page):
    agent = askd.shim("--tools", "forms,people")
    public, private = (agent.call("create_form", {"source": source})["slug"] for source in (EVERY_KIND, SURVEY))
    invitation = {"slug": private, "emails": ["later@example.com"]}
    agent.call("invite_to_form", invitation)
    request = {"question": "Buy it?", "approvers": ["cfo@example.com"], "wait": False}
    ask_id = agent.call("request_approval", request)["id"]
    page = inbox(askd, open_page)
    for path in (f"/asks/{ask_id}", f"/admin/forms/{public}", f"/admin/forms/{private}"):
        page.goto(askd.url + path)
        expect(page.locator("main")).to_contain_text("Other people cannot open these links")
    expect(page.locator("main")).to_contain_text("No mail went out")

    askd.configure(**mail.settings, mailAllowed=["example.com"], baseUrl="http://ask.example.com")
    until(lambda: askd.http("GET", "/healthz", headers={"Host": "ask.example.com"}).status == 200, "baseUrl")
    agent.call("invite_to_form", invitation)
    expect(page.locator("[data-invitations] .badge")).to_have_text("Sent")
    expect(page.locator("main")).not_to_contain_text("No mail went out")
    expect(page.locator("main")).not_to_contain_text("Other people cannot")
