"""The daemon's side of the chat tests."""

import secrets

from tests.rules.calls import request_for
from tests.support.agents import FakeAgent
from tests.support.waiting import until


def start_pairing(askd, service):
    reply = askd.owner("POST", f"/api/v1/chats/{service.name}/pairing")
    assert reply.status == 200, reply.text
    return reply.json


def connect(askd, service):
    service.pair(start_pairing(askd, service))
    service.shown("askd is connected")
    return service


def status(askd, service):
    return next(chat for chat in askd.owner("GET", "/api/v1/chats").json["chats"] if chat["name"] == service.name)


def await_problem(askd, service, code):
    until(lambda: (status(askd, service)["problem"] or {}).get("code") == code, f"the problem to be {code}")
    return status(askd, service)["problem"]


def new_agent(askd, **report):
    return FakeAgent(askd, secrets.token_hex(4)).report("working", **report)


def prompt(agent, root, given, tool="Bash", **more):
    return agent.post("/api/v1/prompts", request_for(root, given, tool).model_dump() | more)["id"]


def approval(askd, question="Deploy?", **more):
    return askd.ask({"questions": [{"question": question, "kind": "approve"}], **more})


def is_open(askd, ask_id):
    return askd.result(ask_id)["status"] == "open"


def settled(askd, ask_id):
    result = askd.result(ask_id, wait=30)
    assert result["status"] != "open"
    return result


def is_away(askd):
    return askd.owner("GET", "/api/v1/presence").json["away"]
