import json
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.receivers import HttpReceiver
from tests.support.waiting import until

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
PHONE = {"viewport": {"width": 390, "height": 800}, "java_script_enabled": False}


def request(office, *approvers, **more):
    arguments = {"question": "Ship 2.4?", "approvers": list(approvers), "wait": False, **more}
    return office.client.call("request_approval", arguments)


def status(office, ask):
    return office.client.call("ask_status", {"id": ask["id"], "wait": False})


def consents(office):
    return [entry["id"] for entry in office.asks("open") if entry["title"].startswith("Allow mail")]


def post(office, link, body):
    return office.http("POST", urlsplit(link).path, body.encode(), headers=FORM)


def test_the_mailed_link_answers_on_a_phone_with_no_javascript(office, open_page):
    questions = [
        {"id": "plan", "prompt": "Which plan?", "kind": "choice", "options": [{"id": "s", "label": "Small"}]},
        {"id": "extras", "prompt": "Extras?", "kind": "multi", "options": ["SSO", "Audit"], "allowOther": True},
        {"id": "seats", "prompt": "Seats?", "kind": "number", "minimum": 1, "help": "People, not devices"},
        {"id": "why", "prompt": "Why?", "kind": "text"},
        {"id": "trial", "prompt": "Trial?", "kind": "boolean", "default": True},
        {"id": "buy", "prompt": "Buy it?", "kind": "decision"},
        {"id": "more", "prompt": "More?", "kind": "text", "required": False},
    ]
    arguments = {"subject": "Licence <b>", "questions": questions, "approvers": "Finance <Finance@example.com>"}
    call = office.client.begin("ask_human", arguments)
    page = open_page(office.link_for("finance@example.com"), **PHONE)
    expect(page.get_by_role("heading", level=1)).to_have_text("Licence <b>")
    assert not any(private in page.content() for private in ("shop", "<script", "example.com"))
    assert page.locator("html").bounding_box()["width"] == 390

    for name, role in (("Small", "radio"), ("SSO", "checkbox"), ("Other", "checkbox"), ("Reject", "radio")):
        page.get_by_role(role, name=name).check()
    page.locator('[name="q1.other"]').fill("Support")
    page.locator('[name="q3"]').fill("Two\nlines")
    page.get_by_role("textbox", name="Seats?").fill("0")
    page.get_by_role("textbox", name="Seats?").press("Enter")  # submits nothing
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_text("It must be at least 1.")).to_be_in_viewport()
    expect(page.locator("[data-name=q2]")).to_be_focused()
    page.get_by_role("textbox", name="Seats?").fill("3")
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_role("status")).to_contain_text("recorded")

    result = office.client.result(call)
    assert (result["answered"], result["answeredBy"], result["via"]) == (True, "finance@example.com", "link")
    assert result["answers"] == {
        "plan": {"selected": ["s"]},
        "extras": {"selected": ["SSO"], "other": "Support"},
        "seats": 3,
        "why": "Two\nlines",
        "trial": True,
        "buy": False,
    }
    assert not {"approved", "answer"} & result.keys()


def test_opening_a_link_decides_nothing_and_no_result_holds_one(office, open_page):
    ask = request(office, "scanned@example.com")
    link = office.link_for("scanned@example.com")
    path = urlsplit(link).path
    assert [office.http(method, path + "?q0=true").status for method in ("GET", "HEAD")] == [200, 200]
    open_page(link).wait_for_load_state("networkidle")
    assert post(office, link, "").status == 400
    assert post(office, link[:-1] + "x", "q0=true").status == 404
    assert post(office, link.replace("/0/", "/owner/"), "q0=true").status == 404
    assert status(office, ask)["status"] == "open"
    files = [file for file in office.home.glob("20*/*/*.*") if file.suffix != ".tmp"]  # which are about to be renamed
    audit = "".join(file.read_text() for file in files)
    assert path.rpartition("/")[2] not in json.dumps(office.client.messages) + office.log + audit


