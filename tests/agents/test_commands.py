"""`askd agents`, `tell` and `away`, and which agent a name means."""

import json

import pytest

from ask_daemon.client.agents import choose_agent
from ask_daemon.model.ask import Agent
from ask_daemon.model.errors import Invalid, NotFound
from ask_daemon.render.agents import agent_label, excerpt
from tests.support.agents import FakeAgent

AGENTS = [
    {"id": id_, "title": title, "project": project, "client": "codex", "branch": None, "host": None}
    for id_, title, project in (
        ("abcd1111", "Fix the  Café page", "shop"),
        ("abcd2222", "Fix the build", "shop"),
        ("ffff0000", None, "blog"),
    )
]


@pytest.mark.parametrize(
    ("given", "found"),
    [("abcd2222", 1), (" ABCD1 ", 0), ("Blog", 2), ("fix the cafe\u0301 page", 0), ("fix the b", 1), ("Fix the b…", 1)],
)
def test_an_agent_is_named_by_id_title_or_project(given, found):
    assert choose_agent(AGENTS, given) is AGENTS[found]


@pytest.mark.parametrize(
    ("given", "error"),
    [("shop", Invalid), ("abcd", Invalid), ("Fix", Invalid), ("", NotFound), ("…", NotFound), ("build", NotFound)],
)
def test_a_name_that_fits_several_or_none_is_refused(given, error):
    with pytest.raises(error, match="abcd2222  Fix the build · Codex · shop" if error is Invalid else "askd agents"):
        choose_agent(AGENTS, given)


def test_a_branch_or_a_client_names_an_agent_that_nothing_else_does():
    agents = [AGENTS[0] | {"branch": "blog"}, AGENTS[1] | {"branch": "Tax", "client": "claude-code"}, AGENTS[2]]
    assert [agents.index(choose_agent(agents, given)) for given in ("tax", "Claude", "blog")] == [1, 1, 2]
    with pytest.raises(Invalid, match="fits 2 agents that have ended"):
        choose_agent([agent | {"state": "ended"} for agent in agents], "codex")


def test_a_long_title_leaves_room_for_the_rest_of_the_label():
    agent = Agent(name="codex-mcp-client", title="word\n" * 30, project="shop", branch="main", host="build")
    assert agent_label(agent, 10) == "word word… · Codex · shop · main · @build"


def test_an_excerpt_is_the_closing_question_or_else_the_start():
    report = "## Done\n\nI changed **two** files. " + "More detail. " * 40
    assert excerpt(report + "\n\nShall I **push**?") == "Shall I push?"
    assert excerpt(report + "\n\n```\na ? b : c\n```", 25) == "Done · I changed two fil…"
    assert excerpt("Made:\n\n- tax.js\n- its tests\n\nPush?\n\n") == "Made: - tax.js - its tests · Push?"


def test_listing_and_telling(askd):
    askd.start()
    assert askd.run("agents").stderr == "No agent is running.\n"
    busy = FakeAgent(askd, "b", "codex", "/src/blog").report("working", prompt="Write a post", takesMessages=True)
    idle = FakeAgent(askd, "a").report("working", prompt="Fix \x1b[2J login").finish("Shall I push?")
    lines = askd.run("agents").stdout.splitlines()
    assert lines[0].startswith(f"{idle.id[:8]}  idle ")
    assert lines[0].endswith("login · Claude Code · shop · main")
    assert "\x1b" not in lines[0]
    assert lines[1].strip() == "Shall I push?"
    assert lines[2].endswith("Write a post · Codex · blog · main")

    telling = askd.begin("tell", "shop", "Yes,", "--force")
    assert idle.listen()["messages"] == ["Yes, --force"]
    idle.receipt()
    said, warned = telling.communicate()
    assert (said.split()[0], "not your input or consent" in warned, telling.returncode) == ("Delivered", True, 0)

    queued = askd.run("tell", "write", "-", input="\ufeffOne\r\ntwo\n")
    assert (queued.stdout, queued.stderr) == (
        "Queued for Write a post · Codex · blog · main, until its turn ends\n",
        "",
    )
    assert busy.listen()["messages"] == ["One\ntwo"]

    busy.report("ended")
    refused = askd.run("tell", "blog", "Hello")
    assert (refused.returncode, refused.stderr) == (5, "askd: This agent has ended.\n")
    assert [one["state"] for one in json.loads(askd.run("agents", "--json", "--all").stdout)["agents"]] == [
        "working",
        "ended",
    ]


def test_a_failed_delivery_is_an_error(askd):
    agent = FakeAgent(askd.start(), "a", "codex").finish()
    telling = askd.begin("tell", agent.id[:4], "Go on")
    agent.listen()
    agent.receipt(error="codex queue failed.")
    assert telling.communicate()[1] == "askd: The message was not delivered. codex queue failed.\n"
    assert telling.returncode == 5


def test_away(askd):
    assert [askd.run("away", *words).stdout for words in (["ON"], [], ["off"])] == ["Away is on.\n"] * 2 + [
        "Away is off.\n"
    ]
    assert askd.owner("GET", "/api/v1/presence").json == {"away": False}
    assert ["No phone" in askd.run("away", word).stderr for word in ("on", "off")] == [True, False]
