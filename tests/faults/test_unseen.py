"""Nobody can see the question, as over SSH or in a container."""

import pytest
from mcp_types import ElicitResult

from tests.support.sandbox import Sandbox
from tests.support.sdk import SdkClients
from tests.support.shim import MODERN
from tests.support.waiting import until

MODES = ("legacy", "auto")
QUESTIONS = [
    {"question": "Which?", "options": [{"id": "pg", "label": "PostgreSQL", "description": "Needs a server"}]},
    {"question": "Checks?", "options": ["lint", "tests"], "multiSelect": True},
    {"question": "Seats?", "kind": "number", "integer": True, "default": "2"},
    {"question": "Go?", "kind": "approve"},
]
ENTERED = {"q1_other": "DuckDB", "q2": ["tests"], "q3": 4, "q4": "approve"}


@pytest.fixture(scope="module")
def headless(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("headless")) as sandbox:
        yield sandbox.configure(autoOpenBrowser=True).start()


def dialog(action, content=None):
    shown = []

    async def respond(context, params):
        shown.append(params)
        return ElicitResult(action=action, content=content)

    return {"elicitation_callback": respond}, shown


def assert_told_to_fetch_the_user(result):
    assert result["status"] == "open"
    assert all(words in result["message"] for words in ("`askd answer`", "`askd open`", "never run", "ask_status"))


def test_the_agent_is_told_at_once_and_can_then_wait(headless):
    shim = headless.shim("--wait-budget", "3600")
    result = shim.result(shim.ask("Anyone?"))
    assert_told_to_fetch_the_user(result)
    call = shim.begin("ask_status", {"id": result["id"]})
    headless.answer(headless.waiting("Anyone?"), freeText="over SSH")
    assert shim.result(call)["status"] == "answered"


@pytest.mark.parametrize(("exit_status", "patience"), [(1, 3600), (0, 0.2)], ids=["fails", "no tab connects"])
def test_so_too_when_the_browser_does_not_come(askd, exit_status, patience):
    browser, _ = askd.fake_program("browser", exit_status)
    askd.configure(autoOpenBrowser=True, tabWaitSeconds=patience)
    shim = askd.shim("--wait-budget", "3600", env={"BROWSER": browser})
    assert_told_to_fetch_the_user(shim.result(shim.ask("Anyone?")))


def test_with_no_open_the_user_has_chosen_and_the_call_blocks(headless):
    shim = headless.shim("--no-open")
    call = shim.ask("Chosen?")
    headless.answer(headless.waiting("Chosen?"), freeText="yes")
    assert shim.result(call)["status"] == "answered"


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_an_accepted_dialog_answers_and_is_in_history(headless, mode, transport):
    options, shown = dialog("accept", ENTERED)
    with SdkClients(headless) as sdk:
        client = getattr(sdk, transport)(mode, **options)
        result = sdk.call(client, "ask_user", {"context": "Some facts", "questions": QUESTIONS}).structured_content
    assert (result["status"], result["via"]) == ("answered", "elicitation")
    first, second, third, fourth = result["answers"]
    assert (first["freeText"], second["selected"], third["value"], fourth["approved"]) == ("DuckDB", ["tests"], 4, True)
    assert headless.details(result["id"])["answers"] == result["answers"]
    (params,) = shown
    assert all(words in params.message for words in ("Some facts", "Go?", "Needs a server"))
    assert "default" not in str(params.requested_schema)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("action", "content"),
    [("decline", None), ("cancel", None), ("accept", {}), ("accept", ENTERED | {"q1": "x"}), ("accept", {"q3": "x"})],
)
def test_any_other_end_of_the_dialog_leaves_the_ask_open(headless, mode, action, content):
    options, shown = dialog(action, content)
    with SdkClients(headless) as sdk:
        result = sdk.call(sdk.stdio(mode, **options), "ask_user", {"questions": QUESTIONS}).structured_content
    assert len(shown) == 1
    assert_told_to_fetch_the_user(result)


def test_what_does_not_fit_a_dialog_is_not_cut_down_to_one(headless):
    options, shown = dialog("accept", ENTERED)
    with SdkClients(headless) as sdk:
        result = sdk.call(sdk.stdio("auto", **options), "ask_user", {"context": "long " * 999, "questions": QUESTIONS})
    assert_told_to_fetch_the_user(result.structured_content)
    assert not shown


