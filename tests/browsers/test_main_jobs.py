"""The main jobs in Firefox and WebKit. Every other test of the pages runs in Chromium."""

from urllib.parse import urlsplit

import pytest
from selenium.webdriver import Keys

from tests.browsers.driving import Page, start
from tests.forms.samples import EVERY_KIND
from tests.inbox.driving import answers
from tests.people.conftest import with_mail
from tests.support.prompts import HookedAgent, bash, decision, make_project, patterns
from tests.support.receivers import MailServer
from tests.support.sandbox import Sandbox

# Selenium's own WebKitGTK class does what this warns of.
pytestmark = pytest.mark.filterwarnings("ignore:setting remote_server_addr")

COMMAND = ("npm test -- " + " ".join(f"--grep case-{n}" for n in range(60)))[:584] + " && rm -rf build"
SENTENCE = "Keep the old table until the nightly report has moved, and tell the data team first. " * 3 + "Then go."
DIFF = "--- a/app.py\n+++ b/app.py\n@@ -7,3 +7,4 @@\n keep\n-old = 1\n+new = 2\n+more = 3\n end\n"
DRAWN = r"""The cache sits in front, so a read costs $O(\log n)$.

```mermaid
graph LR
 A[Client] --> B{Cached?}
 B -->|no| C[(Database)]
```

$$t = \frac{\sqrt{a^2 + b^2}}{\sum_{i=1}^n w_i} \begin{pmatrix}1&2\\3&4\end{pmatrix}$$

$$\begin{aligned}a&=1+x\\b+c&=2\end{aligned}$$
"""


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    with MailServer() as mail, Sandbox(tmp_path_factory.mktemp("browsers")) as sandbox:
        yield with_mail(sandbox, mail)


@pytest.fixture(scope="module", params=["firefox", "webkit"])
def browser(request, tmp_path_factory):
    with start(request.param, tmp_path_factory.mktemp(request.param)) as driver:
        print(request.param, driver.capabilities["browserVersion"])
        yield Page(driver, request.param)


@pytest.fixture
def page(browser, office):
    for ask in office.asks("open"):
        office.owner("POST", f"/api/v1/asks/{ask['id']}/cancel")
    browser.driver.set_window_size(1360, 940)
    yield browser
    assert not browser.script("return window.faults")


@pytest.fixture
def show(office, page):
    def show_ask(arguments):
        ask_id = office.ask(arguments)
        page.open(office.link(ask_id)).armed()
        return ask_id

    return show_ask


def on_loopback(office, link):
    """Only Chromium's tests can resolve the name that guests' links have."""
    return office.url + urlsplit(link).path


def test_a_question_arrives_in_an_open_tab_and_is_answered(office, page):
    page.open(office.link()).find("main h1")
    page.screenshot("empty")
    questions = [
        {"header": "Database", "question": "Which?", "options": [{"label": "SQLite", "recommended": True}, "MySQL"]},
        {"header": "Checks", "question": "Checks?", "options": ["lint", "tests"], "multiSelect": True},
        {"header": "Name", "question": "Its name?"},
    ]
    shim = office.shim("--wait-budget", "3600")
    call = shim.begin("ask_user", {"context": "We need to store **orders**.", "questions": questions})
    page.armed().screenshot("question")
    page.type("2")
    page.click("label", "tests")
    page.click("button", "Next")
    page.find("[name=q2]").send_keys("Заказы <b>")
    page.click("button", "Review")
    page.screenshot("review")
    page.click("[data-submit]")
    first, second, third = shim.result(call)["answers"]
    assert (first["selected"], second["selected"], third["freeText"]) == (["MySQL"], ["tests"], "Заказы <b>")
    page.find(".locked")
    page.screenshot("answered")


@pytest.mark.parametrize("width", [1360, 500])
def test_a_long_command_is_seen_to_its_end_then_edited_and_approved(office, page, show, width):
    page.driver.set_window_size(width, 940)
    ask_id = show({"question": "Run this?", "editable": COMMAND})
    box = page.find("[data-editable]")
    page.script("arguments[0].style.fieldSizing = 'fixed'", box)  # as in Firefox before 152
    page.screenshot(f"approval-{width}")
    assert (len(box.get_property("value")), page.hidden_pixels(box)) == (600, 0)
    added = " && ls" * 25
    box.send_keys("/tmp")
    page.paste(added)
    assert page.hidden_pixels(box) == 0
    page.click("button", "Approve")
    assert answers(office, ask_id) == [{"approved": True, "text": f"{COMMAND}/tmp{added}", "edited": True}]


def test_a_long_answer_of_ones_own_stays_in_view(office, page, show):
    ask_id = show({"question": "Which?", "options": ["Drop it", "Keep it"]})
    box = page.find(".other textarea")
    box.click()
    page.paste(SENTENCE)
    page.screenshot("other")
    assert page.hidden_pixels(box) == 0
    page.driver.refresh()
    box = page.armed().find(".other textarea")
    assert (box.get_property("value"), page.hidden_pixels(box)) == (SENTENCE, 0)
    page.driver.set_window_size(500, 940)
    page.until(lambda: page.script("return innerWidth") <= 500 and not page.hidden_pixels(box), "a narrower box to fit")
    page.click("[data-submit]")
    assert answers(office, ask_id) == [{"freeText": SENTENCE}]