def test_the_next_is_asked_after_a_quiet_interval_and_the_first_answer_wins(office):
    ask = request(office, "first@example.com", "second@example.com", "third@example.com", chase_seconds=0.2)
    first, second, _ = (office.link_for(f"{name}@example.com") for name in ("first", "second", "third"))
    assert post(office, second, "q0=false&q0.note=Not+yet").status == 303
    late = post(office, first, "q0=true&q0.note=Mine")
    assert late.status == 409
    assert all(said in late.text for said in ("already rejected", "was not recorded", "Mine"))
    assert not any(said in late.text for said in ("Not yet", "second@", "nothing more is needed"))
    assert "is recorded" in post(office, second, "q0=false&q0.note=Not+yet").text  # a double tap
    changed = post(office, second, "q0=true&q0.note=After+all").text
    assert "was not recorded" in changed and "After all" in changed and "is recorded" not in changed
    result = status(office, ask)
    assert (result["answeredBy"], result["approved"], result["answer"]) == ("second@example.com", False, False)
    assert result["notes"] == {"answer": "Not yet"}


def test_the_next_is_asked_at_once_if_an_address_is_rejected_and_no_sooner_otherwise(office):
    office.mail.refuse["gone@example.com"] = "550 No such mailbox"
    ask = request(office, "gone@example.com", "deputy@example.com", "spare@example.com")
    link = office.link_for("deputy@example.com")
    until(lambda: "Mail went to deputy@" in status(office, ask)["message"])
    gone, deputy, spare = status(office, ask)["approvers"]
    assert (gone["status"], deputy["status"], spare["status"]) == ("failed", "sent", "later")
    assert "550" in gone["error"]
    assert office.client.call("cancel_approval", ask)["status"] == "cancelled"
    assert "withdrawn" in post(office, link, "q0=true").text


def test_at_its_deadline_it_is_expired_and_never_approved(office):
    ask = request(office, "slow@example.com", timeout_seconds=600)
    link = office.link_for("slow@example.com")
    until(lambda: status(office, ask)["approvers"][0]["status"] == "sent")  # or the two writers could collide
    office.sql(f"UPDATE asks SET deadline = deadline - 600 WHERE id = '{ask['id']}'")
    assert "expired" in post(office, link, "q0=true").text
    result = status(office, ask)
    assert (result["status"], result["answered"], "approved" in result) == ("expired", False, False)


def test_a_decline_is_a_cancellation_with_its_reason(office):
    ask = request(office, "busy@example.com")
    post(office, office.link_for("busy@example.com"), "decline=true&reason=Not+my+call&q0=true")
    result = status(office, ask)
    assert (result["status"], result["reason"], "approved" in result) == ("cancelled", "Not my call", False)


def test_text_in_an_unticked_other_is_asked_about_unless_it_is_all_there_is(office):
    choice = {"prompt": "Size?", "kind": "choice", "options": ["S", "L"], "allowOther": True}
    questions = [choice | {"id": "one"}, choice | {"id": "many", "kind": "multi"}, choice | {"id": "bare"}]
    ask = office.client.call("ask_human", {"questions": questions, "approvers": ["torn@example.com"], "wait": False})
    link = office.link_for("torn@example.com")
    refused = post(office, link, "q0=1&q0.other=XL&q1=0&q1.other=XS&q2.other=M")
    assert refused.status == 400 and refused.text.count("Pick Other to send this text") == 2
    assert "XL</textarea>" in refused.text
    assert post(office, link, "q0=1&q1=0&q1=other&q1.other=XS&q2.other=M").status == 303
    assert status(office, ask)["answers"] == {
        "one": {"selected": ["L"]},
        "many": {"selected": ["S"], "other": "XS"},
        "bare": {"selected": [], "other": "M"},
    }


def test_a_note_goes_with_a_decline_and_a_reason_with_a_rejection(office):
    declined, rejected = request(office, "note@example.com"), request(office, "reason@example.com")
    post(office, office.link_for("note@example.com"), "decline=true&q0.note=Ask+Kim")
    post(office, office.link_for("reason@example.com"), "q0=false&reason=Too+dear")
    assert status(office, declined)["reason"] == "Ask Kim"
    assert office.details(rejected["id"])["answers"][0]["note"] == "Too dear"