def test_a_client_from_before_array_fields_gets_only_dialogs_without_them(headless):
    shim = headless.shim(era="2025-06-18", capabilities={"elicitation": {}})
    assert_told_to_fetch_the_user(shim.call("ask_user", {"questions": QUESTIONS}))
    shim.begin("ask_user", {"questions": [question for question in QUESTIONS if "multiSelect" not in question]})
    fields = shim.message("elicitation/create")["params"]["requestedSchema"]["properties"]
    assert {field["type"] for field in fields.values()} == {"string", "integer"}


def test_an_agent_cannot_claim_a_dialog_that_askd_did_not_ask_for(headless):
    ask_id = headless.ask({"question": "Drop it?", "kind": "approve"})
    shim = headless.shim(era=MODERN, capabilities={"elicitation": {}})
    own_state = shim.reply(shim.ask("Mine?"))["result"]["requestState"]
    claim = {"name": "ask_user", "inputResponses": {"answers": {"action": "accept", "content": {"q1": "approve"}}}}
    for state in (ask_id, f"{ask_id}.{own_state.partition('.')[2]}"):
        assert shim.reply(shim.request("tools/call", claim | {"requestState": state}))["result"]["isError"]
    assert headless.result(ask_id)["status"] == "open"


def test_a_dialog_from_before_a_crash_cannot_answer_another_ask(askd):
    askd.configure(autoOpenBrowser=True)
    shim = askd.shim(capabilities={"elicitation": {}})
    first = shim.ask("Read the file?", kind="approve")
    stale = shim.message("elicitation/create")
    shim.cancel(first)
    askd.await_successor(askd.kill())
    call = shim.ask("Drop the table?", kind="approve")
    (fresh,) = shim.expect(lambda: [m for m in shim.messages if "Drop" in m.get("params", {}).get("message", "")])

    shim.send({"id": stale["id"], "result": {"action": "accept", "content": {"q1": "approve"}}})
    shim.send({"id": fresh["id"], "result": {"action": "accept", "content": {"q1": "reject"}}})
    assert shim.result(call)["approved"] is False


def test_an_agent_that_did_not_wait_hears_of_a_failed_browser_on_its_next_call(askd):
    browser, _ = askd.fake_program("browser", exit_status=1)
    shim = askd.configure(autoOpenBrowser=True).shim("--wait-budget", "3600", env={"BROWSER": browser})
    opened = shim.call("ask_user", {"question": "Anyone?", "wait": False})
    assert_told_to_fetch_the_user(shim.call("ask_status", {"id": opened["id"]}))


def test_the_command_line_says_so_too(headless):
    command = headless.begin("ask", "From a script?", env={"XDG_DATA_DIRS": "/long" * 5000})
    assert "`askd answer`" in command.stderr.readline()


def test_a_dialog_outlives_the_wait_budget(headless):
    shim = headless.shim("--wait-budget", "0.1", capabilities={"elicitation": {}})
    opened = shim.result(shim.ask("Slow typist?"))
    assert "unseen" not in opened
    shim.send({"id": shim.message("elicitation/create")["id"], "result": {"action": "accept", "content": {"q1": "a"}}})
    assert headless.result(opened["id"], wait=60)["via"] == "elicitation"


def test_a_dialog_closes_when_the_ask_is_answered_elsewhere(headless):
    shim = headless.shim(capabilities={"elicitation": {}})
    call = shim.ask("Either place?")
    dialog_id = shim.message("elicitation/create")["id"]
    headless.answer(headless.waiting("Either place?"), freeText="there")
    assert shim.result(call)["via"] == "api"
    assert shim.message("notifications/cancelled")["params"]["requestId"] == dialog_id


def test_a_retry_takes_over_a_dialogs_ask_and_the_first_dialog_then_gets_nothing(headless):
    shim = headless.shim(era=MODERN, capabilities={"elicitation": {}})
    states = []
    for _ in range(2):
        states.append(shim.reply(shim.ask("Two dialogs?", kind="approve"))["result"]["requestState"])
        ask_id = states[0].partition(".")[0]
        until(lambda ask_id=ask_id: not headless.details(ask_id)["waiting"], "the call to end")
    assert states[1].startswith(ask_id)
    accept = {"name": "ask_user", "inputResponses": {"answers": {"action": "accept", "content": {"q1": "approve"}}}}
    first, second = (shim.reply(shim.request("tools/call", accept | {"requestState": state})) for state in states)
    assert first["result"]["isError"]
    assert second["result"]["structuredContent"]["approved"] is True