def test_a_diff_is_commented_on_and_copied_without_its_numbers(office, page, show):
    ask_id = show({"question": "Apply?", "kind": "approve", "context": f"**Drop** it.\n\n```diff\n{DIFF}```"})
    first, last = page.find(".line.added ins", "new"), page.find(".line.added ins", "more")
    select = "getSelection().setBaseAndExtent(arguments[0], 0, arguments[1], arguments[1].childNodes.length);"
    assert page.script(select + "return String(getSelection())", first, last).splitlines() == ["new = 2", "more = 3"]
    page.click(".comment-button")
    page.find(".comment textarea:focus")
    page.type("Why two?", Keys.ESCAPE)

    row = page.find(".line.removed")
    page.actions().move_to_element_with_offset(row, 12 - row.size["width"] // 2, 0).click().perform()
    box = page.find(".comment textarea:focus")
    page.paste(SENTENCE)
    page.type(Keys.ESCAPE)
    page.screenshot("comments")
    assert page.hidden_pixels(box) == 0
    page.click("button", "Reject")
    place = {"file": "app.py", "startLine": 8}
    assert sorted(office.result(ask_id, wait=15)["comments"], key=lambda comment: comment["side"]) == [
        {"text": "Why two?", "quote": "new = 2\nmore = 3", "side": "new", "endLine": 9, **place},
        {"text": SENTENCE, "quote": "old = 1", "side": "old", "endLine": 8, **place},
    ]


def test_a_rule_made_from_a_prompt_allows_the_next_call(office, page, tmp_path):
    agent = HookedAgent(office, make_project(tmp_path / "shop"), session=page.name)
    hook, ask_id = agent.ask(*bash("npm test -- cart", description="Run the tests"))
    page.open(office.link(ask_id)).armed().screenshot("prompt")
    page.click("[data-scope=project]")
    assert decision(hook) == {"behavior": "allow"}
    assert ("project", "npm test *") in patterns(office)
    assert decision(agent.begin(*bash("npm test -- tax"))) == {"behavior": "allow"}


def test_a_prompts_long_command_and_its_pattern_are_seen_to_their_ends(office, page, tmp_path):
    agent = HookedAgent(office, make_project(tmp_path / "shop"), session="long", flags=("--role", "ask"))
    hook, ask_id = agent.ask(*bash(COMMAND))
    page.open(office.link(ask_id)).armed().click("[data-action=edit]")
    box = page.find("[data-editable]")
    assert page.hidden_pixels(box) == 0
    page.type(Keys.BACKSPACE * len(" && rm -rf build"))
    page.click("[data-action=pattern]")
    pattern = page.find("#pattern textarea")
    page.paste(" --reporter verbose" * 8)
    page.screenshot("pattern")
    assert page.hidden_pixels(pattern) == 0
    page.click("button.primary")
    assert decision(hook)["updatedInput"]["command"] == COMMAND.removesuffix(" && rm -rf build")


def test_a_diagram_and_a_formula_show(page, show):
    show({"question": "Go?", "kind": "approve", "context": DRAWN})
    picture = page.find(".picture img")
    page.until(lambda: picture.get_property("naturalWidth") > 100, "the diagram")
    page.screenshot("drawn")
    assert picture.size["width"] > 2 * picture.size["height"] > 100
    above, below = page.script(
        "return [...document.querySelector('mfrac').children].map((part) => part.getBoundingClientRect().toJSON())"
    )
    assert above["top"] < above["bottom"] <= below["top"] < below["bottom"]
    matrix, bracket = page.find("mtable"), page.find("mo:has(+ mtable)")
    assert bracket.size["height"] > 0.8 * matrix.size["height"]


def test_a_guest_fills_in_a_published_form(office, page):
    agent = office.shim("--tools", "forms")
    made = agent.call("create_form", {"source": EVERY_KIND})
    page.open(on_loopback(office, made["url"])).screenshot("form")
    page.click("label", "Tooling")
    page.click("label", "Approve")
    page.find(".question > textarea").send_keys("Two", Keys.ENTER, "lines")
    page.click("[data-submit]")
    page.find("[role=status]", "Received")
    page.screenshot("receipt")
    [response] = agent.call("read_responses", {"slug": made["slug"]})["responses"]
    entered = {"topics": {"selected": ["Roadmap", "Tooling"]}, "go_ahead": True, "anything_else": "Two\nlines"}
    assert {name: response["data"][name] for name in entered} == entered


def test_a_guest_approves_from_a_mailed_link(office, page):
    address = f"{page.name}@example.com"
    call = office.client.begin("request_approval", {"question": "Ship 2.4?", "approvers": [address]})
    page.open(on_loopback(office, office.link_for(address))).screenshot("guest")
    page.click("button", "Approve")
    page.find("[role=status]", "recorded")
    result = office.client.result(call)
    assert (result["approved"], result["answeredBy"]) == (True, address)


@pytest.mark.parametrize(
    ("path", "heading"), [("history", "History"), ("settings", "Settings"), ("admin", "Open asks")]
)
def test_the_other_pages_open(office, page, show, path, heading):
    show("Anything?")
    page.click(f"a[href='/{path}']")
    page.find("main h1", heading)
    page.screenshot(path)