def test_a_recipient_sees_nothing_of_the_owners_draft(office):
    ask = request(office, "outside@example.com")
    path = urlsplit(office.link_for("outside@example.com")).path
    before = office.http("GET", path).text
    draft = {"picks": {}, "texts": {"q0.note": "Private"}, "at": 1}
    assert office.owner("PUT", f"/ui/asks/{ask['id']}/draft", draft).json["saved"]
    assert office.http("GET", path).text == before and "shop" not in before


def test_a_key_replays_the_request_even_answered_and_mails_once(office):
    arguments = {"question": "Colour?", "options": ["red"], "approvers": ["once@example.com"], "wait": False}
    first = office.client.call("ask_human", arguments | {"idempotency_key": "k"})
    post(office, office.link_for("once@example.com"), "q0=0")
    again = office.client.call("ask_human", arguments | {"idempotency_key": "k"})
    assert (again["id"], again["answer"], again["replayed"]) == (first["id"], "red", True)
    other = arguments | {"idempotency_key": "k", "approvers": ["else@example.com"]}
    assert "different" in office.client.refusal("ask_human", other)
    assert [message["To"] for message in office.mail.messages].count("once@example.com") == 1


def test_the_agent_can_exit_and_be_called_back(office):
    with HttpReceiver() as receiver:
        shim = office.shim("--tools=people")
        terms = {
            "approvers": ["night@example.com"],
            "resume_url": receiver.url + "/secret",
            "resume_state": {"step": 7},
        }
        shim.begin("request_approval", {"question": "Overnight?", **terms})
        link = office.link_for("night@example.com")
        shim.kill()
        post(office, link, "q0=true")
        body = receiver.next().json
        assert (body["resume_state"], body["status"], body["approved"]) == ({"step": 7}, "answered", True)
        until(lambda: status(office, body)["resume"] == {"status": "sent"}, "the callback to be recorded")


def test_escalation_survives_a_kill_and_a_long_sleep_mails_only_one(own_office):
    office = own_office.configure(abandonSeconds=0.1)
    office.client.begin("request_approval", {"question": "Go?", "approvers": [f"{n}@example.com" for n in "abc"]})
    office.link_for("a@example.com")
    ask = {"id": office.waiting()}
    until(lambda: status(office, ask)["approvers"][0]["status"] == "sent")
    office.client.kill()
    office.kill()
    office.sql("UPDATE asks SET next_turn = next_turn - 86400")  # as if the machine had slept for a day

    office.client = office.shim("--tools=people")
    link = office.link_for("b@example.com")
    until(lambda: [person["status"] for person in status(office, ask)["approvers"]] == ["sent", "sent", "later"])
    post(office, link, "q0=true")
    assert status(office, ask)["answeredBy"] == "b@example.com"
    assert [message["To"] for message in office.mail.messages] == ["a@example.com", "b@example.com"]


@pytest.mark.parametrize("allowed", [True, False])
def test_a_new_address_is_first_an_ask_to_the_owner(office, allowed):
    stranger, known = f"{allowed}@agent.example".lower(), f"known-{allowed}@example.com".lower()
    ask = request(office, stranger, known)
    assert "being asked to allow" in ask["message"]
    assert [person["status"] for person in status(office, ask)["approvers"]] == ["held", "later"]
    (consent,) = [entry for entry in office.asks("open") if entry["title"].startswith("Allow mail")]
    assert stranger in json.dumps(office.details(consent["id"])["form"])
    assert "stands for 7 days" in office.owner("GET", f"/ui/asks/{consent['id']}").text
    assert consent["id"] not in json.dumps(office.client.messages)

    office.answer(consent["id"], approved=allowed)
    office.link_for(stranger if allowed else known)
    assert (stranger in [message["To"] for message in office.mail.messages]) is allowed
    assert (stranger in (office.home / "config.json").read_text()) is allowed
    until(lambda: status(office, ask)["approvers"][0]["status"] == ("sent" if allowed else "failed"))


