"""Permission prompts and rules in the browser."""

import functools
import json
import re

import pytest
from playwright.sync_api import expect

from tests.inbox.driving import archived, armed, assert_not_submitted, hold, press
from tests.inbox.test_every_page import faults_on
from tests.rules.calls import request_for
from tests.support.agents import FakeAgent
from tests.support.prompts import QUESTION, HookedAgent, bash, decision, make_project, patterns
from tests.support.waiting import PATIENCE, until

PLAN = "ExitPlanMode", {"plan": "# Add tax\n\n1. Change `total`"}


@pytest.fixture
def shop(daemon, tmp_path):
    yield make_project(tmp_path / "shop")
    for rule in daemon.owner("GET", "/api/v1/rules").json["rules"]:
        daemon.owner("DELETE", f"/api/v1/rules/{rule['id']}")
    daemon.owner("DELETE", "/ui/history?rules=on")


@pytest.fixture
def raise_prompt(daemon, shop, request):
    """Posts what a hook would, for a client that `accepts` these; the ask's id."""
    agent = FakeAgent(daemon, request.node.name, folder=str(shop)).report("working")

    def post(tool, given, **accepts):
        return agent.post("/api/v1/prompts", request_for(shop, given, tool).model_dump() | {"accepts": accepts})["id"]

    return post


@pytest.fixture
def show(daemon, raise_prompt, open_page):
    def show_prompt(call, options=None, **accepts):
        ask_id = raise_prompt(*call, **accepts)
        return armed(open_page(daemon.link(ask_id), **options or {})), ask_id

    return show_prompt


