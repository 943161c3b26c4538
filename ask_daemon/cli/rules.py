"""`askd rules`."""

from typing import Any
from urllib.parse import quote

import click

from ask_daemon.cli.asking import json_option
from ask_daemon.cli.inbox import age
from ask_daemon.cli.output import say, say_json, warn
from ask_daemon.client.api import Client
from ask_daemon.render.invisible import reveal


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def rules(context: click.Context, as_json: bool) -> None:
    """List the rules that answer permission prompts, or remove one."""
    if context.invoked_subcommand:
        return
    listing = Client(owner=True).request("GET", "/api/v1/rules")
    if as_json:
        say_json(listing)
        return
    if not listing["rules"]:
        warn("No rules. To make one, allow a permission prompt for its agent or its project.")
    projects: dict[str, list[dict[str, Any]]] = {}
    for rule in listing["rules"]:
        place = ":".join(filter(None, [rule["host"], rule["project"]]))
        projects.setdefault(f"{place} [{rule['tokenName']}]" if rule.get("tokenName") else place, []).append(rule)
    for project, listed in projects.items():
        say(_one_line(project))
        for rule in listed:
            say(f"  {rule['id']}  {_one_line(_describe(rule))}")


@rules.command()
@click.argument("rule_id", metavar="ID")
def remove(rule_id: str) -> None:
    """Remove a rule. What it covered is asked again from the next call."""
    name = quote(rule_id.strip().lower(), safe="", errors="replace") or "-"
    Client(owner=True).request("DELETE", f"/api/v1/rules/{name}")
    say("Removed.")


def _describe(rule: dict[str, Any]) -> str:
    folder, agent, uses = rule["folder"], rule["agent"], rule["uses"]
    terms = [
        folder and ("in the top folder only" if folder == "." else f"in {folder} only"),
        rule["leavesSandbox"] and "also outside the sandbox",
        agent and f"for the agent {agent['title'] or agent['id']}",
        f"used {'once' if uses == 1 else f'{uses:,} times'}, {age(rule['lastUsedAt'])} ago" if uses else "not used yet",
    ]
    return f"{rule['tool']}: {rule['pattern']}  ({'; '.join(filter(None, terms))})"


def _one_line(text: str) -> str:
    return reveal(text).replace("\n", "⟨U+000A⟩")