def test_a_refused_address_is_not_asked_about_again(office):
    request(office, "pest@agent.example")
    office.answer(consents(office)[-1], approved=False)
    again = request(office, "pest@agent.example")
    assert "did not allow mail to pest@agent.example, so do not try again" in again["message"]
    assert (again["approvers"][0]["status"], consents(office)) == ("failed", [])


def test_a_consent_ask_lasts_as_long_as_a_request_that_needs_it(office):
    held, later = request(office, "moot@agent.example"), request(office, "ahead@example.com", "moot@agent.example")
    (consent,) = consents(office)
    office.client.call("cancel_approval", held)
    link = office.link_for("ahead@example.com")
    assert consents(office) == [consent]
    post(office, link, "q0=true")
    until(lambda: not consents(office), "the withdrawal")
    assert status(office, later)["approved"]

    again = request(office, "moot@agent.example")
    assert again["approvers"][0]["status"] == "held"  # a withdrawal is no refusal
    office.client.call("cancel_approval", again)
    until(lambda: not consents(office), "the withdrawal")


def test_the_owner_picks_among_new_addresses_and_an_allowed_deputy_is_not_held_up(own_office):
    office = own_office
    routed, boss = "agent%elsewhere.test@example.com", "b\u043ess@corp.test"
    ask = request(office, routed, "deputy@example.com", boss, chase_seconds=0.05)
    office.link_for("deputy@example.com")
    (consent,) = [entry for entry in office.asks("open") if entry["id"] != ask["id"]]
    assert [option["label"] for option in consent["questions"][0]["options"]] == [routed, "b\\u043ess@corp.test"]
    office.answer(consent["id"], selected=[routed])
    until(lambda: [person["status"] for person in status(office, ask)["approvers"]] == ["sent", "sent", "failed"])


def test_during_an_outage_mail_does_not_pile_up_and_stops_if_no_longer_allowed(own_office):
    office, people = own_office, [f"{name}@example.com" for name in "abc"]
    office.mail.refuse |= dict.fromkeys(people, "451 Try later")
    ask = request(office, *people, chase_seconds=0.01)
    until(lambda: office.sql("SELECT 1 FROM outbox WHERE label LIKE 'b@%' AND attempts > 1"), "a retry")
    assert [person["status"] for person in status(office, ask)["approvers"]] == ["queued", "queued", "later"]
    office.configure(mailAllowed=[])
    until(lambda: {person["status"] for person in status(office, ask)["approvers"]} == {"failed"})
    assert "no longer allows" in status(office, ask)["approvers"][0]["error"]


def test_a_refusal_that_quotes_the_mail_gives_the_agent_no_link(own_office):
    async def quote_it(server, session, envelope):
        return "554 Blocked: " + envelope.content.decode().replace("=\r\n", "").partition("/r/")[2][:80].split()[0]

    own_office.mail.handle_DATA = quote_it
    ask = request(own_office, "filtered@example.com")
    error = until(lambda: status(own_office, ask)["approvers"][0].get("error"))
    assert "554" in error and "/0/" not in error


def test_the_owner_is_disturbed_only_when_nobody_else_can_be_reached(own_office):
    office = own_office.configure(autoOpenBrowser=True)
    browser, calls = office.fake_program("browser")
    office.client = office.shim("--tools=people", env={"BROWSER": browser})
    request(office, "fine@example.com")
    office.link_for("fine@example.com")
    office.mail.refuse["gone@example.com"] = "550 No such mailbox"
    assert calls() == []
    request(office, "gone@example.com")
    assert len(until(calls, "the browser")) == 1