def answer(daemon, ask_id):
    return daemon.result(ask_id, wait=PATIENCE // 4)["answers"][0]


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_thirty_prompts_of_five_kinds_take_ten_keys(daemon, shop, open_page):
    def calls(n):
        return [
            bash(f"npm test -- --grep 'cart {n}'" + " 2>&1" * (n % 2), description="Run the tests"),
            bash(("git diff", "git diff --stat", f"git diff HEAD~{n} -- src")[n % 3]),
            ("Write", {"file_path": str(shop / "src" / f"tax{n}.py"), "content": "RATE = 0.2\n"})
            if n % 2
            else ("Edit", {"file_path": str(shop / "src/cart.py"), "old_string": "price", "new_string": f"net{n}"}),
            ("WebFetch", {"url": f"https://docs.example.org/api/{n}", "prompt": "How is tax rounded?"}),
            ("mcp__tracker__get_issue", {"id": 100 + n}),
        ]

    page = open_page(daemon.link())
    page.wait_for_selector("main h1")
    page.evaluate("window.inputs = 0; addEventListener('keydown', () => inputs++, true)")
    agents = [HookedAgent(daemon, shop, f"measure-{n}") for n in range(3)]
    work = [[*calls(n)[n:], *calls(n)[:n], *calls(n + 3)] for n in range(3)]
    decisions = []

    def answer_what_is_shown(hooks):
        if page.locator("[data-armed] main:not([aria-busy]) .prompt fieldset:enabled").count():
            form = page.query_selector("form.form")
            press(page, "p", "Enter")
            form.wait_for_element_state("hidden")
        return all(hook.poll() is not None for hook in hooks)

    for turn in zip(*work, strict=True):
        hooks = [agent.begin(*call) for agent, call in zip(agents, turn, strict=True)]
        until(functools.partial(answer_what_is_shown, hooks), "every hook to end")
        decisions += map(decision, hooks)
    keys = page.evaluate("inputs")
    print(f"{len(decisions)} prompts, {keys} keys")
    assert decisions == [{"behavior": "allow"}] * 30
    assert keys <= 10
    assert [pattern for _, pattern in patterns(daemon)] == ["*", "**", "docs.example.org", "git diff *", "npm test *"]


def test_a_command_is_shown_whole_in_the_pages_language(daemon, shop, show):
    command = "git status && rm -rf tmp\u202e"
    call = bash(command, description="Clean up", dangerouslyDisableSandbox=True, timeout=5000)
    page, ask_id = show(call, {"locale": "ru-RU"})
    expect(page.locator("main h1")).to_have_text("Выполнить эту команду?")
    expect(page.locator(".reading > *")).to_contain_text(
        ["Clean up", "вне песочницы", "git status && rm -rf tmp⟨U+202E⟩", "timeout: 5000", str(shop)]
    )
    assert "outside the sandbox" in daemon.details(ask_id)["questions"][0]["help"]
    press(page, "1", "Enter")
    assert answer(daemon, ask_id)["approved"] is True
    assert (patterns(daemon), "outside the sandbox" in archived(daemon, ask_id)) == ([], True)


def test_each_part_of_a_rule_is_on_screen_and_it_settles_other_prompts(daemon, raise_prompt, show):
    page, _ = show(bash("git status && rm -rf tmp"))
    covered, uncovered = raise_prompt(*bash("git status -s")), raise_prompt(*bash("rm -rf src"))
    expect(page.locator(".reach")).to_contain_text(["git status * “git status” with any", "rm -rf tmp Exactly this"])
    press(page, "a", "Enter")
    expect(page.locator("#toast")).to_have_text(re.compile("^Bash: .* · Allowed.*also allowed 1 other waiting prompt"))
    assert patterns(daemon) == [("agent", "git status *"), ("agent", "rm -rf tmp")]
    assert (daemon.details(covered)["via"], daemon.details(uncovered)["status"]) == ("rule", "open")


def test_a_typed_pattern_is_explained_before_it_can_be_made(daemon, show):
    page, ask_id = show(bash("rm -rf tmp"))
    press(page, "r")
    page.get_by_label("Pattern").fill("ls *")
    expect(page.locator("#offer")).to_contain_text("must cover this call")
    expect(button(page, "Allow in this project")).to_be_disabled()
    held = hold(page, "**/offer")
    page.get_by_label("Pattern").fill("rm *")
    press(page, "Enter", "p", "Escape", "Enter")
    assert_not_submitted(page, daemon, ask_id)
    held().continue_()
    expect(page.locator("#offer .caution")).to_contain_text("delete or overwrite")
    press(page, "p", "Enter")
    assert (answer(daemon, ask_id)["approved"], patterns(daemon)) == (True, [("project", "rm *")])


def test_where_no_rule_is_possible_the_page_says_why(daemon, show):
    page, ask_id = show(bash("npm test $(cat list)"))
    expect(page.locator("#offer")).to_contain_text("a substitution")
    expect(button(page, "Allow in this project")).to_be_hidden()
    press(page, "p", "Enter")
    assert_not_submitted(page, daemon, ask_id)


def test_a_reason_goes_with_a_rejection_and_is_never_dropped_by_an_approval(daemon, shop, open_page):
    hook, ask_id = HookedAgent(daemon, shop, client="codex").ask(*bash("make clean"))
    page = armed(open_page(daemon.link(ask_id)))
    expect(button(page, "Edit")).to_have_count(0)
    press(page, "n")
    page.keyboard.type("a 1")
    press(page, "Enter", "Backspace", "Control+Enter", "Control+Enter")
    assert_not_submitted(page, daemon, ask_id)
    press(page, "1", "Enter")
    expect(page.locator("[data-form-error]")).to_contain_text("takes no note")
    press(page, "2", "Enter")
    assert decision(hook) == {"behavior": "deny", "message": "The user rejected this. Their note: a 1"}


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_a_subagents_prompt_names_it_as_text(daemon, shop, open_page, client):
    agent = HookedAgent(daemon, shop, client=client, agent_id="a1", agent_type="<b>Explore\u202e")
    hook, ask_id = agent.ask(*bash("make docs"))
    page = armed(open_page(daemon.link(ask_id)))
    expect(page.get_by_text("From a subagent: <b>Explore⟨U+202E⟩")).to_be_visible()
    press(page, "1", "Enter")
    assert decision(hook) == {"behavior": "allow"}


def test_an_edit_and_a_note_go_with_an_approval_and_the_offer_follows_the_edit(daemon, shop, open_page):
    hook, ask_id = HookedAgent(daemon, shop, flags=("--role", "ask")).ask(*bash("rm -rf tmp"))
    page = armed(open_page(daemon.link(ask_id)))
    press(page, "e")
    page.keyboard.type("/cache")
    expect(page.locator("#offer")).to_contain_text("does not cover your edit")
    press(page, "Escape", "n")
    page.keyboard.type("Only the cache")
    press(page, "Escape", "1", "Enter")
    assert decision(hook) == {"behavior": "allow", "updatedInput": {"command": "rm -rf tmp/cache"}}
    assert answer(daemon, ask_id)["note"] == "Only the cache"
    expect(page.locator(".locked")).to_contain_text("rm -rf tmp/cache")


@pytest.mark.parametrize(("key", "modes"), [("1", ["default"]), ("a", ["acceptEdits"]), ("p", [])])
def test_approving_a_plan_chooses_the_mode(daemon, shop, open_page, key, modes):
    hook, ask_id = HookedAgent(daemon, shop).ask(*PLAN)
    page = armed(open_page(daemon.link(ask_id)))
    expect(page.locator(".remember")).to_have_count(0)
    press(page, key, "Enter")
    told = decision(hook)
    assert (told["behavior"], [change["mode"] for change in told.get("updatedPermissions", [])]) == ("allow", modes)


def test_a_mode_must_have_been_offered(daemon, raise_prompt):
    path = f"/api/v1/asks/{raise_prompt(*PLAN, modes=['default'])}/answer"
    for approved, mode in ((True, "acceptEdits"), (False, "default")):
        assert daemon.owner("POST", path, {"answers": [{"id": "q1", "approved": approved, "mode": mode}]}).status == 400


def test_keys_that_were_not_aimed_at_this_prompt_decide_nothing(daemon, raise_prompt, show):
    page, first = show(bash("npm test"))
    second = raise_prompt(*bash("make deploy"))
    page.keyboard.type("app\n")
    assert_not_submitted(page, daemon, first)
    press(page, "Escape")
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 5"))
    press(page, "1")
    page.keyboard.down("Enter")
    expect(page.locator(".reading")).to_contain_text("make deploy")
    page.keyboard.up("Enter")
    press(page, "1", "Enter", "p", "Enter")
    assert_not_submitted(page, daemon, second)
    page.keyboard.down("Enter")
    page.clock.run_for(5000)
    press(page, "p")
    page.keyboard.down("Enter")  # a repeat
    press(page, "Space")
    assert_not_submitted(page, daemon, second)


def test_a_word_that_is_made_of_shortcuts_decides_nothing_and_leaves_away_off(daemon, show):
    page, ask_id = show(bash("npm test"))
    switched = []
    page.on("request", lambda request: request.url.endswith("/presence") and switched.append(request))
    for word in ("at", "ta", "pt", "wa", "w1", "1t", "pwd", "we ", "ww"):
        page.keyboard.type(f"{word}\n")
        assert_not_submitted(page, daemon, ask_id)
        press(armed(page), "Escape")
    page.goto(f"{daemon.url}/history")
    page.wait_for_selector("[data-armed] main:focus")
    page.keyboard.type("now \n")
    press(page, "Escape", "w")
    expect(page.get_by_role("switch", name="Away")).to_be_focused()
    assert not switched


def test_a_long_command_is_scrolled_through_before_it_can_be_allowed(daemon, show):
    page, ask_id = show(bash("echo step\n" * 60 + "rm -rf ~"))
    press(page, "1", "Enter")
    assert_not_submitted(page, daemon, ask_id)
    expect(page.locator(".folder")).to_be_in_viewport()
    press(page, "1", "Enter")
    assert answer(daemon, ask_id)["approved"] is True


def test_on_a_phone_one_tap_makes_a_rule(daemon, show):
    page, ask_id = show(
        bash("npm test"), {"viewport": {"width": 390, "height": 800}, "has_touch": True}, edit="command"
    )
    expect(button(page, "Allow in this project")).to_be_in_viewport(ratio=1)
    expect(button(page, "Allow once")).to_be_enabled()
    assert faults_on(page) == []
    button(page, "Allow in this project").tap()
    assert (answer(daemon, ask_id)["approved"], patterns(daemon)) == (True, [("project", "npm test *")])


@pytest.mark.parametrize("call", [bash("make"), QUESTION], ids=["prompt", "question"])
def test_a_clients_own_dialog_can_be_handed_back(daemon, shop, open_page, call):
    hook, ask_id = HookedAgent(daemon, shop).ask(*call)
    page = armed(open_page(daemon.link(ask_id)))
    press(page, "d")
    expect(button(page, "Answer in Claude Code")).to_be_focused()
    assert "chose not to answer" not in page.content()
    press(page, "Enter")
    assert decision(hook) is None
    expect(page.locator(".banner")).to_contain_text("Left for you to answer in Claude Code")
    assert "Delivered" not in page.inner_text(".banner")
    assert "Claude Code" in until(lambda: archived(daemon, ask_id), "its record")
    daemon.owner("POST", f"/api/v1/asks/{daemon.ask('Why?')}/decline", {})
    expect(page.locator(".row.settled .outcome")).to_have_text(["Declined", "Handed back"])
    page.get_by_role("link", name="History").click()
    expect(page.locator(".record .outcome")).to_have_text(["Declined", "Handed back"])
    expect(page.locator(".record .answer-summary")).to_have_text("Left for you to answer in Claude Code")


def test_r_takes_the_option_whose_label_says_that_it_is_recommended(daemon, shop, open_page):
    options = [{"label": "Oak"}, {"label": "Pine (Recommended)"}]
    questions = [{"question": text, "options": options} for text in ("Shelf?", "Door?")]
    hook, ask_id = HookedAgent(daemon, shop).ask("AskUserQuestion", {"questions": questions})
    page = armed(open_page(daemon.link(ask_id)))
    assert page.locator(".option").nth(1).inner_text().count("Recommended") == 1
    expect(button(page, "Take recommended")).to_be_visible()
    press(page, "r", "Enter")
    told = json.loads(hook.communicate(timeout=PATIENCE)[0])["hookSpecificOutput"]["updatedInput"]
    assert told["answers"] == {"Shelf?": "Pine (Recommended)", "Door?": "Pine (Recommended)"}


def test_the_record_says_what_happened_in_the_client(daemon, shop, open_page):
    agent = HookedAgent(daemon, shop, "record")
    _, rejected = agent.ask(*bash("make deploy"))
    page = armed(open_page(daemon.link(rejected)))
    press(page, "2", "Enter")
    expect(page.locator(".banner")).to_contain_text("Rejected")
    daemon.agent("POST", f"/api/v1/agent/asks/{rejected}/settled", {"ran": True})
    expect(page.locator(".banner")).to_contain_text("Rejected here, but Claude Code ran it")
    hook, _ = agent.ask(*bash("make"))
    daemon.agent("POST", f"/api/v1/agent/asks/{daemon.waiting()}/settled", {})
    assert decision(hook) is None
    page.get_by_role("link", name="History").click()
    expect(page.locator(".record")).to_contain_text(["Answered in Claude Code", "Ran anyway"])
    page.locator(".record").first.click()
    expect(page.locator(".banner")).to_contain_text("Answered in Claude Code")
    expect(page.locator(".banner")).not_to_contain_text("Nothing was answered")


@pytest.mark.parametrize("call", [bash("make one"), QUESTION], ids=["command", "question"])
def test_a_prompt_that_was_answered_in_the_client_makes_way_in_a_tab_with_the_focus(daemon, shop, open_page, call):
    agent = HookedAgent(daemon, shop, "focus")
    (_, first), (_, second) = agent.ask(*call), agent.ask(*bash("make two"))
    page = armed(open_page(daemon.link(first)))
    assert page.evaluate("document.hasFocus()")
    daemon.agent("POST", f"/api/v1/agent/asks/{first}/settled", {})
    expect(page).to_have_url(f"{daemon.url}/asks/{second}")
    press(armed(page), "2", "Enter")
    assert answer(daemon, second)["approved"] is False


def test_a_prompt_that_nobody_waits_for_promises_no_later_delivery(daemon, shop, open_page):
    agent = FakeAgent(daemon, "gone", folder=str(shop))
    ask_id = agent.post("/api/v1/prompts", request_for(shop, "make").model_dump(), keepsId=False)["id"]
    page = open_page(daemon.link(ask_id))
    expect(page.locator(".banner.nobody")).to_contain_text("may not reach it")


def test_a_second_tap_on_remove_spares_the_next_rule(daemon, raise_prompt, open_page):
    for command in ("make a", "make b"):
        body = {"answers": [{"id": "q1", "approved": True}], "remember": {"scope": "project"}}
        daemon.owner("POST", f"/api/v1/asks/{raise_prompt(*bash(command))}/answer", body)
    page = open_page(daemon.link())
    page.get_by_role("link", name="Rules").click()
    expect(page.locator(".rule")).to_have_count(2)
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 5"))
    removals = []
    page.on("request", lambda request: request.method == "DELETE" and removals.append(request))
    button(page, "Remove: make b").click()
    expect(page.locator(".rule")).to_have_count(1)
    button(page, "Remove: make a").click(force=True)
    page.clock.run_for(800)
    expect(button(page, "Remove: make a")).to_be_enabled()
    assert (len(removals), patterns(daemon)) == (1, [("project", "make a")])


def test_the_rules_page_shows_what_a_rule_allowed_and_removes_it(daemon, raise_prompt, show):
    page, first = show(bash("npm test"))
    press(page, "p", "Enter")
    answer(daemon, first)
    for number in range(21):
        raise_prompt(*bash(f"npm test -- case{number}"))
    page.get_by_role("link", name="History").click()
    expect(page.locator(".record")).to_have_count(1)
    page.get_by_label("Include calls allowed by a rule").check()
    expect(page.locator(".record", has_text="Allowed by a rule")).to_have_count(21)
    page.locator(".record").first.click()
    page.locator(".banner").get_by_role("link", name="npm test *").click()
    expect(page.locator(".rule")).to_contain_text("with any arguments, run from any folder of the project")
    page.get_by_text("Allowed 21 calls").click()
    button(page, "Show older").click()
    expect(page.locator(".call")).to_have_count(21)
    assert faults_on(page) == []
    button(page, "Remove: npm test *").click()
    expect(page.locator(".rules")).to_contain_text("No rules yet")
    assert daemon.details(raise_prompt(*bash("npm test")))["status"] == "open"


def test_a_prompt_answered_in_its_terminal_makes_way_for_one_that_waits(daemon, shop, open_page):
    _, first = HookedAgent(daemon, shop, "first").ask(*bash("make one"))
    HookedAgent(daemon, shop, "second").ask(*bash("make two"))
    page = armed(open_page(daemon.link(first)))
    page.evaluate("document.hasFocus = () => false")  # under Playwright, every page has it
    record = hold(page, "**/ui/asks/*?context=no")
    daemon.agent("POST", f"/api/v1/agent/asks/{first}/settled", {"ran": True})
    route = record()
    expect(page.locator("#list .pending")).to_have_count(1)
    route.continue_()
    expect(page.locator("main")).to_contain_text("make two")


def test_the_record_of_the_last_answer_makes_way_for_a_finished_turn(daemon, shop, open_page):
    agent = FakeAgent(daemon, "finishing", folder=str(shop)).report("working")
    ask_id = agent.post("/api/v1/prompts", request_for(shop, {"command": "make"}, "Bash").model_dump())["id"]
    page = armed(open_page(daemon.link(ask_id)))
    press(page, "1", "Enter")
    expect(page.locator(".banner")).to_contain_text("Approved")
    agent.finish("Shall I open a pull request?")
    expect(page.locator("main")).to_contain_text("Shall I open a pull request?")
