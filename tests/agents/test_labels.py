"""The owner is told which agent asks. Other people never get its title, which is the owner's prompt."""

import csv
import io
from urllib.parse import urlsplit

import psutil

from tests.people.conftest import with_mail
from tests.support.agents import FakeAgent
from tests.support.receivers import MailServer

TITLE = "Plan the layoffs"


def test_only_the_owner_sees_a_title(askd):
    with MailServer() as mail:
        FakeAgent(with_mail(askd, mail), "a", process=psutil.Process()).report("working", prompt=TITLE)
        arguments = {"question": "Ship?", "approvers": ["ann@example.com"], "wait": False}
        askd.shim("--tools=people", name="claude-code").call("request_approval", arguments)
        text = mail.next(to="ann@example.com")
        link = next(word for word in text.get_body(["plain"]).get_content().split() if word.startswith("http"))
    for seen in (*(part.get_content() for part in text.iter_parts()), askd.http("GET", urlsplit(link).path).text):
        assert "Claude Code" in seen
        assert "layoffs" not in seen
    assert "layoffs" not in text["Subject"]

    assert f"{TITLE} · Claude Code" in askd.run("list").stdout


def test_the_list_the_history_and_the_export_name_the_agent(askd):
    agent = FakeAgent(askd.start(), "a", host="build").report("working", prompt=TITLE)
    ask_id = agent.post("/api/v1/asks", {"question": "Ship?"})["id"]
    assert f"{TITLE} · Claude Code · shop · main · @build" in askd.run("list").stdout
    askd.agent("POST", f"/api/v1/asks/{ask_id}/cancel")
    assert TITLE in askd.owner("GET", "/ui/history/rows?q=layoffs").text
    [row] = csv.DictReader(io.StringIO(askd.owner("GET", "/ui/history/export.csv").text))
    assert (row["agentTitle"], row["client"], row["host"]) == (TITLE, "Claude Code", "build")