def test_the_agent_hears_at_once_if_the_owner_cannot_be_asked_to_allow_an_address(own_office):
    own_office.configure(autoOpenBrowser=True)
    shim = own_office.shim("--tools=people", "--wait-budget=3600")
    result = shim.call("request_approval", {"question": "Go?", "approvers": ["new@other.test"]})
    assert (result["status"], result["unseen"]) == ("open", True)

    # Held only after its call has returned, and allowed before the next: there is nothing left to tell.
    own_office.mail.refuse["busy@example.com"] = "451 Try later"
    ask = request(own_office, "busy@example.com", "new@other.test", chase_seconds=0.01)
    until(lambda: own_office.sql("SELECT 1 FROM outbox WHERE status = 'held'")[1:], "the second held mail")
    own_office.configure(mailAllowed=["example.com", "other.test"])
    until(lambda: not consents(own_office), "the withdrawal")
    until(lambda: own_office.sql("SELECT 1 FROM outbox WHERE status = 'sent'")[1:], "both held mails to go out")
    assert "unseen" not in status(own_office, ask)


def test_a_waiting_call_hears_when_its_last_approver_fails_and_the_owner_is_out_of_reach(own_office):
    own_office.configure(autoOpenBrowser=True).mail.refuse["gone@example.com"] = "550 No such mailbox"
    shim = own_office.shim("--tools=people", "--wait-budget=3600")
    result = shim.call("request_approval", {"question": "Go?", "approvers": ["gone@example.com"]})
    assert (result["status"], result["unseen"], result["approvers"][0]["status"]) == ("open", True, "failed")


def test_with_no_approvers_the_owner_is_asked(shared):
    shim = shared.shim("--tools=people")
    call = shim.begin("ask_human", {"question": "Just you?"})
    shared.answer(shared.waiting("Just you?"), {"id": "answer", "approved": True})
    result = shim.result(call)
    assert (result["answer"], result["approved"], result["answeredBy"]) == (True, True, "owner")


@pytest.mark.parametrize(("settings", "cause"), [({}, "no mail server"), ({"smtpHost": "127.0.0.1"}, "no baseUrl")])
def test_with_no_mail_the_inbox_offers_each_link(askd, open_page, settings, cause):
    askd.configure(**settings).client = askd.shim("--tools=people")
    ask = request(askd, "ops@example.com", "cto@example.com")
    assert ask["message"].startswith(f"No mail went out, because askd has {cause}")
    inbox = open_page(askd.link(ask["id"]))
    link = inbox.get_by_role("listitem").filter(has_text="cto@example.com").locator("code").inner_text()
    open_page(link).get_by_role("button", name="Approve").click()
    expect(inbox.locator(".banner")).to_contain_text("cto@example.com")
    assert status(askd, ask)["approved"] is True


def test_the_http_routes_and_who_may_use_them(shared):
    body = {"question": "Over HTTP?", "approvers": ["ops@example.com"]}
    assert shared.http("POST", "/api/ask", body).status == 401
    assert shared.http("POST", "/mcp?tools=people", {}).status == 401
    created = shared.agent("POST", "/api/ask", body).json
    assert (created["status"], created["answered"]) == ("open", False)
    shared.answer(created["id"], {"id": "answer", "approved": True})
    assert shared.agent("GET", f"/api/approvals/{created['id']}?wait=30").json["approved"] is True
    assert shared.http("GET", f"/api/approvals/{created['id']}").status == 401


def test_a_transport_failure_is_an_error_that_carries_the_id(askd):
    shim = askd.shim("--tools=people")
    call = shim.begin("ask_human", {"question": "Lost?"}, progress=True)
    ask_id = askd.waiting()
    shim.message("notifications/progress")
    (askd.home / "config.json").write_text("{broken")
    askd.kill()
    result = shim.reply(call)["result"]
    assert result["isError"]
    assert ask_id in result["content"][0]["text"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"approvers": ["ops"]}, "approvers.0.email: "),
        ({"approvers": ["*@example.com"]}, "approvers.0.email: "),
        ({"approvers": ["a@example.com\r\nBcc: b@example.com"]}, "approvers.0.email: "),
        ({"resume_url": "file:///etc/passwd"}, "resume_url: "),
        ({"resume_url": "http://127.0.0.1:9/"}, "resume_url: "),
        ({"visibility": "public"}, "visibility: "),
        ({"question": None}, "questions: "),
    ],
)
def test_bad_arguments(shared, arguments, message):
    assert shared.shim("--tools=people").refusal("ask_human", {"question": "?"} | arguments).startswith(message)
