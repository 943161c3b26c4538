"""The owner's commands: looking at asks and settling them."""

from datetime import UTC, datetime
from typing import Any

import click

from ask_daemon.cli.asking import json_option
from ask_daemon.cli.completion import open_ask_ids
from ask_daemon.cli.output import discussion, quoted, say, say_answers, say_json, warn
from ask_daemon.client.api import Client, all_asks, ask_path, whole_id
from ask_daemon.model.errors import AlreadySettled
from ask_daemon.model.text import shorten
from ask_daemon.render.agents import who
from ask_daemon.render.pictures import has_pictures, without_data


def age(timestamp: str) -> str:
    seconds = max(0, (datetime.now(UTC) - datetime.fromisoformat(timestamp)).total_seconds())
    unit, size = next(pair for pair in (("d", 86400), ("h", 3600), ("m", 60), ("s", 0)) if seconds >= pair[1])
    return f"{seconds // (size or 1):.0f}{unit}"


@click.command("list")
@click.option("--all", "everything", is_flag=True, help="Settled asks too.")
@json_option
def list_asks(everything: bool, as_json: bool) -> None:
    """List the open asks, newest first."""
    asks = all_asks(Client(owner=True), "" if everything else "open")
    if as_json:
        say_json({"asks": asks, "next": None})
        return
    if not asks:
        warn("No asks yet." if everything else "No open asks.")
    for ask in asks:
        status = "waiting" if ask["waiting"] else "rejected" if ask["rejected"] else ask["status"]
        say(
            f"{ask['id']}  {status:9} {age(ask['createdAt']):>3}  {who(ask)}: {shorten(without_data(ask['title']), 70)}"
        )


@click.command()
@click.argument("ask_id", metavar="ID", shell_complete=open_ask_ids)
@json_option
def show(ask_id: str, as_json: bool) -> None:
    """Show an ask, with its answers if it has them."""
    ask = Client(owner=True).request("GET", ask_path(whole_id(ask_id), "/details"))
    if as_json:
        say_json(ask)
        return
    say(f"{without_data(ask['title'])}\n{who(ask)}, {age(ask['createdAt'])} ago: {ask['status']}\n")
    for block in ask["form"]["blocks"]:
        if text := block.get("markdown") or block.get("text") or block.get("diff"):
            say(without_data(text) + "\n")
    if any(map(has_pictures, _markdown_in(ask))):
        say(f"The terminal cannot show this ask's pictures, but `askd open {ask['id']}` can.\n")
    for passage in discussion(ask):
        say(passage + "\n")
    if "answers" in ask:
        say_answers(ask["answers"])
        say(f"\nAnswered by {ask['answeredBy']} via {ask['via']} at {ask['answeredAt']}")
        return
    for question, asked in zip(ask["questions"], ask["form"]["questions"], strict=True):
        say(f"{without_data(question['question'])} ({question['kind']})")
        if asked.get("editable") is not None:
            say(quoted("Text to approve", asked["editable"], "  "))
        for option in question["options"]:
            say(f"  - {': '.join(filter(None, [option['label'], option.get('description')]))}")
    if ask.get("reason"):
        say(f"\nReason: {ask['reason']}")


def _markdown_in(ask: dict[str, Any]) -> list[str]:
    texts = [block.get("markdown") for block in ask["form"]["blocks"]]
    for question in ask["form"]["questions"]:
        texts += [question["text"], *(option["preview"] for option in question["options"])]
    texts += [message["text"] for message in ask.get("conversation", ()) if message["author"] == "agent"]
    return list(filter(None, texts))


@click.command()
@click.argument("ask_id", metavar="ID", shell_complete=open_ask_ids)
@click.option("--reason", help="Tell the agent why.")
def decline(ask_id: str, reason: str | None) -> None:
    """Decline to answer an ask."""
    Client(owner=True).request(
        "POST", ask_path(whole_id(ask_id), "/decline"), {"reason": reason}, {"Askd-Via": "terminal"}
    )
    say("Declined.")


@click.command()
@click.argument("ask_id", metavar="ID", shell_complete=open_ask_ids)
def cancel(ask_id: str) -> None:
    """Withdraw an ask."""
    result = Client(owner=True).request("POST", ask_path(whole_id(ask_id), "/cancel"), None, {"Askd-Via": "terminal"})
    if result["status"] != "cancelled":
        raise AlreadySettled(f"This ask is already {result['status']}.")
    say("Cancelled.")
