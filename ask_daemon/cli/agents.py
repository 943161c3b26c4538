"""The owner's commands for agents: listing them, writing to one, going to its terminal, and being away."""

import os
import sys
import time
from typing import Any

import click

from ask_daemon.cli.asking import json_option
from ask_daemon.cli.completion import agent_ids
from ask_daemon.cli.inbox import age
from ask_daemon.cli.output import say, say_json, warn
from ask_daemon.client.agents import agent_path, choose_agent
from ask_daemon.client.api import Client
from ask_daemon.model.errors import Conflict, Invalid, NotFound
from ask_daemon.render.agents import entry_label, entry_state, excerpt

DELIVERY_SECONDS = 5
MARKED = "{client} tells the model that this message is not your input or consent."


def _agents(client: Client, *, with_ended: bool = False) -> list[dict[str, Any]]:
    return list(client.request("GET", f"/api/v1/agents?all={with_ended}")["agents"])


def _find(client: Client, given: str) -> dict[str, Any]:
    """An ended agent is found too, so that the refusal can say that it has ended."""
    try:
        return choose_agent(_agents(client), given)
    except NotFound:
        return choose_agent(_agents(client, with_ended=True), given)


@click.command()
@click.option("--all", "everything", is_flag=True, help="Ended agents too.")
@json_option
def agents(everything: bool, as_json: bool) -> None:
    """List the agents, those that need you first."""
    listed = _agents(Client(owner=True), with_ended=everything)
    if as_json:
        say_json({"agents": listed})
        return
    if not listed:
        warn("No agents yet." if everything else "No agent is running.")
    for agent in listed:
        state = entry_state(agent)
        word = "waiting" if state == "terminal" else state
        say(f"{agent['id'][:8]}  {word:9} {age(agent['since']):>3}  {entry_label(agent)}")
        if state == "terminal":
            say(f"{'':25}Waiting in its terminal")
        elif agent["asks"]:
            say(f"{'':25}askd answer {agent['asks'][0][:8]}")
        elif agent["lastMessage"] and state != "working":
            say(f"{'':25}{excerpt(agent['lastMessage'], 95)}")


@click.command(context_settings={"allow_interspersed_args": False})  # TEXT may have words such as --force
@click.argument("name", metavar="AGENT", shell_complete=agent_ids)
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
def tell(name: str, words: tuple[str, ...]) -> None:
    """Send an agent your next message.

    AGENT is an id or its beginning, or a title, project, branch or client that only one agent has.
    A TEXT of - reads standard input.
    """
    client = Client(owner=True)
    agent = _find(client, name)
    body = {"text": _read_input() if words == ("-",) else " ".join(words), "key": os.urandom(16).hex()}
    message = client.request_with_retry("POST", agent_path(agent["id"], "/messages"), body)
    deadline = time.monotonic() + (DELIVERY_SECONDS if agent["state"] == "idle" else 0)
    while message["status"] in ("queued", "taken") and time.monotonic() < deadline:
        time.sleep(0.1)
        messages = client.request_with_retry("GET", agent_path(agent["id"]))["messages"]
        message = next((each for each in messages if each["id"] == message["id"]), message)
    if message["status"] == "failed":
        raise Conflict(f"The message was not delivered. {message['error']}")
    if message["status"] == "withdrawn":
        raise Conflict("The message was withdrawn.")
    if message["status"] == "delivered":
        say(f"Delivered to {entry_label(agent)}")
    elif message["status"] == "taken":
        say(f"Handed over to {entry_label(agent)}, not confirmed")
    else:
        say(f"Queued for {entry_label(agent)}" + ("" if agent["state"] == "idle" else ", until its turn ends"))
    if agent["marksMessages"]:
        warn(MARKED.format(client=agent["clientTitle"]))


def _read_input() -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig").replace("\r\n", "\n").rstrip("\n")
    except UnicodeDecodeError:
        raise Invalid("Standard input must be UTF-8 text.") from None


@click.command()
@click.argument("name", metavar="AGENT", shell_complete=agent_ids)
def jump(name: str) -> None:
    """Bring up an agent's terminal. AGENT is as for `askd tell`."""
    client = Client(owner=True)
    client.request("POST", agent_path(_find(client, name)["id"], "/jump"))


@click.command()
@click.argument("switch", required=False, type=click.Choice(["on", "off"], case_sensitive=False))
def away(switch: str | None) -> None:
    """Say whether you are away from your desk; with no argument, show it."""
    body = {"away": switch == "on"} if switch else None
    client = Client(owner=True)
    is_away = client.request("PUT" if body else "GET", "/api/v1/presence", body)["away"]
    say("Away is on." if is_away else "Away is off.")
    if is_away and not client.request("GET", "/api/v1/phone")["surfaces"]:
        warn("No phone is set up, so nothing will reach you. `askd connect telegram` sets one up.")
